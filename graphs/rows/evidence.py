"""Finds the evidence for a row's cells, in the row's own document or in the job's sources."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from itertools import takewhile

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.resources.priority import Slots
from graphs.rows.job import Job, JobRow
from graphs.settings.search import MANUAL
from graphs.sources.budget import MAX_PASSAGES, TokenBudget, fits, fitting
from graphs.sources.index.scope import Within
from graphs.sources.open import open_document, open_source
from graphs.sources.passages import FILE, distinct, interleave
from graphs.sources.search import find
from graphs.sources.supplied import best_parts

_OPENING = TokenBudget(300, 4)  # says whose document it is, and of which year
_WHOLE_TABLES = 4  # of a cell's best matches
_SEARCHES = Slots(math.inf, 2)  # so that a person's search never queues behind a job's


async def read_whole(address: str, context: Context) -> list[Passage]:
    """Return every passage of a document or an attached file. Raises `Failure` if it is gone."""
    if address.startswith(FILE):
        passages = (await open_source(address, context)).passages
    else:
        passages = await open_document(address, context)
    if not passages:
        raise Failure("The document has no text, or is no longer there.")
    return passages


def opening_of(document: Sequence[Passage]) -> list[Passage]:
    return fitting(document[: _OPENING.passages], _OPENING)


async def evidence_for(
    row: JobRow, cells: Sequence[Sequence[str]], tokens: int, job: Job, context: Context
) -> list[Passage]:
    """Return about `tokens` of evidence for each of a row's `cells`, given as their queries.

    A document that fits is returned whole. A search that fails even in part raises, since a row
    would otherwise be called "not found" while the source that has its answer is down.
    """
    room = TokenBudget(tokens, MAX_PASSAGES // 20)
    async with _SEARCHES.hold():
        document = await read_whole(row.address, context) if row.address else []
        if document and fits(document, room.scaled(len(cells))):
            return [*row.said, *document]
        if row.address:
            files = [document] if row.is_file else []
        else:
            files = await asyncio.gather(*(read_whole(FILE + name, context) for name in job.files))
        found, order = [], {passage["text"]: at for at, passage in enumerate(document)}
        for queries in cells:
            each = [await _search(q, row, files, room.scaled(0.6), job, context) for q in queries]
            best = interleave(each)
            tables = [order[p["text"]] for p in best[:_WHOLE_TABLES] if p["text"] in order]
            rest = [piece for at in tables for piece in _rest_of_table(document, at)]
            pieces = fitting(distinct(rest), room.scaled(0.4))
            found += fitting(distinct([*best[:_WHOLE_TABLES], *pieces, *best]), room)
    found.sort(key=lambda passage: order.get(passage["text"], 0))  # a table under its caption
    return distinct([*row.said, *opening_of(document), *found])


def _rest_of_table(document: Sequence[Passage], at: int) -> Iterator[Passage]:
    """Yield a table's next pieces, since a search finds its title and its totals come later."""
    if document[at].get("kind") == "table":
        yield from takewhile(lambda piece: piece.get("kind") == "table", document[at + 1 : at + 4])


async def _search(
    query: str,
    row: JobRow,
    files: Sequence[list[Passage]],
    room: TokenBudget,
    job: Job,
    context: Context,
) -> list[Passage]:
    place = row.address or job.within
    if row.is_file or place.removeprefix(FILE) in job.files:
        return await best_parts(files, query, room, context)
    findings = await find(
        query,
        room,
        context,
        scope="all" if job.searches_web else "documents",
        within=Within(place),
        supplied=files,
    )
    if findings.failed or findings.fell_back:
        raise Failure(" ".join(findings.problems[:1]))
    # With no source of the team's, a search falls to the manual, which answers nobody's questions.
    return [each for each in findings.passages if place or each.get("source") != MANUAL]
