"""Finds the rows that add up other rows, and so would count everything twice.

A formula says so itself. A typed figure is a total if it adds up and its label or its look sets it
apart. With only one of those signs it is in doubt: small numbers add up by chance, a typed total
goes stale, and a firm may be called Total.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.cells import folded
from graphs.reading.sheets.formulas import added_rows, charges, missed_rows, total_formulas
from graphs.reading.sheets.sheet import Kind, Sheet
from graphs.reading.sheets.sums import MOST, Group, Sums, figures_in

_TOTAL_WORD = re.compile(
    r"\b(?:(?:grand |sub[ -]?)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|insgesamt"
    r"|totale|totaal|totalt|sous total|total g[eé]n[eé]ral|suma|summa|soma|razem|celkem|toplam"
    r"|итого|всего|合计|总计|小计|合計|総計|總計|小計|합계|average|mean|avg"
    r"|(?:carried|brought) forward|übertrag)\b"
)
_AVERAGE_WORD = re.compile(r"\b(?:average|mean|avg)\b")
_WORDS = re.compile(r"[^\W\d]{2}[^\d\n]*")
_ID_ROWS = 2000  # a column whose first so many cells all differ holds ids
_OUTLINE_ROWS = 5000
_SIGN, _PROOF = 6, 8  # scores of `Sums.agreement`
_STARTS_TRIED = 30
_MOST_COLUMNS = 12


class RowRole(Enum):
    """What a row may be, other than a plain record. Each value ends the sentence "Row 3 is …"."""

    TOTAL = "a total"
    LIKELY_TOTAL = "probably a total of other rows"
    POSSIBLE_TOTAL = "possibly a total of other rows"
    CHARGE = "worked out from other rows, and added to a total"
    OUTSIDE = "not part of the sheet's own total"
    LATE = "below a total, and not part of it"
    AFTERTHOUGHT = "below the records, and unlike them"
    STRUCK = "struck out"
    PARTLY_STRUCK = "partly struck out"
    HIDDEN = "hidden or filtered out"
    HEADINGS = "possibly the headings, with a year for a name"
    UNDATED = "undated, unlike the rest"
    ANNEX = "under a separate heading"
    LONE = "empty but for one cell"


@dataclass
class TotalRows:
    """A table's totals, and the rows that they put in doubt, by their places on the sheet."""

    roles: defaultdict[RowRole, set[int]] = field(default_factory=lambda: defaultdict(set))
    heads: list[int] = field(default_factory=list)  # totals that stand over their groups
    missed: dict[int, list[int]] = field(default_factory=dict)  # see `missed_rows`


def find_totals(
    sheet: Sheet, rows: list[int], columns: list[int], sections: list[int]
) -> TotalRows:
    """Find the totals among `rows`. `sections` are the further rows that only name a section."""
    formulas = total_formulas(sheet, rows, columns)
    looks = _Looks(sheet, rows, columns, formulas)
    totals = _Search(looks, sections).run() if looks.numeric else TotalRows()
    roles = totals.roles
    roles[RowRole.CHARGE] = charges(formulas)
    roles[RowRole.TOTAL] = (roles[RowRole.TOTAL] | formulas.keys()) - roles[RowRole.CHARGE]
    totals.missed = missed_rows(sheet, formulas, roles[RowRole.TOTAL])

    is_added = added_rows(formulas, sheet.height)
    if is_added.any():  # the sheet's own sums say which rows it takes for records
        roles[RowRole.LATE] = {row for row in roles[RowRole.LATE] if not is_added[row]}
        others = looks.rows[looks.has_figures & ~looks.is_total]
        skipped = others[~is_added[others] & (others < np.flatnonzero(is_added)[-1])]
        if 3 * len(skipped) <= len(others):  # or else it is the total of only a part
            roles[RowRole.OUTSIDE] |= set(skipped.tolist()) - roles[RowRole.LATE]
    return totals


class _Looks:
    """What sets rows apart, other than their figures. Each array has an entry for each row."""

    def __init__(
        self, sheet: Sheet, rows: list[int], columns: list[int], totals: Collection[int]
    ) -> None:
        self.sheet, self.rows, self.columns = sheet, np.array(rows), columns
        kinds = sheet.kinds[self.rows][:, columns]
        self.is_word = kinds == Kind.WORD
        is_numeric = (kinds == Kind.NUMBER).sum(axis=0) > self.is_word.sum(axis=0)
        self.numeric: list[int] = np.array(columns)[is_numeric][-_MOST_COLUMNS:].tolist()
        is_figure = np.isin(kinds[:, is_numeric], (Kind.NUMBER, Kind.FILLER))
        self.has_figures = np.count_nonzero(is_figure, axis=1) > 0
        self.is_total = np.isin(self.rows, list(totals))

        # A record is described by words and dates, of which a total has fewer.
        describes = self.is_word | (kinds == Kind.DATE)
        self.described = describes.sum(axis=1)
        usual = np.median(self.described)
        self.is_full = self.described >= np.clip(usual, 2, 3)
        self.is_sparse = self.described < min(usual, 2)
        is_bare = self.described < min(usual, 1)
        bold = sheet.bold[self.rows][:, self.numeric].any(axis=1)
        self.is_set_off = is_bare | (bold & (bold.mean() < 0.8))

        # The detail is the last column before the figures that most rows fill.
        precedes_figures = np.cumsum(is_numeric[::-1])[::-1] > 0
        detail = np.flatnonzero((describes.mean(axis=0) > 0.6) & precedes_figures)[-1:]
        self.lacks_detail = np.count_nonzero(~describes[:, detail], axis=1) > 0
        self.is_record_like = self.is_full & ~self.lacks_detail
        # A mark such as * stands where the records have a number or a date.
        self.has_mark = self.is_word[:, 0] & self.lacks_detail & (self.is_word[:, 0].mean() < 0.4)

    def label(self, at: int) -> str:
        """Return a row's first two texts, folded."""
        columns = np.array(self.columns)[self.is_word[at]][:2]
        return folded(" ".join(self.sheet.line(self.rows[at], columns)))

    def with_total_word(self) -> NDArray[np.bool_]:
        """Mark the rows that have a word such as Total in a short text."""
        found = np.zeros(len(self.rows), bool)
        for place, column in enumerate(self.columns):
            cell = self.sheet.columns[column].__getitem__
            words = np.flatnonzero(self.is_word[:, place])
            if len(set(map(cell, self.rows[:_ID_ROWS].tolist()))) == _ID_ROWS:
                words = words[~self.is_record_like[words] | (words == words[-1:])]  # to save time
            texts = list(map(str, map(cell, self.rows[words].tolist())))
            counts = Counter(texts)
            # One search of the column's distinct words spares most columns a search of each text.
            if _TOTAL_WORD.search("\n".join(set(_WORDS.findall("\n".join(counts)))).casefold()):
                labels = {t for t in counts if len(t) < 60 and _TOTAL_WORD.search(t.casefold())}
                # A text that many full records share, such as Total Gas, is a name.
                names = {t for t in labels if counts[t] > 20 and _TOTAL_WORD.sub("", folded(t))}
                found[words[[text in labels for text in texts]]] = True
                found[words[self.is_record_like[words] & [text in names for text in texts]]] = False
        return found


class _Search:
    """Goes down a table, and tests the rows that stand out against the sums of those around them.

    Its methods take a row's place in the table.
    """

    def __init__(self, looks: _Looks, sections: list[int]) -> None:
        self.looks, self.size = looks, len(looks.rows)
        self.sections: list[int] = np.searchsorted(looks.rows, sections).tolist()
        columns = [figures_in(looks.sheet, looks.rows, column) for column in looks.numeric]
        self.sums = Sums(np.column_stack(columns))
        self.has_word = looks.with_total_word()
        self.outline: set[int] = set()
        self.suspects: list[int] = []  # rows that look like records, but say Total and add up
        self.found = TotalRows()

    def run(self) -> TotalRows:
        looks, is_marked = self.looks, self._marked_rows()
        marked = [*np.flatnonzero(is_marked).tolist(), self.size]
        follows_total = np.roll(self.has_word | looks.is_total, 1)
        stands_out = is_marked | follows_total | self.sums.has_running_total()
        stands_out[[0, -1]] = True
        for at in np.flatnonzero((stands_out & looks.has_figures) | looks.is_total).tolist():
            below = (at + 1, marked[bisect_right(marked, at)])
            if looks.is_total[at]:
                role: RowRole | None = RowRole.TOTAL
            elif self.has_word[at]:
                role = self._role_of_labelled(at, below)
            else:
                role = self._role_of_unlabelled(at, below)
            if role:
                self._note(role, [at])
            if role in (RowRole.TOTAL, RowRole.LIKELY_TOTAL):
                self.sums.set_aside(at)
        # One suspect may be an accident.
        self._note(
            RowRole.LIKELY_TOTAL if self.suspects[1:] else RowRole.POSSIBLE_TOTAL, self.suspects
        )
        self._note_rows_below_totals()
        self._note_heads()
        return self.found

    def _marked_rows(self) -> NDArray[np.bool_]:
        """Mark the rows that look like totals, and those that the whole table shows to be such."""
        looks = self.looks
        is_marked: NDArray[np.bool_] = self.has_word | looks.is_total
        is_marked |= looks.is_set_off | looks.lacks_detail
        ends = [self.size - 1, 0]
        if labelled := [at for at in ends if self.has_word[at]]:
            choices = ([*outline, labelled[0]] for outline in self.sums.outlines(labelled[0]))
            totals = max(choices, key=lambda rows: is_marked[rows].sum(), default=[])
            looks.is_total[totals] = is_marked[totals] = True
        # A record of a firm called Total does not show that the table labels its totals.
        has_labels = looks.is_total | (self.has_word & ~looks.is_record_like)
        if self.size <= _OUTLINE_ROWS and not has_labels.any():
            self.outline = self._unlabelled_outline([None, *ends])
            is_marked[list(self.outline)] = True
        return is_marked

    def _unlabelled_outline(self, grand_totals: list[int | None]) -> set[int]:
        """Return the totals of the first outline that the figures alone make likely."""
        for grand_total in grand_totals:
            for outline in filter(self.sums.is_no_accident, self.sums.outlines(grand_total)):
                return set(outline) if grand_total is None else {*outline, grand_total}
        return set()

    def _role_of_labelled(self, at: int, below: Group) -> RowRole | None:
        """Judge a row that has a word such as Total."""
        looks, above = self.looks, self._groups_above(at)
        name = _TOTAL_WORD.sub("", looks.label(at)).strip()  # "hr" of "HR Total"
        names_row_above = at > 0 and not self.has_word[at - 1] and name in looks.label(at - 1)
        is_plain_label = not name or names_row_above
        # A total of only one row must be named after that row, or stand in a section.
        least = 1 if is_plain_label or self.sections else 2
        is_odd = is_plain_label or looks.is_set_off[at] or looks.lacks_detail[at]
        if looks.is_full[at] and not is_odd:
            nearest = [above[0], below, *((last + 1, at) for last in self.suspects[-1:])]
            if self._adds_up(at, nearest, least, MOST):
                self.suspects.append(at)
            return None

        if self._adds_up(at, [*above, below, (at + 1, self.size)], least):
            return RowRole.TOTAL
        if (outsider := self.sums.outsider(above[0][0], at)) is not None:
            self._note(RowRole.OUTSIDE, [outsider])
            return RowRole.TOTAL
        is_sum = self.sums.rows_added(at, [*above, below]) > 1  # as "Total / average" may be
        if self.sums.follows_from_totals(at) or (is_sum and looks.is_set_off[at]):
            return RowRole.TOTAL
        is_stale = not name and at == self.size - 1 and at in self.sums.figures.argmax(axis=0)
        is_likely = looks.is_sparse[at] or looks.is_set_off[at] or is_stale
        return RowRole.LIKELY_TOTAL if is_likely else RowRole.POSSIBLE_TOTAL

    def _role_of_unlabelled(self, at: int, below: Group) -> RowRole | None:
        """Judge a row by its look and its figures."""
        looks, above = self.looks, self._groups_above(at)
        added = self.sums.rows_added(at, [*above, below])
        is_sum = added > 1
        if self.sums.follows_from_totals(at) or (is_sum and looks.is_set_off[at]):
            return RowRole.POSSIBLE_TOTAL if looks.is_full[at] else RowRole.TOTAL

        is_last, is_plain = at == self.size - 1, looks.described[at] <= 1
        repeats_one_row = added and looks.is_set_off[at] and not looks.is_full[at]
        is_grand_total = is_sum and is_last and is_plain and self.sums.totals
        is_short_sum = is_sum and looks.lacks_detail[at]
        if is_short_sum or repeats_one_row or is_grand_total or at in self.outline:
            return RowRole.LIKELY_TOTAL

        # It looks like any other row, so too much must agree for an accident.
        agreement = max(self.sums.agreement(at, group) for group in [*above, below])
        if agreement < (_SIGN if is_last else _PROOF):
            repeats_only_record = added and is_plain and np.count_nonzero(looks.is_full) == 1
            return RowRole.POSSIBLE_TOTAL if looks.has_mark[at] or repeats_only_record else None
        return RowRole.LIKELY_TOTAL if is_plain or agreement > _PROOF else RowRole.POSSIBLE_TOTAL

    def _note_rows_below_totals(self) -> None:
        """Note the few rows below a total that no total takes in: VAT, a budget or late records."""
        totals = self.sums.totals
        for at, end in pairwise([*totals, self.size]):
            run = [n for n in range(at + 1, min(end, at + 22)) if self.looks.has_figures[n]]
            is_last = end == self.size
            if not run or at == 0 or len(run) > (20 if is_last else 3):
                continue
            above, below = [(0, at)], [(at + 1, end)]
            if self._adds_up(at, below, 1, MOST) and not self._adds_up(at, above, 2, MOST):
                continue  # the total stands over them
            are_full = self.looks.is_full[run].all()
            if not is_last and self._adds_up(end, [*below, (0, end)] if are_full else below, 1):
                continue  # the next total takes them in
            closes_table = at == totals[0] or self._adds_up(at, above, 1)
            self._note(RowRole.AFTERTHOUGHT if closes_table and not are_full else RowRole.LATE, run)

    def _note_heads(self) -> None:
        """Note the totals of a pivot table, which stand over their groups and alone name them."""
        bounds = pairwise([-1, *self.sums.totals, self.size])
        groups = [(head, end) for head, end in bounds if end > head + 1]
        are_heads = (at >= 0 and self._adds_up(at, [(at + 1, end)], 1, MOST) for at, end in groups)
        if len(groups) > 1 and all(are_heads):
            self.found.heads = self.looks.rows[[head for head, _ in groups]].tolist()

    def _note(self, role: RowRole, places: list[int]) -> None:
        self.found.roles[role].update(self.looks.rows[places].tolist())

    def _groups_above(self, at: int) -> list[Group]:
        """Return the groups that a total in this row may add up, the shortest first."""
        sections = self.sections[: bisect_left(self.sections, at)][-_STARTS_TRIED:]
        after_totals = (total + 1 for total in self.sums.totals[-_STARTS_TRIED:])
        return [(start, at) for start in sorted({0, *sections, *after_totals}, reverse=True)]

    def _adds_up(self, at: int, groups: Iterable[Group], least: int, share: float = 0) -> bool:
        """Return True if over `share` of a row's figures add up a group of at least `least` rows.

        It allows for figures that were rounded, and takes means if the row is called an average.
        """
        row, is_average = self.sums.figures[at], _AVERAGE_WORD.search(self.looks.label(at))
        for sums, size in map(self.sums.of, groups):
            wanted, margin = (sums / max(size, 1), 0.01) if is_average else (sums, 0.001)
            near = np.count_nonzero(abs(row - wanted) < abs(wanted) * margin)
            if size >= least and near > share * np.count_nonzero(row):
                return True
        return False
