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

from graphs.reading.number_formats import Value, in_hours
from graphs.reading.sheets.cells import folded, read_amount, read_hours
from graphs.reading.sheets.sheet import Area, Formula, Kind, Sheet

_TOTAL_WORD = re.compile(
    r"\b(?:(?:grand |sub[ -]?)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|insgesamt"
    r"|totale|totaal|totalt|sous total|total g[eé]n[eé]ral|suma|summa|soma|razem|celkem|toplam"
    r"|итого|всего|合计|总计|小计|合計|総計|總計|小計|합계|average|mean|avg"
    r"|(?:carried|brought) forward|übertrag)\b"
)
_WORDS = re.compile(r"[^\W\d]{2}[^\d\n]*")
_AGGREGATE = re.compile(r"\b(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|COUNT|MIN|MAX|MEDIAN)[A-Z]*\(")
_REFERENCE = re.compile(r"(?<![\w!$:])\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?(?![\w(!])")
_ID_ROWS = 2000
_STARTS_TRIED = 30
_MOST_COLUMNS = 12
Floats = NDArray[np.float64]


@dataclass
class Totals:
    rows: set[int] = field(default_factory=set)
    likely: set[int] = field(default_factory=set)  # suspects that are left out unless asked for
    unlikely: set[int] = field(default_factory=set)  # and those that are counted
    late: set[int] = field(default_factory=set)  # records below a total that leaves them out
    apart: set[int] = field(default_factory=set)  # rows there that are less like records


def find_totals(sheet: Sheet, rows: list[int], columns: list[int], sections: list[int]) -> Totals:
    """`rows` are a table's, without those that only name a section."""
    totals = Totals(_by_formula(sheet, rows, columns) if sheet.formulas else set())
    sums = _Sums(sheet, rows, columns, totals)
    if sums.numeric:
        sums.judge(sections)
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


def _by_formula(sheet: Sheet, rows: list[int], columns: list[int]) -> set[int]:
    found: set[int] = set()
    body, within = set(rows), set(columns)
    copies: dict[int, Formula] = {}
    for (row, column), formula in sheet.formulas.items():
        # Most formulas work along their own row, or are copies of one that does.
        is_plain = ":" not in formula.text and "[" not in formula.text
        if (is_plain and str(formula.row + 1) in _rows_named(formula.text)) or row not in body:
            continue
        if column in within and copies.get(column) is not formula:
            if _adds_up(formula, range(rows[0], rows[-1] + 1), sheet):
                found.add(row)
            else:
                copies[column] = formula
    return found


_rows_named = re.compile(r"(?<=[A-Z$])\d+").findall


def _adds_up(formula: Formula, body: range, sheet: Sheet) -> bool:
    """Whether it is worked out from several other rows of its table, and from none of its own."""
    text, row, column = formula.text.upper(), formula.row, formula.column
    is_aggregate = bool(_AGGREGATE.search(text))
    if "[" in text:  # the totals row of a defined table
        is_last = any(area.rows[-1] == row for area in sheet.defined_tables.values())
        return is_aggregate and is_last and "@" not in text and "#THIS ROW" not in text
    areas = [Area.parse(found) for found in _REFERENCE.findall(text)]
    inside = [a for a in areas if a.rows and a.rows.start < body.stop and a.rows[-1] >= body.start]
    own = [area for area in inside if column in area.columns]
    if any(row in area.rows and (area in own or len(area.rows) > 1) for area in inside):
        return False
    has_other_figures = np.count_nonzero(sheet.kinds[row] == Kind.NUMBER) > 1
    if is_aggregate and (own or (inside and not has_other_figures)):
        return any(len(area.rows) > 1 for area in inside) or own == areas
    return len({area.rows for area in own}) > 1 and own == areas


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
        self.is_full = self.described >= max(usual, 2)
        self.is_sparse = self.described < min(usual, 2)
        is_usually_there = (describes.mean(axis=0) > 0.6) & (np.cumsum(is_numeric[::-1])[::-1] > 0)
        self.lacks_detail = (
            np.count_nonzero(~describes[:, np.flatnonzero(is_usually_there)[-1:]], axis=1) > 0
        )

    def judge(self, sections: list[int]) -> None:
        self.sections: list[int] = np.searchsorted(self.places, sections).tolist()
        self.values = np.column_stack(
            [numbers_in(self.sheet, self.places, c) for c in self.numeric]
        )
        # Running sums: of all the rows, and of those that have been set aside so far.
        self.running = np.vstack([np.zeros(len(self.numeric)), self.values]).cumsum(axis=0)
        self.running_aside: list[Floats] = [self.running[0]]
        self.set_aside: list[int] = []
        self.has_word = self._with_total_word()
        is_marked = self.has_word | self.is_total | self.is_bold | self.is_bare | self.lacks_detail
        subtotals = max(self._ways_to_halve(), key=lambda way: is_marked[way].sum(), default=[])
        self.is_total[subtotals] = is_marked[subtotals] = True

        marked = [*np.flatnonzero(is_marked).tolist(), len(self.rows)]
        stands_out = is_marked | np.roll(self.has_word | self.is_total, 1)
        stands_out[-1] = True
        for at in np.flatnonzero((stands_out & self.has_figures) | self.is_total).tolist():
            verdict = self._verdict(at, marked[bisect_right(marked, at)])
            if verdict is not None:
                verdict.add(self.rows[at])
            if verdict is self.totals.rows or verdict is self.totals.likely:
                self.set_aside.append(at)
                self.running_aside.append(self.running_aside[-1] + self.values[at])
        self._note_afterthoughts()

    def _verdict(self, at: int, next_marked: int) -> set[int] | None:
        """The set that the row belongs in, or None for a record."""
        totals = self.totals
        if self.is_total[at]:
            return totals.rows
        groups = [*((start, at) for start in self._starts(at)), (at + 1, next_marked)]
        is_set_off = self.is_bare[at] or self.is_bold[at]
        if self.has_word[at]:
            # "HR" of "HR Total". With one row above it, a total must be named after that row.
            rest = _TOTAL_WORD.sub("", self._label(at)).strip()
            is_named_after = not rest or (
                at > 0 and not self.has_word[at - 1] and rest in self._label(at - 1)
            )
            least = 1 if is_named_after or self.sections else 2
            if self.is_full[at] and not (is_named_after or is_set_off or self.lacks_detail[at]):
                return totals.unlikely if self._is_near(at, groups[:1], least) else None
            if self._is_near(at, [*groups, (at + 1, len(self.rows))], least):
                return totals.rows
        sums = (self._sum(*group) for group in groups)
        members = next((count for total, count in sums if count > 1 and self._equals(at, total)), 0)
        if self._follows_from_totals(at) or (members and is_set_off):
            return totals.unlikely if self.is_full[at] and not self.has_word[at] else totals.rows
        if self.has_word[at]:
            return totals.likely if self.is_sparse[at] or is_set_off else totals.unlikely
        is_twin = is_set_off and any(self._equals(at, self._sum(*group)[0]) for group in groups)
        if (members and self.lacks_detail[at]) or (is_twin and not self.is_full[at]):
            return totals.likely
        if members and self.described[at] <= 1 and at == len(self.rows) - 1:
            digits = sum(len(f"{abs(v):.9e}"[:11].rstrip("0")) - 1 for v in self.values[at] if v)
            return totals.likely if members + digits >= 6 or self.set_aside else None
        return None

    def _is_near(self, at: int, groups: list[tuple[int, int]], least: int) -> bool:
        """In any column, and allowing for cells that are shown rounded."""
        is_average = bool(re.search(r"\b(average|mean|avg)\b", self._label(at)))
        for sums, members in (self._sum(*group) for group in groups):
            wanted, margin = (sums / max(members, 1), 0.01) if is_average else (sums, 0.001)
            if members >= least and (abs(self.values[at] - wanted) < abs(wanted) * margin).any():
                return True
        return False

    def _ways_to_halve(self) -> Iterator[list[int]]:
        """If a grand total is half the sum, each group has a total too, over it or under it."""
        ends = [at for at in (len(self.rows) - 1, 0) if self.has_word[at]]
        if not ends or not self._equals(ends[0], self.running[-1] / 3):
            return
        figures = self.values[:, np.argmax(abs(self.values[ends[0]]))].tolist()
        body = [at for at in range(len(self.rows)) if at != ends[0]]
        for order in (body, body[::-1]):
            heads, rest = [], None
            for at in order:
                if rest is None:
                    heads.append(at)
                    rest = figures[at]
                elif abs(rest := rest - figures[at]) < 0.005:
                    rest = None
            if rest is None:
                yield [*heads, ends[0]]

    def _note_afterthoughts(self) -> None:
        """A few rows below a total that have none of their own: VAT, a budget or late records."""
        aside = self.set_aside
        for at, end in pairwise([*aside, len(self.rows)]):
            run = [place for place in range(at + 1, min(end, at + 22)) if self.has_figures[place]]
            is_last = end == len(self.rows)
            if not run or at == 0 or len(run) > (20 if is_last else 3):
                continue
            group = [(at + 1, end)]
            if self._is_near(at, group, 1) or (not is_last and self._is_near(end, group, 1)):
                continue
            is_full = self.is_full[run].all()
            if is_full and not is_last and self._is_near(end, [(0, end)], 1):
                continue
            is_record = is_full or not (at == aside[0] or self._is_near(at, [(0, at)], 1))
            (self.totals.late if is_record else self.totals.apart).update(self.rows[n] for n in run)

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
