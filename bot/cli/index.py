"""`footnote index`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from bot.settings import Settings
    from graphs.sources.index.keyword_index import Progress


def index() -> None:
    """Build the search index of DOCS_DIR.

    It waits for the embeddings too, and names the files that were skipped.
    """
    import asyncio

    from bot import logs
    from bot.settings import load_settings

    settings = load_settings()
    logs.configure(settings, "critical")
    try:
        asyncio.run(_build(settings))
    except KeyboardInterrupt:
        typer.echo("Stopped. Run it again to go on from here.", err=True)
        raise typer.Exit(130) from None


async def _build(settings: "Settings") -> None:
    from bot.store.disk import make_data_dir
    from graphs.errors import Failure
    from graphs.sources.library import NO_DOCUMENTS, Library
    from graphs.text import counted

    make_data_dir(settings)
    async with Library(settings, settings.data_dir, watch=False) as library:
        with _progress_bar("Reading files") as progress:
            contents = await library.documents.contents(progress)
        for reason in contents.skipped.values():
            typer.echo(f"Skipped: {reason}")
        if not contents.documents:
            raise Failure(NO_DOCUMENTS)
        place = settings.docs_dir or "Footnote's manual, since DOCS_DIR is not set"
        typer.echo(
            f"Indexed {counted(contents.documents, 'document')} "
            f"({counted(contents.passages, 'passage')}) in {place}."
        )
        if (model := settings.chosen_embedding_model) == "none":
            typer.echo("Nothing was embedded, since EMBEDDING_MODEL is none.")
            return
        try:
            with _progress_bar("Embedding passages") as progress:
                await library.documents.embed(progress)
        except Failure as failure:
            raise Failure(
                f"Keyword search is ready, but search by meaning is not. {failure}"
            ) from None
        typer.echo(f"Every passage is embedded with {model}.")


@contextmanager
def _progress_bar(label: str) -> "Iterator[Progress]":
    """A bar on standard error. It pulses until it is told a total."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn(f"{label:<18}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=total > 0)
