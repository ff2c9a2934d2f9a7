"""`query_table` and `summarise_column`: exact figures from the thread's tables."""

from typing import Annotated, Any

from langchain_core.tools import BaseTool, tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.attachments import File
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Attachment, Working, emit
from graphs.evidence import Passage
from graphs.reading.workers import in_worker
from graphs.sources.files import attached
from graphs.sources.selection import FILE
from graphs.tools.charts import ChartKind
from graphs.tools.tables import Operation
from graphs.tools.tables.catalogue import by_name, table_name
from graphs.tools.tables.jobs import answer_query, summarise_in

SECONDS = 60
Result = tuple[str, dict[str, Any]]
_CHART = "Only if one is wanted. The first column gives the labels, and each other one a series."


@tool(response_format="content_and_artifact")
async def query_table(
    sql: Annotated[str, Field(description="One SELECT, in DuckDB's dialect.")],
    chart: Annotated[ChartKind | None, Field(description=_CHART)] = None,
    title: Annotated[str, Field(description="Of the chart or file, with its unit.")] = "",
    as_file: Annotated[bool, Field(description="Send the result as a CSV file.")] = False,
) -> Result:
    """Run SQL over all the rows of this thread's tables, and get a source to cite.

    Take every total, count, ranking and share from here. Rows of totals are already left out.
    """
    emit(Working(label="Querying the table"))
    files = {file.name: file for file in await _table_files()}
    sheets = by_name([sheet for file in files.values() for sheet in file.tables])
    texts = {name: sheet.text for name, sheet in sheets.items()}
    zone = get_runtime(Context).context.asker.timezone
    answered = await in_worker(
        answer_query, texts, sql, chart, title, as_file, zone, seconds=SECONDS, name="The query"
    )
    read = list(dict.fromkeys(sheets[name].file for name in answered.tables))
    passage = Passage(
        title=" and ".join(read) or "A query",
        url=(files[read[0]].url or FILE + read[0]) if read else "query:",
        text=f"The result of: {' '.join(sql.split())}\n\n{answered.shown}",
        origin="query",
        section="query result",
        kind="table",
    )
    made = (
        Attachment(name=f"{table_name(title or 'result')}.{suffix}", content=content)
        for suffix, content in answered.files.items()
    )
    remarks = ["The query is shown with your answer.", *answered.remarks, *answered.notes]
    return " ".join(remarks), {
        "passages": [passage],
        "queries": [sql.strip()],
        "notes": answered.notes,
        "attachments": [attachment.stored() for attachment in made],
    }


@tool(response_format="content_and_artifact")
async def summarise_column(
    column: str,
    operation: Operation,
    where: Annotated[str, Field(description="Such as: region = North and qty > 5")] = "",
    file: Annotated[str, Field(description="Its name, if there are several.")] = "",
) -> Result:
    """Total, average or count a column of an attached table, exactly and over all its rows."""
    files = await _table_files()
    named = [each for each in files if each.name.casefold() == file.strip().casefold()]
    if file.strip() and not named and len(files) > 1:
        raise Failure(f"Say which file: {', '.join(each.name for each in files)}.")
    sheets = [sheet for each in named or files for sheet in each.tables]
    sheet, figure = await in_worker(
        summarise_in, sheets, column, operation, where, seconds=SECONDS, name="The table"
    )
    notes = [figure.note] if figure.note else []
    working = {"calculations": [f"{sheet.file}: {figure.line}"], "notes": notes}
    return " ".join([figure.value, *notes]), working


async def _table_files() -> list[File]:
    context = get_runtime(Context).context
    if files := [each for each in await attached(context.database, context.thread) if each.layout]:
        return files
    raise Failure("No table is attached to this thread. Attach a CSV or Excel file, or paste one.")


TOOLS: list[BaseTool] = [query_table, summarise_column]
