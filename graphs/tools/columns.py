"""`summarise_column`: exact figures from an attached table."""

import asyncio
from typing import Annotated

from langchain_core.tools import tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.errors import Failure
from graphs.files import attached
from graphs.tables import Operation, Table, read_table, summarise


@tool(response_format="content_and_artifact")
async def summarise_column(
    column: str,
    operation: Operation,
    where: Annotated[str, Field(description="Such as: region = North and qty > 5")] = "",
    file: Annotated[str, Field(description="Its name, if there are several.")] = "",
) -> tuple[str, dict[str, list[str]]]:
    """Total, average or count a column of an attached table, exactly and over all its rows."""
    context = get_runtime(Context).context
    tables = [each for each in await attached(context.database, context.thread) if each.layout]
    if not tables:
        raise Failure("No table is attached to this thread. Attach a CSV file.")
    named = [each for each in tables if each.name.casefold() == file.strip().casefold()]
    fitting = [(each, await asyncio.to_thread(read_table, each.text)) for each in named or tables]
    fitting = [pair for pair in fitting if _has(pair[1], column)] or fitting
    if len(fitting) > 1:
        raise Failure(f"Say which file: {', '.join(each.name for each, _ in fitting)}.")
    chosen, table = fitting[0]
    figure = await asyncio.to_thread(summarise, table, column, operation, where or None)
    notes = [figure.note] if figure.note else []
    working = {"calculations": [f"{chosen.name}: {figure.line}"], "notes": notes}
    return " ".join([figure.value, *notes]), working


def _has(table: Table, column: str) -> bool:
    try:
        table.index(column)
    except Failure:
        return False
    return True
