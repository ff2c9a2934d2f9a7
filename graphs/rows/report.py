"""The answer to a job: its table or file, what was done, and what needs a person's look."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, get_args

from graphs.check.answer import summary_of
from graphs.check.markup import literal
from graphs.context import Context
from graphs.events import Answer, CellOrigin
from graphs.rows.job import Job, JobCell, JobRow, RowResult, fits_message
from graphs.rows.listing import merged
from graphs.rows.outputs import OutputRow, attach_table, filled_file, grid_workbook, message_table
from graphs.rows.questionnaire.grid import Status
from graphs.sources.passages import distinct
from graphs.text.phrases import counted, shorten

GO_ON = "Say “do the remaining rows” to go on."
_IN_EVIDENCE = "Evidence has them all."
_MOST_NAMED, _MOST_UNREAD, _KEPT_PASSAGES = 12, 40, 100


@dataclass
class JobReport:
    """A job as it stands after one run."""

    job: Job
    results: Mapping[str, RowResult]
    redone: Sequence[JobRow]  # the rows that the asker named
    halt: str  # why it ended early
    context: Context

    async def write(self) -> dict[str, Any]:
        """Return the specialist's report."""
        job, rows, context = self.job, self._rows, self.context
        cells = [cell for row in rows for cell in row.cells]
        answer, files = Answer(text=""), []
        if cells and job.kind == "fill":
            answer = await filled_file(job, rows, context)
        elif cells:
            if self._is_in_message:
                answer = message_table(job, rows)
            else:
                unread = [f"Could not read: {each}" for each in job.unread]
                answer = await grid_workbook(job, rows, [*unread, *self._not_done])
            files = await attach_table(job, rows, context)
        is_capable = context.profile.is_capable
        parts = [
            self._opening(),
            answer.text,
            *(self._doubts() if is_capable else ()),
            _bullets("Could not read", job.unread, most=_MOST_UNREAD),
            _bullets("Not done", self._not_done),
            GO_ON if self._open else "",
        ]
        claims = [cell.claim for cell in cells]
        sourced = [claim for claim in claims if claim.passages]
        is_whole = not self._open and all(cell.status == "answered" for cell in cells)
        update = {
            "text": "\n\n".join(filter(None, parts)),
            "claims": claims,
            "unsupported": [claim.sentence for claim in sourced if claim.problem],
            "check": summary_of(sourced) if is_capable else None,
            "notes": [] if is_capable else ["I only quoted, since answers need a capable model."],
            "outcome": "answered" if is_whole else "partly",
            "retryable": bool(self._open),
        }
        return {
            "answer": answer.model_copy(update=update).stored(),
            "evidence": distinct(p for claim in claims for p in claim.passages)[:_KEPT_PASSAGES],
            "made_files": files,
        }

    @cached_property
    def _rows(self) -> list[OutputRow]:
        if self.job.kind == "list":
            return [
                OutputRow(name, cells)
                for name, parts in groupby(self.job.rows, lambda row: row.name)
                for cells in merged([line for part in parts for line in self._lines_of(part)])
            ]
        return [OutputRow(row.name, next(iter(self._lines_of(row)), [])) for row in self.job.rows]

    @cached_property
    def _open(self) -> list[JobRow]:
        return [row for row in self.job.rows if not (row.is_filled or self._is_done(row))]

    @cached_property
    def _not_done(self) -> list[str]:
        """Return a line for each cause of failure, which names its rows."""
        causes: dict[str, list[str]] = {}
        for row in self._open:
            cause = self.results.get(row.label, RowResult()).failure or "not reached."
            causes.setdefault(cause, []).append(f"row {row.label}" if row.cell else row.name)
        return [f"{_some(list(dict.fromkeys(names)))}: {cause}" for cause, names in causes.items()]

    @property
    def _is_in_message(self) -> bool:
        return self.job.kind != "fill" and fits_message(len(self._rows), self.job.width)

    def _is_done(self, row: JobRow) -> bool:
        return row.label in self.results and not self.results[row.label].failure

    def _lines_of(self, row: JobRow) -> list[list[JobCell]]:
        """Return a row's lines of cells, whose claims now name the step that made them."""
        result = self.results.get(row.label, RowResult())

        def traced(cell: JobCell, first: JobCell) -> JobCell:
            name = first.value if self.job.kind == "list" else row.name
            origin = CellOrigin(checkpoint=result.checkpoint, words=name.partition("\n")[0][:80])
            claim = cell.claim.model_copy(update={"origin": origin})
            return cell.model_copy(update={"claim": claim})

        return [[traced(cell, line[0]) for cell in line] for line in result.lines]

    def _opening(self) -> str:
        job, sentences = self.job, [self.halt]
        if job.kind == "list":
            every = {row.address for row in job.rows}
            read = len(every - {row.address for row in self._open})
            documents = counted(len(every) + len(job.unread), "document")
            sentences.append(f"I read {read:,} of {documents}, and found {len(self._rows):,}.")
        else:
            sentences += (self._now(row) for row in self.redone[:_MOST_NAMED] if self._is_done(row))
            sentences.append(self._tally())
        if kept := sum(row.is_filled and not self._is_done(row) for row in job.rows):
            sentences.append(f"I left the {kept:,} that had an answer.")
        return " ".join(filter(None, sentences))

    def _now(self, row: JobRow) -> str:
        """Say what has become of a row that was done again."""
        (cells,) = self.results[row.label].lines
        values = "; ".join(cell.value or cell.status for cell in cells)
        name, now = literal(shorten(row.name, 100)), literal(shorten(values, 200))
        is_left = row.is_filled and not cells[0].value
        verb = "keeps the answer that it had. My own result" if is_left else "is now"
        return f"Row {row.label} (“{name}”) {verb}: {now.rstrip('.')}."

    def _tally(self) -> str:
        if not (counts := Counter(cell.status for row in self._rows for cell in row.cells)):
            return ""
        words = {} if self.context.profile.is_capable else {"partly": "with a quote"}
        tally = (f"{counts[s]:,} {words.get(s, s)}" for s in get_args(Status) if counts[s])
        done = counted(counts.total(), "row" if self.job.kind == "fill" else "cell")
        return f"**{literal(self.job.title)}**, {done}: {', '.join(tally)}."

    def _doubts(self) -> list[str]:
        """List the cells that are not simply answered. A table shows what was not found itself."""
        doubts, remarks = [], []
        for row_name, row in zip(self._row_names(), self._rows, strict=True):
            for heading, cell in zip(self.job.headings[1:] or [""], row.cells, strict=False):
                name = f"{row_name}, {heading}" if heading else row_name
                comment = shorten(cell.comment, 300)
                if cell.status != "answered" and (comment or not self._is_in_message):
                    doubts.append(f"{name}: {cell.status.capitalize()}. {comment}")
                elif comment and self._is_in_message:
                    remarks.append(f"{name}: {comment}")
        return [
            _bullets("To check", doubts, _IN_EVIDENCE),
            _bullets("Notes", remarks, _IN_EVIDENCE),
        ]

    def _row_names(self) -> list[str]:
        if self.job.kind == "fill":
            return [f"Row {row.label} (“{shorten(row.name, 80)}”)" for row in self.job.rows]
        return [row.cells[0].value if self.job.kind == "list" else row.name for row in self._rows]


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _bullets(title: str, lines: Sequence[str], rest: str = "", most: int = _MOST_NAMED) -> str:
    """Return a list under its title. `rest` says where the lines past the `most` are."""
    shown = [f"- {literal(line)}" for line in lines[:most]]
    if lines[most:]:
        shown.append(f"- And {len(lines) - most:,} more. {rest}".strip())
    return "\n".join([f"**{title}**", *shown]) if lines else ""
