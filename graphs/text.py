"""Small jobs on text: a count and its noun, a length, a table's row, what a database takes."""

import re
from collections.abc import Iterable
from typing import Any

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CELL_BORDER = re.compile(r"(?<!\\)\|")

Span = tuple[int, int]
"""Where a piece of a text starts and ends."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def clipped(text: str, limit: int = 30) -> str:
    """Return the text on one line, shortened to `limit` characters."""
    return shorten(" ".join(text.split()), limit)


def row_cells(row: str) -> list[str]:
    """Return the cells of a Markdown table's row, in which `\\|` stands for a bar."""
    cells = _CELL_BORDER.split(row.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]


def table_row(cells: Iterable[str]) -> str:
    """Return the Markdown row from which `row_cells` reads these cells."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def storable(value: Any) -> Any:
    """A copy of JSON data with no NUL or half an emoji, which databases and UTF-8 refuse."""
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, str) and _UNSTORABLE.search(value):
        units = value.replace("\0", "").encode("utf-16-le", "surrogatepass")
        return units.decode("utf-16-le", "replace")
    return value
