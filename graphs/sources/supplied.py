"""The files and links that a person supplied: read whole where they fit, and else searched."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from graphs.attachments import File
from graphs.context import Context
from graphs.evidence import Passage
from graphs.sources.budget import (
    MAX_PASSAGES,
    Budget,
    TokenBudget,
    budget_for,
    fits,
    fitting,
    left_after,
    lookup_room,
)
from graphs.sources.files import attached, earlier_version, remove_files
from graphs.sources.open import contents_of, name_of, open_source
from graphs.sources.passages import FILE, interleave, is_relevant, spread
from graphs.sources.ranking import best_first
from graphs.text.terms import terms

_MAX_LINKS = 5
_MAX_WHOLE = MAX_PASSAGES * 5 // 6  # passages; the rest of the numbers are for what is found
_MAX_TABLE_CHARS = 100_000  # of a longer one, a question carries only the sketch
_MAX_MATCHES = 30  # of a long source, for one query
_MAX_GUESSES = 10  # if it lacks the query's words, as with "summarise this"


@dataclass
class Supplied:
    """Each source's passages in reading order, by address."""

    whole: dict[str, list[Passage]] = field(default_factory=dict)  # these fit together
    long: dict[str, list[Passage]] = field(default_factory=dict)  # these must be searched
    problems: list[str] = field(default_factory=list)

    @property
    def passages(self) -> list[Passage]:
        return [passage for source in self.whole.values() for passage in source]


async def read_supplied(addresses: Sequence[str], budget: Budget, context: Context) -> Supplied:
    """Open the sources side by side. The earlier ones have first call on the budget."""
    supplied, room = Supplied(), TokenBudget(budget.supplied, _MAX_WHOLE)
    links = [address for address in addresses if not address.startswith(FILE)]
    if len(links) > _MAX_LINKS:
        supplied.problems.append(f"I read only the first {_MAX_LINKS} of {len(links)} links.")
        addresses = [address for address in addresses if address not in links[_MAX_LINKS:]]
    opened = await asyncio.gather(*(open_source(address, context) for address in addresses))
    for address, findings in zip(addresses, opened, strict=True):
        supplied.problems += findings.problems
        if not fits(findings.passages, room):
            supplied.long[address] = findings.passages
        elif findings.passages:
            supplied.whole[address] = findings.passages
            room = left_after(findings.passages, room)
    return supplied


async def best_parts(
    sources: Sequence[list[Passage]], query: str, room: TokenBudget, context: Context
) -> list[Passage]:
    """Return the passages of long sources that best match a query, with a share for each source."""
    ranked = await asyncio.gather(*(_ranked(source, query, room, context) for source in sources))
    return fitting(interleave(ranked), room)


def read_in_part(address: str) -> str:
    """Return the note for a source that did not fit whole."""
    return f"I used only part of {name_of(address)}, for lack of room."


async def for_question(
    question: str, new: Sequence[File], context: Context, overheard: Sequence[File] = ()
) -> dict[str, Any]:
    """Return what a question's message carries: the files' names, and the text of all that fit.

    `new` came with the question, and `overheard` with messages before it. Without either it is a
    follow-up, which carries only short files whole. The model can open the others.
    """
    every = await _without_hidden(await attached(context.database, context.thread), context)
    if not every:
        return {}
    arrived = [*overheard, *new]
    named = [_mention(file, earlier=file not in new) for file in arrived]
    if not context.profile.is_capable:  # research answers, and reads the files itself
        return {"files": named, "passages": [], "notes": []}

    for mention, file in zip(named, arrived, strict=True):
        if await earlier_version(context.database, context.thread, file):
            mention["replaces"] = True
    new_ids = {file.id for file in new}
    every.sort(key=lambda file: (file.id not in new_ids, len(file.text)))
    return {"files": named} | await _text_of(every, question, context, is_follow_up=not arrived)


async def _text_of(
    files: list[File], question: str, context: Context, *, is_follow_up: bool
) -> dict[str, Any]:
    """Return the earliest files that fit whole, and the best matches in the others."""
    budget = budget_for("standard", context)
    prose = await read_supplied([FILE + f.name for f in files if not f.layout], budget, context)
    whole, room = prose.whole, budget.found
    if is_follow_up:
        room = lookup_room(context, 2)
        if not fits(prose.passages, room):
            whole, room = {}, lookup_room(context)
    excerpted = [source for address, source in prose.whole.items() if address not in whole]
    excerpted += prose.long.values()

    # A tool computes over all of a table's rows, so a long table is not worth its tokens.
    for_tables = budget._replace(supplied=room.tokens if is_follow_up else room.tokens // 2)
    short = [FILE + f.name for f in files if f.layout and len(f.text) <= _MAX_TABLE_CHARS]
    tables = await read_supplied(short, for_tables, context)
    if not is_follow_up:
        room = left_after(tables.passages, room)

    best = await best_parts([*excerpted, *tables.long.values()], question, room, context)
    passages = [*chain(*whole.values()), *tables.passages, *best]
    return {
        "passages": fitting(passages, TokenBudget(budget.total, MAX_PASSAGES)),
        "outlines": list(map(contents_of, excerpted)),
        "notes": [] if is_follow_up else prose.problems,
        "read_in_part": list(prose.long),
    }


def with_unseen(
    extras: dict[str, Any], unseen: Sequence[File], context: Context, *, has_others: bool
) -> dict[str, Any]:
    """Return a message's `extras`, naming the images that came with it and could not be read.

    An older file must not answer in their place. A capable model is told so. For anything less, the
    thread's files are put aside, unless the question `has_others` of its own.
    """
    named = [*extras.get("files", []), *(_mention(file, unseen=True) for file in unseen)]
    return {
        **extras,
        "files": named,
        "without_files": not has_others and not context.profile.is_capable,
    }


async def _without_hidden(files: list[File], context: Context) -> list[File]:
    """Return the files, after deleting any that Footnote made from sources now hidden here."""
    visible = await context.visible(each for file in files for each in file.made_for)
    if hidden := [file.id for file in files if not visible.issuperset(file.made_for)]:
        async with context.database.begin() as connection:
            await remove_files(connection, context.thread, hidden)
        return await _without_hidden(await attached(context.database, context.thread), context)
    return files


def _mention(file: File, **facts: bool) -> dict[str, Any]:
    """Return the record by which a message names a file."""
    if file.has_images:
        facts["has_images"] = True
    return {"id": file.id, "name": file.name, "url": file.url, "layout": file.layout, **facts}


async def _ranked(
    source: list[Passage], query: str, room: TokenBudget, context: Context
) -> list[Passage]:
    """Return the passages of one long source that best match a query and fit `room`."""
    # The source's own name says nothing of which part is wanted.
    title = set(terms(source[0]["title"]))
    asked = " ".join(word for word in query.split() if not title.issuperset(terms(word)))
    has_match = await asyncio.to_thread(_has_match, source, asked)
    if not has_match and not context.profile.is_capable:
        return spread(source, room)  # as for "summarise this", which no model here can do in full
    if context.profile.is_capable:  # it can search again, open a section or read the source through
        most = _MAX_MATCHES if has_match else _MAX_GUESSES
        room = TokenBudget(room.tokens, min(room.passages, most))
    if 2 * sum(passage.get("kind") == "table" for passage in source) > len(source):
        # Rows are found by their words. Embedding them would hold up every message.
        order = await asyncio.to_thread(best_first, source, query)
        return fitting([source[at] for at in order], room)
    return fitting(await context.library.rank(source, query), room)


def _has_match(source: list[Passage], question: str) -> bool:
    return any(is_relevant(question, passage) for passage in source)
