"""Arithmetic on a table's rows: whether a row's figures are the sums of other rows.

Rows are given by their place in the table, and not by their number on the sheet.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import time, timedelta
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.cells import read_amount, read_hours
from graphs.reading.sheets.number_formats import Value, in_hours
from graphs.reading.sheets.sheet import Sheet

HALF_A_CENT = 0.005  # figures that differ by less are equal
MOST = 0.4  # the share of a total's figures that must add up; the rest may be prices or rates
_ROWS_COMPARED = 2000
_MEMBERS_COUNTED = 4
Floats = NDArray[np.float64]
Group = tuple[int, int]  # the place of its first row, and the place after its last


def figures_in(sheet: Sheet, rows: NDArray[np.intp], column: int) -> Floats:
    """Return a column's figures as floats, with 0 for each cell that holds none."""

    @cache
    def number(value: Value) -> float:
        if isinstance(value, time | timedelta):
            return in_hours(value)
        if not isinstance(value, str):
            return value if isinstance(value, int) else 0
        if sheet.mark == "." and value.replace(".", "", 1).isdecimal():
            return float(value)
        amount = read_amount(value)
        return float(amount.decimal(sheet.mark)) if amount else read_hours(value) or 0

    values = np.fromiter(sheet.columns[column], object, sheet.height)[rows]
    if set(map(type, values)) <= {float, type(None)}:
        return np.array(np.nan_to_num(values.astype(float)))
    numbers = [value if type(value) is float else number(value) for value in values]
    return np.array(numbers, float).clip(-1e30, 1e30)


class Sums:
    """A table's figures, and the sum of any group of its rows without the totals among them."""

    def __init__(self, figures: Floats) -> None:
        self.figures = figures  # by row and column
        self.totals: list[int] = []  # the rows that have been set aside, in order
        self._running = np.vstack([np.zeros(figures.shape[1]), figures]).cumsum(axis=0)
        self._running_totals: list[Floats] = [self._running[0]]

    def set_aside(self, at: int) -> None:
        """Leave a row out of all further sums. Call it for rows from the top down."""
        self.totals.append(at)
        self._running_totals.append(self._running_totals[-1] + self.figures[at])

    def of(self, group: Group) -> tuple[Floats, int]:
        """Return the sums of a group's records, and how many records it has."""
        start, stop = group
        first, last = bisect_left(self.totals, start), bisect_left(self.totals, stop)
        of_all = self._running[stop] - self._running[start]
        of_totals = self._running_totals[last] - self._running_totals[first]
        return of_all - of_totals, stop - start - (last - first)

    def equals(self, at: int, sums: Floats) -> bool:
        """Return True if a row has figures, and each of them is the sum for its column."""
        filled = self.figures[at] != 0
        return bool(filled.any() and (abs(self.figures[at] - sums)[filled] < HALF_A_CENT).all())

    def rows_added(self, at: int, groups: Iterable[Group]) -> int:
        """Return the size of the largest of these groups that a row adds up exactly, or 0."""
        return max(
            (size for sums, size in map(self.of, groups) if self.equals(at, sums)), default=0
        )

    def has_running_total(self) -> NDArray[np.bool_]:
        """Mark the rows in which some figure is the sum of all the figures above it."""
        is_sum = abs(self.figures - self._running[:-1]) < HALF_A_CENT
        return np.array((is_sum & (self.figures != 0)).any(axis=1))

    def follows_from_totals(self, at: int) -> bool:
        """Return True for a row like a profit: an earlier total plus or minus the one above it."""
        if len(self.totals) < 2 or self.totals[-1] != at - 1:
            return False
        pairs = product(self.figures[self.totals[-3:-1]], (1, -1))
        return any(self.equals(at, total + sign * self.figures[at - 1]) for total, sign in pairs)

    def agreement(self, at: int, group: Group) -> int:
        """Score how unlikely it is that a row has a group's sums by chance.

        Each digit that agrees counts, and so does each of the group's first few rows.
        """
        sums, members = self.of(group)
        row = self.figures[at]
        is_same = (row != 0) & (abs(row - sums) < HALF_A_CENT)
        if members < 2 or is_same.sum() <= MOST * np.count_nonzero(row):
            return 0
        # Where entries cancel each other out, their sum is just one of them again.
        start, stop = group
        entries = self.figures[max(start, stop - _ROWS_COMPARED) : stop]
        is_same &= (abs(entries) != abs(row)).all(axis=0)
        return min(members, _MEMBERS_COUNTED) + _digits(row[is_same])

    def outsider(self, start: int, total: int) -> int | None:
        """Return the one row between `start` and a total without which the total would add up."""
        excess = self.of((start, total))[0] - self.figures[total]
        filled = self.figures[total] != 0
        is_excess = abs(self.figures[start:total] - excess) < HALF_A_CENT
        found = np.flatnonzero(is_excess[:, filled].all(axis=1))
        is_found = len(found) == 1 and total - start > 2 and excess[filled].any()
        return start + int(found[0]) if is_found else None

    def outlines(self, grand_total: int | None = None) -> Iterator[dict[int, int]]:
        """Yield the ways in which the whole table falls into groups that each have a total.

        A way maps each total to the number of rows that it adds up. With a grand total too, the
        table holds each amount three times.
        """
        if grand_total is None or self.equals(grand_total, self._running[-1] / 3):
            places = [at for at in range(len(self.figures)) if at != grand_total]
            yield from _groupings(self._largest_column().tolist(), places)

    def is_no_accident(self, outline: dict[int, int]) -> bool:
        """Return True if an outline's sums have too many digits to agree by chance."""
        figures = self._largest_column()
        totals = figures[[at for at, members in outline.items() if members > 1]]
        repeat_members = np.isin(abs(totals), abs(np.delete(figures, list(outline)))).all()
        return len(outline) > 1 and _digits(totals) > max(len(totals), 3) and not repeat_members

    def _largest_column(self) -> Floats:
        return self.figures[:, np.argmax(abs(self.figures).sum(axis=0))]


def _groupings(figures: list[float], places: Sequence[int]) -> Iterator[dict[int, int]]:
    """Cut the places into groups under their totals, and then over them, if none is left over."""
    for order in (places, places[::-1]):
        groups: dict[int, int] = {}
        total, rest = 0, None
        for at in order:
            if rest is None:
                total, rest, groups[at] = at, figures[at], 0
                continue
            groups[total] += 1
            rest -= figures[at]
            if abs(rest) < HALF_A_CENT:
                rest = None
        if rest is None:
            yield groups


def _digits(figures: Floats) -> int:
    """Count the significant digits of the distinct figures."""
    return sum(len(f"{abs(each):.9e}"[:11].rstrip("0")) - 1 for each in set(figures.tolist()))
