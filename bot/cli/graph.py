"""`footnote graph`."""

from pathlib import Path
from typing import Annotated

import typer

from graphs.errors import Failure


def graph(
    name: Annotated[
        str, typer.Argument(help="assistant, research, coach or planner")
    ] = "assistant",
    png: Annotated[
        Path | None, typer.Option("--png", "--output", "-o", help="Write a picture here.")
    ] = None,
) -> None:
    """Print a graph as Mermaid, or draw it with Graphviz."""
    from graphs import pictures

    drawing = pictures.drawing(name)
    if png is None:
        typer.echo(pictures.mermaid(drawing))
        return
    try:
        png.write_bytes(pictures.png(drawing))
    except Failure:
        typer.echo(pictures.mermaid(drawing))
        raise
    except OSError as error:
        raise Failure(f"Cannot write {png}: {error.strerror}.") from None
    typer.echo(f"Wrote {png}.")
