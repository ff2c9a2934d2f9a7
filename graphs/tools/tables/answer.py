"""What `query_table` does in a worker. Only text and finished files come back from it."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphs.errors import Failure
from graphs.reading.sheets.table import HOURS, PERCENT, quoted
from graphs.text.phrases import counted
from graphs.tools.charts import ChartKind
from graphs.tools.tables.catalogue import TableFile
from graphs.tools.tables.query import run_query
from graphs.tools.tables.results import QueryResult, as_chart, as_csv, as_markdown, explain
from graphs.tools.tables.syntax import BY_ROW

_ROWS_SHOWN = 40
_CHARS_SHOWN = 8000


@dataclass(frozen=True)
class QueryAnswer:
    tables: list[str]  # those that the query read
    shown: str  # Markdown
    remarks: list[str]  # for the model
    notes: list[str]  # for the reader
    files: dict[str, bytes]  # by suffix


def answer_query(
    sources: Mapping[str, TableFile],
    sql: str,
    chart: ChartKind | None = None,
    title: str = "",
    as_file: bool = False,
    timezone: str = "UTC",
) -> QueryAnswer:
    result = run_query(sources, sql, timezone)
    table, shown = as_markdown(result, result.rows, _ROWS_SHOWN, _CHARS_SHOWN)
    count = counted(len(result.rows), "row")
    blocks, notes, remarks, files = [table, _caption(result, sources)], [], [], {}
    for difference in result.differences:
        notes.append(explain(result, difference))
        blocks.append(notes[-1])
        if difference.other and len(difference.rows) > 3:
            blocks.append(as_markdown(result, difference.rows, _ROWS_SHOWN, _CHARS_SHOWN // 4)[0])
    if result.differences:
        remarks.append(
            "The result is in doubt, as its source explains. Unless the question settles it, give"
            " both results with the reason. Never give an incomplete figure as if it were whole."
        )
    if result.has_several_units:
        remarks.append(
            "The amounts are in several units, so the query ran for each. Do not add them. To"
            f" convert them, or if they are alike, use {quoted(result.columns[-1])} in the query."
        )
    if result.rows.is_cut:
        notes.append(f"The result was cut after {count}, which is the limit.")
    if as_file or shown < len(result.rows):
        files["csv"] = as_csv(result)
        remarks.append(f"You see {shown} of {count}. All go as a CSV file if you cite this result.")
    if chart:
        try:
            files["png"] = as_chart(result, chart, title)
            remarks.append("The chart goes with your answer if you cite this result.")
        except Failure as failure:
            remarks.append(f"There is no chart. {failure}")
    return QueryAnswer(
        result.tables,
        "\n\n".join(blocks),
        [*remarks, *result.notes],
        [*notes, *result.notes],
        files,
    )


def _caption(result: QueryResult, sources: Mapping[str, TableFile]) -> str:
    """Say how many rows a result has, and all that tells what its figures are measured in."""
    count = counted(len(result.rows), "row")
    about = [f"More than {count}." if result.rows.is_cut else f"{count}."]
    for name, unit in zip(result.columns, result.units, strict=True):
        if unit not in ("", BY_ROW, PERCENT, HOURS):  # these show in the cells
            about.append(f"{name} is in {unit}.")
    titles = dict.fromkeys(sources[name].table.title for name in result.tables)
    about += [f"The table stands under “{each}”." for each in titles if each]  # such as £'000
    return " ".join(about)
