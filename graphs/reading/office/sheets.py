"""An Excel workbook: as text to cite, or as rows of typed values to compute with."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText

from graphs.errors import Failure
from graphs.reading import layout
from graphs.reading.grid import Cell, Grid, is_figure, write_table
from graphs.reading.inline import Run, Shift, join_runs, strike
from graphs.reading.layout import Document
from graphs.reading.office.number_formats import Value, shown
from graphs.reading.office.package import damage_reported, office_format

MAX_CELLS = 1_000_000
_MAX_CAPTION_CHARS = 300
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}

Cells = dict[int, dict[int, Any]]  # openpyxl's, by row and then column, both from 1


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Value]]  # all of one length; empty rows and columns are left out


def read_sheets(name: str, data: bytes) -> list[Sheet]:
    """The visible sheets that hold anything. It blocks, so call it in a worker.

    Values are as stored: 15% is 0.15, a date is a `datetime`, and a formula is its last result.
    Hidden rows are included, as they are in Excel's sums. A merged label is repeated in each cell
    it covers, and a merged number stands only in the first.
    """
    if office_format(name, data) != "xlsx":
        raise Failure(f"{name} is not an Excel workbook. Save it as .xlsx.")
    with damage_reported(name):
        _check_cells(name, data)
        sheets = [Sheet(sheet.title, _values(sheet)) for sheet in _visible_sheets(data)]
    return [sheet for sheet in sheets if sheet.rows]


def read_xlsx(name: str, data: bytes) -> Document:
    has_uncalculated = _check_cells(name, data)
    sheets = _visible_sheets(data)
    if has_uncalculated:  # a program wrote the file, and no spreadsheet has opened it since
        for sheet, written in zip(sheets, _visible_sheets(data, results=False), strict=True):
            for cell in (cell for row in _used(written).values() for cell in row.values()):
                if cell.data_type == "f" and sheet[cell.coordinate].data_type == "n":
                    target = sheet[cell.coordinate]
                    target.value = "(not calculated)" if target.value is None else target.value
    blocks = []
    for sheet in sheets:
        if own := list(_blocks(sheet)):
            blocks += [layout.marker("sheet", sheet.title), *own]
    return Document("", layout.join_blocks(blocks))


def _check_cells(name: str, data: bytes) -> bool:
    """Refuses too many cells before any is built. Returns whether a formula has no result."""
    cells, has_uncalculated = 0, False
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        for part in package.namelist():
            if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                xml = package.read(part)
                cells += xml.count(b"<c ") + xml.count(b"<c>")
                has_uncalculated |= bool(_UNCALCULATED.search(xml))
    if cells > MAX_CELLS:
        raise Failure(f"{name} has more than {MAX_CELLS:,} cells. Split it, or save it as CSV.")
    return has_uncalculated


def _visible_sheets(data: bytes, *, results: bool = True) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):  # about features that it would not save
        book = load_workbook(io.BytesIO(data), data_only=results, rich_text=True, keep_links=False)
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _used(sheet: Any) -> Cells:
    """The cells with a value, each at every place that it covers."""
    rows: Cells = defaultdict(dict)
    # `iter_rows` would build every cell up to a stray one in the far corner.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            rows[row][column] = cell
    for area in sheet.merged_cells.ranges:
        if (first := rows.get(area.min_row, {}).get(area.min_col)) is not None:
            for row, column in area.cells:
                rows[row][column] = first
    return dict(sorted(rows.items()))


def _values(sheet: Any) -> list[list[Value]]:
    def value(cell: Any, place: tuple[int, int]) -> Value:
        if cell is None or cell.data_type == "e":
            return None
        if isinstance(cell.value, CellRichText | str):
            return str(cell.value)
        is_copy = isinstance(cell.value, int | float) and place != (cell.row, cell.column)
        return None if is_copy else cell.value

    rows = _used(sheet)
    columns = sorted({column for row in rows.values() for column in row})
    return [[value(row.get(c), (number, c)) for c in columns] for number, row in rows.items()]


def _blocks(sheet: Any) -> Iterator[str]:
    rows = _used(sheet)
    hidden_rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
    hidden = [(c.min, c.max) for c in sheet.column_dimensions.values() if c.hidden]
    used = sorted({column for row in rows.values() for column in row})
    columns = [c for c in used if not any(first <= c <= last for first, last in hidden)]
    written: dict[int, Cell] = {}
    regions: list[Grid] = [[]]
    previous, gap = -1, None  # `gap` is where the last empty row fell in the last region
    for number, row in rows.items():
        is_apart, previous = number > previous + 1, number
        if number in hidden_rows:
            continue
        for cell in row.values():
            if id(cell) not in written:
                written[id(cell)] = Cell(_text(cell))
        line = [written[id(row[c])] if c in row else Cell() for c in columns]
        gap = len(regions[-1]) if is_apart and gap is None else gap
        if len(_texts(line)) > 1:  # what stands alone above it may be its title
            if gap and _opens_table(line, regions[-1][:gap]):
                regions[-1:] = [regions[-1][:gap], regions[-1][gap:]]
            gap = None
        regions[-1].append(line)
    yield from _tables(regions)
    if hidden_rows & rows.keys() or len(columns) < len(used):
        yield "(This sheet has hidden rows or columns, which are left out.)"


def _tables(regions: list[Grid]) -> Iterator[str]:
    """Each region as a table, whose caption is the lines that stand alone above it."""
    for grid in regions:
        top = next((i for i, row in enumerate(grid) if len(_texts(row)) > 1), len(grid))
        titles = [text for row in grid[:top] for text in _texts(row)]
        if titles and (top == len(grid) or sum(map(len, titles)) > _MAX_CAPTION_CHARS):
            yield layout.paragraph("\n".join(titles))
            titles = []
        if top < len(grid):
            yield write_table(grid[top:], caption="; ".join(titles))


def _texts(row: list[Cell]) -> list[str]:
    return [cell.text for cell in dict.fromkeys(row) if cell.text.strip()]


def _opens_table(row: list[Cell], above: Grid) -> bool:
    """Whether a row after a gap starts a new table. A total or a new group does not."""
    had_figures = any(is_figure(cell.text) for line in above[-3:] for cell in line)
    return had_figures and not any(is_figure(cell.text) for cell in row)


def _text(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return join_runs(
            Run(part, bool(cell.font.strike))
            if isinstance(part, str)
            else Run(part.text, bool(part.font.strike), _SHIFTS.get(part.font.vertAlign, ""))
            for part in cell.value
        )
    text = shown(cell.value, cell.number_format)
    return strike(text) if cell.has_style and cell.font.strike else text
