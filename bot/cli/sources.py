"""`footnote index` and `footnote search`."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager

import typer
from rich import progress
from rich.console import Console

from bot.cli.terminal.output import printable
from bot.engine import open_archive, open_library
from bot.settings import Settings
from bot.store.backend.database import open_database
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.settings.search import MANUAL
from graphs.sources.channels.passages import resolve
from graphs.sources.citations import heading_of
from graphs.sources.index.scope import Within
from graphs.sources.index.sync import Progress
from graphs.sources.library import Library
from graphs.sources.ranking import is_retired
from graphs.text.links import is_web_link
from graphs.text.phrases import counted

_SHOWN_PASSAGES = 20
_SHOWN_CHARS = 300
_JSON_FIELDS = (
    "source",
    "path",
    "title",
    "url",
    "place",
    "modified",
    "author",
    "text",
    "section",
    "notice",
)
_NEAREST = "Nothing matches well. The nearest:\n"


async def index_sources(settings: Settings) -> None:
    """Sync and embed every source, then raise one `Failure` for all that went wrong."""
    async with open_library(settings, watch=False) as library:
        team = library.team_sources()
        problems = [await _sync(library, name) for name in team or [MANUAL]]
        if team:
            await library.documents.sync(MANUAL)
        problems.append(await _embed(library, settings.chosen_embedding_model))
    if any(problems):
        raise Failure("\n".join(filter(None, problems)))


async def _sync(library: Library, name: str) -> str:
    """Sync one source and print its size. Return what went wrong, or ""."""
    with _progress_bar(f"Reading {name}") as advance:
        status = await library.documents.sync(name, advance)
    for reason in await library.documents.skipped(status):
        typer.echo(printable(f"Skipped: {reason}"))
    if status.failure:
        return f"{name} was not synced to the end. {status.failure}"
    if not status.documents:
        return f"{name} has no readable documents. Add PDF, Office, HTML, Markdown or text files."
    size = f"{counted(status.documents, 'document')} ({counted(status.passages, 'passage')})"
    typer.echo(f"Indexed {size} in {name}.")
    return ""


async def _embed(library: Library, model: str) -> str:
    """Embed every passage, if that is possible here. Return what went wrong, or ""."""
    if model == "none":
        typer.echo("Nothing was embedded, since EMBEDDING_MODEL is none.")
    elif reason := await library.documents.why_no_vectors():
        typer.echo(f"Nothing was embedded. {reason}")
    else:
        try:
            with _progress_bar("Embedding passages") as advance:
                await library.documents.embed(advance)
        except Failure as failure:
            return f"Keyword search is ready, but search by meaning is not. {failure}"
        typer.echo(f"Every passage is embedded with {model}.")
    return ""


async def search_sources(
    settings: Settings, queries: Iterable[str], place: str, *, as_json: bool
) -> bool:
    """Print the passages for each query. Return whether every search could be made."""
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
                shown = [{name: each.get(name, "") for name in _JSON_FIELDS} for each in passages]
                typer.echo(json.dumps({"query": query, "passages": shown, "weak": is_weak}))
                continue
            if is_weak:
                typer.echo(_NEAREST if passages else "Nothing matches.")
            for number, passage in enumerate(passages, 1):
                typer.echo(_described(number, passage))
    return not has_failed


def _described(number: int, passage: Passage) -> str:
    link = passage.get("link") or passage["url"]
    text = textwrap.shorten(passage["text"], _SHOWN_CHARS, placeholder=" …")
    lines = [f"[{number}] {heading_of(passage)}", link if is_web_link(link) else "", text]
    notice = passage.get("notice", "")
    if is_retired("", "", notice):
        lines.append(f"The document opens: {' '.join(notice.split())}")
    # A document's own escape codes must not reach the terminal.
    return "\n    ".join("".join(filter(str.isprintable, line)) for line in lines if line) + "\n"


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress]:
    """Show a bar on standard error. It pulses until it is told a total."""
    columns = (
        progress.TextColumn(f"{label:<18}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=total > 0)
