"""Reads a source, or one section of it, from its address.

An address is a link to a page or a message, a document's `url`, or `file:` and the name of
an attached file.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from cachetools import LRUCache

from graphs.attachments import File
from graphs.context import Context
from graphs.evidence import MEMBERS, PUBLIC, SEPARATOR, Passage, with_audience
from graphs.reading.layout import Document
from graphs.reading.passages import passages_of
from graphs.reading.workers import in_worker
from graphs.sources.channels.evidence import open_message
from graphs.sources.channels.passages import as_messages
from graphs.sources.files import file_called
from graphs.sources.findings import Findings
from graphs.sources.index.scope import Within
from graphs.sources.passages import FILE
from graphs.sources.plugin_sources import look_up, source_at
from graphs.sources.web_guard import NOT_FETCHED, is_search_result, known_link
from graphs.text.links import is_web_link

INTRANET = "I open intranet pages only for full members, where no guest will see the answer."
MAX_FILE_CHARS = 1_000_000
_WORKER_CHARS = 200_000  # a shorter text is cut sooner than a worker starts
_KEPT_FILES = 8  # enough for the queries and rounds of a few runs to share them
_OUTLINE_HEADINGS, _OUTLINE_CHARS = 60, 2000
_NAMED_SECTIONS = 40  # in the note on a section that is missing

_recent: LRUCache[File, list[Passage]] = LRUCache(_KEPT_FILES)


async def open_whole(addresses: Sequence[str], context: Context) -> list[list[Passage]]:
    """Return the passages of each source that can be opened."""
    opened = await asyncio.gather(*(open_source(address, context) for address in addresses))
    return [each.passages for each in opened if each.passages]


async def open_source(address: str, context: Context, section: str = "") -> Findings:
    """Return a source's passages in reading order, or why there are none."""
    if context.channels and context.channels.is_link(address):
        return await open_message(address, context)
    if address.startswith(FILE):
        return only_section(await _open_file(address.removeprefix(FILE), context), section)
    context.require_approval("read_source")
    return only_section(await _open_elsewhere(address, context), section)


async def open_document(url: str, context: Context) -> list[Passage]:
    """Return the visible passages that the index holds at `url`. Nothing is fetched."""
    return await context.library.document(url, await context.source_audiences())


async def with_team_answers(passages: list[Passage], context: Context) -> list[Passage]:
    """Return the passages with the team answers that bear on them, which must go with them."""
    if not any(map(context.library.is_indexed, passages)):
        return passages
    return context.library.answers.leading(passages, await context.source_audiences())


async def document_called(name: str, context: Context) -> str:
    """Return the address of the one visible document with this title or path, or else ""."""
    if not name.strip():
        return ""
    found = await context.library.documents_within(Within(name), await context.source_audiences())
    return found[0].url if len(found) == 1 else ""


def name_of(address: str) -> str:
    """Return what to call a source in a note."""
    return address.removeprefix(FILE)[:200]


def contents_of(passages: list[Passage]) -> str:
    """Return a source's title and headings in one line, by which a model can ask for a section."""
    headings = _outline_line(passages, _OUTLINE_HEADINGS)
    return f"{passages[0]['title']} (sections: {headings})" if headings else passages[0]["title"]


async def _open_file(name: str, context: Context) -> Findings:
    if not (file := await file_called(context.database, context.thread, name)):
        problem = f"No file called {name} is attached to this thread."
        return Findings(problems=[problem], failed=True)
    is_cut = len(file.text) > MAX_FILE_CHARS and not file.layout
    cut_short = f"I read only the first {MAX_FILE_CHARS:,} characters of {name}."
    return Findings(await _passages_of_file(file), problems=[cut_short] if is_cut else [])


async def _open_elsewhere(address: str, context: Context) -> Findings:
    """Open an indexed document, a plugin's address or a web page, as far as the guards allow."""
    source = await source_at(address, context)
    if source is None and (passages := await open_document(address, context)):
        return Findings(await as_messages(passages, "", context))
    goes_out = not source.is_internal if source else is_web_link(address)
    if goes_out:
        address = await known_link(address, context)
        if not address:
            return Findings(problems=[NOT_FETCHED], failed=True)
    if source and source.open:
        return await look_up(source, source.open, address, context)
    audiences = await context.source_audiences()
    if not await context.library.is_intranet(address):
        return await context.library.open(address, audiences=audiences, public_only=True)
    audience = PUBLIC if await is_search_result(address, context) else MEMBERS
    if not await context.visible([audience]):
        return Findings(problems=[INTRANET], failed=True)
    page = await context.library.open(address, audiences=audiences)
    return replace(page, passages=with_audience(page.passages, audience))


async def _passages_of_file(file: File) -> list[Passage]:
    if file not in _recent:
        document = Document(file.name, file.text[:MAX_FILE_CHARS])
        if len(document.text) > _WORKER_CHARS:
            passages = await in_worker(passages_of, document, file.url, "file", name=file.name)
        else:
            passages = await asyncio.to_thread(passages_of, document, file.url, "file")
        _recent[file] = passages
    return _recent[file]


def only_section(whole: Findings, section: str) -> Findings:
    """Return the part of a source called `section`, or else a problem that lists its parts."""
    if not section.strip() or not whole.passages:
        return whole
    if passages := in_section(whole.passages, section):
        return replace(whole, passages=passages)
    problem = f'{whole.passages[0]["title"]} has no section "{section[:100]}".'
    if names := _outline_line(whole.passages, _NAMED_SECTIONS):
        problem += f" It has: {names}."
    return Findings(problems=[problem])


def in_section(passages: Sequence[Passage], section: str) -> list[Passage]:
    """Return the passages under a heading, with its subsections, or at a place such as "page 4".

    Case and punctuation do not matter. Part of a heading will do when no heading matches whole.
    """
    if not (wanted := _normalised(section)):
        return []
    places = [(each.get("section", ""), each.get("place", "")) for each in passages]
    paths = [f"›{_normalised(headings)}›{_normalised(place)}›" for headings, place in places]
    for needle in (f"›{wanted}›", f"›{wanted.rpartition('›')[2]}›", wanted):
        if found := [p for p, path in zip(passages, paths, strict=True) if needle in path]:
            return found
    return _from_line(passages, wanted)


def _from_line(passages: Sequence[Passage], wanted: str) -> list[Passage]:
    """Return the rest of the page from a line with just these words: a heading in plain type."""
    for index, first in enumerate(passages):
        lines = (line for line in first["text"].split("\n") if len(line) < 200)
        if first.get("kind") != "navigation" and wanted in map(_normalised, lines):
            where = first.get("section"), first.get("place")
            return [p for p in passages[index:] if (p.get("section"), p.get("place")) == where]
    return []


def _outline_line(passages: Sequence[Passage], limit: int) -> str:
    """Return the outline in one line of whole headings, which says how many more follow."""
    names = _headings(passages, limit)
    ends = accumulate(len(name) + 2 for name in names[:limit])
    shown = names[: sum(end <= _OUTLINE_CHARS for end in ends)]
    if (more := len(names) - len(shown)) > 1:
        return "; ".join([*shown, f'and {more:,} more, not listed here, up to "{names[-1]}"'])
    return "; ".join(names)


def _headings(passages: Sequence[Passage], limit: int) -> list[str]:
    """Return the headings, as many levels deep as `limit` allows. With none, return the places."""
    paths = [p["section"].split(SEPARATOR) for p in passages if p.get("section")]
    names: list[str] = []
    for depth in range(1, max(map(len, paths), default=0) + 1):
        deeper = list(dict.fromkeys(heading for path in paths for heading in path[:depth]))
        if len(names) > 1 and len(deeper) > limit:
            break
        names = deeper
    return names or list(dict.fromkeys(p["place"] for p in passages if p.get("place")))


def _normalised(headings: str) -> str:
    """Return each heading as words between spaces, so that "page 4" is no part of "page 41"."""
    words = (re.findall(r"\w+(?:\.\d+)*", part.casefold()) for part in re.split("›| > ", headings))
    return "›".join(f" {' '.join(heading)} " for heading in words if heading)
