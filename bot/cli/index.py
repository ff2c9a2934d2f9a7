"""`footnote index` and `footnote search`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.settings import Settings
    from graphs.evidence import Passage
    from graphs.sources.index.sync import Progress
    from graphs.sources.library import Library

_SHOWN_PASSAGES = 20
_SHOWN_CHARS = 300
_JSON_FIELDS = ("source", "path", "title", "url", "place", "modified", "author", "text")


def index() -> None:
    """Sync every source to the end.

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


def search(
    query: Annotated[list[str], typer.Argument(help="What to look for. - reads a query a line.")],
    within: Annotated[
        str, typer.Option("--in", help="Search only this source, folder or document.")
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a query.")] = False,
) -> None:
    """Show what a model would find in your sources."""
    import asyncio
    import sys

    from bot import logs
    from bot.settings import load_settings

    settings = load_settings()
    logs.configure(settings, "critical")
    queries = sys.stdin if query == ["-"] else [" ".join(query)]
    if not asyncio.run(_search(settings, queries, within, as_json)):
        raise typer.Exit(1)


async def _build(settings: "Settings") -> None:
    from bot.engine import open_library
    from graphs.errors import Failure
    from graphs.settings.search import MANUAL

    async with open_library(settings, watch=False) as library:
        team = library.team_sources()
        problems = [problem for name in team or [MANUAL] if (problem := await _sync(library, name))]
        if team:
            await library.documents.sync(MANUAL)
        problems += filter(None, [await _embed(library, settings.chosen_embedding_model)])
    if problems:
        raise Failure("\n".join(problems))


async def _sync(library: "Library", name: str) -> str:
    """Return what went wrong, or ""."""
    from graphs.text.phrases import counted

    with _progress_bar(f"Reading {name}") as progress:
        status = await library.documents.sync(name, progress)
    for reason in await library.documents.skipped(status):
        typer.echo(f"Skipped: {reason}")
    if status.failure:
        return f"{name} was not synced to the end. {status.failure}"
    if not status.documents:
        return f"{name} has no readable documents. Add PDF, Office, HTML, Markdown or text files."
    size = f"{counted(status.documents, 'document')} ({counted(status.passages, 'passage')})"
    typer.echo(f"Indexed {size} in {name}.")
    return ""


async def _embed(library: "Library", model: str) -> str:
    """Return what went wrong, or ""."""
    from graphs.errors import Failure

    if model == "none":
        typer.echo("Nothing was embedded, since EMBEDDING_MODEL is none.")
    elif reason := await library.documents.why_no_vectors():
        typer.echo(f"Nothing was embedded. {reason}")
    else:
        try:
            with _progress_bar("Embedding passages") as progress:
                await library.documents.embed(progress)
        except Failure as failure:
            return f"Keyword search is ready, but search by meaning is not. {failure}"
        typer.echo(f"Every passage is embedded with {model}.")
    return ""


async def _search(settings: "Settings", queries: Iterable[str], place: str, as_json: bool) -> bool:
    """Return whether every search could be made."""
    import json
    from contextlib import AsyncExitStack

    from bot.engine import open_archive, open_library
    from bot.store.backend.database import open_database
    from graphs.sources.channels.passages import resolve
    from graphs.sources.index.scope import Within

    has_failed = False
    async with (
        open_archive(settings) as archive,
        open_library(settings, watch=False, archive=archive) as library,
        AsyncExitStack() as stack,
    ):
        if settings.reviewers:
            database = await stack.enter_async_context(open_database(settings))
            await library.answers.follow(database)
        for query in map(str.strip, queries):
            found = await library.search(
                query, scope="documents", within=Within(place), strong_only=True
            )
            has_failed |= found.failed
            passages = found.passages[:_SHOWN_PASSAGES]
            if archive:
                resolved = await resolve(passages, query, archive, "UTC")
                passages = resolved.passages[:_SHOWN_PASSAGES]
            for problem in found.problems:
                typer.echo(problem, err=True)
            is_weak = found.is_weak or not (passages or found.failed)
            if as_json:
                shown = [
                    {name: each.get(name, "") for name in (*_JSON_FIELDS, "section", "notice")}
                    for each in passages
                ]
                typer.echo(json.dumps({"query": query, "passages": shown, "weak": is_weak}))
                continue
            if is_weak:
                typer.echo(
                    "Nothing matches well. The nearest:\n" if passages else "Nothing matches."
                )
            for number, passage in enumerate(passages, 1):
                typer.echo(_described(number, passage))
    return not has_failed


def _described(number: int, passage: "Passage") -> str:
    import textwrap

    from graphs.sources.citations import heading_of
    from graphs.sources.ranking import is_retired
    from graphs.text.links import is_web_link

    link = passage.get("link") or passage["url"]
    text = textwrap.shorten(passage["text"], _SHOWN_CHARS, placeholder=" …")
    lines = [f"[{number}] {heading_of(passage)}", link if is_web_link(link) else "", text]
    if is_retired("", "", notice := passage.get("notice", "")):
        lines.append(f"The document opens: {' '.join(notice.split())}")
    # A document's own escape codes must not reach the terminal.
    return "\n    ".join("".join(filter(str.isprintable, line)) for line in lines if line) + "\n"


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
