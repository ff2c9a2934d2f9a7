"""Puts a slide's text boxes in reading order, and finds the tables and timelines that they draw."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from graphs.reading.grid import Cell, Grid, is_figure, write_table

_NEAR = 180_000  # half a centimetre, in the file's units
_MAX_GAP = 8 * _NEAR
_MAX_LABEL_CHARS = 60
_MAX_BOXES = 1000  # the search is quadratic


@dataclass(eq=False)
class SlideBox(Cell):
    left: int = 0
    top: int = 0
    width: int = 0
    height: int = 0
    kind: Literal["text", "placeholder", "figure"] = "text"  # a figure: a chart, table or group
    side: Literal["left", "right", ""] = ""  # where the text is, if its frame cannot be seen

    @property
    def centre(self) -> float:
        return self.left + self.width / 2

    @property
    def middle(self) -> float:
        return self.top + self.height / 2

    @property
    def is_label(self) -> bool:
        return len(self.text) <= _MAX_LABEL_CHARS and "\n" not in self.text

    def covers(self, other: "SlideBox") -> bool:
        return self.left <= other.centre <= self.left + self.width


Row = dict[SlideBox, SlideBox]  # by column, which is known by its first box


def find_tables(boxes: list[SlideBox]) -> Iterator[tuple[list[SlideBox], str]]:
    """Yield the boxes of each table, with the table as text. A table grows from its fullest row."""
    lines = _lines(boxes) if len(boxes) <= _MAX_BOXES else []
    for start in sorted(range(len(lines)), key=lambda index: -len(lines[index])):
        if len(lines[start]) < 2 or any(box.kind == "figure" for box in lines[start]):
            continue
        rows = _rows_around(lines, start)
        columns = sorted({c for row in rows.values() for c in row}, key=lambda box: box.centre)
        ordered = [rows[index] for index in sorted(rows)]
        if _is_table(ordered, columns):
            yield [box for index in sorted(rows) for box in lines[index]], _write(ordered, columns)
            for index in rows:
                lines[index] = []


def in_reading_order(boxes: list[SlideBox]) -> list[SlideBox]:
    """Sort boxes row by row, but read down the columns where rows lie squarely under each other."""
    rows: list[list[SlideBox]] = []
    for box in sorted(boxes, key=lambda box: box.top):
        if rows and box.top - rows[-1][0].top < _NEAR:
            rows[-1].append(box)
        else:
            rows.append([box])
    stacks: list[list[SlideBox]] = []
    above: list[SlideBox] = []
    for row in rows:
        row.sort(key=lambda box: box.left)
        is_under = len(row) == len(above) > 1 and all(
            abs(a.left - b.left) < _NEAR for a, b in zip(above, row, strict=True)
        )
        # A label with its value beside it is read across.
        if is_under and not any(box.text.endswith(":") for box in above):
            for stack, box in zip(stacks[-len(row) :], row, strict=True):
                stack.append(box)
        else:
            stacks += [[box] for box in row]
        above = row
    return [box for stack in stacks for box in stack]


def _lines(boxes: list[SlideBox]) -> list[list[SlideBox]]:
    """Group the boxes whose tops or middles are level, from the top of the slide."""
    lines: list[list[SlideBox]] = []
    for box in sorted(boxes, key=lambda box: box.top):
        first = lines[-1][0] if lines else None
        if first and min(box.top - first.top, abs(box.middle - first.middle)) < _NEAR:
            lines[-1].append(box)
        else:
            lines.append([box])
    return lines


def _rows_around(lines: list[list[SlideBox]], start: int) -> dict[int, Row]:
    """Return the lines above and below `start` that keep to its columns, by their index."""
    rows = {start: {box: box for box in lines[start]}}
    columns = list(lines[start])
    for step in (1, -1):
        index = start + step
        while 0 <= index < len(lines) and (row := _placed(lines[index], columns)):
            upper, lower = (lines[i] for i in sorted((index, index - step)))
            if lower[0].top - max(box.top + box.height for box in upper) > _MAX_GAP:
                break
            rows[index] = row
            columns += [column for column in row if column not in columns]
            index += step
    for end in (min, max):
        while (index := end(rows)) != start:
            inner = [row for i, row in rows.items() if i == start or len(lines[i]) > 1]
            if not _is_remark(rows[index], inner):
                break
            del rows[index]
    return rows


def _placed(line: list[SlideBox], columns: list[SlideBox]) -> Row | None:
    """Return a line's boxes by column, or None if they do not keep to the columns."""
    row: Row = {}
    for box in line:
        under = sorted(filter(box.covers, columns), key=lambda column: column.left)
        if box.kind == "figure" or (len(line) == 1 and len(under) == len(columns)):
            return None
        if box.side:
            under = under[:1] if box.side == "left" else under[-1:]
        under = under or [column for column in columns if column.covers(box)][:1] or [box]
        if any(column in row for column in under) or (len(under) > 1 and not box.is_label):
            return None
        row |= dict.fromkeys(under, box)
    is_wider = len(row) == len(columns) and 1 not in Counter(row.values()).values()
    return None if is_wider or row.keys().isdisjoint(columns) else row


def _is_remark(row: Row, rows: list[Row]) -> bool:
    """Return True for a subtitle or footnote: a lone box unlike the others in its column."""
    if len(row) > 1:
        return False
    column, box = next(iter(row.items()))
    others = [other[column] for other in rows if column in other]
    return len(others) > 1 and all(abs(box.width - other.width) >= _NEAR for other in others)


def _is_table(rows: list[Row], columns: list[SlideBox]) -> bool:
    """Return False for columns of prose or labelled values, which read well in order."""
    stacks = sum(sum(column in row for row in rows) > 1 for column in columns)
    has_body = any(b.kind == "placeholder" and not b.is_label for r in rows for b in r.values())
    if stacks < (3 if has_body else 2):
        return False
    if len(columns) > 2 and any(len(row) < len(columns) for row in rows):
        return True
    labels = [row[columns[0]] for row in rows if columns[0] in row]
    if len(columns) == 2 and any(b.kind == "placeholder" or b.text.endswith(":") for b in labels):
        return False
    return len(rows) > 2 and all(box.is_label for box in labels)


def _write(rows: list[Row], columns: list[SlideBox]) -> str:
    for above, row in pairwise(rows):  # a tall label names each row beside it
        middle = min(box.middle for box in row.values())
        for column, box in above.items():
            if box.is_label and box.top + box.height > middle + _NEAR:
                row.setdefault(column, box)
    grid: Grid = [[row.get(column) or Cell() for column in columns] for row in rows]
    has_labels = all(columns[0] in row for row in rows[1:])  # then the corner may be empty
    if all(column in rows[0] for column in (columns[1:] if has_labels else columns)):
        # A full grid of words may have no headings, and false ones would make false facts.
        has_figures = any(is_figure(cell.text) for row in grid[1:] for cell in row)
        has_gaps = any(len(row) < len(columns) for row in rows)
        return write_table(grid, None if has_figures or has_gaps else 0)
    # A timeline's dates head the table, so that they stay with a label on either side of them.
    for index in range(1, len(rows) - 1):
        over, under = set().union(*rows[:index]), set().union(*rows[index + 1 :])
        if len(rows[index]) == len(columns) > 2 and over.isdisjoint(under):
            return write_table([grid.pop(index), *grid], 1)
    return write_table(grid, 0)
