"""The `look_at_image` tool: a second look at a stored image, with a question in mind."""

from typing import Annotated

from langchain_core.tools import tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.attachments import File
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Working, emit
from graphs.reading.layout import Document
from graphs.reading.passages import passages_of
from graphs.sources.files import attached, load_image, stored_pages
from graphs.sources.seeing import look
from graphs.sources.store import ToolResult


@tool(response_format="content_and_artifact")
async def look_at_image(
    name: Annotated[str, Field(description="The attached file's name.")],
    question: Annotated[str, Field(description="What to look for, clear on its own.")],
    page: Annotated[int, Field(description="Of a scan with several pages.")] = 0,
) -> tuple[str, ToolResult]:
    """Look at an attached image or scanned page. The sources hold a first reading of it: use this
    for a detail that they lack or that someone doubts, or if it has not been read yet."""
    context = get_runtime(Context).context
    file = await _named(name.strip(), context)
    pages = await stored_pages(context.database, context.thread, file.id)
    if len(pages) == 1 and (not page or pages == [0]):
        page = pages[0]
    if page not in pages:
        raise Failure(f"Give one of the scanned pages of {file.name}: {pages}.")
    emit(Working(label="Looking again", detail=file.name))
    image = await load_image(context.database, context.thread, file.id, page)
    seen = Document(file.name, await look(image, question, context.models))
    return "It shows:", ToolResult(passages=passages_of(seen, file.url, "file"))


async def _named(name: str, context: Context) -> File:
    files = [file for file in await attached(context.database, context.thread) if file.has_images]
    for file in sorted(files, key=lambda file: file.name != name):
        if file.name.casefold() == name.casefold():
            return file
    names = ", ".join(file.name for file in files) or "none"
    raise Failure(f"No image here is called {name[:200]}. This thread's images: {names}.")
