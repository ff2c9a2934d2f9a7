"""Gives a column its SQL type: exact decimals, dates, and text for all else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from openpyxl.utils.datetime import from_excel, to_excel

from graphs.reading.sheets.cells import (
    Amount,
    is_blank,
    is_currency,
    is_side,
    proven_mark,
    read_amount,
    read_hours,
    usual_unit,
)
from graphs.reading.sheets.dates import WrittenDate, read_date
from graphs.reading.sheets.number_formats import Value, in_hours, shown, unit_of
from graphs.reading.sheets.sheet import UNCALCULATED, Broken, Kind, Sheet
from graphs.reading.sheets.table import HOURS, PERCENT
from graphs.text.numerals import Mark

_MOST_PLACES, _MOST_DIGITS = 10, 24
_SAMPLE = 300  # cells that show whether a column can be anything but text
_DITTO = frozenset(('"', "”", "〃", "ditto", "Ditto"))
_SERIAL_DATE = re.compile(r"\d{5}(?:\.\d+)?")
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9]\d{0,14})(?:\.\d{1,2})?\n)*+")


Values = list[str] | NDArray[np.float64]  # as SQL reads them; empty or NaN for NULL


@dataclass
class TypedColumn:
    type: str  # in SQL
    values: Values
    units: list[str] = field(default_factory=list)  # of each value, or one for them all
    unread: set[Value] = field(default_factory=set)  # what stands where a value should
    other: list[str] = field(default_factory=list)  # the values under a second reading
    example: str = ""  # a cell that the two readings differ on
    note: str = ""
    has_bare_numbers: bool = False  # beside others with a unit


class ColumnCells:
    """The cells of one column in a table's records."""

    def __init__(self, sheet: Sheet, rows: NDArray[np.intp], column: int) -> None:
        self.sheet, self.column = sheet, column
        whole = _unmerged(sheet, column)
        self.values: list[Value] = whole[rows].tolist()
        if Kind.WORD in sheet.kinds[rows, column] and not _DITTO.isdisjoint(self.values):
            is_ditto = np.array([value in _DITTO for value in self.values])
            rows = np.maximum.accumulate(np.where(is_ditto, rows[0], rows))
            self.values = whole[rows].tolist()
        self.counts = np.bincount(sheet.kinds[rows, column], minlength=len(Kind))  # by `Kind`
        words, numbers, dates = self.counts[[Kind.WORD, Kind.NUMBER, Kind.DATE]]
        self.are_dates = bool(dates > numbers and dates >= words + numbers)

        self.style_ids: NDArray[np.int32] = sheet.style_ids[rows, column]
        ids = np.flatnonzero(np.bincount(self.style_ids)).tolist()
        self.formats: dict[int, str] = {id: sheet.styles[id].format for id in ids}
        if in_percent := {id for id in ids if _has_idle_percent_sign(self.formats[id])}:
            self.values = [
                f"{value:.15g}%" if id in in_percent and type(value) is float else value
                for value, id in zip(self.values, self.style_ids.tolist(), strict=True)
            ]
        self.types = set(map(type, self.values)) - {type(None)}
        if bool in self.types:  # which would pass for 0 and 1
            self.values = [shown(v) if isinstance(v, bool) else v for v in self.values]

    @cached_property
    def distinct(self) -> list[Value]:
        return list(dict.fromkeys(self.values))

    @cached_property
    def texts(self) -> list[str]:
        return [] if self.types == {float} else [v for v in self.distinct if isinstance(v, str)]

    @cached_property
    def dates(self) -> dict[str, WrittenDate]:
        """The dates that are written as text, if this is a column of dates."""
        texts = self.texts if self.are_dates else []
        return {text: day for text in texts if (day := read_date(text.strip()))}

    @cached_property
    def is_day_first(self) -> bool | None:
        """Whether the day comes first, or None if no date shows the order."""
        votes = Counter(bool(day) for day, month, _ in self.dates.values() if not (day and month))
        return votes.most_common(1)[0][0] if votes else None

    @cached_property
    def mark(self) -> Mark | None:
        """The decimal mark, or None if no number shows it."""
        return proven_mark(self.texts[:2000]) if self.counts[Kind.NUMBER] else None

    def typed(self, is_day_first: bool | None, mark: Mark | None) -> TypedColumn:
        """Read the cells, with the whole table's order of dates and mark where theirs is open."""
        if self.are_dates:
            return self._as_dates(is_day_first if self.is_day_first is None else self.is_day_first)
        if any(re.fullmatch("0{3,}", each) for each in self.formats.values()):  # a postcode
            return self._as_text()
        if self.types == {float}:
            return self._as_stored_numbers()
        return self._as_numbers(self.mark or mark) or self._as_text()

    def _as_text(self) -> TypedColumn:
        if self.types == {str}:
            values, unread = [str(value or "").strip() for value in self.values], set[Value]()
        else:
            formats = map(self.formats.__getitem__, self.style_ids.tolist())
            values = [text.strip() for text in map(shown, self.values, formats)]
            unread = {value for value in self.values if isinstance(value, Broken)}
        if not "".join(values).isascii():  # so that a name as typed in a query finds it
            values = [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in values]
        return TypedColumn("VARCHAR", values, unread=unread)

    def _as_stored_numbers(self) -> TypedColumn:
        """Type a workbook's own numbers, which need no reading. Excel keeps 15 digits of each."""
        numbers = np.array(self.values, float)
        known = numbers[~np.isnan(numbers)]
        fits = (np.allclose(known.round(n), known, 1e-14, 1e-11) for n in range(_MOST_PLACES + 1))
        places = next((n for n, fit in enumerate(fits) if fit), _MOST_PLACES + 1)
        units, has_bare = self._units({}, lambda value: value)
        type = _number_type(places, abs(known).max(), units)
        return TypedColumn(type, numbers, units, has_bare_numbers=has_bare)

    def _as_dates(self, is_day_first: bool | None) -> TypedColumn:
        read = self._iso_dates(is_day_first=bool(is_day_first))
        type = "TIMESTAMP" if any("T" in text for text in read.values()) else "DATE"
        typed = TypedColumn(type, self._mapped(read), unread=self._unread(read))
        if is_day_first is None and (other := self._iso_dates(is_day_first=True)) != read:
            typed.other = self._mapped(other)
            typed.example = next(text for text in self.dates if other[text] != read[text])
        if any(day.has_zone for day in self.dates.values()):
            typed.note = "Times are taken as written, without their time zones."
        return typed

    def _iso_dates(self, *, is_day_first: bool) -> dict[Value, str]:
        """Return the ISO form of each value that is a date."""
        moments: dict[Value, date] = {v: v for v in self.distinct if isinstance(v, date)}
        for text, (day, month, _) in self.dates.items():
            if moment := (day or month) if is_day_first else (month or day):
                moments[text] = moment
        if moments and self.counts[Kind.NUMBER]:
            moments |= self._serial_dates(moments.values())
        return {v: moment.isoformat().removesuffix("T00:00:00") for v, moment in moments.items()}

    def _serial_dates(self, dates: Iterable[date]) -> dict[Value, date]:
        """Read the dates that have lost their format: counts of days within a year of `dates`."""
        days = [to_excel(each) for each in dates]
        first, last = min(days) - 366, max(days) + 366
        numbers = {v: float(str(v)) for v in self.distinct if _SERIAL_DATE.fullmatch(str(v))}
        return {v: from_excel(number) for v, number in numbers.items() if first < number < last}

    def _as_numbers(self, mark: Mark | None) -> TypedColumn | None:
        """Read numbers, amounts and hours, or return None if the column is not one of those."""
        sample = (str(value) for value in self.values[:_SAMPLE] if value)
        may_be = self.counts[Kind.NUMBER] or Broken in self.types or any(map(read_amount, sample))
        if not may_be or self._are_codes():
            return None
        read: dict[Value, str] = {v: f"{v:.15g}" for v in self.distinct if type(v) in (float, int)}
        units: dict[Value, str] = {}
        amounts: dict[str, Amount] = {}
        if mark != "," and _PLAIN_NUMBERS.fullmatch("".join(f"{t}\n" for t in self.texts if t)):
            read.update((text, text) for text in self.texts if text)  # much the quicker way
        else:
            amounts = self._amounts()
        for text, amount in amounts.items():
            read[text], units[text] = _plain(amount, mark or self.sheet.mark), amount.unit
        if len(read) < len(self.distinct):
            for value in self.distinct:
                if (hours := _hours(value)) is not None:
                    read[value], units[value] = repr(hours), HOURS

        unread = self._unread(read)
        if not self._are_numbers(read, unread):
            return None
        typed = TypedColumn("", self._mapped(read), unread=unread)
        typed.units, typed.has_bare_numbers = self._units(units, read.get)
        if not mark and (doubtful := [t for t, amount in amounts.items() if amount.is_ambiguous]):
            other: Mark = "," if self.sheet.mark == "." else "."
            typed.example = doubtful[0]
            typed.other = self._mapped(read | {t: _plain(amounts[t], other) for t in doubtful})
        numerals = {*read.values(), *typed.other} - {""}
        if "e" in "".join(numerals):
            numerals = {f"{Decimal(each):f}" for each in numerals}
        places = max((len(each.partition(".")[2]) for each in numerals), default=0)
        largest = max(map(abs, map(float, numerals)), default=0)
        typed.type = _number_type(places, largest, typed.units)
        return typed

    def _amounts(self) -> dict[str, Amount]:
        """Read the amounts. An unknown unit, as in "5k", counts only if all the numbers have it."""
        amounts = {text: amount for text in self.texts if (amount := read_amount(text))}
        units = {amount.unit for amount in amounts.values()}
        if len(units) == 1 and not any(type(value) is float for value in self.distinct):
            return amounts
        known = {unit for unit in units if not unit or _is_known(unit)}
        return {text: amount for text, amount in amounts.items() if amount.unit in known}

    def _are_codes(self) -> bool:
        """Return True for postcodes, card numbers, and numbering such as 1.1 and 1.10."""
        lines = "\n".join(self.texts)
        if re.search(r"""(?m)^[='"]*(?:0\d+|\d{16,})"?$""", lines):
            return True
        if not re.search(r"(?m)^\d+\.\d0$", lines):
            return False
        numerals = [shown(value) for value in self.distinct if value]
        if not all(re.fullmatch(r"\d\d?(\.\d\d?)?", each) for each in numerals):
            return False
        parts = [tuple(map(int, each.split("."))) for each in numerals]
        is_numbering = bool(self.sheet.name) or all(a < b for a, b in pairwise(parts))
        return is_numbering and any(re.fullmatch(r"\d+\.\d", each) for each in numerals)

    def _are_numbers(self, read: dict[Value, str], unread: set[Value]) -> bool:
        """Return True if enough cells were read as numbers.

        Words such as "pending" may fill half of the column, but codes such as A7 only a quarter.
        """
        if not read:
            return UNCALCULATED in unread and not self.counts[Kind.WORD]
        words = {value for value in unread if not isinstance(value, Broken)}
        if not words:
            return True
        counts = Counter(self.values)
        against = sum(counts[v] * (3 if re.search(r"\d", str(v)) else 1) for v in words)
        return sum(map(counts.__getitem__, read)) >= against

    def _units(
        self, written: dict[Value, str], number: Callable[[Any], object]
    ) -> tuple[list[str], bool]:
        """Return `TypedColumn.units`, and whether any number shows no unit.

        `written` has the units in the cells' text. `number` gives a cell's number, or None.
        """
        shown_as = {id: usual_unit(unit_of(format)) for id, format in self.formats.items()}
        shown_as = {id: u if _is_known(u) else "" for id, u in shown_as.items()}
        if not written and len(set(shown_as.values())) == 1:
            return list(set(shown_as.values())), False
        pairs = zip(self.values, self.style_ids.tolist(), strict=True)
        units = [None if number(v) is None else written.get(v) or shown_as[id] for v, id in pairs]
        named = {unit for unit in units if unit}
        # A bare number in a column of money is money. Beside 5% or 5 CR only 0 is beyond doubt.
        bare = {number(value) for value, unit in zip(self.values, units, strict=True) if unit == ""}
        is_shared = PERCENT not in named and not any(map(is_side, named))
        if len(named) < 2 and (is_shared or bare <= {"0", 0}):
            return list(named) or [""], bool(bare)
        return [unit or "" for unit in units], bool(bare)

    def _mapped(self, read: dict[Value, str]) -> list[str]:
        return list(map(read.get, self.values, repeat("")))

    def _unread(self, read: dict[Value, str]) -> set[Value]:
        """Return the values that were not read, and that do not stand for a blank."""
        rest = (value for value in self.distinct if value not in read and value is not None)
        return {value for value in rest if not is_blank(str(value).strip(" $€£"))}


def _unmerged(sheet: Sheet, column: int) -> NDArray[np.object_]:
    """Return a column's values. A merged name stands in each of its rows, and an amount in one."""
    values = np.fromiter(sheet.columns[column], object, sheet.height)
    for rows, columns in sheet.merges:
        top = rows.start
        if columns.start != column or top >= len(values):
            continue
        is_id = isinstance(values[top], str) and values[top].isdecimal()
        if is_id or sheet.kinds[top, column] != Kind.NUMBER:
            values[top : rows.stop] = values[top]
    return values


def _is_known(unit: str) -> bool:
    return unit == PERCENT or is_currency(unit) or is_side(unit)


def _has_idle_percent_sign(number_format: str) -> bool:
    """Return True for a format such as `0"%"`, under which 50% is stored as 50."""
    return PERCENT in shown(1.0, number_format) and unit_of(number_format) != PERCENT


def _hours(value: Value) -> float | None:
    if isinstance(value, datetime) and value.year == 1900:  # over a day, in a format for the clock
        value -= datetime(1899, 12, 31)  # noqa: DTZ001
    if isinstance(value, time | timedelta):
        return in_hours(value)
    return read_hours(value) if isinstance(value, str) else None


def _plain(amount: Amount, mark: Mark) -> str:
    value = amount.decimal(mark)
    return f"{value.scaleb(-2) if amount.unit == PERCENT else value:f}"


def _number_type(places: int, largest: float, units: Sequence[str]) -> str:
    if places > _MOST_PLACES or largest >= 10**_MOST_DIGITS or HOURS in units:
        return "DOUBLE"  # quotients, which are not exact to begin with
    if places and any(map(is_currency, set(units))):
        places = max(places, 2)
    return f"DECIMAL(38,{places})" if places or largest >= 10**9 else "BIGINT"
