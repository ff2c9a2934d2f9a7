"""A job's results as an answer: the filled file, a table or a workbook, and what needs a look."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2s
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, get_args

from graphs.attachments import file_of_grid
from graphs.check.answer import summary_of
from graphs.check.markup import literal
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Attachment, CellOrigin
from graphs.export.names import file_name
from graphs.reading.workers import in_worker
from graphs.rows.job import Cell, Job, Result, Row, fits_message
from graphs.rows.listing import merged
from graphs.rows.questionnaire import Layout, Reply, Status, fill_in
from graphs.sources.citations import location_of, source_key, sources_of, title_of
from graphs.sources.files import attach, original_of
from graphs.sources.passages import distinct
from graphs.text.links import is_web_link
from graphs.text.phrases import clipped, counted, shorten

GO_ON = "Say “do the remaining rows” to go on."
NOT_DONE = "not done"
_IN_EVIDENCE = "Evidence has them all"
_MOST_NAMED, _QUOTE_CHARS, _KEPT_PASSAGES = 12, 600, 100


@dataclass
class Line:
    """A row of the table that is returned."""

    name: str
    cells: list[Cell]  # none if it is not done


@dataclass
class Outcome:
    """A job as it stands after one run."""

    job: Job
    results: Mapping[str, Result]
    redone: Sequence[Row]  # the rows that the asker named
    halt: str  # why it ended early
    context: Context

    async def report(self) -> dict[str, Any]:
        """Return the specialist's report."""
        lines = self._lines()
        cells = [cell for line in lines for cell in line.cells]
        answer, files = Answer(text=""), []
        if cells and self.job.kind == "fill":
            answer = await self._filled_file(lines)
        elif cells:
            is_small = fits_message(len(lines), self.job.width)
            answer = self._table(lines) if is_small else await self._workbook(lines)
            files = await self._queryable(lines)
        parts = [self._opening(lines), answer.text, self._doubts(lines), self._left_out()]
        claims = [cell.claim for cell in cells]
        is_capable = self.context.profile.is_capable
        is_whole = not self._open and all(cell.status == "answered" for cell in cells)
        update = {
            "text": "\n\n".join(filter(None, parts)),
            "claims": claims,
            "unsupported": [each.sentence for each in claims if each.passages and each.problem],
            "check": summary_of([each for each in claims if each.passages and is_capable]),
            "notes": [] if is_capable else ["I only quoted, since answers need a capable model."],
            "outcome": "answered" if is_whole else "partly",
            "retryable": bool(self._open),
        }
        return {
            "answer": answer.model_copy(update=update).stored(),
            "evidence": distinct(p for claim in claims for p in claim.passages)[:_KEPT_PASSAGES],
            "made_files": files,
        }

    @property
    def _open(self) -> list[Row]:
        return [row for row in self.job.rows if not (row.is_filled or self._is_done(row))]

    def _is_done(self, row: Row) -> bool:
        return row.label in self.results and not self.results[row.label].failure

    def _found(self, row: Row) -> list[list[Cell]]:
        result = self.results.get(row.label, Result())

        def traced(cell: Cell, first: Cell) -> Cell:
            name = first.value if self.job.kind == "list" else row.name
            origin = CellOrigin(checkpoint=result.checkpoint, words=name.partition("\n")[0][:80])
            claim = cell.claim.model_copy(update={"origin": origin})
            return cell.model_copy(update={"claim": claim})

        return [[traced(cell, line[0]) for cell in line] for line in result.lines]

    def _lines(self) -> list[Line]:
        job = self.job
        if job.kind == "list":
            return [
                Line(name, cells)
                for name, parts in groupby(job.rows, lambda row: row.name)
                for cells in merged([line for part in parts for line in self._found(part)])
            ]
        return [
            Line(f"Row {row.label}" if row.cell else row.name, next(iter(self._found(row)), []))
            for row in job.rows
        ]

    @property
    def _headings(self) -> list[str]:
        headings = [self.job.subject, *(column.heading for column in self.job.columns)]
        return ["Document", *headings] if self.job.kind == "list" else headings

    def _opening(self, lines: Sequence[Line]) -> str:
        job, sentences = self.job, [self.halt]
        for row in self.redone[:_MOST_NAMED]:
            if self._is_done(row) and job.kind != "list":
                values = "; ".join(cell.value or cell.status for cell in self._found(row)[0])
                name, now = literal(shorten(row.name, 100)), literal(shorten(values, 200))
                is_left = row.is_filled and not self._found(row)[0][0].value
                verb = "keeps the answer that it had. My own result" if is_left else "is now"
                sentences.append(f"Row {row.label} (“{name}”) {verb}: {now.rstrip('.')}.")
        if job.kind == "list":
            every = {row.address for row in job.rows}
            read = len(every - {row.address for row in self._open})
            documents = counted(len(every) + len(job.unread), "document")
            sentences.append(f"I read {read:,} of {documents}, and found {len(lines):,}.")
        elif counts := Counter(cell.status for line in lines for cell in line.cells):
            words = {} if self.context.profile.is_capable else {"partly": "with a quote"}
            tally = (f"{counts[s]:,} {words.get(s, s)}" for s in get_args(Status) if counts[s])
            done = counted(counts.total(), "row" if job.kind == "fill" else "cell")
            sentences.append(f"**{literal(job.title)}**, {done}: {', '.join(tally)}.")
        if kept := sum(row.is_filled and not self._is_done(row) for row in job.rows):
            sentences.append(f"I left the {kept:,} that had an answer.")
        return " ".join(filter(None, sentences))

    def _doubts(self, lines: Sequence[Line]) -> str:
        """Name each cell that is not simply answered. A table already shows what was not found."""
        if not self.context.profile.is_capable:
            return ""
        doubts, remarks = list[str](), list[str]()
        is_table = self.job.kind != "fill" and fits_message(len(lines), self.job.width)
        for row, line in zip(self._names(lines), lines, strict=True):
            for heading, cell in zip(self._headings[1:] or [""], line.cells, strict=False):
                name, comment = ", ".join(filter(None, [row, heading])), shorten(cell.comment, 300)
                if cell.status != "answered" and (comment or not is_table):
                    doubts.append(f"{name}: {cell.status.capitalize()}. {comment}")
                elif comment and is_table:
                    remarks.append(f"{name}: {comment}")
        checks = _bullets("To check", doubts, _IN_EVIDENCE)
        return f"{checks}\n\n{_bullets('Notes', remarks, _IN_EVIDENCE)}".strip()

    def _names(self, lines: Sequence[Line]) -> list[str]:
        if self.job.kind == "fill":
            return [f"Row {row.label} (“{shorten(row.name, 80)}”)" for row in self.job.rows]
        return [line.cells[0].value if self.job.kind == "list" else line.name for line in lines]

    def _not_done(self) -> list[str]:
        causes = dict[str, list[str]]()
        for row in self._open:
            cause = self.results.get(row.label, Result()).failure
            causes.setdefault(cause, []).append(f"row {row.label}" if row.cell else row.name)
        return [
            f"{_some(list(dict.fromkeys(names)))}: {cause or 'not reached.'}"
            for cause, names in causes.items()
        ]

    def _left_out(self) -> str:
        failed = self._not_done()
        parts = [
            _bullets("Could not read", self.job.unread, most=40),
            _bullets("Not done", failed),
            GO_ON if failed else "",
        ]
        return "\n\n".join(filter(None, parts))

    async def _filled_file(self, lines: Sequence[Line]) -> Answer:
        job, context = self.job, self.context
        if not (data := await original_of(context.database, context.thread, job.file_id)):
            raise Failure(f"I no longer have {job.title}. Attach it again.")
        replies = {
            row.cell: Reply(c.status, c.value, c.comment, *_evidence(c), replaces=row.is_filled)
            for row, line in zip(job.rows, lines, strict=True)
            for c in line.cells
        }
        layout = Layout.model_validate(job.layout)
        filled = await in_worker(fill_in, job.title, data, layout, replies, name=job.title)
        return Answer(text="", attachments=[Attachment(name=job.title, content=filled)])

    def _table(self, lines: Sequence[Line]) -> Answer:
        sources = sources_of(
            p for line in lines for c in line.cells for p, _ in c.quotes if c.value
        )
        marks = {key: f"[{number}]" for number, key in enumerate(sources, 1)}

        def shown(cell: Cell) -> str:
            cited = dict.fromkeys(marks[source_key(p)] for p, _ in cell.quotes if cell.value)
            flag = "" if cell.status == "answered" else f"⚠ {cell.status}"
            return " ".join(filter(None, [literal(cell.value), "".join(cited), flag]))

        width = len(self._headings) - 1
        rows = [[literal(heading) for heading in self._headings], ["---"] * (width + 1)]
        for line in lines:
            rows.append([literal(line.name), *(list(map(shown, line.cells)) or [NOT_DONE] * width)])
        first = 1 if self.job.kind == "list" else 0  # an item's citation names its document
        text = "\n".join(f"| {' | '.join(row[first:])} |" for row in rows)
        return Answer(text=text, sources=list(sources.values()))

    async def _workbook(self, lines: Sequence[Line]) -> Answer:
        from graphs.export.workbook import GridCell, grid_workbook

        def shown(cell: Cell) -> GridCell:
            source, link, quote = _evidence(cell)
            status = f"{cell.status}: {cell.comment}" if cell.comment else cell.status
            return GridCell(cell.value, status, source, link, quote)

        undone = [GridCell("", NOT_DONE)] * (len(self._headings) - 1)
        rows = [[GridCell(line.name), *(list(map(shown, line.cells)) or undone)] for line in lines]
        name = file_name(self.job.title, "xlsx")
        gaps = [*(f"Could not read: {each}" for each in self.job.unread), *self._not_done()]
        data = await in_worker(grid_workbook, self.job.title, self._headings, rows, gaps, name=name)
        text = f"The grid is in `{name}`, with each cell's source and quote on its second sheet."
        return Answer(text=text, attachments=[Attachment(name=name, content=data)])

    async def _queryable(self, lines: Sequence[Line]) -> list[dict[str, Any]]:
        """Attach the values to the thread as a table, and return how a message names it."""
        job, context, headings = self.job, self.context, self._headings
        rows = [[*headings, "To check"]]
        for line in lines:
            cells = zip(headings[1:], line.cells, strict=False)
            doubts = "; ".join(f"{name}: {c.status}" for name, c in cells if c.status != "answered")
            values = [cell.value for cell in line.cells] or [""] * (len(headings) - 1)
            rows.append([line.name, *values, doubts if line.cells else NOT_DONE])
        name = f"{PurePosixPath(file_name(job.title, 'xlsx')).stem}-grid.csv"
        id = f"grid-{blake2s(repr(rows).encode(errors='replace'), digest_size=8).hexdigest()}"
        try:
            file = await in_worker(file_of_grid, id, name, rows, name=name)
        except Failure:  # the grid itself must still arrive
            return []
        await attach(context.database, context.thread, replace(file, made_for=(*job.audiences,)))
        return [{"id": file.id, "name": file.name, "url": file.url, "layout": file.layout}]


def _evidence(cell: Cell) -> tuple[str, str, str]:
    """Return a cell's sources, links and quotes, a line each."""
    quotes = cell.quotes if cell.status != "not found" else []
    sources = (
        ", ".join(filter(None, [title_of(p), location_of(p, innermost=True)])) for p, _ in quotes
    )
    addresses = (passage.get("link") or passage["url"] for passage, _ in quotes)
    links = (each if is_web_link(each) else each.partition(":")[2] for each in addresses)
    words = (clipped(text, _QUOTE_CHARS) for _, text in quotes)
    return _each_once(sources), _each_once(links), _each_once(words)


def _each_once(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, dict.fromkeys(lines)))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _bullets(title: str, lines: Sequence[str], rest: str = "", most: int = _MOST_NAMED) -> str:
    shown = [f"- {literal(line)}" for line in lines[:most]]
    if lines[most:]:
        shown.append(f"- And {len(lines) - most:,} more. {rest and f'{rest}.'}".strip())
    return "\n".join([f"**{title}**", *shown]) if lines else ""
