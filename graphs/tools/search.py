"""`search`: one quick look-up."""

import asyncio
from typing import Annotated, Any

from langchain_core.tools import InjectedToolArg, tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Found, Searching, emit
from graphs.sources.budget import budget_for
from graphs.sources.files import attached
from graphs.sources.finding import Scope, find
from graphs.sources.index.scope import Within
from graphs.sources.opening import open_source
from graphs.sources.selection import FILE
from graphs.sources.store import ToolResult

_SCOPE = "Only the team's documents, only the web, or only this thread's files."
_WITHIN = "Only this source, folder or document of the team's, by its path."
_WEAK = "Nothing matches well, so the sources may not say. The nearest:"


@tool(response_format="content_and_artifact")
async def search(
    query: str,
    scope: Annotated[Scope, Field(description=_SCOPE)] = "all",
    within: Annotated[str, Field(description=_WITHIN)] = "",
    since: Annotated[str, Field(description="Only documents dated from this YYYY-MM-DD.")] = "",
    until: Annotated[str, Field(description="Only documents dated up to this YYYY-MM-DD.")] = "",
    permit: Annotated[Any, InjectedToolArg] = None,
) -> tuple[str, ToolResult]:
    """Look up one quick fact. Returns numbered sources to cite."""
    context = get_runtime(Context).context.with_permit(permit)
    held = Within.read(within, since, until)
    emit(Searching(queries=[query]))
    files = await attached(context.database, context.thread) if context.thread else []
    opened = await asyncio.gather(*(open_source(FILE + file.name, context) for file in files))
    supplied = [one.passages for one in opened if one.passages]
    room = budget_for("quick", context).found
    findings = await find(query, room, context, scope=scope, within=held, supplied=supplied)
    if findings.failed and not findings.passages:
        raise Failure(" ".join(findings.problems))
    emit(Found.among(findings.passages))
    found = _WEAK if findings.is_weak else "Found:"
    return found if findings.passages else "The search found nothing.", ToolResult(
        passages=findings.passages,
        notes=findings.problems,
        fallbacks=["search"] if findings.fell_back else [],
        suggestions=[suggestion.stored() for suggestion in findings.suggestions],
    )
