"""Sorts the rows below a table's headings into records, rows in doubt and all the rest."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import time, timedelta
from typing import NamedTuple

import numpy as np

from graphs.errors import Failure
from graphs.reading.sheets.cells import listed, read_hours
from graphs.reading.sheets.formulas import unused_rows
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet
from graphs.reading.sheets.table import HOURS, PERCENT
from graphs.reading.sheets.totals import find_totals
from graphs.text.phrases import clipped, counted

_SHOWN = ("in all", "for the rows shown")
_TITLE_ROWS, _LAST_ROWS = 6, 8


class RowsInDoubt(NamedTuple):
    rows: Collection[int]
    fact: str  # follows "Row 3"
    is_counted: bool  # unless the other reading is asked for
    words: tuple[str, str] | None = None  # for the results with them and without them


@dataclass
class Records:
    rows: list[int]
    sections: dict[int, str] = field(default_factory=dict)  # names, by the row that each stands in
    left_out: dict[str, list[int]] = field(default_factory=dict)  # by what they are
    doubts: list[RowsInDoubt] = field(default_factory=list)
    overlong: list[int] = field(default_factory=list)  # lines with more cells than the headings
    missed: dict[int, list[int]] = field(default_factory=dict)  # by the total that lacks them

    @property
    def uncounted(self) -> set[int]:
        """The rows in doubt that the usual reading leaves out."""
        return {row for doubt in self.doubts if not doubt.is_counted for row in doubt.rows}


def find_records(sheet: Sheet, region: Region, kept: Collection[int] = ()) -> Records:
    """The rows in `kept` are records, whatever they look like."""
    columns = region.columns
    counts = np.count_nonzero(sheet.kinds[:, columns], axis=1)
    rows = (
        np.flatnonzero(counts[region.rows.start : region.rows.stop]) + region.rows.start
    ).tolist()
    rows = _without(rows, unused_rows(sheet, region.rows, columns))
    repeated = _repeated_headings(sheet, region)
    is_named = (sheet.kinds[:, columns] == Kind.WORD).any(axis=1) & (len(columns) > 1)
    lone = {row for row in np.flatnonzero((counts == 1) & is_named).tolist() if row in region.rows}
    if len(lone) == len(rows):
        lone = set()
    sections, remarks = _sections_and_remarks(sheet, columns, rows, lone - {*kept})
    rows = _without(rows, {*repeated, *sections, *remarks})
    records = Records(rows, {row: "".join(sheet.line(row, columns)) for row in sections})
    if not rows:
        return records

    totals = find_totals(sheet, rows, columns, sections)
    after = {row + 1 for row in totals.rows} - {*kept, *totals.rows, region.rows.stop}
    shares = {row for row in after if _is_share(sheet, row, columns)}  # such as a margin
    others = _without(rows, shares | totals.rows) if shares else []
    if margins := _incommensurable(sheet, columns, others, sorted(shares)):
        rows, remarks = _without(rows, {*margins}), remarks + margins
        totals = find_totals(sheet, rows, columns, sections)
    sure = totals.rows - {*kept}
    rows = _without(rows, sure)
    plain = _without(rows, lone)
    unlike, undated = _unlike_the_rest(sheet, columns, plain), _undated(sheet, columns, plain)
    apart = (totals.apart | unlike) - totals.likely - totals.charges
    # Below a total, a line for signatures or a share of it could not be added to the records.
    last_total = max(sure, default=sheet.height)
    below = [row for row in sorted(apart - {*kept}) if row > last_total]
    remarks += _incommensurable(sheet, columns, _without(rows, apart), below)
    records.rows = rows = _without(rows, {*remarks})
    apart -= {*remarks}
    records.left_out = {"total row": sorted(sure), "repeated header": repeated, "note": remarks}
    records.overlong, records.missed = _overlong(sheet, region, rows), totals.missed
    records.sections = records.sections or {r: _label(sheet, r, columns) for r in totals.heads}
    struck, partly_struck = _struck_out(sheet, columns, rows)
    # As with "Memo items": the first records have no such heading, so it may not be a section.
    has_annex = sections and len(rows) > 1 and sections[0] > rows[len(rows) // 2 - 1]
    annexed = {row for row in rows if row > sections[0]} if has_annex else set()
    outside = totals.outside.intersection(rows) - {*struck} - totals.likely - apart
    doubts = [
        RowsInDoubt(sheet.hidden_rows.intersection(rows), "hidden or filtered out", True, _SHOWN),
        RowsInDoubt(struck, "struck out", False),
        RowsInDoubt(partly_struck, "partly struck out", True),
        RowsInDoubt(totals.likely, "probably a total of other rows", False),
        RowsInDoubt(totals.unlikely - apart - {*remarks}, "possibly a total of other rows", True),
        RowsInDoubt(totals.charges, "worked out from other rows, and added to a total", False),
        RowsInDoubt(outside, "not part of the sheet's own total", True),
        RowsInDoubt(
            undated - totals.unlikely - totals.likely - apart, "undated, unlike the rest", True
        ),
        RowsInDoubt(apart, "below the records, and unlike them", False),
        RowsInDoubt(
            totals.late - totals.unlikely - apart, "below a total, and not part of it", True
        ),
        RowsInDoubt(annexed - apart - totals.late, "under a separate heading", True),
        RowsInDoubt(lone.intersection(rows), "empty but for one cell", True),
    ]
    records.doubts = [d._replace(rows=left) for d in doubts if (left := {*d.rows} - {*kept})]
    return records


def row_numbers(rows: Iterable[int]) -> str:
    """`row 3`, or `rows 3, 5`, as the sheet numbers them."""
    numbers = sorted(rows)
    return f"row{'s' * (len(numbers) > 1)} {listed(str(row + 1) for row in numbers)}"


def notes_on(records: Records, sheet: Sheet, columns: list[int]) -> list[str]:
    """What was left out, for whoever reads an answer."""

    def place(row: int) -> str:
        label = _label(sheet, row, columns)
        return f"row {row + 1}" + (f" (“{clipped(label)}”)" if label else "")

    left_out = [
        f"Left out {counted(len(rows), noun)}: {listed(map(place, rows))}."
        for noun, rows in records.left_out.items()
        if rows and noun != "note"
    ]
    return left_out + [
        f"The sheet's own total in row {total + 1} misses {row_numbers(rows)}."
        for total, rows in list(records.missed.items())[:3]
    ]


def _label(sheet: Sheet, row: int, columns: list[int]) -> str:
    return next((sheet.text(row, n) for n in columns if sheet.kinds[row, n] == Kind.WORD), "")


def _without(rows: list[int], others: set[int]) -> list[int]:
    return [row for row in rows if row not in others] if others else rows


def _repeated_headings(sheet: Sheet, region: Region) -> list[int]:
    found = []
    for top in region.heading_rows:
        alike = (sheet.kinds[:, region.columns] == sheet.kinds[top, region.columns]).all(axis=1)
        headings = [
            (sheet.columns[column], sheet.columns[column][top]) for column in region.columns
        ]
        for row in np.flatnonzero(alike).tolist():
            if row in region.rows and all(values[row] == heading for values, heading in headings):
                found.append(row)
                found += _page_titles(sheet, region.columns, row, top)
    return sorted(set(found))


def _page_titles(sheet: Sheet, columns: list[int], row: int, top: int) -> Iterator[int]:
    """The rows above repeated headings that are like the titles above the first ones, at `top`."""
    titles = range(max(top - _TITLE_ROWS, 0), top)
    labels = {_label(sheet, title, columns) for title in titles} - {""}
    for above in range(row - 1, max(row - 1 - len(titles), top), -1):
        kinds = sheet.kinds[above, columns]
        is_alike = above == row - 1 and (kinds == sheet.kinds[top - 1, columns]).all()
        if Kind.NUMBER in kinds:
            return
        if kinds.any() and (is_alike or _label(sheet, above, columns) in labels):
            yield above


def _sections_and_remarks(
    sheet: Sheet, columns: list[int], rows: list[int], lone: set[int]
) -> tuple[list[int], list[int]]:
    """Of the rows with one cell, those that name the rows below, and those that only comment."""
    if not lone:
        return [], []
    full = _without(rows, lone)
    has_sections = rows[0] in lone and sum(row < full[-1] for row in lone) > 1
    is_body_bold = 2 * sheet.bold[full, columns[0]].sum() > len(full)
    sections, remarks = [], []
    for row in sorted(lone):
        column = next(column for column in columns if sheet.kinds[row, column])
        text = sheet.text(row, column)
        is_set_off = (row, column) in sheet.merged_from and (row, column + 1) in sheet.merged_from
        is_set_off |= bool(sheet.bold[row, column]) and not is_body_bold
        follows_gap = not sheet.kinds[row - 1, columns].any()
        if text.startswith("# "):
            remarks.append(row)
        elif row > full[-1]:
            is_short_line = bool(sheet.widths) and sheet.widths[row] == 1
            is_prose = len(text.split()) > 3 or row - 1 in remarks or is_short_line
            remarks += [row] if is_set_off or follows_gap or is_prose else []
        elif is_set_off or (column in columns[:2] and (follows_gap or has_sections)):
            sections.append(row)
    return sections, remarks


def _struck_out(sheet: Sheet, columns: list[int], rows: list[int]) -> tuple[list[int], list[int]]:
    """The rows with most cells or all numbers struck out, and those with fewer."""
    places = np.array(rows, int)
    places = places[np.count_nonzero(sheet.struck[:, columns], axis=1)[places] > 0]
    kinds, is_struck = sheet.kinds[places][:, columns], sheet.struck[places][:, columns]
    is_filled, is_number = kinds != Kind.EMPTY, kinds == Kind.NUMBER
    struck = (is_struck & is_filled).sum(axis=1)
    is_void = 2 * struck > is_filled.sum(axis=1)
    is_void |= is_number.any(axis=1) & ~(is_number & ~is_struck).any(axis=1)
    return places[is_void].tolist(), places[(struck > 0) & ~is_void].tolist()


def _undated(sheet: Sheet, columns: list[int], rows: list[int]) -> set[int]:
    """The first and last rows of a dated list, if only they have no date: they may be balances."""
    kinds = sheet.kinds[:, columns[0]][rows]
    dated = np.flatnonzero(kinds == Kind.DATE)
    if len(dated) < max(3, len(rows) - 3) or dated[-1] - dated[0] >= len(dated):
        return set()
    return {rows[at] for at in np.flatnonzero(kinds == Kind.EMPTY)}


def _unlike_the_rest(sheet: Sheet, columns: list[int], rows: list[int]) -> set[int]:
    """The last rows, if each lacks something that every record has.

    After a gap one missing cell is enough. Otherwise it takes the first and another.
    """
    places = np.array(rows, int)
    kinds = sheet.kinds[places][:, columns]
    breaks = (np.flatnonzero(np.diff(places) > 1) + 1)[-_LAST_ROWS:].tolist()
    is_empty = kinds[-_LAST_ROWS:, 0] == Kind.EMPTY
    unnamed = len(rows) - int(np.argmin(is_empty[::-1])) if rows else 0
    for start in (at for at in [*breaks, unnamed] if 1 < at < len(rows) <= 2 * at):
        above, below = kinds[:start], kinds[start:]
        is_always = (above == above[0]).all(axis=0) & np.isin(above[0], (Kind.WORD, Kind.DATE))
        lacks = (below[:, is_always] != above[0, is_always]).sum(axis=1).min()
        has_no_figures = (above == Kind.NUMBER).any(axis=1).all() and (below <= Kind.WORD).all()
        if (has_no_figures or lacks) if start in breaks else (is_always[0] and lacks > 1):
            return set(rows[start:])
    return set()


def _incommensurable(
    sheet: Sheet, columns: list[int], records: list[int], rows: list[int]
) -> list[int]:
    """Of `rows`, those with no figure of the kind that the records have in its column."""

    def measures(row: int) -> set[tuple[int, str]]:
        return {(n, _measure(sheet, row, n)) for n in columns if sheet.kinds[row, n] > Kind.WORD}

    usual = {each for row in records[-50:] for each in measures(row)} if rows else set()
    return [row for row in rows if usual and usual.isdisjoint(measures(row))]


def _is_share(sheet: Sheet, row: int, columns: list[int]) -> bool:
    figures = (n for n in columns if sheet.kinds[row, n] > Kind.WORD)
    return {_measure(sheet, row, n) for n in figures} == {PERCENT}


def _measure(sheet: Sheet, row: int, column: int) -> str:
    text = sheet.text(row, column)
    if isinstance(sheet.columns[column][row], time | timedelta) or read_hours(text) is not None:
        return HOURS
    return PERCENT if PERCENT in text else ""


def _overlong(sheet: Sheet, region: Region, rows: list[int]) -> list[int]:
    """The lines of delimited text that run past the headings, so that their cells may be astray."""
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
