"""Finds tables: by the lines drawn round their cells, or else by their aligned columns."""

from bisect import bisect
from collections import defaultdict
from itertools import pairwise

from graphs.reading.grid import Cell, Grid, is_figure
from graphs.reading.layout import LIST_ITEM
from graphs.reading.pdf.hyphens import Vocabulary
from graphs.reading.pdf.lines import level_groups, phrases_of, rows_of, text_of
from graphs.reading.pdf.shapes import Box, PageTable, Phrase, Row, Word

_NEAR = 4.0  # lines closer than this are one border
_MAX_CELLS = 20_000

Extent = tuple[float, float]
Borders = dict[float, list[Extent]]  # parallel lines by their position, and where each is drawn


def ruled_tables(
    words: list[Word], rules: list[Box], vocabulary: Vocabulary
) -> tuple[list[PageTable], list[Word]]:
    """Return the tables with lines between their rows and columns, and the words outside them."""
    across = _borders([(r.top, r.left, r.right) for r in rules if r.right - r.left > _NEAR])
    down = _borders([(r.left, r.top, r.bottom) for r in rules if r.bottom - r.top > _NEAR])
    tables = []
    upright = [extent for extents in down.values() for extent in extents]
    for top, bottom in merged_extents(upright, 0):
        xs = [x for x, spans in down.items() if any(a < bottom and b > top for a, b in spans)]
        ys = [y for y in across if top - _NEAR <= y <= bottom + _NEAR]
        if len(ys) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        # Some tables are open at the sides.
        ends = [end for y in ys for extent in across[y] for end in extent]
        if min(ends) < xs[0] - 20:
            xs.insert(0, min(ends))
        if max(ends) > xs[-1] + 20:
            xs.append(max(ends))
        if len(xs) > 2 and (table := _ruled_table(words, xs, ys, across, down, vocabulary)):
            tables.append(table)
            words = [word for word in words if not table.box.holds(*word.middle)]
    return tables, words


def _ruled_table(
    words: list[Word],
    xs: list[float],
    ys: list[float],
    across: Borders,
    down: Borders,
    vocabulary: Vocabulary,
) -> PageTable | None:
    """Return a grid with its text, and with the labels and headings outside its lines."""
    if (left := _start_of_labels(words, Box(xs[0], ys[0], xs[-1], ys[-1]))) is not None:
        across = {y: [(left, xs[0]), *across[y]] for y in ys}
        down, xs = down | {xs[0]: [(ys[0], ys[-1])]}, [left, *xs]
    box = Box(xs[0], ys[0], xs[-1], ys[-1])
    inside = [word for word in words if box.holds(*word.middle)]
    lines = level_groups(phrases_of(inside))
    unruled = _unruled_borders(lines, xs, ys)
    xs = sorted({*xs, *unruled})
    cells = _cells(xs, ys, across, defaultdict(list, down | unruled))
    if not (grid := _filled(cells, xs, ys, inside, vocabulary)):
        return None
    is_bold = [all(phrase.bold for phrase in line) for line in lines]
    if is_bold[0]:
        has_numerals = not any(is_bold[1:2]) and any(is_figure(cell.text) for cell in grid[0])
        return PageTable(box, grid, 1 if has_numerals else None)
    if above := _headings_above(words, box, xs, grid):
        headings = _placed(above, list(pairwise(xs)), 2)
        return PageTable(box._replace(top=above[0].y - above[0].size), [headings, *grid], 1)
    return PageTable(box, grid)


def _start_of_labels(words: list[Word], box: Box) -> float | None:
    """Return where the text to the left of a grid starts, if it labels most of the grid's rows."""
    level = [word for word in words if box.top <= word.middle[1] <= box.bottom]
    labels = phrases_of([word for word in level if word.right <= box.left + 1])
    if len(labels) < 2:
        return None
    rows = level_groups(phrases_of([word for word in level if box.holds(*word.middle)]))
    beside = [p for p in labels if any(abs(p.y - row[0].y) < 0.3 * p.size for row in rows)]
    is_prose = sum(len(p.words) > 5 for p in labels) > len(labels) / 2  # the page's other column
    if is_prose or len(beside) < max(0.7 * len(labels), len(rows) / 2):
        return None
    return min(phrase.left for phrase in labels) - 1


def aligned_table(rows: list[Row], start: int, vocabulary: Vocabulary) -> tuple[Grid, int]:
    """Return the table without lines that opens at `rows[start]`, if any, and where it ends."""
    if len(rows[start]) < 2:
        return [], start
    # The headings do not set the columns, since one may lie across two, or beside its own.
    end, columns = start + 1, extents_of(rows[start])
    while end < len(rows) and _goes_on(rows[end - 1], rows[end], columns):
        own = extents_of(rows[end])
        widened = own if end == start + 1 and len(own) > 1 else merged_extents([*columns, *own], 0)
        if end > start + 1 and len(widened) < max(len(columns), len(own)):
            break
        columns, end = widened, end + 1
    while end > start + 1 and len(rows[end - 1]) == 1 and not _is_wrapped(rows, end - 1):
        end -= 1
    is_listing = 2 * sum(row[-1].text[-1] in ";{}" for row in rows[start:end]) > end - start
    if is_listing or sum(len(row) > 1 for row in rows[start:end]) < 2:
        return [], start
    body = [extent for row in rows[start + 1 : end] for extent in extents_of(row)]
    columns = _with_headings(merged_extents(body, 0), extents_of(rows[start]))
    grid: Grid = []
    for index in range(start, end):
        row = _placed(rows[index], columns)
        if grid and _continues(grid[-1], row, rows, index):
            for above, cell in dict(zip(grid[-1], row, strict=True)).items():
                above.text = vocabulary.join(filter(None, [above.text, cell.text]))
        else:
            grid.append(row)
    return grid, end


def _unruled_borders(lines: list[Row], xs: list[float], ys: list[float]) -> Borders:
    """Return the borders that are only a gap between columns, with the rows that each one parts."""
    borders: Borders = {}
    for left, right in pairwise(xs):
        own = [[p for p in line if left <= (p.left + p.right) / 2 <= right] for line in lines]
        worded = ([p for p in row if len(p.text) > 1 or p.text.isdigit()] for row in own)
        parted = [row for row in worded if len(row) > 1 and not LIST_ITEM.match(row[0].text + " ")]
        has_figures = sum(is_figure(row[-1].text) for row in parted) > 1
        if len(parted) > 1 and (has_figures or 2 * len(parted) > sum(map(bool, own))):
            columns = merged_extents([extent for row in parted for extent in extents_of(row)], 0)
            for (_, end), (start, _) in pairwise(columns):
                x = (start + end) / 2
                crossed = [p.y for row in own for p in row if p.left < x < p.right]
                borders[x] = [
                    (a, b) for a, b in pairwise(ys) if not any(a < y < b for y in crossed)
                ]
    return borders


def _headings_above(words: list[Word], box: Box, xs: list[float], grid: Grid) -> Row:
    """Return the line just above a grid that opens with figures, if it has a phrase a column."""
    near = [w for w in words if 0 < box.top - w.y < 1.6 * w.size and box.left < w.left < box.right]
    if not near or not any(is_figure(cell.text) for cell in grid[0]):
        return []
    row = level_groups(phrases_of(near))[-1]
    columns = {bisect(xs, (phrase.left + phrase.right) / 2) for phrase in row}
    return row if len(columns) == len(row) >= max(2, len(xs) - 2) else []


def _borders(lines: list[tuple[float, float, float]]) -> Borders:
    """Merge parallel lines, given as (position, start, end), that are close enough to be one."""
    borders: Borders = defaultdict(list)
    position = -_NEAR * 2
    for at, start, end in sorted(lines):
        position = at if at - position > _NEAR else position
        borders[position].append((start, end))
    return {position: merged_extents(extents, _NEAR) for position, extents in borders.items()}


def merged_extents(extents: list[Extent], slack: float) -> list[Extent]:
    """Merge the extents that overlap or are within `slack` of each other, from the left."""
    merged: list[Extent] = []
    for start, end in sorted(extents):
        if merged and start <= merged[-1][1] + slack:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def _cells(xs: list[float], ys: list[float], across: Borders, down: Borders) -> Grid:
    """Return the empty grid. Places with no line between them are one merged cell."""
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
    """Return the grid with its text, or nothing if the lines are a diagram's."""
    contents: dict[Cell, list[Word]] = defaultdict(list)
    for word in words:
        x, y = word.middle
        contents[grid[bisect(ys[1:-1], y)][bisect(xs[1:-1], x)]].append(word)
    _part_unruled_rows(grid, ys, contents)
    stacked = set()  # cells with a figure on each of several lines
    for cell, own in contents.items():
        lines = [text_of(row) for row in rows_of(phrases_of(own))]
        cell.text = vocabulary.join(lines)
        if len(lines) > 1 and all(is_figure(line.partition(" [note")[0]) for line in lines):
            stacked.add(cell)
    rows: Grid = []
    for row in grid:
        rows += [row] if stacked.isdisjoint(row) else _by_line(row, contents)
    return rows if sum(len({cell for cell in row if cell.text}) > 1 for row in rows) >= 2 else []


def _part_unruled_rows(grid: Grid, ys: list[float], contents: dict[Cell, list[Word]]) -> None:
    """Split a cell that spans rows if each of its lines stands level with a row beside it."""
    spans: dict[Cell, list[int]] = defaultdict(list)
    for number, row in enumerate(grid):
        for cell in dict.fromkeys(row):
            spans[cell].append(number)

    def is_level_with_row(words: list[Word], number: int) -> bool:
        single = (cell for cell in grid[number] if len(spans.get(cell, ())) < 2)
        baselines = [contents[cell][0].y for cell in single if contents[cell]]
        return any(abs(word.y - y) < 0.3 * word.size for y in baselines for word in words)

    for cell, numbers in spans.items():
        if len(numbers) < 2:
            continue
        by_row: dict[int, list[Word]] = defaultdict(list)
        for word in contents[cell]:
            by_row[bisect(ys[1:-1], word.middle[1])].append(word)
        if len(by_row) < 2 or _is_one_sentence(list(by_row.values())):
            continue
        if all(is_level_with_row(own, number) for number, own in by_row.items()):
            del contents[cell]
            for number in numbers:
                part = Cell()
                contents[part] = by_row[number]
                grid[number] = [part if each is cell else each for each in grid[number]]


def _is_one_sentence(lines: list[list[Word]]) -> bool:
    """Return True if the lines are close, and only some of them open in lower case."""
    is_lower = [line[0].text[0].islower() for line in lines]
    steps = [(b[0].y - a[-1].y) / b[0].size for a, b in pairwise(lines)]
    return any(is_lower) and not all(is_lower) and max(steps) < 1.3


def _by_line(row: list[Cell], contents: dict[Cell, list[Word]]) -> Grid:
    """Split a row that holds several rows with no rules between them."""
    owner = {p: cell for cell in dict.fromkeys(row) for p in phrases_of(contents[cell])}
    return [
        [Cell(text_of([p for p in line if owner[p] is cell])) for cell in row]
        for line in level_groups(list(owner))
    ]


def extents_of(row: Row) -> list[Extent]:
    return [(phrase.left, phrase.right) for phrase in row]


def covered(extent: Extent, columns: list[Extent]) -> list[int]:
    """Return the indexes of the columns that an extent overlaps."""
    return [
        i for i, (left, right) in enumerate(columns) if extent[0] <= right and extent[1] >= left
    ]


def _with_headings(columns: list[Extent], headings: list[Extent]) -> list[Extent]:
    """Widen a column that has no heading to reach one beside it, or else add a column for that."""
    for heading in headings:
        if not covered(heading, columns):
            at = bisect(columns, heading)
            if at and not covered(columns[at - 1], headings):
                columns[at - 1] = (columns[at - 1][0], heading[1])
            elif at < len(columns) and not covered(columns[at], headings):
                columns[at] = (heading[0], columns[at][1])  # figures that are set to the right
            else:
                columns.insert(at, heading)
    return columns


def _goes_on(above: Row, row: Row, columns: list[Extent]) -> bool:
    """Return True if `row` may belong to the same table as the row above it."""
    if row[0].y - above[0].last_y > 3.2 * row[0].size or row[0].size > 1.15 * above[0].size:
        return False
    is_sentence = row[0].text[0].isupper() and row[0].text.endswith(".")
    if len(row) == 1 and is_sentence and row[0].left < columns[0][1]:
        return False
    return len(row) > 1 or len(covered(extents_of(row)[0], columns)) == 1


def _is_wrapped(rows: list[Row], index: int) -> bool:
    """Return True if a row of one phrase is the rest of a cell above it."""
    first = rows[index][0]
    is_close = first.y - rows[index - 1][0].y < 1.45 * first.size
    return is_close and (
        first.text[0].islower()
        or first.left > rows[index - 1][0].right
        or _is_indented_like(first, rows[index - 1])
    )


def _is_indented_like(phrase: Phrase, above: Row) -> bool:
    return len(above) == 1 and abs(phrase.left - above[0].left) < 1 and not phrase.bold


def _placed(row: Row, columns: list[Extent], slack: float = 0) -> list[Cell]:
    """Return a cell for each column. A phrase that lies across several is one merged cell."""
    cells = [Cell() for _ in columns]
    for phrase in row:
        left = phrase.left + slack
        places = covered((left, max(left, phrase.right - slack)), columns) or [-1]
        cell = cells[places[0]]
        cell.text = f"{cell.text} {phrase.text}".strip()
        for column in places:
            cells[column] = cell
    return cells


def _continues(above: list[Cell], row: list[Cell], rows: list[Row], index: int) -> bool:
    """Return True if a line holds the rest of cells that wrapped, and is no row of its own."""
    first = rows[index][0]
    if first.y - rows[index - 1][0].y > 1.45 * first.size:
        return False
    if any(a.text and is_figure(b.text) for a, b in zip(above, row, strict=True)):
        return False
    is_sparser = sum(bool(c.text) for c in row) < sum(bool(c.text) for c in above)
    return is_sparser and (not row[0].text or row[0].text[0].islower())
