"""Sorts the rows below a table's headings into records, rows in doubt and all the rest."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from graphs.errors import Failure
from graphs.reading.sheets.cells import listed, read_hours
from graphs.reading.sheets.formulas import unused_rows
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet
from graphs.reading.sheets.table import HOURS, PERCENT
from graphs.reading.sheets.totals import RowRole, TotalRows, find_totals
from graphs.text.numerals import YEAR
from graphs.text.phrases import clipped, counted

# A row that is in doubt for several of these reasons gets only the first.
UNCOUNTED = (RowRole.STRUCK, RowRole.LIKELY_TOTAL, RowRole.CHARGE, RowRole.AFTERTHOUGHT)
_COUNTED = (
    RowRole.POSSIBLE_TOTAL,
    RowRole.HEADINGS,
    RowRole.OUTSIDE,
    RowRole.UNDATED,
    RowRole.LATE,
    RowRole.ANNEX,
    RowRole.LONE,
)
_TITLE_ROWS, _LAST_ROWS = 6, 8


@dataclass
class TableRows:
    """What each row of a region is. Rows are given by their places on the sheet."""

    records: list[int]  # with those in doubt
    sections: dict[int, str] = field(default_factory=dict)  # names, by the row that each stands in
    totals: list[int] = field(default_factory=list)
    repeated_headings: list[int] = field(default_factory=list)
    remarks: list[int] = field(default_factory=list)
    doubts: dict[RowRole, set[int]] = field(default_factory=dict)
    overlong: list[int] = field(default_factory=list)  # lines with more cells than the headings
    missed: dict[int, list[int]] = field(default_factory=dict)  # see `missed_rows`

    @property
    def uncounted(self) -> set[int]:
        """The rows in doubt that the usual reading leaves out."""
        return {row for role in UNCOUNTED for row in self.doubts.get(role, ())}


def sort_rows(sheet: Sheet, region: Region, kept: Collection[int] = ()) -> TableRows:
    """Say what each row of a region is. Those in `kept` are records, whatever they look like."""
    columns, kept = region.columns, set(kept)
    rows, lone = _filled_rows(sheet, region)
    repeated = _repeated_headings(sheet, region)
    sections, remarks = _sections_and_remarks(sheet, columns, rows, lone - kept)
    rows = _without(rows, {*repeated, *sections, *remarks})
    names = {row: "".join(sheet.line(row, columns)) for row in sections}
    if not rows:
        return TableRows(rows, names)

    totals = find_totals(sheet, rows, columns, sections)
    if margins := _margins(sheet, columns, rows, totals, kept):
        rows, remarks = _without(rows, margins), [*remarks, *margins]
        totals = find_totals(sheet, rows, columns, sections)  # the margins had spoilt the sums
    roles = totals.roles
    sure = roles[RowRole.TOTAL] - kept
    rows = _without(rows, sure)

    full = _without(rows, lone)
    roles[RowRole.AFTERTHOUGHT] |= _unlike_the_rest(sheet, columns, full)
    roles[RowRole.HEADINGS] = _possible_headings(sheet, region, full)
    roles[RowRole.UNDATED] = _undated(sheet, columns, full)
    roles[RowRole.ANNEX], roles[RowRole.LONE] = _annex(rows, sections), lone
    roles[RowRole.STRUCK], roles[RowRole.PARTLY_STRUCK] = _struck_out(sheet, columns, rows)
    roles[RowRole.HIDDEN] = sheet.hidden_rows

    # Below a total, a line for signatures or a share of it could not be added to the records.
    apart = roles[RowRole.AFTERTHOUGHT] - roles[RowRole.LIKELY_TOTAL] - roles[RowRole.CHARGE]
    last_total = max(sure, default=sheet.height)
    below = {row for row in apart - kept if row > last_total}
    footer = _in_other_measures(sheet, columns, below, _without(rows, apart))
    rows = _without(rows, footer)
    return TableRows(
        rows,
        sections=names or {row: _label(sheet, row, columns) for row in totals.heads},
        totals=sorted(sure),
        repeated_headings=repeated,
        remarks=[*remarks, *footer],
        doubts=_doubts(roles, _without(rows, kept)),
        overlong=_overlong(sheet, region, rows),
        missed=totals.missed,
    )


def row_numbers(rows: Iterable[int]) -> str:
    """Return `row 3` or `rows 3, 5`, as the sheet numbers them."""
    numbers = [str(row + 1) for row in sorted(rows)]
    return f"{'rows' if len(numbers) > 1 else 'row'} {listed(numbers)}"


def notes_on(rows: TableRows, sheet: Sheet, columns: list[int]) -> list[str]:
    """Return an answer's small print: the rows that were left out, and the sheet's faulty sums."""

    def place(row: int) -> str:
        label = _label(sheet, row, columns)
        return f"row {row + 1}" + (f" (“{clipped(label)}”)" if label else "")

    left_out = [
        f"Left out {counted(len(found), noun)}: {listed(map(place, found))}."
        for noun, found in (("total row", rows.totals), ("repeated header", rows.repeated_headings))
        if found
    ]
    return left_out + [
        f"The sheet's own total in row {total + 1} misses {row_numbers(missed)}."
        for total, missed in list(rows.missed.items())[:3]
    ]


def _doubts(roles: Mapping[RowRole, set[int]], rows: list[int]) -> dict[RowRole, set[int]]:
    """Return the rows in doubt for each reason, of those in `rows`.

    A row has one reason. If two left it out, neither alone would change a result, and so neither
    would be mentioned. That a row is hidden or partly struck out holds whatever else it is.
    """
    undecided = set().union(*roles.values()).intersection(rows)
    doubts = {role: roles[role] & undecided for role in (RowRole.HIDDEN, RowRole.PARTLY_STRUCK)}
    for role in (*UNCOUNTED, *_COUNTED):
        doubts[role] = roles[role] & undecided
        undecided -= doubts[role]
    return {role: found for role, found in doubts.items() if found}


def _label(sheet: Sheet, row: int, columns: list[int]) -> str:
    return next((sheet.text(row, n) for n in columns if sheet.kinds[row, n] == Kind.WORD), "")


def _without(rows: list[int], others: set[int]) -> list[int]:
    return [row for row in rows if row not in others] if others else rows


def _filled_rows(sheet: Sheet, region: Region) -> tuple[list[int], set[int]]:
    """Return the rows that hold anything, and those of them that hold only one text."""
    kinds = sheet.kinds[region.rows.start : region.rows.stop, region.columns]
    counts = np.count_nonzero(kinds, axis=1)
    rows = (np.flatnonzero(counts) + region.rows.start).tolist()
    rows = _without(rows, unused_rows(sheet, region.rows, region.columns))
    is_lone = (counts == 1) & (kinds == Kind.WORD).any(axis=1)
    lone = set((np.flatnonzero(is_lone) + region.rows.start).tolist())
    is_list = len(region.columns) == 1 or len(lone) == len(rows)
    return rows, set() if is_list else lone


def _repeated_headings(sheet: Sheet, region: Region) -> list[int]:
    """Return the rows in which a report repeats its headings and titles on each page."""
    found = set()
    kinds = sheet.kinds[:, region.columns]
    columns = [sheet.columns[column] for column in region.columns]
    for top in region.heading_rows:
        for row in np.flatnonzero((kinds == kinds[top]).all(axis=1)).tolist():
            if row in region.rows and all(values[row] == values[top] for values in columns):
                found |= {row, *_page_titles(sheet, region.columns, row, top)}
    return sorted(found)


def _page_titles(sheet: Sheet, columns: list[int], row: int, top: int) -> Iterator[int]:
    """Yield the rows above the headings in `row` that are like the titles above those in `top`."""
    titles = range(max(top - _TITLE_ROWS, 0), top)
    labels = {_label(sheet, title, columns) for title in titles} - {""}
    for above in range(row - 1, max(row - 1 - len(titles), top), -1):
        kinds = sheet.kinds[above, columns]
        if Kind.NUMBER in kinds:
            return
        is_alike = above == row - 1 and (kinds == sheet.kinds[top - 1, columns]).all()
        if kinds.any() and (is_alike or _label(sheet, above, columns) in labels):
            yield above


def _sections_and_remarks(
    sheet: Sheet, columns: list[int], rows: list[int], lone: set[int]
) -> tuple[list[int], list[int]]:
    """Return the lone texts that name the rows below them, and those that only comment."""
    if not lone:
        return [], []
    full = _without(rows, lone)
    has_sections = rows[0] in lone and sum(row < full[-1] for row in lone) > 1
    is_body_bold = 2 * sheet.bold[full, columns[0]].sum() > len(full)
    sections, remarks = [], []
    for row in sorted(lone):
        column = next(column for column in columns if sheet.kinds[row, column])
        text = sheet.text(row, column)
        is_merged = (row, column) in sheet.merged_from and (row, column + 1) in sheet.merged_from
        is_set_off = is_merged or (sheet.bold[row, column] and not is_body_bold)
        follows_gap = not sheet.kinds[row - 1, columns].any()
        if text.startswith("# "):
            remarks.append(row)
        elif row > full[-1]:
            is_short_line = bool(sheet.widths) and sheet.widths[row] == 1
            is_prose = len(text.split()) > 3 or remarks[-1:] == [row - 1] or is_short_line
            if is_set_off or follows_gap or is_prose:
                remarks.append(row)
        elif is_set_off or (column in columns[:2] and (follows_gap or has_sections)):
            sections.append(row)
    return sections, remarks


def _margins(
    sheet: Sheet, columns: list[int], rows: list[int], totals: TotalRows, kept: set[int]
) -> set[int]:
    """Return the rows just below totals that hold only percentages, unlike the records."""
    sure = totals.roles[RowRole.TOTAL]
    below = ({row + 1 for row in sure} - sure - kept).intersection(rows)
    shares = {row for row in below if {*_measures(sheet, row, columns).values()} == {PERCENT}}
    return _in_other_measures(sheet, columns, shares, _without(rows, shares | sure))


def _in_other_measures(
    sheet: Sheet, columns: list[int], rows: set[int], records: list[int]
) -> set[int]:
    """Return those of `rows` that have no figure that could be added to those of the records."""
    if not rows:
        return set()
    usual = {each for row in records[-50:] for each in _measures(sheet, row, columns).items()}
    if not usual:
        return set()
    # A column that no record has filled, as Credit may be, can still take a plain figure.
    kinds = sheet.kinds[records]
    usual |= {(column, "") for column in columns if not kinds[:, column].any()}
    return {row for row in rows if usual.isdisjoint(_measures(sheet, row, columns).items())}


def _measures(sheet: Sheet, row: int, columns: list[int]) -> dict[int, str]:
    """Say of each figure in a row, by column, whether it is hours, a percentage or neither."""

    def measure(column: int) -> str:
        text = sheet.text(row, column)
        if read_hours(text) is not None:
            return HOURS
        return PERCENT if PERCENT in text else ""

    return {column: measure(column) for column in columns if sheet.kinds[row, column] > Kind.WORD}


def _struck_out(sheet: Sheet, columns: list[int], rows: list[int]) -> tuple[set[int], set[int]]:
    """Return the rows with most cells or all numbers struck out, and those with fewer."""
    places = np.array(rows, int)
    places = places[np.count_nonzero(sheet.struck[:, columns], axis=1)[places] > 0]
    kinds, is_struck = sheet.kinds[places][:, columns], sheet.struck[places][:, columns]
    is_filled, is_number = kinds != Kind.EMPTY, kinds == Kind.NUMBER
    struck = (is_struck & is_filled).sum(axis=1)
    is_void = 2 * struck > is_filled.sum(axis=1)
    is_void |= is_number.any(axis=1) & ~(is_number & ~is_struck).any(axis=1)
    return set(places[is_void].tolist()), set(places[(struck > 0) & ~is_void].tolist())


def _possible_headings(sheet: Sheet, region: Region, rows: list[int]) -> set[int]:
    """Return the first row with a number if that is a lone year, and the headings may be titles."""
    columns = region.columns
    headings = np.ix_(region.heading_rows, columns[1:])  # the corner may be empty
    if ((sheet.kinds[headings] == Kind.WORD) | sheet.bold[headings]).all(axis=1).any():
        return set()
    for row in rows[:_TITLE_ROWS]:
        if numbers := [column for column in columns if sheet.kinds[row, column] == Kind.NUMBER]:
            last = sheet.text(rows[-1], numbers[0])  # in a column of years, this is one too
            is_year = YEAR.fullmatch(sheet.text(row, numbers[0])) and not YEAR.fullmatch(last)
            return {row} if is_year and len(numbers) == 1 else set()
    return set()


def _undated(sheet: Sheet, columns: list[int], rows: list[int]) -> set[int]:
    """Return the ends of a dated list if only they have no date, since they may be balances."""
    kinds = sheet.kinds[:, columns[0]][rows]
    dated = np.flatnonzero(kinds == Kind.DATE)
    if len(dated) < max(3, len(rows) - 3) or dated[-1] - dated[0] >= len(dated):
        return set()
    return {rows[at] for at in np.flatnonzero(kinds == Kind.EMPTY)}


def _annex(rows: list[int], sections: list[int]) -> set[int]:
    """Return the rows under a heading such as "Memo items", if most records have no heading."""
    has_annex = sections and len(rows) > 1 and sections[0] > rows[len(rows) // 2 - 1]
    return {row for row in rows if row > sections[0]} if has_annex else set()


def _unlike_the_rest(sheet: Sheet, columns: list[int], rows: list[int]) -> set[int]:
    """Return the last rows, if each lacks something that every record above them has.

    After a gap one missing cell is enough. Otherwise it takes the first and another.
    """
    places = np.array(rows, int)
    kinds = sheet.kinds[places][:, columns]
    after_gaps = (np.flatnonzero(np.diff(places) > 1) + 1)[-_LAST_ROWS:].tolist()
    is_unnamed = kinds[-_LAST_ROWS:, 0] == Kind.EMPTY
    after_names = len(rows) - int(np.argmin(is_unnamed[::-1])) if rows else 0
    for start in [*after_gaps, after_names]:
        if not 1 < start < len(rows) <= 2 * start:
            continue
        above, below = kinds[:start], kinds[start:]
        is_always = (above == above[0]).all(axis=0) & np.isin(above[0], (Kind.WORD, Kind.DATE))
        lacking = (below[:, is_always] != above[0, is_always]).sum(axis=1).min()
        if start in after_gaps:
            had_figures = (above == Kind.NUMBER).any(axis=1).all()
            is_unlike = lacking > 0 or (had_figures and (below <= Kind.WORD).all())
        else:
            is_unlike = is_always[0] and lacking > 1
        if is_unlike:
            return set(rows[start:])
    return set()


def _overlong(sheet: Sheet, region: Region, rows: list[int]) -> list[int]:
    """Return the lines of delimited text that run past the headings, or refuse if most do."""
    if not sheet.widths or not region.heading_rows:
        return []
    width = max(sheet.widths[row] for row in region.heading_rows)
    beyond = [column for column in region.columns if column >= width]
    overlong: list[int] = np.array(rows, int)[sheet.kinds[rows][:, beyond].any(axis=1)].tolist()
    if 2 * len(overlong) > len(rows):
        raise Failure(
            f"Row {overlong[0] + 1} has {sheet.widths[overlong[0]]} cells, but the header has"
            f" {width}. Put quotation marks around values that contain the separator."
        )
    return overlong
