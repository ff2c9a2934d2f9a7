"""Answers the cells of a few rows, which share their calls to the model.

search in several wordings -> answer -> check -> for what is still open, all that once more
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphs.check.quotes import find_words
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Claim, Quote
from graphs.evidence import Passage
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.offline.quotes import quote_best
from graphs.rows import prompts
from graphs.rows.check import CellDraft, check_cells, not_found
from graphs.rows.evidence import evidence_for
from graphs.rows.job import Job, JobCell, JobRow, RowResult
from graphs.rows.questionnaire.layout import choice_among
from graphs.sources.budget import MAX_PASSAGES, budget_for
from graphs.sources.citations import numbered
from graphs.sources.passages import distinct, key_of
from graphs.sources.search import overview
from graphs.text.phrases import shorten

CELL_TOKENS = 3000  # of evidence; a second look has up to twice that
QUOTED = "No model has read this. The quote is the closest match, and may not answer it."
_MOST_QUERIES = 4
_BEST_FIRST = ("answered", "sources disagree", "partly", "not found")


@dataclass
class CellTask:
    """One cell while it is being worked on."""

    id: str
    row: JobRow
    question: str
    label: str
    queries: Sequence[str]  # for the next look; none if it is settled
    searched: Sequence[str] = ()  # the queries so far; empty until the model has answered it
    cell: JobCell | None = None

    def offer(self, cell: JobCell) -> None:
        """Keep the better of this cell and the last, since a second look may see less."""
        cells = [cell, self.cell] if self.cell else [cell]
        self.cell = min(cells, key=lambda one: (_BEST_FIRST.index(one.status), not one.comment))

    def as_cell(self, *, is_last: bool) -> JobCell:
        queries = () if is_last else tuple(self.queries)
        update = {"searched": tuple(self.searched), "queries": queries}
        return (self.cell or not_found(self.label)).model_copy(update=update)


async def answer_rows(
    rows: Sequence[JobRow], job: Job, context: Context, first: Mapping[str, RowResult]
) -> dict[str, RowResult]:
    """Return each row's result by its label. With those of the `first` look, take the second."""
    tasks = _tasks(rows, job)
    if first:
        cells = (cell for row in rows for cell in first[row.label].lines[0])
        for task, cell in zip(tasks, cells, strict=True):
            task.cell, task.queries, task.searched = cell, cell.queries, cell.searched
    elif job.kind == "fill":
        await _add_wordings(tasks, context)
    tokens = 2 * CELL_TOKENS if first else CELL_TOKENS
    await _look([task for task in tasks if task.queries], tokens, job, context)
    results = {}
    for row in rows:
        own = [task for task in tasks if task.row is row]
        results[row.label] = RowResult(lines=[[task.as_cell(is_last=bool(first)) for task in own]])
        if first and not all(task.searched for task in own):
            results[row.label] = RowResult(failure=UNREADABLE)
    return results


async def quote_rows(rows: Sequence[JobRow], job: Job, context: Context) -> dict[str, RowResult]:
    """With no capable model, give each question its best quote and no answer."""
    results = {}
    for task in _tasks(rows, job):
        passages = await evidence_for(task.row, [task.queries], 2 * CELL_TOKENS, job, context)
        cell = not_found(task.label)
        if quoted := (await quote_best(context.library, task.question, passages)).claims:
            best = quoted[0]
            text = best.passages[0]["text"]
            start, end = find_words(best.sentence, text) or (0, len(text))
            quotes = [Quote(passage=0, start=start, end=end)]
            claim = Claim(sentence=task.label, passages=best.passages, quotes=quotes)
            cell = JobCell(status="partly", comment=QUOTED, claim=claim)
        results[task.row.label] = RowResult(lines=[[cell]])
    return results


def _tasks(rows: Sequence[JobRow], job: Job) -> list[CellTask]:
    if job.kind == "fill":
        return [
            CellTask(str(n), row, row.name, f"Row {row.label}, {row.name}", [row.name])
            for n, row in enumerate(rows, 1)
        ]
    return [
        CellTask(
            f"{n}.{m}",
            row,
            column.question,
            f"{row.name}, {column.question}",
            [
                query if row.address else f"{row.name} {query}"
                for query in dict.fromkeys([column.heading, *column.queries][:_MOST_QUERIES])
            ],
        )
        for n, row in enumerate(rows, 1)
        for m, column in enumerate(job.columns, 1)
    ]


async def _add_wordings(tasks: Sequence[CellTask], context: Context) -> None:
    """Have the model word each question as the team's documents might."""
    questions = "\n".join(
        f"{task.id}. {task.question} ({task.row.details}) {task.row.remark}".strip()
        for task in tasks
    )
    asked = tagged_prompt(prompts.PHRASE, documents=await overview(context), questions=questions)
    reply = await context.models.structured(prompts.Searches, asked, fast=True)
    wordings = {each.id: each.queries for each in reply.searches} if reply else {}
    for task in tasks:
        task.queries = [*task.queries, *wordings.get(task.id, [])][:_MOST_QUERIES]


async def _look(tasks: Sequence[CellTask], tokens: int, job: Job, context: Context) -> None:
    """Search for these cells, have them written, and check them."""
    tokens = min(tokens, budget_for("standard", context).total * 4 // 5 // len(tasks))
    found: dict[str, list[Passage]] = {}
    for label, row in {task.row.label: task.row for task in tasks}.items():
        own = [task for task in tasks if task.row is row]
        kept = [passage for task in own if task.cell for passage in task.cell.claim.passages]
        new = await evidence_for(row, [task.queries for task in own], tokens, job, context)
        found[label] = [*new, *kept]
    passages = distinct(passage for each in found.values() for passage in each)[:MAX_PASSAGES]
    numbers = {key_of(passage): number for number, passage in enumerate(passages, 1)}

    asked = tagged_prompt(
        prompts.FILL_QUESTIONS if job.kind == "fill" else prompts.FILL_GRID,
        sources=numbered(passages) or "The searches found nothing.",
        request=f"{job.request}\n(Today is {context.today}.)",
        cells="\n\n".join(_described(task, job) for task in tasks),
    )
    if (reply := await context.models.structured(prompts.Entries, asked)) is None:
        raise Failure(UNREADABLE)
    entries = {entry.id: entry for entry in reply.cells}
    written = [task for task in tasks if task.id in entries]

    def draft_of(task: CellTask) -> CellDraft:
        # A question may rest on what was found for its neighbour. A document's row may not.
        held = found[task.row.label] if task.row.address else passages
        own = {numbers[key] for key in map(key_of, held) if key in numbers}
        entry = _within_choices(entries[task.id], task.row.choices)
        return CellDraft(task.label, entry, own, job.kind == "fill", bool(task.row.choices))

    cells = await check_cells(list(map(draft_of, written)), passages, context)
    for task, cell in zip(written, cells, strict=True):
        task.searched = list(dict.fromkeys([*task.searched, *task.queries]))
        is_open = cell.status in ("partly", "not found")
        task.queries = (entries[task.id].queries[:_MOST_QUERIES] or task.queries) if is_open else ()
        is_blank = cell.status == "not found" and not cell.comment
        task.offer(not_found(task.label, task.searched) if is_blank else cell)


def _described(task: CellTask, job: Job) -> str:
    """Return a cell's part of the prompt."""
    row, cell = task.row, task.cell
    lines = {
        f"Cell {task.id}": task.question,
        "Row": "" if job.kind == "fill" else row.name,
        "About it": row.details,
        "Choices": " | ".join(row.choices),
        "The asker, on having it done again": row.remark,
        "Already searched for": "; ".join(task.searched),
        "The first try": shorten(cell.comment, 600) if cell else "",
    }
    return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)


def _within_choices(entry: prompts.Entry, choices: Sequence[str]) -> prompts.Entry:
    """Spell the value as its cell's list does. One that the list lacks joins the comment."""
    if not entry.value:
        return entry
    if (choice := choice_among(choices, entry.value)) is not None:
        return entry.model_copy(update={"value": choice})
    return entry.model_copy(update={"value": "", "comment": f"{entry.value} {entry.comment}"})
