"""The built-in tools. Add yours here."""

from langchain_core.tools import BaseTool

from graphs.tools import memory
from graphs.tools.arithmetic import tools as arithmetic
from graphs.tools.ask_back import ask_back
from graphs.tools.channels import read_channel
from graphs.tools.list_documents import list_documents
from graphs.tools.look_at_image import look_at_image
from graphs.tools.read_source import read_source
from graphs.tools.search import search
from graphs.tools.send_as_file import send_as_file
from graphs.tools.tables import tools as tables

TOOLS: list[BaseTool] = [
    *arithmetic.TOOLS,
    search,
    read_source,
    list_documents,
    look_at_image,
    read_channel,
    *tables.TOOLS,
    *memory.TOOLS,
    send_as_file,
    ask_back,
]
