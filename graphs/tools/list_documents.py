"""`list_documents`: what a source or a folder holds."""

from collections import Counter
from posixpath import commonpath
from typing import Annotated

from langchain_core.tools import tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.sources.index.scope import Within
from graphs.sources.search import documents_within
from graphs.sources.store import ToolResult
from graphs.text.phrases import counted

_MOST_LINES = 100


@tool(response_format="content_and_artifact")
async def list_documents(
    within: Annotated[str, Field(description="A source or folder. Empty for all.")] = "",
    since: Annotated[str, Field(description="Only those dated from this YYYY-MM-DD.")] = "",
    until: Annotated[str, Field(description="Only those dated up to this YYYY-MM-DD.")] = "",
) -> tuple[str, ToolResult]:
    """List the team's documents, each with its path, title and date."""
    held, context = Within.read(within, since, until), get_runtime(Context).context
    if not (documents := await documents_within(held, context)):
        return held.missing, ToolResult()
    lines = {}
    for each in documents:
        path = f"{each.source}/{each.path}"
        details = [each.title, each.modified, "could not be read" if each.problem else ""]
        lines[path] = f"- {path}: {', '.join(filter(None, details))}"
    listed = list(lines.values()) if len(lines) <= _MOST_LINES else _by_folder(lines)
    if more := listed[_MOST_LINES:]:
        listed[_MOST_LINES:] = [f"{len(more):,} more are not shown. Give dates, or search."]
    sources = context.library.documents.sources
    audiences = sorted({sources[each.source].audience for each in documents})
    text = "\n".join([f"{counted(len(documents), 'document')}:", *listed])
    return text, ToolResult(audiences=audiences)


def _by_folder(lines: dict[str, str]) -> list[str]:
    """Return the folders just below what all the paths share, and then the documents there."""
    start = len(commonpath(list(lines))) + 1
    folders = Counter(path[: end + 1] for path in lines if (end := path.find("/", start)) > 0)
    return [
        *(f"- {folder} ({counted(count, 'document')})" for folder, count in folders.items()),
        *(line for path, line in lines.items() if "/" not in path[start:]),
    ]
