"""Reads a workbook in any format: as sheets, as rows of typed values, or as text to cite.

The text has the same tables that can be queried. A CSV file is written in the same way.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain

import numpy as np

from graphs.errors import Failure
from graphs.reading import layout
from graphs.reading.grid import Cell, Grid, write_table
from graphs.reading.inline import strike
from graphs.reading.layout import CUT_SHORT, Document
from graphs.reading.office.package import check_size, damage_reported, workbook_format
from graphs.reading.sheets.delimited import read_delimited
from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.regions import Region, find_regions
from graphs.reading.sheets.sheet import Broken, Place, Sheet

MAX_TEXT_CELLS = 1_000_000
_MAX_CAPTION_CHARS = 300


@dataclass(frozen=True)
class SheetValues:
    name: str
    rows: list[list[Value]]  # all of one length; empty rows and columns are left out


def open_workbook(name: str, data: bytes) -> list[Sheet]:
    """Return the visible sheets that hold anything. It blocks, so call it in a worker."""
    kind = workbook_format(data)
    if kind == "xlsx":
        from graphs.reading.sheets.xlsx import read_xlsx as read
    elif kind == "xls":
        from graphs.reading.sheets.xls import read_xls as read
    elif kind == "ods":
        from graphs.reading.sheets.ods import read_ods as read
    else:
        raise Failure(f"{name} is not a workbook. Save it as .xlsx.")
    with damage_reported(name):
        if kind != "xls":
            check_size(name, zipfile.ZipFile(io.BytesIO(data)).infolist())
        return [sheet for sheet in read(name, data) if sheet.columns and sheet.kinds.any()]


def read_sheets(name: str, data: bytes) -> list[SheetValues]:
    """Return the visible sheets as rows of typed values. It blocks, so call it in a worker.

    Values are as stored: 15% is 0.15, a date is a `datetime`, and a formula is its last result.
    Hidden rows are included, as they are in Excel's sums. A merged label is repeated in each cell
    it covers, and a merged number stands only in the first.
    """
    return [SheetValues(sheet.name, _values(sheet)) for sheet in open_workbook(name, data)]


def as_document(sheets: Sequence[Sheet], most_cells: int = MAX_TEXT_CELLS) -> Document:
    """Write the cells as they are shown. Each sheet has an equal share of `most_cells`."""
    blocks, is_cut = [], False
    is_long = sum(np.count_nonzero(sheet.kinds) for sheet in sheets) > most_cells
    for sheet in sheets:
        end = sheet.height
        if is_long:
            cells = np.count_nonzero(sheet.kinds, axis=1).cumsum()
            end = int(np.searchsorted(cells, most_cells / len(sheets), "right"))
        is_cut |= bool(sheet.kinds[end:].any())
        blocks.append(layout.marker("sheet", sheet.name))
        for region in find_regions(sheet):
            blocks += _blocks(sheet, region, end)
        if sheet.hidden_rows or len(sheet.visible_columns) < len(sheet.columns):
            blocks.append("(This sheet has hidden rows or columns, which are left out.)")
        if sheet.strays:
            blocks.append("(A few cells far from the rest of this sheet are left out.)")
    return Document("", layout.join_blocks(blocks) + (CUT_SHORT if is_cut else ""))


def table_of_csv(text: str) -> str:
    """Return delimited text as tables under their titles, or unchanged if it does not parse."""
    for ending in ("", '"'):  # a long file may have been cut short inside a quoted cell
        with suppress(Failure):
            sheet = read_delimited(text + ending)
            tables = (_blocks(sheet, region, sheet.height) for region in find_regions(sheet))
            return layout.join_blocks(chain.from_iterable(tables))
    return text


def _values(sheet: Sheet) -> list[list[Value]]:
    def value(row: int, column: int) -> Value:
        top, left = sheet.merged_from.get((row, column), (row, column))
        found = sheet.columns[left][top]
        if isinstance(found, float):
            number = int(found) if found.is_integer() else found
            return number if (top, left) == (row, column) else None
        if type(found) is date:
            return datetime.combine(found, time())
        return None if isinstance(found, Broken) else found

    columns = [n for n, values in enumerate(sheet.columns) if any(v is not None for v in values)]
    rows = ([value(row, column) for column in columns] for row in range(sheet.height))
    return [row for row in rows if any(each is not None for each in row)]


def _blocks(sheet: Sheet, region: Region, end: int) -> Iterator[str]:
    """Yield a region's titles and its table, as far as they lie above the row `end`."""
    title_rows, title_columns = region.title_area
    shown = [column for column in sheet.visible_columns if column in title_columns]
    titles = list(map(_as_line, _grid(sheet, title_rows, shown, end)))
    headings = _grid(sheet, region.heading_rows, region.columns, end)
    body = _grid(sheet, region.rows, region.columns, end)
    if len(region.columns) == 1 and sheet.name:  # in a workbook, such lines are mostly remarks
        yield layout.paragraph("\n".join([*titles, *map(_as_line, headings + body)]))
        return
    if sum(map(len, titles)) > _MAX_CAPTION_CHARS:
        yield layout.paragraph("\n".join(titles))
        titles = []
    # The cells keep their powers and strike-outs, but only the names say how far a group reaches.
    has_groups = len(headings) > 1 and not all(cell.text for cell in headings[0][1:])
    borrows_headings = any(region.headings) and not region.heading_rows
    if body and (has_groups or borrows_headings):
        headings = [list(map(Cell, region.headings))]
    yield write_table(headings + body, len(headings) or None, "; ".join(titles))


def _grid(sheet: Sheet, rows: Iterable[int], columns: list[int], end: int) -> Grid:
    """Return the cells of those of `rows` that are visible, hold anything and lie above `end`."""
    merged: dict[Place, Cell] = {}

    def cell(row: int, column: int) -> Cell:
        if first := sheet.merged_from.get((row, column)):
            return merged.setdefault(first, Cell(_text(sheet, *first)))
        return Cell(_text(sheet, row, column))

    visible = np.array([row for row in rows if row < end and row not in sheet.hidden_rows], int)
    filled = visible[sheet.kinds[visible][:, columns].any(axis=1)].tolist()
    return [[cell(row, column) for column in columns] for row in filled]


def _as_line(row: list[Cell]) -> str:
    return " · ".join(cell.text for cell in dict.fromkeys(row) if cell.text.strip())


def _text(sheet: Sheet, row: int, column: int) -> str:
    text = sheet.rich_text.get((row, column)) or sheet.text(row, column)
    return strike(text) if text and sheet.struck[row, column] and "~~" not in text else text
