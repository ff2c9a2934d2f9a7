"""Finds tables of figures, such as accounts: a label and amounts in each row.

Their headings are stacked over several lines and stand apart, and labels without amounts part
their rows, so they are found from the figures outwards.
"""

import re
from itertools import groupby, pairwise

from graphs.reading.grid import Cell, Grid, is_figure
from graphs.reading.layout import LIST_ITEM
from graphs.reading.pdf.hyphens import Vocabulary
from graphs.reading.pdf.lines import LEADER, level_groups, merged, without_rows
from graphs.reading.pdf.shapes import Box, PageTable, Phrase, Row, Word
from graphs.reading.pdf.tables import Extent, covered, extents_of, merged_extents
from graphs.text.numerals import YEAR

_CURRENCIES = {*"$€£¥₹", "US$", "A$", "C$", "R$"}
_NO_AMOUNT = re.compile(r"[$€£¥]? ?(?:[-–—−*#†]{1,3}|n/?[am]\.?) ?%?", re.IGNORECASE)
_AROUND_AN_AMOUNT = re.compile(r"(?<=\d)\) ?%|(?: ?(?:\[note [^\]]+\]|\^\(+\w\)+|\*+|x|bps|pts))+$")
_MAX_LABEL_ROWS = 6  # in a row, within a table
_MAX_HEADING_ROWS = 6
_WIDEST_STEP = 3.6  # between rows, in type sizes


def join_currencies(words: list[Word]) -> list[Word]:
    """Move each currency sign from the far left of its cell to the amount that it belongs to."""
    if _CURRENCIES.isdisjoint([word.text for word in words]):
        return words
    kept: list[Word] = []
    for _, level in groupby(words, key=lambda word: round(word.y)):
        line = list(level)
        signs = [index for index, word in enumerate(line) if word.text in _CURRENCIES]
        if signs and signs[-1] < len(line) - 1 and not _follows_amount(line, signs[0]):
            for index in reversed(signs):
                sign, amount = line[index : index + 2]
                if amount.text[0] in "0123456789(-–—−." and amount.left >= sign.left:
                    amount.text, amount.spaced = sign.text + amount.text, sign.spaced
                    amount.left = max(sign.left, amount.left - sign.size / 2)
                    del line[index]
        kept += line
    return kept


def _follows_amount(line: list[Word], index: int) -> bool:
    before, sign = line[index - 1], line[index]
    return index > 0 and is_figure(before.text) and sign.left - before.right < 0.6 * sign.size


def figure_tables(
    phrases: list[Phrase], rules: list[Box], vocabulary: Vocabulary
) -> tuple[list[PageTable], list[Phrase]]:
    """Return the tables of figures in one column of a page, and the phrases outside them."""
    rows = [_whole_cells(row) for row in level_groups(phrases)]
    tables: list[PageTable] = []
    start = taken = 0  # the rows before `taken` belong to earlier tables
    while start < len(rows):
        if not _is_row_of_figures(rows[start]):
            start += 1
            continue
        end = _end_of_body(rows, start)
        body = [row for row in rows[start:end] if _is_row_of_figures(row)]
        edge = min(phrase.left for row in body for phrase in row[1:])
        columns = merged_extents([e for row in body for e in extents_of(_split(row, edge)[1])], 0)
        top, first = _start_of_headings(rows[taken:start], columns, body[0][0].left)
        top, first = top + taken, first + taken
        beside = [*rows[taken:start][-1:], *rows[end : end + 1]]
        is_part_of_more = any(_has_figures(row) and _is_near(row, body) for row in beside)
        is_part_of_more |= _has_wrapped_cells(rows[max(start - 1, taken) : end + 1], edge)
        if not is_part_of_more and (len(body) > 1 or (top < first and len(columns) > 1)):
            grid = _body(rows[first:end], columns, edge, vocabulary)
            headings = _headings(rows[top:first], columns, rules, vocabulary)
            if not any(row[0].text for row in [*headings, *grid]):
                headings, grid = [row[1:] for row in headings], [row[1:] for row in grid]
            is_bold = all(p.bold for p in body[0]) and not any(p.bold for p in body[-1][:1])
            box = Box(body[0][0].left, rows[top][0].y - 1, columns[-1][1], rows[end - 1][0].y + 1)
            count = 1 if headings or (is_bold and first == start) else 0
            tables.append(PageTable(box, headings + grid, count))
            phrases, taken = without_rows(phrases, rows[top:end]), end
        start = end
    return tables, phrases


def _whole_cells(row: Row) -> Row:
    """Join what is drawn apart but is one cell, such as a figure and its per cent sign."""
    joined = row[:1]
    for last, phrase in pairwise(row):
        if phrase.left - last.right < 0.4 * last.size or phrase.text in ("%", ")", ")%"):
            joined[-1] = merged([joined[-1], phrase])
        else:
            joined.append(phrase)
    return joined


def _is_amount(phrase: Phrase) -> bool:
    return len(phrase.text) < 40 and is_figure(_AROUND_AN_AMOUNT.sub("", phrase.text))


def _has_figures(row: Row) -> bool:
    return len(row) > 1 and any(map(_is_amount, row[1:]))


def _is_row_of_figures(row: Row) -> bool:
    """Return True if all that follows a row's first phrase is amounts, dashes or years."""
    if len(row) < 2 or row[0].mono or LEADER.search(row[0].text):
        return False
    if len(row) == 2 and LIST_ITEM.fullmatch(f"{row[0].text} "):
        return False
    others = [p.text for p in row[1:] if not (_is_amount(p) or _NO_AMOUNT.fullmatch(p.text))]
    return len(others) < len(row) - 1 and all(map(YEAR.fullmatch, others))


def _is_near(row: Row, body: list[Row]) -> bool:
    return min(abs(row[0].y - own[0].y) for own in (body[0], body[-1])) < 3 * row[0].size


def _has_wrapped_cells(rows: list[Row], edge: float) -> bool:
    """Return True if a column of text, centred on its rows, runs between labels and figures."""
    return any(
        _is_row_of_figures(row) and row[0].right < other[0].left < edge - 20
        for a, b in pairwise(rows)
        if b[0].y - a[0].y < 0.9 * a[0].size
        for row, other in ((a, b), (b, a))
    )


def _end_of_body(rows: list[Row], start: int) -> int:
    """Return the index after the last row of the table whose figures open at `start`."""
    end, edge, width = start + 1, rows[start][1].left, len(rows[start])
    for index in range(start + 1, len(rows)):
        row, step = rows[index], rows[index][0].y - rows[index - 1][0].y
        if step > _WIDEST_STEP * row[0].size or index - end > _MAX_LABEL_ROWS:
            break
        if _is_row_of_figures(row):
            if index > end and len(row) > width and row[1].left < edge - 60:
                break  # another table, with more columns
            end, edge, width = index + 1, min(edge, row[1].left), max(width, len(row))
        elif (
            len(row) > 1
            or row[0].right > edge
            or row[0].size > 1.1 * rows[start][0].size
            or row[0].text.endswith(".")
        ):
            break
        elif index == end and row[0].text[0].islower() and step < 1.45 * row[0].size:
            end = index + 1  # the rest of a label
    return end


def _start_of_headings(above: list[Row], columns: list[Extent], left: float) -> tuple[int, int]:
    """Return where the headings start, and where the labels between them and the figures do."""
    pitch = columns[1][1] - columns[0][1] if len(columns) > 1 else 80
    edge = max(columns[0][1] - 1.25 * pitch, left + 10)
    edge = min(edge, columns[0][0] - 10)

    def is_label(row: Row) -> bool:
        return len(row) == 1 and row[0].left < edge and row[0].right < columns[0][0]

    def is_heading(row: Row) -> bool:
        middle = (row[0].left + row[0].right) / 2
        is_title = len(row) == 1 and abs(middle - (left + columns[-1][1]) / 2) < 12
        has_label = row[0].left < edge and row[0].right < columns[0][0]
        over_figures = row[1:] if has_label else row
        return bool(over_figures) and over_figures[0].left >= edge - 20 and not is_title

    first = len(above)
    while first and len(above) - first < _MAX_LABEL_ROWS and is_label(above[first - 1]):
        if above[first - 1][0].text.endswith("."):
            break
        first -= 1
    top = first
    while top and first - top < _MAX_HEADING_ROWS and is_heading(row := above[top - 1]):
        step = above[top][0].y - row[0].y if top < len(above) else 0
        if step > (2.2 if top < first else _WIDEST_STEP) * row[0].size or _is_row_of_figures(row):
            break
        if top < first and row[0].left < edge and len(row[0].text) > 25:  # the table's title
            break
        top -= 1
    return (top, first) if top < first else (len(above), len(above))


def _split(row: Row, edge: float) -> tuple[str, Row]:
    """Return a row's label, which may be empty, and its amounts. `edge` is where amounts start."""
    has_label = row[0].right < edge or not (_is_amount(row[0]) or _NO_AMOUNT.fullmatch(row[0].text))
    return (row[0].text, row[1:]) if has_label else ("", row)


def _body(rows: list[Row], columns: list[Extent], edge: float, vocabulary: Vocabulary) -> Grid:
    """Return the rows as cells, with the lines of each wrapped label joined."""
    grid: Grid = []
    for above, row in pairwise([rows[0], *rows]):
        label, amounts = _split(row, edge) if len(row) > 1 else (row[0].text, [])
        cells = [Cell(label), *(Cell() for _ in columns)]
        for amount in amounts:
            cell = cells[1 + _nearest(amount, columns)[0]]
            cell.text = f"{cell.text} {amount.text}".strip()
        if grid and row[0].y - above[0].y < 1.45 * row[0].size:
            before, has_amounts = grid[-1][0].text, any(cell.text for cell in grid[-1][1:])
            is_full = above[0].right > 0.75 * edge and not has_amounts and not before.isupper()
            runs_on = not label or label[0].islower() or is_full or before.endswith(",")
            if runs_on and not before.endswith(":") and not (has_amounts and amounts):
                label = vocabulary.join(filter(None, [before, label]))
                grid[-1] = [Cell(label), *(cells if amounts else grid[-1])[1:]]
                continue
        grid.append(cells)
    return grid


def _headings(
    rows: list[Row], columns: list[Extent], rules: list[Box], vocabulary: Vocabulary
) -> Grid:
    """Return one row, in which each column has all the words that stand over it."""
    stacks: list[list[str]] = [[] for _ in range(len(columns) + 1)]
    for row, below in pairwise([*rows, []]):
        is_first = row[0].right < columns[0][0] and len(row) > 1
        reach = columns[0][0] - row[0].right
        if is_first and (len(row) > len(columns) or reach > 5 * row[0].size):
            stacks[0].append(row[0].text)
            row = row[1:]
        for index, phrase in enumerate(row):
            for column in _spanned(row, index, below, columns, rules):
                stacks[1 + column].append(phrase.text)
    return [[Cell(vocabulary.join(stack)) for stack in stacks]] if rows else []


def _spanned(
    row: Row, index: int, below: Row, columns: list[Extent], rules: list[Box]
) -> list[int]:
    """Return the columns under a heading: those of its underline, or those it is centred over."""
    phrase = row[index]
    if len(row) == len(columns):
        return [index]
    under = [(r.left, r.right) for r in rules if 0 < r.top - phrase.y < 0.9 * phrase.size]
    for line in merged_extents(under, 1):
        is_own = [p for p in row if line[0] < (p.left + p.right) / 2 < line[1]] == [phrase]
        if is_own and line[0] > columns[0][0] - 100 and (found := covered(line, columns)):
            return found
    size, rest = divmod(len(columns), len(row))
    group = list(range(index * size, (index + 1) * size))
    # The first line of a heading that wraps stands squarely over the second.
    wraps = any(
        min(abs(p.right - phrase.right), abs(p.left + p.right - phrase.left - phrase.right)) < 2
        and not YEAR.search(p.text)
        and len(below) > 3
        for p in below
    )
    if size and not rest and not wraps and (below or len(row) == 1 or size % 2 == 0):
        left, right = columns[group[0]][0], columns[group[-1]][1]
        is_centred = abs(left + right - phrase.left - phrase.right) / 2 < 0.2 * (right - left)
        is_wide = phrase.right - phrase.left > 0.8 * (right - left) / size
        if is_centred and (size % 2 == 0 or is_wide):
            return group
    return _nearest(phrase, columns)


def _nearest(phrase: Phrase, columns: list[Extent]) -> list[int]:
    """Return the columns that a phrase overlaps, or else the nearest one."""

    def distance(column: int) -> float:
        left, right = columns[column]
        # Figures are set to the right, so a heading more often lies to their left.
        return max((left - phrase.right) / 2, phrase.left - right)

    found = covered((phrase.left, phrase.right), columns)
    return found or [min(range(len(columns)), key=distance)]
