"""Finds all of something by reading documents whole, a part at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.rows import prompts
from graphs.rows.check import CellDraft, check_cells
from graphs.rows.evidence import opening_of, read_whole
from graphs.rows.job import Job, JobCell, JobRow, RowResult
from graphs.rows.questionnaire.layout import answer_key
from graphs.sources.budget import budget_for, tokens_of
from graphs.sources.citations import numbered
from graphs.sources.passages import distinct

_PART_TOKENS = 12_000  # in a longer text, a model starts to skip items


def part_tokens(context: Context) -> int:
    return min(_PART_TOKENS, budget_for("standard", context).total * 4 // 5)


def parts_of(document: Sequence[Passage], most: int) -> Iterator[tuple[tuple[int, int], int]]:
    """Yield the span and the tokens of each part."""
    start = size = 0
    for at, passage in enumerate(document):
        if size and size + tokens_of(passage) > most:
            yield (start, at), size
            start, size = at, 0
        size += tokens_of(passage)
    yield (start, len(document)), size


async def list_items(rows: Sequence[JobRow], job: Job, context: Context) -> dict[str, RowResult]:
    """Return the checked items of each part, by its label."""
    passages: list[Passage] = []
    own: dict[str, range] = {}
    for row in rows:
        document, (start, end) = await read_whole(row.address, context), row.span
        is_last = not any(each.address == row.address and each.span[0] == end for each in job.rows)
        # With the passage before it, and to the end in case the document has grown since the plan.
        part = document[max(start - 1, 0) : None if is_last else end]
        part = distinct([*row.said, *opening_of(document), *part])
        own[row.label] = range(len(passages) + 1, len(passages) + len(part) + 1)
        passages += part
    asked = tagged_prompt(
        prompts.LIST,
        sources=numbered(passages),
        request=job.request,
        item=job.subject,
        columns="\n".join(f"{n}. {column.question}" for n, column in enumerate(job.columns, 1)),
    )
    if (reply := await context.models.structured(prompts.Items, asked)) is None:
        raise Failure(UNREADABLE)

    items = [(_part_of(item, own), item) for item in reply.items if item.name.strip()]
    drafts = [draft for label, item in items for draft in _drafts(item, own[label], job)]
    cells = iter(await check_cells(drafts, passages, context))
    lines: dict[str, list[list[JobCell]]] = {label: [] for label in own}
    for label, item in items:
        name, *others = islice(cells, len(job.columns) + 1)
        if name.status != "answered":  # it stays in the list, with its doubt
            name = name.model_copy(update={"value": item.name.strip(), "status": "partly"})
        lines[label].append([name, *others])
    return {label: RowResult(lines=found) for label, found in lines.items()}


def merged(lines: Sequence[list[JobCell]]) -> list[list[JobCell]]:
    """Return one document's items, each once, though several of its parts may have given it."""
    items: dict[tuple[str, ...], list[JobCell]] = {}
    for line in lines:
        known = items.setdefault(answer_key(line[0].value), line)
        known[1:] = map(_joined, known[1:], line[1:])
    return list(items.values())


def _joined(first: JobCell, second: JobCell) -> JobCell:
    """Return the cell that has a value, and note it if two parts of a document disagree."""
    if first.value and second.value and answer_key(first.value) != answer_key(second.value):
        comment = f"Elsewhere, the document gives “{second.value}”."
        return first.model_copy(update={"status": "sources disagree", "comment": comment})
    return first if first.value else second


def _part_of(item: prompts.Item, own: dict[str, range]) -> str:
    """Return the label of the part that an item quotes, or else of the first part."""
    quoted = (label for quote in item.quotes for label in own if quote.source in own[label])
    return next(quoted, next(iter(own)))


def _drafts(item: prompts.Item, own: range, job: Job) -> Iterator[CellDraft]:
    """Yield the cell of an item's name, and then one for each column."""
    name = prompts.Entry(id="0", quotes=item.quotes, value=item.name, status="answered")
    yield CellDraft(f"One {job.subject} that the document names", name, own)
    entries = {entry.id: entry for entry in item.cells}
    for number, column in enumerate(job.columns, 1):
        entry = entries.get(str(number)) or prompts.Entry(id="", status="not found")
        yield CellDraft(f"{item.name}, {column.question}", entry, own)
