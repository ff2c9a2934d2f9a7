"""Conditions on rows, in a form that a small model can write: `region = North and qty > 5`."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from graphs.errors import Failure
from graphs.reading.sheets.cells import read_amount
from graphs.tools.tables.columns import Column, as_dates
from graphs.tools.tables.table import Row, Table, clipped

Where = str | Mapping[str, object] | None

_MAX_CHARACTERS = 1000
_SIGN = r"[<>!=]=|<>|[<>=≠≤≥]|\bcontains\b"
_SPELLINGS = {"==": "=", "<>": "≠", "!=": "≠", "<=": "≤", ">=": "≥"}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?(?!\d)")


@dataclass(frozen=True)
class Condition:
    index: int
    sign: str
    wanted: str

    def text(self, table: Table) -> str:
        return f"{table.columns[self.index]} {self.sign} {self.wanted or 'blank'}"

    def notes(self, table: Table) -> list[str]:
        """What had to be assumed about the column's dates."""
        dates = self._dates(table)
        return [dates.note] if dates and dates.note else []

    def select(self, table: Table, rows: list[Row]) -> list[Row]:
        holds = self._test(table)
        return [row for row in rows if holds(row.cells[self.index])]

    def _test(self, table: Table) -> Callable[[str], bool]:
        wanted, mark = self.wanted.casefold(), table.mark_of(self.index) or table.mark
        target = read_amount(self.wanted)
        if self.sign == "contains":
            return lambda cell: wanted in cell.casefold()

        if dates := self._dates(table):
            cells = [row.cells[self.index] for row in table.rows]
            read, compare = dict(zip(cells, dates.values, strict=True)), _COMPARISONS[self.sign]
            return lambda cell: bool(read[cell]) and compare(read[cell][: len(wanted)], wanted)

        def equals(cell: str) -> bool:
            amount = read_amount(cell) if target else None
            if amount and target and target.unit in ("", amount.unit):
                return amount.value(mark) == target.value(".")
            return cell.casefold() == wanted

        if self.sign in ("=", "≠"):
            return lambda cell: equals(cell) == (self.sign == "=")
        order = _COMPARISONS[self.sign]
        cells = [cell for row in table.rows if (cell := row.cells[self.index])]
        if target and any(map(read_amount, cells)):
            bound = target.value(".")
            return lambda cell: bool((a := read_amount(cell)) and order(a.value(mark), bound))
        if _ISO_DATE.fullmatch(wanted) and all(map(_ISO_DATE.match, cells)):
            return lambda cell: bool(cell) and order(cell[: len(wanted)], wanted)
        raise Failure(
            f"{self.text(table)} cannot be checked: {self.sign} compares numbers, or a column of"
            " dates with one written like 2026-03-31. Use = or contains."
        )

    def _dates(self, table: Table) -> Column | None:
        is_date = self.sign != "contains" and _ISO_DATE.fullmatch(self.wanted)
        return as_dates(table, self.index) if is_date else None


def conditions(table: Table, where: Where) -> list[Condition]:
    """A mapping asks for each column to equal its value."""
    if not isinstance(where, str):
        return [Condition(table.index(k), "=", str(v).strip()) for k, v in (where or {}).items()]
    if len(where) > _MAX_CHARACTERS:
        raise Failure(f"A condition can have {_MAX_CHARACTERS:,} characters at most.")
    clauses: list[str] = []
    for piece in re.split(r"(?= and )", " ".join(where.split()), flags=re.IGNORECASE):
        # An "and" with no condition on one side of it is part of a name: Trinidad and Tobago.
        if clauses and not (re.search(_SIGN, piece) and re.search(_SIGN, clauses[-1])):
            clauses[-1] += piece
        elif piece:
            clauses.append(piece.removeprefix(piece[:5]) if clauses else piece)
    return [_condition(table, clause) for clause in clauses]


def _condition(table: Table, clause: str) -> Condition:
    parts = re.split(f"({_SIGN})", clause)
    if len(parts) != 3:
        raise Failure(
            f"“{clipped(clause, 60)}” is not a condition. Write it like: region = North and"
            " amount > 100. The signs are = != < <= > >= and contains; there is no “or”."
        )
    column, sign, wanted = (part.strip(" \"'`“”") for part in parts)
    return Condition(table.index(column), _SPELLINGS.get(sign, sign), wanted)
