"""Reads and writes the rows of a Markdown table."""

import re
from collections.abc import Iterable, Sequence

_CELL_BORDER = re.compile(r"(?<!\\)\|")


def row_cells(row: str) -> list[str]:
    """Return the cells of a Markdown table's row, in which `\\|` stands for a bar."""
    cells = _CELL_BORDER.split(row.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]


def table_row(cells: Iterable[str]) -> str:
    """Return the Markdown row from which `row_cells` reads these cells."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(map(table_row, [headings, ["---"] * len(headings), *rows]))
