"""Delimited text as a sheet, whatever separates its cells."""

import csv
import io
import re
from collections import Counter
from itertools import zip_longest

from graphs.errors import Failure
from graphs.reading.sheets.cells import read_amount
from graphs.reading.sheets.sheet import Broken, Sheet, check_size

MAX_COLUMNS = 1000
_SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the one that is rarer inside cells
_SAMPLE_CHARACTERS = 30_000
_ERROR = re.compile(r"#(?:N/A|(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)")
Rows = list[list[str]]


def read_delimited(text: str) -> Sheet:
    """Read the text into the rows that a spreadsheet would show, or raise `Failure`."""
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").replace("\0", "")).rstrip("\x1a")
    separator, text = split_separator(text)
    rows = _rows(text, separator)
    if separator == "|":
        rows = _without_borders(rows)
    _leave_corner_for_row_names(rows)
    widths = list(map(len, rows))
    width = max(widths, default=0)
    if width > MAX_COLUMNS:
        raise Failure(f"A table can have {MAX_COLUMNS:,} columns at most. Remove some.")
    check_size("The table", len(rows) * width)
    if _ERROR.search(text):
        rows = [[Broken(cell) if _ERROR.fullmatch(cell) else cell for cell in row] for row in rows]
    return Sheet("", list(zip_longest(*rows)), widths=widths, mark="," if separator == ";" else ".")


def split_separator(text: str) -> tuple[str, str]:
    """Return the separator, which is empty for one column, and the text after any `sep=` line."""
    if declared := re.match(r'"?sep=(.)"?[;,]*\r?\n', text, re.IGNORECASE):
        return declared[1], text[declared.end() :]
    return _separator(re.sub(r"\r+\n?", "\n", text[:_SAMPLE_CHARACTERS])), text


def _rows(text: str, separator: str, *, is_whole: bool = True) -> Rows:
    # If a quote is never closed, this last line ends up inside its cell.
    lines = io.StringIO(text + "\n\n\x1a")
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=separator != " ")
    rows: Rows = []
    try:
        rows.extend(list(map(str.strip, record)) for record in reader)
    except csv.Error:
        raise Failure(
            f"Row {len(rows) + 1} starts a cell of more than {csv.field_size_limit():,} characters."
            " Look there for a quotation mark that is never closed."
        ) from None
    if rows.pop() != ["\x1a"] and is_whole:
        raise Failure(f"Row {len(rows) + 1} opens a quotation mark that is never closed. Close it.")
    return rows


def _separator(sample: str) -> str:
    scores = {sep: _fit(_rows(sample, sep, is_whole=False), sep) for sep in _SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    lines = [row[0] for row in _rows(sample, "", is_whole=False) if any(row)]
    if best == "," and '",' not in sample and _is_one_column(lines):
        return ""
    return best if scores[best] > 0 and 4 * scores[best] >= len(lines[:8]) else ""


def _fit(rows: Rows, separator: str) -> float:
    """Score a separator by its equally wide rows, less those that another would cut further."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    rival = re.compile(r'[\t;|]|,(?! )|"$' if separator != "," else r'[\t;|]|"$')
    uncut = sum(
        any(rival.search(cell) and not read_amount(cell) for cell in row)
        for row in rows
        if len(row) > 1
    )
    return (max(widths.values()) + widths.total() - uncut) / 2


def _is_one_column(lines: list[str]) -> bool:
    """Return True for a heading above amounts such as 1,250.00, whose commas separate nothing."""
    first = next((index for index, line in enumerate(lines) if read_amount(line)), 0)
    if not first or "," in lines[first - 1]:
        return False
    return all(read_amount(line) for line in lines[first:] if "," in line)


def _without_borders(rows: Rows) -> Rows:
    """Drop the rules and outer bars that Markdown and database shells write."""
    rows = [row for row in rows if not re.fullmatch(r"[-:+=|]+", "".join(row))]
    if all(not row[0] and not row[-1] for row in rows if len(row) > 1):
        return [row[1:-1] or row for row in rows]
    return rows


def _leave_corner_for_row_names(rows: Rows) -> None:
    """Add an empty heading over the names of the rows, where R writes none."""
    header, *body = [row for row in rows if len(row) > 1] or [[]]
    if body and all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body):
        is_named = len({row[0] for row in body}) == len(body)
        # Otherwise these may be amounts that an unquoted comma has split: North,12,50.
        is_split = all(re.fullmatch(r"\d{3}(\.\d+)?|\d\d", row[-1]) for row in body)
        if is_named and not is_split:
            header.insert(0, "")
