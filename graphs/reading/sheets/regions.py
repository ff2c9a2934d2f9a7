"""Finds the tables on a sheet: where each lies, its title and its headings."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.headings import Cells, joined
from graphs.reading.sheets.sheet import Area, Kind, Sheet
from graphs.reading.sheets.totals import numbers_in
from graphs.text.numerals import YEAR

MOST_TABLES = 40  # of one sheet; past that, the last takes the rest
_HEAD_ROWS = 50  # in which a table's headings are looked for


@dataclass(frozen=True)
class Region:
    rows: range  # below the headings
    columns: list[int]
    headings: Cells  # empty strings where there are none
    heading_rows: tuple[int, ...] = ()
    title: str = ""

    @property
    def area(self) -> Area:
        top = min([*self.heading_rows, self.rows.start])
        return Area(range(top, self.rows.stop), range(self.columns[0], self.columns[-1] + 1))


def find_regions(sheet: Sheet) -> list[Region]:
    """The tables that the sheet defines, and then those that its gaps and headings mark out."""
    kinds, regions = sheet.kinds.copy(), []
    starts = {area.rows.start for area in sheet.defined_tables.values()}
    for name, (rows, columns) in sheet.defined_tables.items():
        end, across = rows.stop, slice(columns.start, columns.stop)
        while end < sheet.height and end not in starts and kinds[end, across].any():
            end += 1  # rows that were typed below it, and that it did not grow to take in
        if kinds[rows.start : end, across].any():
            region = region_at(sheet, Area(range(rows.start, end), columns), 1)
            regions.append(replace(region, title=name))
            kinds[rows.start : end, across] = Kind.EMPTY
    found = _regions(sheet, kinds, range(sheet.height), sheet.visible_columns)
    regions += (region for region in found if region.columns)
    return sorted(regions, key=lambda region: (region.rows.start, region.columns))


def region_at(sheet: Sheet, area: Area, heading_rows: int) -> Region:
    """The table in a given range, whose first rows are its headings."""
    rows = area.rows[: max(sheet.height - area.rows.start, 0)]
    columns = [column for column in sheet.visible_columns if column in area.columns]
    lines = [_heading_line(sheet, row, columns) for row in rows[:heading_rows]]
    names = lines.pop() if lines else ("",) * len(columns)
    for upper in reversed(lines):
        names = joined(upper, names) or _stacked(upper, names)
    return Region(rows[heading_rows:], columns, names, tuple(rows[:heading_rows]))


def _regions(
    sheet: Sheet, kinds: NDArray[np.int8], rows: range, columns: list[int]
) -> Iterator[Region]:
    """Cuts between tables that stand side by side, then between stacked ones, and so on."""
    strips = side_by_side(kinds[rows.start : rows.stop], columns)
    for strip in strips:
        block = _Block(sheet, kinds, rows, strip)
        parts = block.parts()
        if len(parts) == 1:
            yield from block.regions()
            continue
        for part in parts:
            if len(side_by_side(kinds[part.start : part.stop], strip)) > 1:
                yield from _regions(sheet, kinds, part, strip)
            else:
                yield from _Block(sheet, kinds, part, strip).regions()


def side_by_side(kinds: NDArray[np.int8], columns: list[int]) -> list[list[int]]:
    """An empty column parts two tables if each has names and figures. Else it is only a spacer."""
    used = np.count_nonzero(kinds, axis=0) > 0
    strips: list[list[int]] = []
    for run in (list(run) for is_used, run in groupby(columns, lambda c: used[c]) if is_used):
        if strips and not _are_apart(kinds[:, strips[-1]], kinds[:, run]):
            strips[-1] += run
        else:
            strips.append(run)
    return strips


def _are_apart(left: NDArray[np.int8], right: NDArray[np.int8]) -> bool:
    is_word = right[:, 0] == Kind.WORD
    has_names = 2 * (is_word | (right[:, 0] == Kind.DATE)).sum() > np.count_nonzero(right[:, 0])
    has_own_rows = (right.any(axis=1) & ~left.any(axis=1)).sum() > 1
    has_figures = (left == Kind.NUMBER).any() and (right == Kind.NUMBER).any()
    return bool(right.shape[1] > 1 and has_names and (has_figures or has_own_rows))


class _Block:
    """The rows of a rectangle that hold anything. Its methods take places in that list."""

    def __init__(
        self, sheet: Sheet, kinds: NDArray[np.int8], rows: range, columns: list[int]
    ) -> None:
        inside = kinds[rows.start : rows.stop, columns]
        used_rows, used_columns = inside.any(axis=1), inside.any(axis=0)
        self.sheet = sheet
        places = np.flatnonzero(used_rows) + rows.start
        self.rows: list[int] = places.tolist()
        self.columns: list[int] = np.array(columns)[used_columns].tolist()
        self.kinds = inside[used_rows][:, used_columns]
        self.words = self.kinds == Kind.WORD
        self.figures = (self.kinds == Kind.NUMBER) | (self.kinds == Kind.DATE)
        self.filled = np.count_nonzero(self.kinds, axis=1)
        self.follows_gap = np.diff(places, prepend=places[:1]) > 1
        bold = sheet.bold[places][:, self.columns]
        self.is_bold = (bold | (self.kinds == Kind.EMPTY)).all(axis=1)
        self.least = min(2, len(self.columns))  # cells, for a row to be more than a title

    def parts(self) -> list[range]:
        """The rows of each stacked table, with the titles above it."""
        if not self.rows:
            return []
        is_wide = self.filled >= self.least
        follows_title = np.roll(~is_wide, 1)
        widens = self.filled > np.roll(np.maximum.accumulate(self.filled), 1)
        turns_bold = self.is_bold & ~np.roll(self.is_bold, 1)
        starts = [0]
        for at in np.flatnonzero(
            is_wide & (self.follows_gap | follows_title | widens | turns_bold)
        ):
            if len(starts) < MOST_TABLES and self._opens_table(int(at), starts[-1]):
                starts.append(self._title_of(int(at), starts[-1]))
        ends = [*starts[1:], len(self.rows)]
        return [
            range(self.rows[a], self.rows[b - 1] + 1) for a, b in zip(starts, ends, strict=True)
        ]

    def regions(self) -> Iterator[Region]:
        """This block's table, and any summary without headings that stands below it."""
        region = self._region()
        if summary := self._summary(region):
            top = self._title_of(summary, 0)
            rows = range(self.rows[summary], region.rows.stop)
            yield replace(region, rows=range(region.rows.start, self.rows[top - 1] + 1))
            below = self._narrowed(replace(region, rows=rows, heading_rows=()), summary)
            yield replace(below, title=self._titles(top, summary))
        else:
            yield region

    def _opens_table(self, at: int, start: int) -> bool:
        if not at or not self._may_be_headings(at):
            return False
        recent = slice(max(start, at - 20), at)
        above = self.figures[recent][self.filled[recent] >= self.least]
        below = self.figures[at + 1 : at + 4].any(axis=0)
        is_titled = self.filled[at - 1] < self.least
        if not above[1:].any() and not (len(above) > 1 and (self.follows_gap[at] or is_titled)):
            return False  # still among the titles and headings
        if not is_titled and self._line(at) in map(self._line, range(start, min(at, start + 10))):
            return False  # the same headings again, as on each page of a report
        if is_titled and self._line(at - 1)[0] == self._line(start)[0] and start < at - 1:
            return False  # the same title again
        had_figures = 2 * above.sum(axis=0) >= len(above)
        head = slice(start, min(at, start + 10))
        has_bold_headings = (self.is_bold[head] & (self.filled[head] >= self.least)).any()
        is_set_off = bool(self.is_bold[at] or is_titled)
        if (has_bold_headings and not is_set_off) or not self._names_figures(at):
            return False  # it looks less like headings than the last, or leaves figures unnamed
        if self.figures[at].any():  # years or months
            is_new = not self.kinds[at, 0] or not had_figures[self.figures[at]].all()
            return bool(is_set_off or self._line(at)[1:] == self._line(start)[1:] or is_new)
        if not self.words[at][had_figures | below].any():
            return bool(self.is_bold[at] and self.follows_gap[at] and not had_figures.any())
        # A record may say "pending" for a figure, but its other cells then fit the table.
        fits = (self.kinds[at] != Kind.EMPTY) == (self.kinds[at - 1 - is_titled] != Kind.EMPTY)
        return not (fits.all() and self._repeats_a_name(at, recent) and not self.is_bold[at])

    def _names_figures(self, at: int) -> bool:
        """Whether it, or a second row of headings, has a name for each column of figures below."""
        is_upper = at + 1 < len(self.rows) and not self.figures[at + 1].any()
        below = self.figures[at + 1 : at + 4, 1:].any(axis=0)
        return bool(is_upper or self.is_bold[at] or self.kinds[at, 1:][below].all())

    def _repeats_a_name(self, at: int, others: slice) -> bool:
        lines = [self._line(n) for n in range(others.start, others.stop) if self.figures[n].any()]
        return any(c and c == line[i] for line in lines for i, c in enumerate(self._line(at)))

    def _may_be_headings(self, at: int) -> bool:
        """Whether its only figures are periods, such as years or months, over other figures."""
        places = np.flatnonzero(self.figures[at])
        if not len(places):
            return bool(self.words[at].any())
        below = range(at + 1, min(at + 4, len(self.rows)))
        if not below:
            return False
        is_first = (
            at < _HEAD_ROWS and not self.figures[:at][2 * self.filled[:at] > self.filled[at]].any()
        )
        if (
            is_first
            and self.is_bold[at]
            and self.words[at].sum() > 1
            and not self.is_bold[below].all()
        ):
            return True  # such as Customer, Current, 30, 60, 90
        if (self.kinds[at, places] == Kind.DATE).all():
            under = self.kinds[below][:, places]
            return bool((under == Kind.NUMBER).any() and not (under == Kind.DATE).any())
        cells = [self._line(at)[place] for place in places]
        if all(map(YEAR.fullmatch, cells)):
            is_alone = len(cells) == 1 and at > 0 and not self.is_bold[at]
            is_sequence = all(abs(int(a) - int(b)) <= 1 for a, b in pairwise(cells))
            are_years = all(YEAR.fullmatch(self._line(n)[places[0]]) for n in below)
            return (
                not is_alone
                and not are_years
                and is_sequence
                and len({*cells}) >= min(len(cells), 2)
            )
        is_count = all(map(str.isdecimal, cells)) and len(cells) >= 4 - self.is_bold[at]
        return is_first and is_count and all(int(b) - int(a) == 1 for a, b in pairwise(cells))

    def _title_of(self, at: int, start: int) -> int:
        """Where the titles above a row begin."""
        while at - 1 > start and self.filled[at - 1] < self.least:
            at -= 1
            if self.follows_gap[at]:
                break
        return at

    def _region(self) -> Region:
        end = self.rows[-1] + 1
        at = self._heading_place()
        if at is None:
            first = int(np.argmax(self.filled >= self.least))
            unnamed = ("",) * len(self.columns)
            return Region(
                range(self.rows[first], end), self.columns, unnamed, (), self._titles(0, first)
            )
        top = bottom = at
        names = self._heading(at)
        while bottom + 2 < len(self.rows) and (both := self._with_row_below(names, bottom + 1)):
            names, bottom = both, bottom + 1
        while top and not self.follows_gap[top] and (both := self._with_row_above(names, top - 1)):
            names, top = both, top - 1
        heading_rows = tuple(self.rows[top : bottom + 1])
        rows = range(heading_rows[-1] + 1, end)
        return self._narrowed(
            Region(rows, self.columns, names, heading_rows, self._titles(0, top)), bottom + 1
        )

    def _heading_place(self) -> int | None:
        """The fullest row that may be headings, above the first full record."""
        usual = np.median(self.filled[self.filled >= self.least]) if self.filled.max() > 1 else 1
        wide = np.flatnonzero(self.filled[:_HEAD_ROWS] >= max(min(usual, 2), 0.6 * usual)).tolist()
        if len(self.columns) == 2 and not self.kinds[0, 0] and self.words[0, 1]:
            wide.insert(0, 0)  # an empty corner
        wide = [at for at in wide if not (self.filled[at] <= 2 and self._line(at)[0].endswith(":"))]
        has_figures = 4 * self.figures.sum(axis=0) >= len(self.rows)
        if not has_figures.any():
            return next((at for at in wide if self._may_be_headings(at)), None)
        places: list[int] = []
        for at in wide:
            if len(set(self._line(at))) == 1 < self.filled[at]:
                continue  # a merged title, which some programs save in each of its cells
            if self._may_be_headings(at) and self.kinds[at, has_figures].any():
                places.append(at)
            elif self.figures[at].any() and (places or self.filled[at] >= max(usual, 3)):
                break
        if not places and wide and self.words[wide[0]].any() and not self.figures[wide[0]].any():
            return int(wide[0])
        # In one column nothing but its place tells a heading from a title.
        order = 1 if len(self.columns) == 1 else -1
        return max(
            places, key=lambda n: (self.filled[n], self.follows_gap[n], order * n), default=None
        )

    def _with_row_below(self, names: Cells, at: int) -> Cells | None:
        if self.follows_gap[at] or not self._may_be_headings(at):
            return None
        lower, has_figures = self._heading(at), self.figures[at + 1 : at + 6].any(axis=0)
        has_corner = lower[0] in ("", names[0])
        if not (self.kinds[at, has_figures].any() if has_figures.any() else has_corner):
            return None
        both = joined(names, lower)
        if both and len(set(both)) > len(set(names)):
            return both
        is_units = has_figures.any() and has_corner and lower != names
        return _stacked(names, lower) if is_units else None

    def _with_row_above(self, names: Cells, at: int) -> Cells | None:
        is_title = self.filled[at] == 1 and self.kinds[at, 0]
        return None if is_title else joined(self._heading(at), names)

    def _summary(self, region: Region) -> int | None:
        """Where the last rows stand apart and are laid out otherwise, or repeat the table's sum."""
        first = bisect_left(self.rows, region.rows.start)
        is_apart = self.follows_gap | (self.filled < self.least)
        for start in (np.flatnonzero(is_apart[first + 2 :]) + first + 2)[-8:].tolist():
            records = start + np.flatnonzero(self.figures[start:].any(axis=1))
            if len(records) < 2:
                return None
            above, below = self.kinds[first:start], self.kinds[records]
            had, has = ((each == Kind.NUMBER).any(axis=0) for each in (above, below))
            if (
                had.any()
                and has.any()
                and not (had & has).any()
                and self.words[first:start][:, has].any()
            ):
                return int(records[0])
            for place in np.flatnonzero(had & has)[-2:]:
                values = numbers_in(self.sheet, np.array(self.rows[first:]), self.columns[place])
                upper, lower = values[: start - first], values[start - first :]
                is_shorter = np.count_nonzero(lower) < np.count_nonzero(upper)
                # Either part may end in a total, and so count twice.
                if not (is_shorter and _are_same_sum(upper.sum(), lower.sum())):
                    continue
                is_sparser = self.filled[records].max() < np.median(self.filled[first:start])
                if is_sparser or self._names_groups(records, range(first, start)):
                    return int(records[0])
        return None

    def _names_groups(self, places: NDArray[np.intp], above: range) -> bool:
        """Whether these rows have names that stand above them, each once."""
        names = [self._line(at)[self.words[at].argmax()] for at in places[:-1]]
        known = {cell for at in above[:_HEAD_ROWS] for cell in self._line(at)}
        return len(set(names)) == len(names) and known.issuperset(names)

    def _narrowed(self, region: Region, first: int) -> Region:
        """Without the columns that hold only a title."""
        is_used = np.count_nonzero(self.kinds[first:], axis=0) > 0
        kept = [
            (column, name)
            for column, name in zip(region.columns, region.headings, strict=True)
            if is_used[self.columns.index(column)] or (name and region.heading_rows)
        ]
        return replace(region, columns=[c for c, _ in kept], headings=tuple(n for _, n in kept))

    def _titles(self, start: int, end: int) -> str:
        return "; ".join(" ".join(filter(None, self._line(at))) for at in range(start, end))

    def _line(self, at: int) -> Cells:
        return self.sheet.line(self.rows[at], self.columns)

    def _heading(self, at: int) -> Cells:
        return _heading_line(self.sheet, self.rows[at], self.columns)


def _are_same_sum(upper: float, lower: float) -> bool:
    return bool(upper) and any(abs(upper * times - lower) < 0.005 for times in (0.5, 1, 2))


def _heading_line(sheet: Sheet, row: int, columns: Sequence[int]) -> Cells:
    """A merged heading stands over each of its columns."""
    places = (sheet.merged_from.get((row, column), (row, column)) for column in columns)
    return tuple(" ".join(sheet.text(*place).split()) for place in places)


def _stacked(upper: Cells, lower: Cells) -> Cells:
    pairs = zip(upper, lower, strict=True)
    return tuple(" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs)
