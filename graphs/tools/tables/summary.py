"""One figure from one column, with an account of what went into it."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from math import lcm
from typing import Literal

from graphs.errors import Failure
from graphs.reading.numerals import CURRENCY_SIGNS
from graphs.reading.sheets.cells import Amount, is_blank, is_currency, read_amount
from graphs.text import counted
from graphs.tools.arithmetic import Calculation
from graphs.tools.arithmetic.display import decimal_text
from graphs.tools.arithmetic.numbers import Number
from graphs.tools.tables.filters import Condition, Where, conditions
from graphs.tools.tables.table import Row, Table, clipped, listed
from graphs.tools.tables.totals import named_like_totals

Operation = Literal["total", "average", "count", "min", "max"]

_REDUCERS: dict[str, Callable[[list[Fraction]], Fraction]] = {
    "total": lambda values: sum(values, Fraction(0)),
    "average": lambda values: sum(values, Fraction(0)) / len(values),
    "min": min,
    "max": max,
}
_SYNONYMS = {"sum": "total", "mean": "average", "avg": "average"}
_SYNONYMS |= {"minimum": "min", "maximum": "max"}


def summarise(table: Table, column: str, operation: str, where: Where = None) -> Calculation:
    """`where` is like `region = North and qty > 5`. To count whole rows, name no column."""
    operation = operation.strip().lower()
    operation = _SYNONYMS.get(operation, operation)
    if operation != "count" and operation not in _REDUCERS:
        raise Failure(f"“{clipped(operation)}” is not one of total, average, count, min and max.")
    whole_rows = operation == "count" and column.strip() in ("", "*")
    index = None if whole_rows else table.index(column)

    tests = conditions(table, where)
    rows = list(table.rows)
    for test in tests:
        rows = test.select(table, rows)
    scope = " where " + " and ".join(test.text(table) for test in tests) if tests else ""
    notes = rows_left_out(table, index)
    notes += dict.fromkeys(note for test in tests for note in test.notes(table))
    if not rows and (tests or operation != "count"):
        if operation != "count":
            raise Failure(_no_rows(table, tests, scope))
        notes.append(_no_rows(table, tests, scope))
    if index is None:
        return Calculation(str(len(rows)), f"count of rows{scope} = {len(rows)}", " ".join(notes))

    subject = f"{operation} of {table.columns[index]}{scope}"
    blank = [row for row in rows if _is_empty(row.cells[index], operation)]
    filled = [row for row in rows if not _is_empty(row.cells[index], operation)]
    notes += _left_out("empty cell", blank, index)
    if operation == "count":
        return Calculation(str(len(filled)), f"{subject} = {len(filled)}", " ".join(notes))

    amounts, unit = _amounts(table, index, filled, notes)
    mark = table.mark_of(index)
    doubtful = next((amount for amount in amounts if amount.doubtful), None)
    if doubtful and not mark:
        read, _ = decimal_text(Number(abs(doubtful.value(table.mark) / doubtful.factor)))
        notes.append(f"Read {doubtful.numeral} as {read}, and others like it the same way.")
    result = _REDUCERS[operation]([amount.value(mark or table.mark) for amount in amounts])
    value, sign = decimal_text(Number(result))
    shown = f"{value}{unit}" if unit in ("", "%") else f"{value} {unit}"
    if is_currency(unit):
        shown, sign = _as_money(result, unit, [a.value(mark or table.mark) for a in amounts])
    line = f"{subject} ({counted(len(amounts), 'value')}) {sign} {shown}"
    return Calculation(value, line, " ".join(notes))


def _as_money(value: Fraction, unit: str, amounts: list[Fraction]) -> tuple[str, str]:
    """To the cent, or as finely as the amounts are given; and = or ≈."""
    finest = lcm(1 if value.denominator == 1 else 100, *(amount.denominator for amount in amounts))
    places = next((n for n in (0, 2, 3, 4, 5) if 10**n % finest == 0), 6)
    units = int(abs(value) * 10**places + Fraction(1, 2))
    digits = f"{units // 10**places:,}" + (f".{units % 10**places:0{places}}" if places else "")
    written = f"{unit}{digits}" if unit[-1] in CURRENCY_SIGNS else f"{digits} {unit}"
    sign = "=" if Fraction(units, 10**places) == abs(value) else "≈"
    return f"{'-' * (value < 0)}{written}", sign


def _is_empty(cell: str, operation: str) -> bool:
    """A count takes "NA" and "None" at their word: they may be Namibia and an answer."""
    return not cell if operation == "count" else is_blank(cell)


def _amounts(
    table: Table, index: int, rows: list[Row], notes: list[str]
) -> tuple[list[Amount], str]:
    """The amounts that can be added together, and their unit. Adds the rest to `notes`."""
    name = table.columns[index]
    read = [(row, read_amount(row.cells[index])) for row in rows]
    units = Counter(amount.unit for _, amount in read if amount)
    if not units:
        example = f", only text such as “{clipped(rows[0].cells[index])}”" if rows else ""
        raise Failure(f"{name} has no numbers{example}. The table has {table.describe()}")
    named = [unit for unit in units if unit]
    currencies = [unit for unit in named if is_currency(unit)]
    if len(currencies) > 1 or (len(named) > 1 and 2 * units[""] <= units.total()):
        raise Failure(
            f"{name} mixes units ({listed(named)}). Convert them to one, or add a condition"
            f" such as: {name} contains {named[0]}."
        )
    # A bare number in a column of money is money; beside 5% or 5k it is anyone's guess.
    unit = currencies[0] if currencies else units.most_common(1)[0][0]
    allowed_units = {unit, ""} if currencies else {unit}
    unfit = [row for row, amount in read if not amount or amount.unit not in allowed_units]
    notes += _left_out("unreadable cell", unfit, index)
    return [amount for _, amount in read if amount and amount.unit in allowed_units], unit


def rows_left_out(table: Table, index: int | None = None) -> list[str]:
    """Notes on the rows that are not data, and on any that only look like totals."""
    notes = []
    for reason in dict.fromkeys(reason for reason, _ in table.left_out):
        rows = [row for why, row in table.left_out if why == reason]
        notes += _left_out(reason, rows, index if reason == "total row" else None)
        if reason == "overlong row":
            notes.append("An overlong row has more cells than the header: check its quoting.")
    for row in named_like_totals(table.rows)[:3]:
        name = clipped(row.cells[0])
        notes.append(
            f"Line {row.line} (“{name}”) does not add up other rows, so it counts as data."
        )
    return notes


def _left_out(noun: str, rows: list[Row], index: int | None) -> list[str]:
    def place(row: Row) -> str:
        cell = "" if index is None else row.cells[index]
        return f"line {row.line}" + (f" (“{clipped(cell)}”)" if cell else "")

    return [f"Left out {counted(len(rows), noun)}: {listed(map(place, rows))}."] if rows else []


def _no_rows(table: Table, tests: list[Condition], scope: str) -> str:
    if not tests:
        return "The table has a header but no rows. Check that the file was saved whole."
    test = next((t for t in tests if not t.select(table, list(table.rows))), tests[0])
    values = dict.fromkeys(clipped(row.cells[test.index]) for row in table.rows)
    held = listed(filter(None, values), 10) or "nothing"
    return f"There is no row{scope}. {table.columns[test.index]} holds: {held}."
