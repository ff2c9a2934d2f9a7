"""What the table tools do in a worker. Only text and finished files come back from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphs.errors import Failure
from graphs.text import counted
from graphs.tools.arithmetic import Calculation
from graphs.tools.charts import ChartKind
from graphs.tools.tables.catalogue import Sheet
from graphs.tools.tables.layout import read_table
from graphs.tools.tables.query import run_query
from graphs.tools.tables.results import as_chart, as_csv, as_markdown
from graphs.tools.tables.summary import summarise
from graphs.tools.tables.table import NoSuchColumn, Table

ROWS_SHOWN = 40
_CHARS_SHOWN = 8000


@dataclass(frozen=True)
class Answered:
    tables: list[str]  # those that the query read
    shown: str  # Markdown
    remarks: list[str]  # for the model
    notes: list[str]  # for the reader
    files: dict[str, bytes] = field(default_factory=dict)  # by suffix


def answer_query(
    texts: Mapping[str, str],
    sql: str,
    chart: ChartKind | None,
    title: str,
    as_file: bool,
    timezone: str = "UTC",
) -> Answered:
    result = run_query(texts, sql, timezone)
    table, shown = as_markdown(result, ROWS_SHOWN, _CHARS_SHOWN)
    count = counted(len(result.rows), "row")
    units = [f"{name} is in {unit}." for name, unit in result.units.items()]
    size = f"More than {count}." if result.is_cut else f"{count.capitalize()}."
    notes, remarks, files = list(result.notes), [], {}
    if result.is_cut:
        notes.append(f"The result was cut after {count}, which is the limit.")
    if as_file or shown < len(result.rows):
        files["csv"] = as_csv(result)
        remarks.append(f"You see {shown} of {count}. All go with your answer as a CSV file.")
    if chart:
        try:
            files["png"] = as_chart(result, chart, title)
            remarks.append("The chart goes with your answer.")
        except Failure as failure:
            remarks.append(f"There is no chart. {failure}")
    return Answered(result.tables, f"{table}\n\n{' '.join([size, *units])}", remarks, notes, files)


def summarise_in(
    sheets: Sequence[Sheet], column: str, operation: str, where: str
) -> tuple[Sheet, Calculation]:
    """The figure from the one table that has the column."""
    tables = [(sheet, read_table(sheet.text)) for sheet in sheets]
    holders = [pair for pair in tables if not column or _has(pair[1], column)] or tables[-1:]
    if len(holders) > 1:
        names = (" ".join(filter(None, (sheet.file, sheet.name))) for sheet, _ in holders)
        raise Failure(f"Say which file: {', '.join(names)}.")
    sheet, table = holders[0]
    return sheet, summarise(table, column, operation, where or None)


def _has(table: Table, column: str) -> bool:
    try:
        table.index(column)
    except NoSuchColumn:
        return False
    except Failure:
        pass  # it has several
    return True
