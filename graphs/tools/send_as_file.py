"""The tool by which the model asks for an answer as a file. `graphs.assistant.exports` makes it."""

from typing import Annotated, Literal

from langchain_core.tools import tool
from pydantic import Field

SENT_LAST = "Your last answer is sent as a file."
_WHICH = "last: the one that you gave before, unchanged. next: the one that you are about to give."


@tool
async def send_as_file(
    format: Literal["docx", "xlsx"],
    answer: Annotated[Literal["last", "next"], Field(description=_WHICH)],
) -> str:
    """Send an answer as a Word file, or its tables as an Excel workbook, if the person asks."""
    return SENT_LAST if answer == "last" else "Give your answer as usual. It will go as a file too."
