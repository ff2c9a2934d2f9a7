"""Reads a workbook in any format: as sheets, as rows of typed values, or as text to cite."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np

from graphs.errors import Failure
from graphs.reading import layout
from graphs.reading.grid import Cell, Grid, is_figure, write_table
from graphs.reading.inline import strike
from graphs.reading.layout import CUT_SHORT, Document
from graphs.reading.office.package import check_size, damage_reported, workbook_format
from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.regions import side_by_side
from graphs.reading.sheets.sheet import Broken, Sheet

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
        for columns in side_by_side(sheet.kinds[:end], sheet.visible_columns):
            rows = np.flatnonzero(sheet.kinds[:end, columns].any(axis=1)).tolist()
            for region in _regions(sheet, rows, columns):
                blocks += _blocks(region)
        if sheet.hidden_rows or len(sheet.visible_columns) < len(sheet.columns):
            blocks.append("(This sheet has hidden rows or columns, which are left out.)")
        if sheet.strays:
            blocks.append("(A few cells far from the rest of this sheet are left out.)")
    return Document("", layout.join_blocks(blocks) + (CUT_SHORT if is_cut else ""))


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


def _regions(sheet: Sheet, rows: list[int], columns: list[int]) -> list[Grid]:
    """Return the visible cells, split where an empty row is followed by new headings."""
    merged: dict[tuple[int, int], Cell] = {}

    def cell(row: int, column: int) -> Cell:
        if first := sheet.merged_from.get((row, column)):
            return merged.setdefault(first, Cell(_text(sheet, *first)))
        return Cell(_text(sheet, row, column))

    regions: list[Grid] = [[]]
    previous, gap = -2, None  # `gap` is where the last empty row fell in the last region
    for row in rows:
        is_apart, previous = row > previous + 1, row
        if row in sheet.hidden_rows:
            continue
        line = [cell(row, column) for column in columns]
        if is_apart and gap is None:
            gap = len(regions[-1])
        if len(_texts(line)) > 1:  # what stands alone above it may be its title
            if gap and _opens_table(line, regions[-1][:gap]):
                regions[-1:] = [regions[-1][:gap], regions[-1][gap:]]
            gap = None
        regions[-1].append(line)
    return regions


def _blocks(region: Grid) -> Iterator[str]:
    """Yield a region as a table, whose caption is the lines that stand alone above it."""
    top = next((i for i, row in enumerate(region) if len(_texts(row)) > 1), len(region))
    titles = [text for row in region[:top] for text in _texts(row)]
    if titles and (top == len(region) or sum(map(len, titles)) > _MAX_CAPTION_CHARS):
        yield layout.paragraph("\n".join(titles))
        titles = []
    if top < len(region):
        yield write_table(region[top:], caption="; ".join(titles))


def _texts(row: list[Cell]) -> list[str]:
    return [cell.text for cell in dict.fromkeys(row) if cell.text.strip()]


def _opens_table(row: list[Cell], above: Grid) -> bool:
    """Return True if a row after a gap starts a new table. A total or a new group does not."""
    had_figures = any(is_figure(cell.text) for line in above[-3:] for cell in line)
    return had_figures and not any(is_figure(cell.text) for cell in row)


def _text(sheet: Sheet, row: int, column: int) -> str:
    text = sheet.rich_text.get((row, column)) or sheet.text(row, column)
    return strike(text) if text and sheet.struck[row, column] and "~~" not in text else text
