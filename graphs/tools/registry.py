"""The built-in tools. Add yours here."""

from langchain_core.tools import BaseTool

from graphs.tools import arithmetic, dates, memory, tables
from graphs.tools.read_source import read_source
from graphs.tools.search import search

TOOLS: list[BaseTool] = [
    *arithmetic.TOOLS,
    *dates.TOOLS,
    search,
    read_source,
    *tables.TOOLS,
    *memory.TOOLS,
]
