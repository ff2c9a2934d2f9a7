"""Tells a row of totals, which would count everything twice, from a firm called Total."""

import re
from fractions import Fraction

from graphs.tables.cells import folded, read_amount
from graphs.tables.table import Row, Table

_WORDS = (
    "(?:grand |sub ?)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt|insgesamt|totale|totaal|totalt"
    "|sous total|total général|total general|suma|summa|soma|razem|celkem|toplam|итого|всего"
    "|合计|总计|小计|合計|総計|總計|小計|합계"
)
_MENTIONS_TOTAL = re.compile(rf"\b(?:{_WORDS}|average|mean|avg)\b", re.IGNORECASE)
_IS_LABEL = re.compile(rf"{_WORDS}|average|mean|avg")


def total_lines(table: Table, numeric: list[int]) -> set[int]:
    """A total row adds up other rows, or is labelled as one and stands where totals stand."""
    rows = table.rows
    numeric = [index for index in numeric if index < len(table.columns)]
    labels = {row.line: label for row in rows if (label := _label(row))}
    suspects = set(labels)
    worded = [
        i for i in range(len(table.columns)) if i not in numeric and rows and rows[0].cells[i]
    ]
    if len(rows) > 2 and worded and not any(rows[-1].cells[index] for index in worded):
        suspects.add(rows[-1].line)
    # Where most rows say "total", as in "Total assets", the word marks nothing out.
    if not suspects or (len(rows) > 3 and 2 * len(suspects) > len(rows) + 2):
        return set()

    totals = {line for index in numeric for line in _adding_up(table, index, suspects)}
    last_plain = max((row.line for row in rows if row.line not in suspects), default=0)
    for row in rows:
        if label := labels.get(row.line, ""):
            bare = sum(bool(row.cells[index]) for index in worded if row.cells[index] != label) == 0
            name = folded(label)
            plainly = bool(_IS_LABEL.fullmatch(name)) or label.endswith(":")
            at_foot = 0 < last_plain < row.line
            if (plainly and at_foot and (bare or row is rows[-1])) or (
                bare and (len(worded) > 1 or name.startswith(("sub", "grand")))
            ):
                totals.add(row.line)
    return totals


def _label(row: Row) -> str:
    """The row's first words, if they speak of a total."""
    if not _MENTIONS_TOTAL.search(" ".join(row.cells)):
        return ""
    words = [cell for cell in row.cells if cell and not read_amount(cell)]
    return next((cell for cell in words[:2] if len(cell) < 60 and _MENTIONS_TOTAL.search(cell)), "")


def _adding_up(table: Table, index: int, suspects: set[int]) -> set[int]:
    """The suspects that equal the sum of their section or of the whole column, give or take."""
    mark = table.mark_of(index) or table.mark
    amounts = ((row.line, read_amount(row.cells[index])) for row in table.rows)
    values = [(line, amount.value(mark)) for line, amount in amounts if amount]
    plain = [value for line, value in values if line not in suspects]
    whole = sum(plain, Fraction(0))
    found: set[int] = set()
    section, members = Fraction(0), 0
    for line, value in values:
        if line not in suspects:
            section, members = section + value, members + 1
            continue
        sums = [section] * (members > 1 or (members == 1 and bool(found))) + [whole] * bool(plain)
        if value and any(abs(value - total) <= abs(total) / 1000 for total in sums):
            found.add(line)
            section, members = Fraction(0), 0
    return found
