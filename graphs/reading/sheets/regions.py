"""Finds the tables on a sheet: where each lies, its title and its headings."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.headings import grouped, heading_line, stacked
from graphs.reading.sheets.sheet import UNCALCULATED, Area, Kind, Line, Sheet
from graphs.reading.sheets.sums import HALF_A_CENT, figures_in
from graphs.text.numerals import YEAR

_MOST_TABLES = 40  # of one sheet; past that, the last takes the rest
_HEAD_ROWS = 50  # in which a table's headings are looked for
_NOWHERE = Area(range(0), range(0))


@dataclass(frozen=True)
class Region:
    """Where a table lies on its sheet."""

    rows: range  # below the headings
    columns: list[int]
    headings: Line  # empty strings where there are none
    heading_rows: tuple[int, ...] = ()
    title: str = ""
    title_area: Area = _NOWHERE  # a table that the sheet defines has a name, and no such cells

    @property
    def area(self) -> Area:
        top = min([*self.heading_rows, self.rows.start])
        return Area(range(top, self.rows.stop), range(self.columns[0], self.columns[-1] + 1))


def find_regions(sheet: Sheet) -> list[Region]:
    """Return the tables that the sheet defines, and those that its gaps and headings mark out."""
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
    """Return the table in a given range, whose first rows are its headings."""
    rows = area.rows[: max(sheet.height - area.rows.start, 0)]
    columns = [column for column in sheet.visible_columns if column in area.columns]
    lines = [heading_line(sheet, row, columns) for row in rows[:heading_rows]]
    names = lines.pop() if lines else ("",) * len(columns)
    for upper in reversed(lines):
        names = grouped(upper, names) or stacked(upper, names)
    return Region(rows[heading_rows:], columns, names, tuple(rows[:heading_rows]))


def _regions(
    sheet: Sheet, kinds: NDArray[np.int8], rows: range, columns: list[int]
) -> Iterator[Region]:
    """Cut between tables that stand side by side, then between stacked ones, and so on."""
    for strip in _side_by_side(kinds[rows.start : rows.stop], columns):
        block = _Block(sheet, kinds, rows, strip)
        parts = block.parts()
        if len(parts) == 1:
            yield from block.regions()
            continue
        for part in parts:
            if len(_side_by_side(kinds[part.start : part.stop], strip)) > 1:
                yield from _regions(sheet, kinds, part, strip)
            else:
                yield from _Block(sheet, kinds, part, strip).regions()


def _side_by_side(kinds: NDArray[np.int8], columns: list[int]) -> list[list[int]]:
    """Return the columns of each table that stands beside others."""
    used = np.count_nonzero(kinds, axis=0) > 0
    strips: list[list[int]] = []
    runs = [list(run) for is_used, run in groupby(columns, lambda n: used[n]) if is_used]
    for run in runs:
        if strips and not _are_apart(kinds[:, strips[-1]], kinds[:, run]):
            strips[-1] += run
        else:
            strips.append(run)
    return strips


def _are_apart(left: NDArray[np.int8], right: NDArray[np.int8]) -> bool:
    """Return True if the empty column between these parts two tables, and is not just a spacer."""
    is_name = (right[:, 0] == Kind.WORD) | (right[:, 0] == Kind.DATE)
    has_names = 2 * is_name.sum() > np.count_nonzero(right[:, 0])
    has_own_rows = (right.any(axis=1) & ~left.any(axis=1)).sum() > 1
    has_figures = (left == Kind.NUMBER).any() and (right == Kind.NUMBER).any()
    return bool(right.shape[1] > 1 and has_names and (has_figures or has_own_rows))


class _Block:
    """A rectangle of a sheet, without its empty rows and columns.

    Its arrays have an entry for each row that is left, and its methods take places in them.
    """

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
        self.is_title = self.filled < min(2, len(self.columns))

    def parts(self) -> list[range]:
        """Return the sheet's rows for each of the tables that are stacked here, with its titles."""
        follows_title = np.roll(self.is_title, 1)
        widens = self.filled > np.roll(np.maximum.accumulate(self.filled), 1)
        turns_bold = self.is_bold & ~np.roll(self.is_bold, 1)
        is_break = ~self.is_title & (self.follows_gap | follows_title | widens | turns_bold)
        starts = [0]
        for at in np.flatnonzero(is_break).tolist():
            if at and len(starts) < _MOST_TABLES and self._opens_table(at, starts[-1]):
                starts.append(self._first_title(at, starts[-1]))
        bounds = pairwise([*starts, len(self.rows)])
        return [range(self.rows[start], self.rows[end - 1] + 1) for start, end in bounds]

    def regions(self) -> Iterator[Region]:
        """Yield this block's table, and any summary without headings that stands below it."""
        region = self._region()
        summary = self._summary_start(region)
        if not summary:
            yield region
            return
        top = self._first_title(summary, 0)
        yield replace(region, rows=range(region.rows.start, self.rows[top - 1] + 1))
        below = replace(region, rows=range(self.rows[summary], region.rows.stop), heading_rows=())
        yield self._narrowed(self._titled(below, top, summary), summary)

    def _opens_table(self, at: int, start: int) -> bool:
        """Return True if a row is the headings of a table that follows the one at `start`."""
        if not self._may_be_headings(at):
            return False
        recent = slice(max(start, at - 20), at)
        above = self.figures[recent][~self.is_title[recent]]
        is_titled = bool(self.is_title[at - 1])
        if not above[1:].any() and not (len(above) > 1 and (self.follows_gap[at] or is_titled)):
            return False  # still among the titles and headings
        head = range(start, min(at, start + 10))
        if not is_titled and self._line(at) in map(self._line, head):
            return False  # the same headings again, as on each page of a report
        if is_titled and self._line(at - 1)[0] == self._line(start)[0] and start < at - 1:
            return False  # the same title again
        is_set_off = bool(self.is_bold[at] or is_titled)
        if not is_set_off and (self.is_bold[head] & ~self.is_title[head]).any():
            return False  # it looks less like headings than the last ones
        if not self._names_figures(at):
            return False

        had_figures = 2 * above.sum(axis=0) >= len(above)
        if self.figures[at].any():  # years or months
            is_new = not self.kinds[at, 0] or not had_figures[self.figures[at]].all()
            return is_set_off or is_new or self._line(at)[1:] == self._line(start)[1:]
        has_figures = self.figures[at + 1 : at + 4].any(axis=0)
        if not self.words[at][had_figures | has_figures].any():
            return bool(self.is_bold[at] and self.follows_gap[at] and not had_figures.any())
        # A record may say "pending" for a figure, but its other cells then fit the table.
        previous = at - 2 if is_titled else at - 1
        fits = ((self.kinds[at] == Kind.EMPTY) == (self.kinds[previous] == Kind.EMPTY)).all()
        return bool(self.is_bold[at] or not (fits and self._repeats_a_name(at, recent)))

    def _names_figures(self, at: int) -> bool:
        """Return True if a row, or a second row of headings, names each column of figures below."""
        is_upper = at + 1 < len(self.rows) and not self.figures[at + 1].any()
        below = self.figures[at + 1 : at + 4, 1:].any(axis=0)
        return bool(is_upper or self.is_bold[at] or self.kinds[at, 1:][below].all())

    def _repeats_a_name(self, at: int, others: slice) -> bool:
        """Return True if one of a row's cells is also in its column in one of these records."""
        own = {(place, cell) for place, cell in enumerate(self._line(at)) if cell}
        records = (n for n in range(others.start, others.stop) if self.figures[n].any())
        return any(own.intersection(enumerate(self._line(record))) for record in records)

    def _may_be_headings(self, at: int) -> bool:
        """Return True if a row has only words, or its figures name periods such as years."""
        places = np.flatnonzero(self.figures[at])
        if not len(places):
            return bool(self.words[at].any()) and not self._has_uncalculated_figures(at)
        below = range(at + 1, min(at + 4, len(self.rows)))
        if not below:
            return False
        is_bold = bool(self.is_bold[at])
        is_first = (
            at < _HEAD_ROWS and not self.figures[:at][2 * self.filled[:at] > self.filled[at]].any()
        )
        if is_first and is_bold and self.words[at].sum() > 1 and not self.is_bold[below].all():
            return True  # such as Customer, Current, 30, 60, 90
        if (self.kinds[at, places] == Kind.DATE).all():
            under = self.kinds[below][:, places]
            return bool((under == Kind.NUMBER).any() and not (under == Kind.DATE).any())
        line = self._line(at)
        cells = [line[place] for place in places]
        if not all(map(str.isdecimal, cells)):
            return False
        steps = {int(after) - int(before) for before, after in pairwise(cells)}
        if not all(map(YEAR.fullmatch, cells)):  # weeks or days, counted up
            return is_first and len(cells) >= (3 if is_bold else 4) and steps == {1}
        if all(YEAR.fullmatch(self._line(n)[places[0]]) for n in below):
            return False  # a column of years
        if len(cells) == 1:
            return at == 0 or is_bold
        return steps <= {-1, 0, 1} and steps != {0}

    def _has_uncalculated_figures(self, at: int) -> bool:
        """Return True if a row has formulas without results, and is not the first full one."""
        return UNCALCULATED in self._line(at) and any(2 * self.filled[:at] > self.filled[at])

    def _first_title(self, at: int, start: int) -> int:
        """Return where the titles directly above a row begin, or the row itself if it has none."""
        while at - 1 > start and self.is_title[at - 1]:
            at -= 1
            if self.follows_gap[at]:
                break
        return at

    def _region(self) -> Region:
        end = self.rows[-1] + 1
        at = self._heading_place()
        if at is None:
            first = int(np.argmin(self.is_title))
            rows, unnamed = range(self.rows[first], end), ("",) * len(self.columns)
            return self._titled(Region(rows, self.columns, unnamed), 0, first)
        top = bottom = at
        names = self._heading(at)
        while bottom + 2 < len(self.rows) and (both := self._with_row_below(names, bottom + 1)):
            names, bottom = both, bottom + 1
        while top and not self.follows_gap[top] and (both := self._with_row_above(names, top - 1)):
            names, top = both, top - 1
        rows, heading_rows = range(self.rows[bottom] + 1, end), tuple(self.rows[top : bottom + 1])
        region = self._titled(Region(rows, self.columns, names, heading_rows), 0, top)
        return self._narrowed(region, bottom + 1)

    def _heading_place(self) -> int | None:
        """Return the fullest row that may be headings, above the first full record."""
        usual = np.median(self.filled[~self.is_title]) if self.filled.max() > 1 else 1
        wide = np.flatnonzero(self.filled[:_HEAD_ROWS] >= max(min(usual, 2), 0.6 * usual)).tolist()
        if len(self.columns) == 2 and not self.kinds[0, 0] and self.words[0, 1]:
            wide.insert(0, 0)  # an empty corner
        # A line such as "Period:", "March" is no row of headings.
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

    def _with_row_below(self, names: Line, at: int) -> Line | None:
        """Join the names to the row below, if that row names their parts or their units."""
        if self.follows_gap[at] or not self._may_be_headings(at):
            return None
        lower, has_figures = self._heading(at), self.figures[at + 1 : at + 6].any(axis=0)
        has_corner = lower[0] in ("", names[0])
        if not (self.kinds[at, has_figures].any() if has_figures.any() else has_corner):
            return None
        both = grouped(names, lower)
        if both and len(set(both)) > len(set(names)):
            return both
        is_units = has_figures.any() and has_corner and lower != names
        return stacked(names, lower) if is_units else None

    def _with_row_above(self, names: Line, at: int) -> Line | None:
        """Join the names to the row above, if that row names groups of them."""
        is_title = self.filled[at] == 1 and self.kinds[at, 0]
        return None if is_title else grouped(self._heading(at), names)

    def _summary_start(self, region: Region) -> int | None:
        """Return where the last rows start, if they stand apart and sum up the rows above."""
        first = bisect_left(self.rows, region.rows.start)
        breaks = np.flatnonzero(self.follows_gap | self.is_title)
        for start in breaks[breaks > first + 1][-8:].tolist():
            summary = start + np.flatnonzero(self.figures[start:].any(axis=1))
            if len(summary) < 2:
                return None
            if self._is_summary(summary, range(first, start)):
                return int(summary[0])
        return None

    def _is_summary(self, places: NDArray[np.intp], table: range) -> bool:
        """Return True if these rows have figures under the table's words, or repeat its sum."""
        above = slice(table.start, table.stop)
        had = (self.kinds[above] == Kind.NUMBER).any(axis=0)
        has = (self.kinds[places] == Kind.NUMBER).any(axis=0)
        if not (had & has).any():
            return bool(had.any() and self.words[above][:, has].any())
        rows = np.array(self.rows[table.start :])
        for place in np.flatnonzero(had & has)[-2:]:
            figures = figures_in(self.sheet, rows, self.columns[place])
            if _repeats_sum(figures[: len(table)], figures[len(table) :]):
                is_sparser = self.filled[places].max() < np.median(self.filled[above])
                return is_sparser or self._names_groups(places, table)
        return False

    def _names_groups(self, places: NDArray[np.intp], table: range) -> bool:
        """Return True if each of these rows but the last has another name from the table."""
        names = [self._line(at)[self.words[at].argmax()] for at in places[:-1]]
        known = {cell for at in table[:_HEAD_ROWS] for cell in self._line(at)}
        return len(set(names)) == len(names) and known.issuperset(names)

    def _narrowed(self, region: Region, first: int) -> Region:
        """Drop the columns that have no heading and nothing from the row `first` down."""
        is_used = np.count_nonzero(self.kinds[first:], axis=0) > 0
        kept = {
            column: name
            for column, name in zip(region.columns, region.headings, strict=True)
            if is_used[self.columns.index(column)] or (name and region.heading_rows)
        }
        return replace(region, columns=list(kept), headings=tuple(kept.values()))

    def _titled(self, region: Region, start: int, end: int) -> Region:
        """Give a region the rows from `start` to before `end` as its title."""
        title = "; ".join(" ".join(filter(None, self._line(at))) for at in range(start, end))
        across = range(self.columns[0], self.columns[-1] + 1)
        area = Area(range(self.rows[start], self.rows[end]), across)
        return replace(region, title=title, title_area=area)

    def _line(self, at: int) -> Line:
        return self.sheet.line(self.rows[at], self.columns)

    def _heading(self, at: int) -> Line:
        return heading_line(self.sheet, self.rows[at], self.columns)


def _repeats_sum(upper: NDArray[np.float64], lower: NDArray[np.float64]) -> bool:
    """Return True if `lower` has fewer figures than `upper`, but the same sum."""
    if np.count_nonzero(lower) >= np.count_nonzero(upper) or not upper.sum():
        return False
    # Either part may end in a total, and so count twice.
    return any(abs(upper.sum() * times - lower.sum()) < HALF_A_CENT for times in (0.5, 1, 2))
