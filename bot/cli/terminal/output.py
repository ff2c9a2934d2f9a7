"""Printing progress and answers. Progress goes to standard error, so output can be piped."""

import asyncio
import codecs
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from bot import logs
from bot.settings import Settings, load_settings, near_misses
from graphs.events import Answer, Event, Found, Reflecting, Searching, Source, Working, Writing
from graphs.sources.citations import link_of

if TYPE_CHECKING:  # a sum is printed without loading LangChain
    from graphs.models import Models
    from graphs.models.usage import Meter

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_aside = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
_REFRESH_SECONDS = 0.1


def printable(text: str) -> str:
    """Remove control characters, with which outside text could drive the terminal."""
    return _CONTROL.sub("", text)


def aside(text: str) -> None:
    """Print a dim line on standard error."""
    _aside.print(printable(text), style="dim")


def terminal_settings() -> Settings:
    """Load the settings, point out any that are misspelt, and keep the log to errors."""
    settings = load_settings()
    logs.configure(settings, "error")
    for hint in near_misses():
        aside(hint)
    return settings


def show_progress(event: Event) -> None:
    match event:
        case Searching(queries=queries):
            aside(f"Searching: {'; '.join(queries)}")
        case Found(sources=sources):
            aside(f"  sources found: {len({source.url for source in sources})}")
        case Reflecting(gap=gap):
            aside(f"  gap: {gap}" if gap else "Reflecting")
        case Writing():
            aside("Writing")
        case Working(label=label, detail=detail):
            aside(f"{label}: {detail}" if detail else label)


def show_answer(answer: Answer, folder: Path) -> None:
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        Console().print(Markdown(printable(answer.text), hyperlinks=False))
    else:
        print(printable(answer.text))
    lines = [
        *(f"[{n}] {_source(source)}" for n, source in enumerate(answer.sources, 1)),
        *(f"Search on Google: {each.title} {each.url}" for each in answer.suggestions),
        *answer.queries,
        *answer.calculations,
        *answer.small_print,
        *(f"Saved {path}" for path in _save_files(answer, folder)),
    ]
    if lines:
        print("\n" + printable("\n".join(lines)), flush=True)


def _source(source: Source) -> str:
    places = " · ".join(location.name for location in source.locations if location.name)
    name = source.path if source.path.endswith(f"/{source.title}") else source.title
    parts = [name, places and f"({places})", link_of(source), source.modified]
    return " ".join(filter(None, parts))


def show_json(
    answer: Answer, meter: "Meter | None", thread: str, folder: Path, **more: Any
) -> None:
    line = {
        "answer": answer.text,
        "sources": [
            source.model_dump(exclude={"locations"}, exclude_defaults=True)
            for source in answer.sources
        ],
        "locations": [[one.model_dump() for one in source.locations] for source in answer.sources],
        "unsupported": answer.unsupported,
        "usage": {
            "model_calls": meter.model_calls if meter else 0,
            "input_tokens": meter.input_tokens if meter else 0,
            "output_tokens": meter.output_tokens if meter else 0,
        },
        "calculations": answer.calculations,
        "queries": answer.queries,
        "outcome": answer.outcome,
        "notes": answer.notes,
        "details": answer.details,
        "check": answer.check and {**answer.check.model_dump(), "summary": str(answer.check)},
        "files": [str(path) for path in _save_files(answer, folder)],
        "thread": thread,
    }
    # JSON is read as UTF-8, and in any other encoding only its escapes mean the same.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    print(json.dumps(line | more, ensure_ascii=not is_utf8), flush=True)


def _save_files(answer: Answer, folder: Path) -> list[Path]:
    paths = [folder / Path(file.name).name for file in answer.attachments]
    for path, file in zip(paths, answer.attachments, strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
    return paths


async def wait_for_model(models: "Models") -> None:
    """Show the embedded model's progress until it is ready or has failed.

    A command that ended sooner would end the download too.
    """
    if not (local := models.local) or not local.status.busy:
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console, logged = Console(stderr=True), None
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        while (status := local.status).busy:
            line, tenth = f"{local.name} is {status}", (status.state, int(status.progress * 10))
            bar.update(task, description=line, completed=status.progress)
            if not console.is_terminal and tenth != logged:
                aside(line)
                logged = tenth
            await asyncio.sleep(_REFRESH_SECONDS)
    if local.status.state == "failed":
        aside(local.status.error)
