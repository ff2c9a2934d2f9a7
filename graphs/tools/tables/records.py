"""Text to rows of cells, whatever separates them."""

import csv
import io
import re
from collections import Counter

from graphs.errors import Failure
from graphs.reading.sheets.cells import read_amount
from graphs.tools.tables.table import Row

_SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the one that is rarer inside cells
_SAMPLE_CHARACTERS = 30_000


def read_records(text: str) -> tuple[list[Row], str]:
    """The rows that hold anything, and the separator; "" if there is only one column."""
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").replace("\0", "")).rstrip("\x1a")
    if declared := re.match(r'"?sep=(.)"?[;,]*\n', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS])
    rows = _rows(text, separator)
    if separator == "|":
        rows = _without_borders(rows)
    return rows, separator


def _rows(text: str, separator: str, whole: bool = True) -> list[Row]:
    # If a quote is never closed, this last line ends up inside its cell.
    lines = io.StringIO(text + "\n\n\x1a")
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=separator != " ")
    rows, line = [], 1
    try:
        for record in reader:
            cells = tuple(map(str.strip, record))
            if any(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise Failure(
            f"Line {line} starts a cell of more than {csv.field_size_limit():,} characters."
            " Look there for a quotation mark that is never closed."
        ) from None
    last = rows.pop()
    if whole and last.cells != ("\x1a",):
        raise Failure(f"Line {last.line} opens a quotation mark that is never closed. Close it.")
    return rows


def _separator(sample: str) -> str:
    scores = {sep: _fit(_rows(sample, sep, whole=False), sep) for sep in _SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    lines = [row.cells[0] for row in _rows(sample, "", whole=False)]
    if best == "," and '",' not in sample and _is_one_column(lines):
        return ""
    return best if scores[best] > 0 and 4 * scores[best] >= len(lines[:8]) else ""


def _fit(rows: list[Row], separator: str) -> float:
    """How many rows are equally wide, less those that another separator would cut further."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return 0
    rival = re.compile(r'[\t;|]|,(?! )|"$' if separator != "," else r'[\t;|]|"$')
    uncut = sum(
        any(rival.search(cell) and not read_amount(cell) for cell in row.cells)
        for row in rows
        if len(row.cells) > 1
    )
    return (max(widths.values()) + widths.total() - uncut) / 2


def _is_one_column(lines: list[str]) -> bool:
    """A heading above amounts such as 1,5 or 1,250.00, whose commas separate nothing."""
    first = next((index for index, line in enumerate(lines) if read_amount(line)), 0)
    if not first or "," in lines[first - 1]:
        return False
    return all(read_amount(line) for line in lines[first:] if "," in line)


def _without_borders(rows: list[Row]) -> list[Row]:
    """Markdown's and database shells' rules and outer bars."""
    rows = [row for row in rows if not re.fullmatch(r"[-:+=|]*", "".join(row.cells))]
    wide = [row for row in rows if len(row.cells) > 1]
    if all(not row.cells[0] and not row.cells[-1] for row in wide):
        return [Row(row.line, row.cells[1:-1] or row.cells) for row in rows]
    return rows
