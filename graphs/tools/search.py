"""`search`: one look-up, of which a model may ask for several at once."""

from typing import Annotated, Any

from langchain_core.tools import InjectedToolArg, tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Found, Searching, emit
from graphs.sources.budget import lookup_room
from graphs.sources.files import attached
from graphs.sources.index.scope import Within
from graphs.sources.open import open_whole
from graphs.sources.passages import FILE
from graphs.sources.search import Scope, find
from graphs.sources.store import ToolResult

_WITHIN = "Only this source, folder or document of the team's, by its path or title."
_WEAK = "Nothing matches well, so the sources may not say. The nearest:"


@tool(response_format="content_and_artifact")
async def search(
    query: str,
    scope: Scope = "all",
    within: Annotated[str, Field(description=_WITHIN)] = "",
    since: Annotated[str, Field(description="Only documents dated from YYYY-MM-DD.")] = "",
    until: str = "",
    permit: Annotated[Any, InjectedToolArg] = None,
) -> tuple[str, ToolResult]:
    """Look up one thing, in the words that its source would use. Returns sources to cite."""
    context = get_runtime(Context).context.with_permit(permit)
    held = Within.read(within, since, until)
    emit(Searching(queries=[query]))
    files = await attached(context.database, context.thread) if context.thread else []
    supplied = await open_whole([FILE + file.name for file in files], context)
    room = lookup_room(context)
    findings = await find(query, room, context, scope=scope, within=held, supplied=supplied)
    if findings.failed and not findings.passages:
        raise Failure(" ".join(findings.problems))
    emit(Found.among(findings.passages))
    found = _WEAK if findings.is_weak else "Found:"
    text = found if findings.passages else "The search found nothing."
    return text, ToolResult(
        passages=findings.passages,
        notes=findings.problems,
        fallbacks=["search"] if findings.fell_back else [],
        suggestions=[suggestion.stored() for suggestion in findings.suggestions],
    )
