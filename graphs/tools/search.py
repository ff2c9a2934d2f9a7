"""`search`: one quick look-up."""

from typing import Any

from langchain_core.tools import tool
from langgraph.runtime import get_runtime

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Found, Searching, Source, emit
from graphs.search.ranking import select


@tool(response_format="content_and_artifact")
async def search(query: str) -> tuple[str, dict[str, Any]]:
    """Look up one quick fact. Returns numbered passages to cite."""
    context = get_runtime(Context).context
    emit(Searching(queries=[query]))
    findings = await context.library.search(query)
    if findings.failed:
        raise Failure(" ".join(findings.problems))
    budget = context.models.context_tokens // 2
    passages = select(findings.passages, [query], budget_chars=budget, limit=6)
    emit(Found(sources=[Source(title=p["title"], url=p["url"]) for p in passages]))
    return "Found:" if passages else "The search found nothing.", {
        "passages": passages,
        "notes": findings.problems,
        "suggestions": [suggestion.stored() for suggestion in findings.suggestions],
    }
