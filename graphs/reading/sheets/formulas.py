"""What formulas say about a table's rows: which add up others, and what they add."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.sheet import UNCALCULATED, Area, Broken, Formula, Kind, Sheet

_AGGREGATE = re.compile(r"\b(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|COUNT|MIN|MAX|MEDIAN)[A-Z]*\(")
_REFERENCE = re.compile(r"(?<![\w!$:])\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?(?![\w(!])")
_ESTIMATE = re.compile("AVERAGE|MEDIAN|MIN|MAX")
_ROW_NUMBER = re.compile(r"(?<=[A-Z$])\d+")
_ADDITION = re.compile(r"(?:SUM\(|SUBTOTAL\((?:10)?9,|[-+,)\s])*")  # without its references
_PLAIN_SUM = re.compile(r"SUM\([$A-Z\d]+:[$A-Z\d]+\)")


def total_formulas(sheet: Sheet, rows: list[int], columns: list[int]) -> dict[int, Formula]:
    """Return the rows that are worked out from other rows, each with its first such formula."""
    if not sheet.formulas:
        return {}
    found: dict[int, Formula] = {}
    body, within, span = set(rows), set(columns), range(rows[0], rows[-1] + 1)
    rejected: dict[int, Formula] = {}  # the last in each column, whose copies need no second look
    counts = Counter[int]()
    for (row, column), formula in sheet.formulas.items():
        if row not in body or column not in within or rejected.get(column) is formula:
            continue
        if _works_along_row(formula) or not _adds_up(formula, span, sheet):
            rejected[column] = formula
        else:
            found.setdefault(row, formula)
            counts[row] += 1 if _ESTIMATE.search(formula.text) else len(columns)
    # A forecast may take one of its figures from an average of the months before.
    figures = {row: np.count_nonzero(sheet.kinds[row, columns] == Kind.NUMBER) for row in found}
    return {row: formula for row, formula in found.items() if 2 * counts[row] > figures[row]}


def unused_rows(sheet: Sheet, rows: range, columns: list[int]) -> set[int]:
    """Return the rows that hold only formulas, filled down in wait for records."""
    if not sheet.formulas:
        return set()

    def is_idle(row: int, column: int) -> bool:
        value = sheet.columns[column][row]
        is_error = isinstance(value, Broken) and value is not UNCALCULATED
        return (row, column) in sheet.formulas and (is_error or not value)

    unnamed = np.flatnonzero(sheet.kinds[:, columns[0]] == Kind.EMPTY).tolist()
    return {
        row
        for row in unnamed
        if row in rows and all(is_idle(row, n) for n in columns if sheet.kinds[row, n])
    }


def charges(formulas: Mapping[int, Formula]) -> set[int]:
    """Return the rows that are a share of others and that a total adds in, as a contingency is."""
    shares = {row for row, formula in formulas.items() if re.search("[*/]", formula.text)}
    sums = (formula for row, formula in formulas.items() if shares and row not in shares)
    added = [area.rows for formula in sums for area in _areas(formula)]
    return {row for row in shares if any(row in rows for rows in added)}


def added_rows(formulas: Mapping[int, Formula], height: int) -> NDArray[np.bool_]:
    """Mark the rows that the sheet's grand total takes in, itself or through its subtotals.

    None is marked unless the sums lead up to one total.
    """
    is_added = np.zeros(height, bool)
    sums = [r for r, f in formulas.items() if _ADDITION.fullmatch(_REFERENCE.sub("", f.text))]
    for row in sums:
        shift = row - formulas[row].row
        for area in _areas(formulas[row]):
            is_added[area.rows.start + shift : area.rows.stop + shift] = True
    return is_added if np.count_nonzero(~is_added[sums]) == 1 else np.zeros_like(is_added)


def missed_rows(
    sheet: Sheet, formulas: Mapping[int, Formula], totals: Collection[int]
) -> dict[int, list[int]]:
    """Return, by total, the rows that its SUM did not grow to take in, or skips for being text."""
    missed = {}
    for row, formula in formulas.items():
        if formula.row == row and _PLAIN_SUM.fullmatch(formula.text):
            (added,) = _areas(formula)
            if formula.column not in added.columns:
                continue
            values, first = sheet.columns[formula.column], min(added.rows.start, row)
            above = np.flatnonzero(sheet.kinds[first:row, formula.column] == Kind.NUMBER) + first
            figures = [n for n in above.tolist() if n >= added.rows.stop or type(values[n]) is str]
            if figures and not any(n in totals for n in figures):
                missed[row] = figures
    return missed


def _areas(formula: Formula) -> list[Area]:
    return [Area.parse(found) for found in _REFERENCE.findall(formula.text.upper())]


def _works_along_row(formula: Formula) -> bool:
    """Return True if a formula has no range and uses its own row. Most do, and this is quick."""
    has_range = ":" in formula.text or "[" in formula.text
    return not has_range and str(formula.row + 1) in _ROW_NUMBER.findall(formula.text)


def _adds_up(formula: Formula, body: range, sheet: Sheet) -> bool:
    """Return True if a formula is worked out from other rows of its table, and not from its own."""
    text, row, column = formula.text.upper(), formula.row, formula.column
    is_aggregate = bool(_AGGREGATE.search(text))
    if "[" in text:  # the totals row of a defined table
        is_last = any(area.rows[-1] == row for area in sheet.defined_tables.values())
        return is_aggregate and is_last and "@" not in text and "#THIS ROW" not in text
    areas = _areas(formula)
    inside = [a for a in areas if a.rows and a.rows.start < body.stop and a.rows[-1] >= body.start]
    own = [area for area in inside if column in area.columns]
    if any(row in area.rows and (area in own or len(area.rows) > 1) for area in inside):
        return False
    has_other_figures = np.count_nonzero(sheet.kinds[row] == Kind.NUMBER) > 1
    if is_aggregate and (own or (inside and not has_other_figures)):
        return any(len(area.rows) > 1 for area in inside) or own == areas
    if own and _REFERENCE.fullmatch(text):  # the total of a group of one
        is_described = Kind.WORD in sheet.kinds[row] or Kind.DATE in sheet.kinds[row]
        filled = np.flatnonzero(sheet.kinds[row]).tolist()
        return not is_described and all((row, each) in sheet.formulas for each in filled)
    return len({area.rows for area in own}) > 1 and own == areas
