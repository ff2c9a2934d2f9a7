"""Finds the rows that add up other rows, and so would count everything twice.

A formula says so itself. A typed figure is a total if it adds up and its label or its look sets it
apart. With only one of those signs it is a suspect: small numbers add up by chance, a typed total
goes stale, and a firm may be called Total.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import time, timedelta
from functools import cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.cells import folded, read_amount, read_hours
from graphs.reading.sheets.formulas import added_rows, charges, missed_rows, total_formulas
from graphs.reading.sheets.number_formats import Value, in_hours
from graphs.reading.sheets.sheet import Kind, Sheet

_TOTAL_WORD = re.compile(
    r"\b(?:(?:grand |sub[ -]?)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|insgesamt"
    r"|totale|totaal|totalt|sous total|total g[eé]n[eé]ral|suma|summa|soma|razem|celkem|toplam"
    r"|итого|всего|合计|总计|小计|合計|総計|總計|小計|합계|average|mean|avg"
    r"|(?:carried|brought) forward|übertrag)\b"
)
_WORDS = re.compile(r"[^\W\d]{2}[^\d\n]*")
_ID_ROWS, _OUTLINE_ROWS = 2000, 5000
_SIGN, _PROOF = 6, 8  # digits and rows that agree, for a sum to be no accident
_STARTS_TRIED = 30
_MOST_COLUMNS = 12
_MOST = 0.4  # of a total's figures add up; the rest may be prices or rates
Floats = NDArray[np.float64]


@dataclass
class Totals:
    rows: set[int] = field(default_factory=set)
    likely: set[int] = field(default_factory=set)  # suspects that are left out unless asked for
    unlikely: set[int] = field(default_factory=set)  # and those that are counted
    late: set[int] = field(default_factory=set)  # records below a total that leaves them out
    apart: set[int] = field(default_factory=set)  # rows there that are less like records
    charges: set[int] = field(default_factory=set)  # shares of other rows that a total adds, as VAT
    outside: set[int] = field(default_factory=set)  # what a total is short of, as "of which"
    heads: list[int] = field(default_factory=list)  # totals that stand over their groups
    missed: dict[int, list[int]] = field(default_factory=dict)  # records that a SUM stops short of


def find_totals(sheet: Sheet, rows: list[int], columns: list[int], sections: list[int]) -> Totals:
    """`rows` are a table's, without those that only name a section."""
    formulas = total_formulas(sheet, rows, columns)
    totals = Totals(set(formulas))
    sums = _Sums(sheet, rows, columns, totals)
    if sums.numeric:
        sums.judge(sections)
    totals.charges = charges(formulas)
    totals.rows -= totals.charges
    totals.missed = missed_rows(sheet, formulas, totals.rows)
    if (is_added := added_rows(formulas, sheet.height)).any():
        totals.late = {row for row in totals.late if not is_added[row]}
        others = sums.places[sums.has_figures & ~sums.is_total]
        skipped = others[~is_added[others] & (others < np.flatnonzero(is_added)[-1])]
        if 3 * len(skipped) <= len(others):  # or it is the total of only a part
            totals.outside |= set(skipped.tolist()) - totals.late
    return totals


def numbers_in(sheet: Sheet, rows: NDArray[np.intp], column: int) -> Floats:
    """A column's figures, near enough for telling sums, and 0 for all else."""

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


def _tilings(figures: list[float], places: list[int]) -> Iterator[dict[int, int]]:
    """The ways to cut all the places into a total and its members, by total, with their number."""
    for order in (places, places[::-1]):
        groups: dict[int, int] = {}
        head, rest = 0, None
        for at in order:
            if rest is None:
                head, rest, groups[at] = at, figures[at], 0
                continue
            groups[head] += 1
            if abs(rest := rest - figures[at]) < 0.005:
                rest = None
        if rest is None:
            yield groups


def _digits(figures: Floats) -> int:
    """The significant digits of the distinct figures."""
    return sum(len(f"{abs(each):.9e}"[:11].rstrip("0")) - 1 for each in set(figures.tolist()))


class _Sums:
    """Tests the rows that stand out against the sums of the rows around them.

    Its methods take places in `rows`.
    """

    def __init__(self, sheet: Sheet, rows: list[int], columns: list[int], totals: Totals) -> None:
        self.sheet, self.rows, self.columns, self.totals = sheet, rows, columns, totals
        self.places = np.array(rows)
        kinds = sheet.kinds[self.places][:, columns]
        self.is_word = kinds == Kind.WORD
        is_numeric = (kinds == Kind.NUMBER).sum(axis=0) > self.is_word.sum(axis=0)
        self.numeric = np.array(columns)[is_numeric][-_MOST_COLUMNS:].tolist()
        self.has_figures = (
            np.count_nonzero(np.isin(kinds[:, is_numeric], (Kind.NUMBER, Kind.FILLER)), axis=1) > 0
        )
        self.is_total = np.isin(self.places, list(totals.rows))
        bold = sheet.bold[self.places][:, self.numeric].any(axis=1)
        self.is_bold = bold & (bold.mean() < 0.8)

        # A record is described by words and dates, of which a total has fewer.
        describes = self.is_word | (kinds == Kind.DATE)
        self.described = describes.sum(axis=1)
        usual = np.median(self.described)
        self.is_bare = self.described < min(usual, 1)
        self.is_full = self.described >= np.clip(usual, 2, 3)
        self.is_sparse = self.described < min(usual, 2)
        is_usually_there = (describes.mean(axis=0) > 0.6) & (np.cumsum(is_numeric[::-1])[::-1] > 0)
        self.lacks_detail = (
            np.count_nonzero(~describes[:, np.flatnonzero(is_usually_there)[-1:]], axis=1) > 0
        )
        # A mark such as * where the records have a number or a date.
        self.has_mark = self.is_word[:, 0] & self.lacks_detail & (self.is_word[:, 0].mean() < 0.4)

    def judge(self, sections: list[int]) -> None:
        self.sections: list[int] = np.searchsorted(self.places, sections).tolist()
        self.values = np.column_stack(
            [numbers_in(self.sheet, self.places, c) for c in self.numeric]
        )
        # Running sums: of all the rows, and of those that have been set aside so far.
        self.running = np.vstack([np.zeros(len(self.numeric)), self.values]).cumsum(axis=0)
        self.running_aside: list[Floats] = [self.running[0]]
        self.set_aside: list[int] = []
        self.suspects: list[int] = []  # full rows with a word such as Total, which add up
        self.has_word = self._with_total_word()
        is_marked = self.has_word | self.is_total | self.is_bold | self.is_bare | self.lacks_detail
        subtotals = max(self._ways_to_halve(), key=lambda way: is_marked[way].sum(), default=[])
        self.is_total[subtotals] = is_marked[subtotals] = True
        self.outline = set() if self.is_total.any() else self._outline()
        is_marked[list(self.outline)] = True

        marked = [*np.flatnonzero(is_marked).tolist(), len(self.rows)]
        stands_out = is_marked | np.roll(self.has_word | self.is_total, 1)
        stands_out |= ((abs(self.values - self.running[:-1]) < 0.005) & (self.values != 0)).any(1)
        stands_out[-1] = True
        for at in np.flatnonzero((stands_out & self.has_figures) | self.is_total).tolist():
            verdict = self._verdict(at, marked[bisect_right(marked, at)])
            if verdict is not None:
                verdict.add(self.rows[at])
            if verdict is self.totals.rows or verdict is self.totals.likely:
                self.set_aside.append(at)
                self.running_aside.append(self.running_aside[-1] + self.values[at])
        if len(self.suspects) > 1:  # one may be an accident
            self.totals.likely |= {self.rows[at] for at in self.suspects}
            self.totals.unlikely -= self.totals.likely
        self._note_afterthoughts()
        self._note_heads()

    def _verdict(self, at: int, next_marked: int) -> set[int] | None:
        """The set that the row belongs in, or None for a record."""
        totals = self.totals
        if self.is_total[at]:
            return totals.rows
        groups = [*((start, at) for start in self._starts(at)), (at + 1, next_marked)]
        is_set_off, is_stale = self.is_bare[at] or self.is_bold[at], False
        if self.has_word[at]:
            # "HR" of "HR Total". With one row above it, a total must be named after that row.
            rest = _TOTAL_WORD.sub("", self._label(at)).strip()
            is_stale = not rest and at == len(self.rows) - 1 and at in self.values.argmax(axis=0)
            is_named_after = not rest or (
                at > 0 and not self.has_word[at - 1] and rest in self._label(at - 1)
            )
            least = 1 if is_named_after or self.sections else 2
            if self.is_full[at] and not (is_named_after or is_set_off or self.lacks_detail[at]):
                nearest = [groups[0], *((last + 1, at) for last in self.suspects[-1:])]
                if not self._is_near(at, nearest, least, _MOST):
                    return None
                self.suspects.append(at)
                return totals.unlikely
            if self._is_near(at, [*groups, (at + 1, len(self.rows))], least):
                return totals.rows
            if (outsider := self._outsider(at, groups[0][0])) is not None:
                totals.outside.add(self.rows[outsider])
                return totals.rows
        sums = (self._sum(*group) for group in groups)
        members = next((count for total, count in sums if count > 1 and self._equals(at, total)), 0)
        if self._follows_from_totals(at) or (members and is_set_off):
            return totals.unlikely if self.is_full[at] and not self.has_word[at] else totals.rows
        if self.has_word[at]:
            is_likely = self.is_sparse[at] or is_set_off or is_stale
            return totals.likely if is_likely else totals.unlikely
        is_twin = is_set_off and any(self._equals(at, self._sum(*group)[0]) for group in groups)
        if (members and self.lacks_detail[at]) or (is_twin and not self.is_full[at]):
            return totals.likely
        return self._by_figures_alone(at, groups[:-1], members)

    def _by_figures_alone(
        self, at: int, groups: list[tuple[int, int]], members: int
    ) -> set[int] | None:
        """A row that looks like any other is a suspect if too much agrees for an accident."""
        agreement = max(self._agreement(at, *group) for group in groups)
        is_plain = self.described[at] <= 1
        is_last = at == len(self.rows) - 1
        if at in self.outline or (members and is_last and is_plain and self.set_aside):
            return self.totals.likely
        if agreement < (_SIGN if is_last else _PROOF):
            return self.totals.unlikely if self.has_mark[at] else None
        return self.totals.likely if is_plain or agreement > _PROOF else self.totals.unlikely

    def _agreement(self, at: int, start: int, stop: int) -> int:
        """The rows of a group plus the digits of its sums that this row has, if it has most."""
        sums, members = self._sum(start, stop)
        row = self.values[at]
        is_same = (row != 0) & (abs(row - sums) < 0.005)
        if members < 2 or is_same.sum() <= _MOST * np.count_nonzero(row):
            return 0
        # Where entries cancel each other out, their sum is just one of them again.
        is_same &= (abs(self.values[max(start, stop - _ID_ROWS) : stop]) != abs(row)).all(axis=0)
        return min(members, _SIGN - 2) + _digits(row[is_same])

    def _outsider(self, at: int, start: int) -> int | None:
        """The one row above a total without which it would add up."""
        excess = self._sum(start, at)[0] - self.values[at]
        filled = self.values[at] != 0
        found = np.flatnonzero((abs(self.values[start:at] - excess) < 0.005)[:, filled].all(axis=1))
        is_found = len(found) == 1 and at - start > 2 and excess[filled].any()
        return start + int(found[0]) if is_found else None

    def _is_near(
        self, at: int, groups: list[tuple[int, int]], least: int, share: float = 0
    ) -> bool:
        """In more than this share of its figures, allowing for cells that are shown rounded."""
        is_average = bool(re.search(r"\b(average|mean|avg)\b", self._label(at)))
        for sums, members in (self._sum(*group) for group in groups):
            wanted, margin = (sums / max(members, 1), 0.01) if is_average else (sums, 0.001)
            near = np.count_nonzero(abs(self.values[at] - wanted) < abs(wanted) * margin)
            if members >= least and near > share * np.count_nonzero(self.values[at]):
                return True
        return False

    def _ways_to_halve(self) -> Iterator[list[int]]:
        """If a grand total is half the sum, each group has a total too, over it or under it."""
        ends = [at for at in (len(self.rows) - 1, 0) if self.has_word[at]]
        if not ends or not self._equals(ends[0], self.running[-1] / 3):
            return
        figures = self.values[:, np.argmax(abs(self.values[ends[0]]))].tolist()
        for groups in _tilings(figures, [at for at in range(len(self.rows)) if at != ends[0]]):
            yield [*groups, ends[0]]

    def _outline(self) -> set[int]:
        """The totals of a table that falls wholly into groups, each of which has one."""
        if len(self.rows) > _OUTLINE_ROWS or self.has_word.any():
            return set()
        figures = self.values[:, np.argmax(abs(self.values).sum(axis=0))]
        for groups in _tilings(figures.tolist(), list(range(len(self.rows)))):
            sums = [at for at, members in groups.items() if members > 1]
            is_repeated = np.isin(abs(figures[sums]), abs(np.delete(figures, list(groups)))).all()
            if len(sums) > 1 and _digits(figures[sums]) > max(len(sums), 3) and not is_repeated:
                return set(groups)
        return set()

    def _note_afterthoughts(self) -> None:
        """A few rows below a total that have none of their own: VAT, a budget or late records."""
        aside = self.set_aside
        for at, end in pairwise([*aside, len(self.rows)]):
            run = [place for place in range(at + 1, min(end, at + 22)) if self.has_figures[place]]
            is_last = end == len(self.rows)
            if not run or at == 0 or len(run) > (20 if is_last else 3):
                continue
            group = [(at + 1, end)]
            is_head = self._is_near(at, group, 1, _MOST) and not self._is_near(
                at, [(0, at)], 2, _MOST
            )
            if is_head or (not is_last and self._is_near(end, group, 1)):
                continue
            is_full = self.is_full[run].all()
            if is_full and not is_last and self._is_near(end, [(0, end)], 1):
                continue
            is_record = is_full or not (at == aside[0] or self._is_near(at, [(0, at)], 1))
            (self.totals.late if is_record else self.totals.apart).update(self.rows[n] for n in run)

    def _note_heads(self) -> None:
        """In a pivot table, each group stands under its total, which alone has its name."""
        groups = [(a, b) for a, b in pairwise([-1, *self.set_aside, len(self.rows)]) if b > a + 1]
        if len(groups) > 1 and all(
            at >= 0 and self._is_near(at, [(at + 1, end)], 1, _MOST) for at, end in groups
        ):
            self.totals.heads = [self.rows[at] for at, _ in groups]

    def _with_total_word(self) -> NDArray[np.bool_]:
        found = np.zeros(len(self.rows), bool)
        for place, column in enumerate(self.columns):
            words = np.flatnonzero(self.is_word[:, place])
            sample = map(self.sheet.columns[column].__getitem__, self.rows[:_ID_ROWS])
            if len(set(sample)) == _ID_ROWS:  # an id in a full record needs no reading
                words = words[
                    ~self.is_full[words] | self.lacks_detail[words] | (words == words[-1:])
                ]
            texts = list(
                map(str, map(self.sheet.columns[column].__getitem__, self.places[words].tolist()))
            )
            distinct = Counter(texts)
            if _TOTAL_WORD.search("\n".join(set(_WORDS.findall("\n".join(distinct)))).casefold()):
                named = {t for t in distinct if len(t) < 60 and _TOTAL_WORD.search(t.casefold())}
                # One that many full records share, such as Total Gas, is a name.
                common = {t for t in named if distinct[t] > 20 and _TOTAL_WORD.sub("", folded(t))}
                found[words[[text in named for text in texts]]] = True
                is_name = self.is_full[words] & ~self.lacks_detail[words]
                found[words[is_name & [text in common for text in texts]]] = False
        return found

    def _label(self, at: int) -> str:
        columns = np.array(self.columns)[self.is_word[at]][:2]
        return folded(" ".join(self.sheet.line(self.rows[at], columns)))

    def _starts(self, at: int) -> list[int]:
        """Where the rows that a total adds up may begin, nearest first."""
        sections = self.sections[: bisect_left(self.sections, at)][-_STARTS_TRIED:]
        after_totals = (place + 1 for place in self.set_aside[-_STARTS_TRIED:])
        return sorted({0, *sections, *after_totals}, reverse=True)

    def _sum(self, start: int, stop: int) -> tuple[Floats, int]:
        """The sums of the records between two places, and their number."""
        first, last = bisect_left(self.set_aside, start), bisect_left(self.set_aside, stop)
        sums = (
            self.running[stop]
            - self.running[start]
            - self.running_aside[last]
            + self.running_aside[first]
        )
        return sums, stop - start - (last - first)

    def _equals(self, at: int, sums: Floats) -> bool:
        filled = self.values[at] != 0
        return bool(filled.any() and (abs(self.values[at] - sums)[filled] < 0.005).all())

    def _follows_from_totals(self, at: int) -> bool:
        """As a profit does: the last total, added to or taken from the one before it."""
        if len(self.set_aside) < 2 or self.set_aside[-1] != at - 1:
            return False
        pairs = product(self.values[self.set_aside[-3:-1]], (1, -1))
        return any(
            self._equals(at, earlier + sign * self.values[at - 1]) for earlier, sign in pairs
        )
