"""Finds tables: by the lines drawn round their cells, or else by their aligned columns."""

from bisect import bisect
from collections import defaultdict
from itertools import pairwise

from graphs.reading.grid import Cell, Grid, is_figure
from graphs.reading.pdf_layout.hyphens import Vocabulary
from graphs.reading.pdf_layout.lines import phrases_of, rows_of
from graphs.reading.pdf_layout.shapes import Box, Phrase, Row, Table, Word

_NEAR = 4.0  # lines closer than this are one border
_MAX_CELLS = 20_000

Extent = tuple[float, float]


def ruled_tables(
    words: list[Word], rules: list[Box], vocabulary: Vocabulary
) -> tuple[list[Table], list[Word]]:
    """The tables with lines between their rows and columns, and the words outside them."""
    across = _borders([(r.top, r.left, r.right) for r in rules if r.right - r.left > _NEAR])
    down = _borders([(r.left, r.top, r.bottom) for r in rules if r.bottom - r.top > _NEAR])
    tables = []
    for top, bottom in _merged([extent for extents in down.values() for extent in extents], 0):
        xs = [x for x, spans in down.items() if any(a < bottom and b > top for a, b in spans)]
        ys = [y for y in across if top - _NEAR <= y <= bottom + _NEAR]
        if len(ys) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        # Some tables are open at the sides.
        ends = [end for y in ys for extent in across[y] for end in extent]
        xs = [min(ends)] * (min(ends) < xs[0] - 20) + xs + [max(ends)] * (max(ends) > xs[-1] + 20)
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [word for word in words if box.holds(*word.middle)]
        if len(xs) > 2 and (
            grid := _filled(_cells(xs, ys, across, down), xs, ys, inside, vocabulary)
        ):
            tables.append(Table(box, grid))
            words = [word for word in words if not box.holds(*word.middle)]
    return tables, words


def aligned_table(rows: list[Row], start: int, vocabulary: Vocabulary) -> tuple[Grid, int]:
    """The table without lines that opens at `rows[start]`, if one does, and the row after it."""
    end, columns = start + 1, _extents(rows[start])
    while len(columns) > 1 and end < len(rows) and _goes_on(rows[end - 1], rows[end], columns):
        widened = _merged([*columns, *_extents(rows[end])], 0)
        # Only a heading may lie across columns.
        is_under_heading = end == start + 1 and len(rows[end]) > 1 and len(widened) > 1
        if len(widened) < max(len(columns), len(rows[end])) and not is_under_heading:
            break
        columns = _extents(rows[end]) if len(widened) < len(rows[end]) else widened
        end += 1
    while end > start + 1 and len(rows[end - 1]) == 1 and not _is_wrapped(rows, end - 1):
        end -= 1
    if sum(len(row) > 1 for row in rows[start:end]) < 2:
        return [], start
    body = [extent for row in rows[start + 1 : end] for extent in _extents(row)]
    columns = _merged(body, 0)
    columns = sorted(columns + [e for e in _extents(rows[start]) if not _covered(e, columns)])
    grid: Grid = []
    for index in range(start, end):
        row = _placed(rows[index], columns)
        if grid and _continues(grid[-1], row, rows, index):
            for above, cell in dict(zip(grid[-1], row, strict=True)).items():
                above.text = vocabulary.join(filter(None, [above.text, cell.text]))
        else:
            grid.append(row)
    return grid, end


def _borders(lines: list[tuple[float, float, float]]) -> dict[float, list[Extent]]:
    """Parallel lines by their position, in order, with where each is drawn."""
    borders: dict[float, list[Extent]] = defaultdict(list)
    position = -_NEAR * 2
    for at, start, end in sorted(lines):
        position = at if at - position > _NEAR else position
        borders[position].append((start, end))
    return {position: _merged(extents, _NEAR) for position, extents in borders.items()}


def _merged(extents: list[Extent], slack: float) -> list[Extent]:
    merged: list[Extent] = []
    for start, end in sorted(extents):
        if merged and start <= merged[-1][1] + slack:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def _cells(
    xs: list[float],
    ys: list[float],
    across: dict[float, list[Extent]],
    down: dict[float, list[Extent]],
) -> Grid:
    """Places with no line between them are one merged cell."""
    grid: Grid = []
    for top, bottom in pairwise(ys):
        row: list[Cell] = []
        for column, (left, right) in enumerate(pairwise(xs)):
            if row and not any(a <= (top + bottom) / 2 <= b for a, b in down[left]):
                row.append(row[-1])
            elif grid and not any(a <= (left + right) / 2 <= b for a, b in across[top]):
                row.append(grid[-1][column])
            else:
                row.append(Cell())
        grid.append(row)
    return grid


def _filled(
    grid: Grid, xs: list[float], ys: list[float], words: list[Word], vocabulary: Vocabulary
) -> Grid:
    """The grid with its text, or nothing if the lines are a diagram's or do not part the rows."""
    contents: dict[Cell, list[Word]] = defaultdict(list)
    for word in words:
        x, y = word.middle
        contents[grid[bisect(ys[1:-1], y)][bisect(xs[1:-1], x)]].append(word)
    stacked = set()
    for cell, own in contents.items():
        lines = [" ".join(phrase.text for phrase in row) for row in rows_of(phrases_of(own))]
        cell.text = vocabulary.join(lines)
        if len(lines) > 1 and all(map(is_figure, lines)):
            stacked.add(cell)
    full_rows = sum(len({cell for cell in row if cell.text}) > 1 for row in grid)
    return grid if full_rows >= 2 and not stacked else []


def _extents(row: Row) -> list[Extent]:
    return [(phrase.left, phrase.right) for phrase in row]


def _covered(extent: Extent, columns: list[Extent]) -> list[int]:
    return [
        i for i, (left, right) in enumerate(columns) if extent[0] <= right and extent[1] >= left
    ]


def _goes_on(above: Row, row: Row, columns: list[Extent]) -> bool:
    if row[0].y - above[0].y > 3.2 * row[0].size or row[0].size > 1.15 * above[0].size:
        return False
    return len(row) > 1 or len(_covered(_extents(row)[0], columns)) == 1


def _is_wrapped(rows: list[Row], index: int) -> bool:
    first = rows[index][0]
    is_close = first.y - rows[index - 1][0].y < 1.45 * first.size
    return is_close and (
        first.text[0].islower()
        or first.left > rows[index - 1][0].right
        or _is_indented_like(first, rows[index - 1])
    )


def _is_indented_like(phrase: Phrase, above: Row) -> bool:
    return len(above) == 1 and abs(phrase.left - above[0].left) < 1 and not phrase.bold


def _placed(row: Row, columns: list[Extent]) -> list[Cell]:
    cells = [Cell() for _ in columns]
    for phrase in row:
        covered = _covered((phrase.left, phrase.right), columns)
        cell = cells[covered[0]]
        cell.text = f"{cell.text} {phrase.text}".strip()
        for column in covered:
            cells[column] = cell
    return cells


def _continues(above: list[Cell], row: list[Cell], rows: list[Row], index: int) -> bool:
    """Whether a line holds the rest of cells that wrapped, and is no row of its own."""
    first = rows[index][0]
    if first.y - rows[index - 1][0].y > 1.45 * first.size:
        return False
    if any(a.text and is_figure(b.text) for a, b in zip(above, row, strict=True)):
        return False
    is_sparser = sum(bool(c.text) for c in row) < sum(bool(c.text) for c in above)
    return is_sparser and (not row[0].text or row[0].text[0].islower())
