"""The built-in tools. Add yours here."""

from langchain_core.tools import BaseTool

from graphs.tools import arithmetic, memory
from graphs.tools.columns import summarise_column
from graphs.tools.read_source import read_source
from graphs.tools.search import search

TOOLS: list[BaseTool] = [*arithmetic.TOOLS, search, read_source, summarise_column, *memory.TOOLS]
