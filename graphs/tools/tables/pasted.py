"""Finds tables that were pasted into a message as plain text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from graphs.reading.sheets.cells import is_blank, read_amount
from graphs.text.numerals import YEAR
from graphs.text.rows import row_cells

_SEPARATORS = "\t|;,"
_FEWEST_ROWS = 3  # with the headings
_LONGEST_HEADING = 60
_RULE = re.compile(r"(?=.*--)[-:+=| ]+")
_NOT_A_HEADING = re.compile(r'[=:{}\[\]"]|[?!]$')  # code, a log or a sentence
_NUMBER = re.compile(r"\W*\d[\d\W]*")
Rows = list[list[str]]


class Pasted(NamedTuple):
    prose: str  # the text around the tables
    tables: list[str]  # as CSV


def split_tables(text: str) -> Pasted:
    """Take the tables out of a message.

    A table is a run of equally wide lines under headings, with a column of numbers or a rule.
    """
    lines = re.sub(r"```(?:(?:csv|tsv|text|markdown)(?=\n))?", "\n", text).split("\n")
    found: dict[int, Rows] = {}
    for separator in filter(text.__contains__, _SEPARATORS):
        for start, end, rows in list(_tables(lines, separator)):
            found[start], lines[start:end] = rows, [""] * (end - start)
    if not found:
        return Pasted(text, [])
    prose = "\n".join(line for line in lines if line.strip())
    return Pasted(prose, [_as_csv(found[start]) for start in sorted(found)])


def _tables(lines: list[str], separator: str) -> Iterator[tuple[int, int, Rows]]:
    """Yield each table with the number of its first line, and of the line after its last."""
    cells = [_cells(line, separator) for line in lines]
    rules = {n for n, line in enumerate(lines) if separator == "|" and _RULE.fullmatch(line)}
    numbers = [n for n in range(len(lines)) if n not in rules]
    for width, group in groupby(numbers, lambda n: len(cells[n])):
        run = list(group)
        if width < 2:
            continue
        while len(run) > _FEWEST_ROWS and _is_lead_in(lines[run[0]]):
            del run[0]
        rows = [cells[n] for n in run]
        is_table = len(rows) >= _FEWEST_ROWS and _are_headings(rows[0])
        if is_table and (run[0] + 1 in rules or _has_numbers(rows[1:])):
            yield run[0], run[-1] + 1, rows


def _cells(line: str, separator: str) -> list[str]:
    if separator == "|":
        return row_cells(line)
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _is_lead_in(line: str) -> bool:
    """Return True for a line such as a question, which may have as many commas as the table."""
    return line.rstrip().endswith((":", "?"))


def _are_headings(cells: list[str]) -> bool:
    """Return True for short names or years. The first may be empty, as a pivot table's is."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    return (
        all(cells[1:])
        and (not numbers or (len(numbers) > 1 and all(map(YEAR.fullmatch, numbers))))
        and not any(len(cell) > _LONGEST_HEADING or _NOT_A_HEADING.search(cell) for cell in cells)
    )


def _has_numbers(rows: Rows) -> bool:
    columns = ([cell for cell in each if not is_blank(cell)] for each in zip(*rows, strict=True))
    return any(
        len(cells) > 1 and 4 * sum(bool(read_amount(cell)) for cell in cells) >= 3 * len(cells)
        for cells in columns
    )


def _as_csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
