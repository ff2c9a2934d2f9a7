"""The built-in tools. Add yours here."""

from langchain_core.tools import BaseTool

from graphs.tools import arithmetic, dates, memory, tables
from graphs.tools.channels import read_channel
from graphs.tools.look_at_image import look_at_image
from graphs.tools.read_source import read_source
from graphs.tools.search import search

TOOLS: list[BaseTool] = [
    *arithmetic.TOOLS,
    *dates.TOOLS,
    search,
    read_source,
    look_at_image,
    read_channel,
    *tables.TOOLS,
    *memory.TOOLS,
]
