"""`ask_back`: one question to the asker, with a button for each reading."""

from typing import Annotated

from langchain_core.tools import InjectedToolArg, tool
from pydantic import Field

from graphs.errors import Failure
from graphs.events import Answer, Button
from graphs.sources.citations import without_citations
from graphs.sources.store import ToolResult

ACTION = "reading"
LABEL_CHARS = 75  # a button holds no more, and a person must see all that they choose
ReadingLabel = Annotated[str, Field(min_length=1, max_length=LABEL_CHARS)]


@tool(response_format="content_and_artifact")
async def ask_back(
    question: str,
    readings: Annotated[list[ReadingLabel], Field(min_length=2, max_length=5)],
    may_ask: Annotated[bool, InjectedToolArg] = True,
) -> tuple[str, ToolResult]:
    """Ask which reading is meant, if their answers differ and no search would settle it."""
    if not may_ask:
        raise Failure("You cannot ask now. Answer the likeliest reading, and say which you took.")
    labels = [" ".join(without_citations(reading).split()) for reading in readings]
    answer = Answer(
        text="\n".join([without_citations(question), "", *(f"- {label}" for label in labels)]),
        outcome="asks_back",
        buttons=[Button(label=label, action=ACTION) for label in labels],
    )
    return "Asked.", ToolResult(answers=[answer.stored()])
