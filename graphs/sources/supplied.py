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

MAX_LINKS = 5
_MAX_WHOLE = MAX_PASSAGES * 5 // 6  # passages; the rest of the numbers are for what is found

_MAX_TABLE_CHARS = 100_000  # of a longer one, a question carries only the sketch
_MAX_MATCHES = 30  # of a long source, for one query
_MAX_GUESSES = 10  # if it lacks the query's words, as with "summarise this"


@dataclass
class Supplied:
    """Each source's passages in reading order, by address."""

    whole: dict[str, list[Passage]] = field(default_factory=dict)  # these fit, all together
    long: dict[str, list[Passage]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def passages(self) -> list[Passage]:
        return [passage for source in self.whole.values() for passage in source]


async def read_supplied(addresses: Sequence[str], budget: Budget, context: Context) -> Supplied:
    """Reads the sources side by side. The earlier ones have first call on the budget."""
    supplied, room = Supplied(), TokenBudget(budget.supplied, _MAX_WHOLE)
    links = [address for address in addresses if not address.startswith(FILE)]
    if len(links) > MAX_LINKS:
        supplied.problems.append(f"I read only the first {MAX_LINKS} of {len(links)} links.")
        addresses = [address for address in addresses if address not in links[MAX_LINKS:]]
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
    """The passages of long sources that best match a query, with an equal share for each source."""
    ranked = await asyncio.gather(*(_ranked(source, query, room, context) for source in sources))
    return fitting(interleave(ranked), room)


def read_in_part(address: str) -> str:
    return f"I used only part of {name_of(address)}, for lack of room."


async def for_question(
    question: str, new: Sequence[File], context: Context, overheard: Sequence[File] = ()
) -> dict[str, Any]:
    """What a question's message carries: the files' names, and the text of all that fit.

    `new` came with the question, and `overheard` with messages before it. Without either it is a
    follow-up, which carries only short files whole. The model can open the others.
    """
    every = await _without_hidden(await attached(context.database, context.thread), context)
    if not every:
        return {}
    named = [_mention(file, earlier=file not in new) for file in [*overheard, *new]]
    if not context.profile.is_capable:  # research answers, and reads the files itself
        return {"files": named, "passages": [], "notes": []}

    for mention, file in zip(named, [*overheard, *new], strict=True):
        if await earlier_version(context.database, context.thread, file):
            mention["replaces"] = True
    budget = budget_for("standard", context)
    every.sort(key=lambda file: (all(file.id != f.id for f in new), len(file.text)))
    prose = await read_supplied([FILE + f.name for f in every if not f.layout], budget, context)
    # A tool computes over all of a table's rows, so a long table is not worth its tokens.
    whole, room = prose.whole, budget.found
    if not named and not fits(prose.passages, room := lookup_room(context, 2)):
        whole, room = {}, lookup_room(context)
    excerpted = [source for address, source in prose.whole.items() if address not in whole]
    excerpted += prose.long.values()
    sample = budget._replace(supplied=(budget.found.tokens // 2 if named else room.tokens))
    short = [FILE + f.name for f in every if f.layout and len(f.text) <= _MAX_TABLE_CHARS]
    tables = await read_supplied(short, sample, context)
    room = left_after(tables.passages, room) if named else room
    best = await best_parts([*excerpted, *tables.long.values()], question, room, context)
    passages = [*chain(*whole.values()), *tables.passages, *best]
    return {
        "files": named,
        "passages": fitting(passages, TokenBudget(budget.total, MAX_PASSAGES)),
        "outlines": list(map(contents_of, excerpted)),
        "notes": prose.problems * bool(named),
        "read_in_part": list(prose.long),
    }


def with_unseen(
    extras: dict[str, Any], unseen: Sequence[File], context: Context, *, has_others: bool
) -> dict[str, Any]:
    """Adds the images that came with a question and could not be read.

    An older file must not answer in their place. A capable model is told so. For anything less,
    the thread's files are put aside, unless the question `has_others` of its own.
    """
    named = [*extras.get("files", []), *(_mention(file, unseen=True) for file in unseen)]
    return {
        **extras,
        "files": named,
        "without_files": not has_others and not context.profile.is_capable,
    }


async def _without_hidden(files: list[File], context: Context) -> list[File]:
    """Delete each file that Footnote made from sources which may no longer be shown here."""
    visible = await context.visible(each for file in files for each in file.made_for)
    if hidden := [file.id for file in files if not visible.issuperset(file.made_for)]:
        async with context.database.begin() as connection:
            await remove_files(connection, context.thread, hidden)
        return await _without_hidden(await attached(context.database, context.thread), context)
    return files


def _mention(file: File, **facts: bool) -> dict[str, Any]:
    """How a message names a file."""
    facts |= {"has_images": True} if file.has_images else {}
    return {"id": file.id, "name": file.name, "url": file.url, "layout": file.layout, **facts}


async def _ranked(
    source: list[Passage], query: str, room: TokenBudget, context: Context
) -> list[Passage]:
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
