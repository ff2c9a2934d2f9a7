"""Writes a table so that each row can be read alone, whatever cells were merged."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphs.reading.layout import paragraph
from graphs.text.numerals import YEAR
from graphs.text.rows import table_row

MAX_SPAN = 1000
_FIGURE = re.compile(
    r"[-−+(]?(?:(?:US|[ACR])?\$|[€£¥₹])? ?[-−(]?\d[\d.,\s]*(?:%|[$€£¥]|[A-Z]{3})?\)?"
)
_NEW_LINE = re.compile(r"(?<![.,;:!?])\n(?![(a-z])")


@dataclass(eq=False)
class Cell:
    """A merged cell is one object that stands at each place it covers."""

    text: str = ""


Grid = list[list[Cell]]


def spread(rows: Iterable[Iterable[tuple[str, int, int]]]) -> Grid:
    """Lay out cells that are given as (text, columns, rows), as a browser does."""
    grid: Grid = []
    hanging: dict[int, tuple[Cell, int]] = {}  # by column: a cell from above, and its last row
    for number, cells in enumerate(rows):
        hanging = {column: above for column, above in hanging.items() if above[1] >= number}
        row = {column: cell for column, (cell, _) in hanging.items()}
        column = 0
        for text, width, height in cells:
            cell = Cell(text)
            for _ in range(min(width, MAX_SPAN)):
                while column in row:
                    column += 1
                row[column] = cell
                hanging[column] = (cell, number + height - 1)
        grid.append([row.get(index) or Cell() for index in range(max(row, default=-1) + 1)])
    return grid


def write_table(grid: Grid, heading_rows: int | None = None, caption: str = "") -> str:
    """Return a pipe table with one row of headings, which is empty if the table has none.

    `heading_rows` is guessed where the source does not say. The caption stands on the line above.
    """
    if heading_rows:
        heading_rows = sum(map(_has_text, grid[:heading_rows]))
    grid = [row for row in grid if _has_text(row)]
    used = sorted({index for row in grid for index, cell in enumerate(row) if cell.text.strip()})
    grid = [[row[index] if index < len(row) else Cell() for index in used] for row in grid]
    while len(grid) > 1 and _is_band(grid[0]):
        caption = f"{caption} {grid.pop(0)[0].text}"
        if heading_rows:
            heading_rows = heading_rows - 1 or None
    if not grid:
        return paragraph(caption)
    if heading_rows is None:
        heading_rows = count_heading_rows(grid)
    heading_rows = min(heading_rows, len(grid) - 1)
    headings = [_heading(grid[:heading_rows], column) for column in range(len(used))]
    lines = [paragraph(" ".join(caption.split())), _line(headings), _line(["---"] * len(used))]
    return "\n".join(filter(None, [*lines, *_body(grid[heading_rows:])]))


def is_figure(text: str) -> bool:
    """Return True for an amount, which a heading would not be. A year does not count."""
    return bool(_FIGURE.fullmatch(text.strip())) and not YEAR.fullmatch(text.strip())


def _has_text(row: Sequence[Cell]) -> bool:
    return any(cell.text.strip() for cell in row)


def _is_band(row: Sequence[Cell]) -> bool:
    """Return True for one cell across the whole table: a title, or the name of the rows below."""
    return len(row) > 1 and all(cell is row[0] for cell in row)


def count_heading_rows(grid: Grid) -> int:
    """Guess how many rows at the top of a grid are headings."""
    if any(is_figure(cell.text) or cell.text.endswith(":") for cell in grid[0]):
        return 0
    count = 1
    # A heading over several columns has their own headings below it, which are often years.
    while count < min(3, len(grid) - 1):
        is_spanned = len(set(grid[count - 1])) < len(grid[0])
        has_gaps = not all(cell.text for cell in grid[count - 1][1:])
        has_years = sum(bool(YEAR.fullmatch(cell.text)) for cell in grid[count]) > 1
        if not (is_spanned or (has_gaps and has_years)):
            break
        if _is_band(grid[count]) or any(is_figure(cell.text) for cell in grid[count]):
            break
        count += 1
    return count


def _heading(rows: Grid, column: int) -> str:
    """Return the stacked headings of a column as one, such as `2026 / Sales`."""
    texts = (row[column].text.strip() for row in rows)
    return " / ".join(dict.fromkeys(filter(None, texts)))


def _body(grid: Grid) -> Iterable[str]:
    seen: set[Cell] = set()
    merged: set[Cell] = set()
    for row in grid:
        for cell in row:
            (merged if cell in seen else seen).add(cell)
    # Repeated without a remark, one merged amount would read as several.
    shared = {cell for cell in merged if is_figure(cell.text)}
    for row in grid:
        cells = row[:1] if _is_band(row) else row
        yield _line(f"{c.text} (one merged cell)" if c in shared else c.text for c in cells)


def _line(cells: Iterable[str]) -> str:
    return table_row(map(_one_line, cells))


def _one_line(text: str) -> str:
    """Return a cell's text on one line, with semicolons where its lines were separate items."""
    if "\n" in text:
        text = _NEW_LINE.sub("; ", "\n".join(filter(None, map(str.strip, text.split("\n")))))
    return " ".join(text.split())
