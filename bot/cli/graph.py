"""`footnote graph`."""

from pathlib import Path
from typing import Annotated

import typer

from graphs.errors import Failure


def graph(
    name: Annotated[
        str, typer.Argument(help="assistant, research, coach, planner or a plugin's graph")
    ] = "assistant",
    png: Annotated[
        Path | None, typer.Option("--png", "--output", "-o", help="Write a picture here.")
    ] = None,
) -> None:
    """Print a graph as Mermaid, or draw it with Graphviz."""
    from bot.plugins import load_plugins
    from bot.settings import load_settings
    from graphs.assistant import diagrams

    load_plugins(load_settings())
    drawing = diagrams.drawing(name)
    if png is None:
        typer.echo(diagrams.mermaid(drawing))
        return
    try:
        png.write_bytes(diagrams.png(drawing))
    except Failure:
        typer.echo(diagrams.mermaid(drawing))
        raise
    except OSError as error:
        raise Failure(f"Cannot write {png}: {error.strerror}.") from None
    typer.echo(f"Wrote {png}.")
