"""A job's cells as a table in a message, a workbook, a filled-in file or a table to query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2s
from pathlib import PurePosixPath
from typing import Any

from graphs.attachments import file_of_grid
from graphs.check.markup import literal
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Attachment
from graphs.export.names import file_name
from graphs.reading.workers import in_worker
from graphs.rows.job import Job, JobCell
from graphs.rows.questionnaire.file import fill_in
from graphs.rows.questionnaire.grid import FormAnswer, Reference, reference_columns
from graphs.rows.questionnaire.layout import Layout
from graphs.sources.citations import location_of, source_key, sources_of, title_of
from graphs.sources.files import attach, original_of
from graphs.text.links import is_web_link
from graphs.text.phrases import clipped

NOT_DONE = "not done"
_QUOTE_CHARS = 600


@dataclass
class OutputRow:
    """A row of the job with its cells or, in a list, one item under its document's name."""

    name: str
    cells: list[JobCell]  # none if it is not done


async def filled_file(job: Job, rows: Sequence[OutputRow], context: Context) -> Answer:
    """Write the answers into the questionnaire as it was sent."""
    if not (data := await original_of(context.database, context.thread, job.file_id)):
        raise Failure(f"I no longer have {job.title}. Attach it again.")
    replies = {
        asked.cell: FormAnswer(
            cell.status, cell.value, cell.comment, _references(cell), asked.is_filled
        )
        for asked, row in zip(job.rows, rows, strict=True)
        for cell in row.cells
    }
    layout = Layout.model_validate(job.layout)
    filled = await in_worker(fill_in, job.title, data, layout, replies, name=job.title)
    return Answer(text="", attachments=[Attachment(name=job.title, content=filled)])


def message_table(job: Job, rows: Sequence[OutputRow]) -> Answer:
    """Return a Markdown table in which each value cites its sources."""
    cells = [cell for row in rows for cell in row.cells if cell.value]
    sources = sources_of(passage for cell in cells for passage, _ in cell.quotes)
    marks = {key: f"[{number}]" for number, key in enumerate(sources, 1)}

    def shown(cell: JobCell) -> str:
        cited = dict.fromkeys(marks[source_key(p)] for p, _ in cell.quotes if cell.value)
        flag = "" if cell.status == "answered" else f"⚠ {cell.status}"
        return " ".join(filter(None, [literal(cell.value), "".join(cited), flag]))

    lines = [list(map(literal, job.headings)), ["---"] * len(job.headings)]
    for row in rows:
        values = list(map(shown, row.cells)) or [NOT_DONE] * job.width
        lines.append([literal(row.name), *values])
    first = 1 if job.kind == "list" else 0  # an item's citation names its document
    text = "\n".join(f"| {' | '.join(line[first:])} |" for line in lines)
    return Answer(text=text, sources=list(sources.values()))


async def grid_workbook(job: Job, rows: Sequence[OutputRow], gaps: Sequence[str]) -> Answer:
    """Return a workbook of the values, each one's evidence, and what `gaps` says is missing."""
    from graphs.export.workbook import ExportSheet, warning_sheet, workbook_of  # slow to import

    values, flagged = _values(job, rows), set()
    if not any(line[-1] for line in values[1:]):
        values = [line[:-1] for line in values]
    evidence = [[job.headings[0], "Column", "Value", "Status", "Source", "Link", "Quote"]]
    for number, row in enumerate(rows, 1):
        for column, heading in enumerate(job.headings[1:], 1):
            if not row.cells:
                value, status, references = "", NOT_DONE, []
            else:
                cell = row.cells[column - 1]
                value, status, references = cell.value, _status(cell), _references(cell)
            evidence.append([row.name, heading, value, status, *reference_columns(references)])
            if status != "answered":
                flagged.add((number, column))
    sheets = [ExportSheet(job.title, values, flagged), ExportSheet("Evidence", evidence)]
    name = file_name(job.title, "xlsx")
    data = await in_worker(workbook_of, [*sheets, *warning_sheet(gaps)], name=name)
    text = f"The grid is in `{name}`, with each cell's source and quote on its second sheet."
    return Answer(text=text, attachments=[Attachment(name=name, content=data)])


async def attach_table(
    job: Job, rows: Sequence[OutputRow], context: Context
) -> list[dict[str, Any]]:
    """Attach the values to the thread so that they can be queried, and return `made_files`."""
    values = _values(job, rows)
    name = f"{PurePosixPath(file_name(job.title, 'xlsx')).stem}-grid.csv"
    id = f"grid-{blake2s(repr(values).encode(errors='replace'), digest_size=8).hexdigest()}"
    try:
        file = await in_worker(file_of_grid, id, name, values, name=name)
    except Failure:  # the grid itself must still arrive
        return []
    await attach(context.database, context.thread, replace(file, made_for=(*job.audiences,)))
    return [{"id": file.id, "name": file.name, "url": file.url, "layout": file.layout}]


def _values(job: Job, rows: Sequence[OutputRow]) -> list[list[str]]:
    """Return the headings and the values, with a last column for each row's doubts and caveats."""
    lines = [[*job.headings, "To check"]]
    for row in rows:
        if not row.cells:
            lines.append([row.name, *[""] * job.width, NOT_DONE])
            continue
        statuses = zip(job.headings[1:], map(_status, row.cells), strict=True)
        doubts = (f"{heading}: {status}" for heading, status in statuses if status != "answered")
        lines.append([row.name, *(cell.value for cell in row.cells), "; ".join(doubts)])
    return lines


def _status(cell: JobCell) -> str:
    return f"{cell.status}: {cell.comment}" if cell.comment else cell.status


def _references(cell: JobCell) -> list[Reference]:
    references = []
    for passage, words in cell.quotes if cell.status != "not found" else ():
        source = ", ".join(filter(None, [title_of(passage), location_of(passage, innermost=True)]))
        address = passage.get("link") or passage["url"]
        link = address if is_web_link(address) else address.partition(":")[2]
        references.append(Reference(source, link, clipped(words, _QUOTE_CHARS)))
    return references
