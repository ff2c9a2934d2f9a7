"""`query_table` and `summarise_column`: exact figures from the thread's tables."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from langchain_core.tools import BaseTool, tool
from langgraph.runtime import get_runtime
from pydantic import BaseModel, Field

from graphs.attachments import File, table_at, tables_of
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Attachment, Working, emit
from graphs.evidence import Passage
from graphs.reading.sheets.table import table_name, unpack
from graphs.reading.workers import in_worker
from graphs.sources.files import table_files
from graphs.sources.passages import FILE
from graphs.sources.store import ToolResult
from graphs.tools.charts import ChartKind
from graphs.tools.tables.answer import answer_query
from graphs.tools.tables.catalogue import TableFile, lay_out
from graphs.tools.tables.summary import summarise

SECONDS = 60
Result = tuple[str, ToolResult]
_CHART = "Only if one is wanted. The first column gives the labels, and each other one a series."
_RANGES = "Only where a table's sketch shows that its range, headings or total rows were misread."


class TableRange(BaseModel):
    """Cells to read as a table, for this query."""

    name: str = Field(description="For SQL. It may be that of the table that it corrects.")
    file: str
    sheet: str = ""
    range: str = Field(description="With the headings, such as A3:F40.")
    heading_rows: int = Field(1, ge=0, le=5)
    keep_rows: list[int] = Field([], description="Rows to count though they look like totals.")


@tool(response_format="content_and_artifact")
async def query_table(
    sql: Annotated[str, Field(description="One SELECT, in DuckDB's dialect.")],
    chart: Annotated[ChartKind | None, Field(description=_CHART)] = None,
    title: Annotated[str, Field(description="Of the chart or file, with its unit.")] = "",
    as_file: Annotated[bool, Field(description="Send the result as a CSV file.")] = False,
    ranges: Annotated[list[TableRange] | None, Field(description=_RANGES, max_length=5)] = None,
) -> Result:
    """Run SQL over all the rows of this thread's tables, and get a source to cite.

    Take every total, count, ranking and share from here. Rows of totals are already left out.
    Every table also has the column sheet_row: use it to leave out any other row that the sketch
    shows to be no record, such as an example, a balance or an "of which". Where hidden or
    struck-out rows, blanks or the order of dates change the result, you get both results.
    """
    emit(Working(label="Querying the table"))
    context, ranges = get_runtime(Context).context, ranges or []
    async with _opened(context, ranges) as (files, sources):
        arguments = (sources, sql, chart, title, as_file, context.asker.timezone)
        answered = await in_worker(answer_query, *arguments, seconds=SECONDS, name="The query")
    read = list(dict.fromkeys(sources[name].file for name in answered.tables))
    chosen = [
        f"Read {each.sheet or each.file} {each.range} as {table_name(each.name)}."
        for each in ranges
    ]
    passage = Passage(
        title=" and ".join(read) or "A query",
        url=(files[read[0]].url or FILE + read[0]) if read else "query:",
        text="\n\n".join([f"The result of: {' '.join(sql.split())}", answered.shown, *chosen]),
        origin="query",
        section="query result",
        kind="table",
    )
    made = (
        Attachment(name=f"{table_name(title or 'result')}.{suffix}", content=content)
        for suffix, content in answered.files.items()
    )
    return " ".join(["The query is shown with your answer.", *answered.remarks]), ToolResult(
        passages=[passage],
        queries=[sql.strip()],
        notes=[*chosen, *answered.notes],
        attachments=[attachment.stored() for attachment in made],
    )


@tool(response_format="content_and_artifact")
async def summarise_column(
    column: str,
    operation: Literal["total", "average", "count", "min", "max"],
    where: Annotated[str, Field(description="Such as: region = North and qty > 5")] = "",
    file: Annotated[str, Field(description="Its name, or a sheet's, if there are several.")] = "",
) -> Result:
    """Total, average or count a column of an attached table, exactly and over all its rows."""
    context = get_runtime(Context).context
    async with _opened(context) as (_, sources):
        arguments = (sources, column, operation, where, file, context.asker.timezone)
        line, notes = await in_worker(summarise, *arguments, seconds=SECONDS, name="The table")
    return " ".join([f"{line}.", *notes]), ToolResult(calculations=[line], notes=notes)


@asynccontextmanager
async def _opened(
    context: Context, ranges: Sequence[TableRange] = ()
) -> AsyncIterator[tuple[dict[str, File], dict[str, TableFile]]]:
    """Give the thread's files by name, and their tables in a folder that is removed afterwards."""
    found = await table_files(context.database, context.thread, whole=bool(ranges))
    if not found:
        raise Failure(
            "No table is attached to this thread. Attach a CSV or Excel file, or paste one."
        )
    if not all(file.tables for file in found):  # stored before release 0.2, as text alone
        found = await table_files(context.database, context.thread, whole=True)
    files = {file.name: file for file in found}
    tables = {
        name: unpack(file.tables) if file.tables else await in_worker(tables_of, file, name=name)
        for name, file in files.items()
    }
    corrections = []
    for each in ranges:
        if each.file not in files:
            raise Failure(f"The files with tables are: {', '.join(files)}.")
        where = (table_name(each.name), each.sheet, each.range, each.heading_rows, each.keep_rows)
        table = await in_worker(table_at, files[each.file], *where, name=each.file)
        corrections.append((each.file, table))
    with TemporaryDirectory(prefix="footnote-") as folder:
        yield files, await asyncio.to_thread(lay_out, tables, folder, corrections)


TOOLS: list[BaseTool] = [query_table, summarise_column]
