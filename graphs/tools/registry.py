"""The built-in tools. Add yours here."""

from langchain_core.tools import BaseTool

from graphs.tools import arithmetic
from graphs.tools.search import search

TOOLS: list[BaseTool] = [*arithmetic.TOOLS, search]
