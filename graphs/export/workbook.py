"""Tables as workbooks. Figures become numbers, and text never becomes a formula."""

import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils.cell import get_column_letter

from graphs.export.office import (
    HEADER_COLOUR,
    LINK_COLOUR,
    WARNING_COLOUR,
    cell_text,
    is_web_address,
)

_FIGURE = re.compile(
    r"([-−]?)([$€£¥]?)(0|[1-9]\d{0,10}|[1-9]\d{0,2}(?:,\d{3}){1,4})(\.\d{1,6})?(%?)"
)
_NUMERAL = re.compile(r"[-−]?[$€£¥]?\d[\d.,]*%?")
_DATE = re.compile(r"(?:19|2\d)\d\d-\d\d-\d\d")
_NOT_IN_NAME = re.compile(r"[\[\]:*?/\\']")
_BORDER = Border(*[Side("thin", "D0D5DD")] * 4)
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_LINK_FONT = Font(color=LINK_COLOUR, name="Calibri", size=11)
_NARROWEST, _WIDEST = 10, 60
_MOST_DIGITS = 15  # that Excel keeps


class ExportSheet(NamedTuple):
    name: str
    rows: Sequence[Sequence[str]]  # the headings first
    flagged: Collection[tuple[int, int]] = ()  # by row and column, from 0


def warning_sheet(warnings: Sequence[str]) -> list[ExportSheet]:
    rows = [["Warning"], *([each] for each in warnings)]
    return [ExportSheet("Read with care", rows)] if warnings else []


def workbook_of(tables: Sequence[ExportSheet]) -> bytes:
    """Return a workbook with these sheets."""
    book = Workbook()
    book.remove(book.active)
    book.properties.creator = "Footnote"
    for table in tables:
        name = " ".join(_NOT_IN_NAME.sub(" ", cell_text(table.name)).split())[:28].strip()
        _fill(book.create_sheet(name or "Table"), table)
    book.save(data := io.BytesIO())
    return data.getvalue()


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text)) and sum(map(str.isdigit, text)) <= _MOST_DIGITS


def _fill(sheet: Any, table: ExportSheet) -> None:
    for column in range(max(map(len, table.rows))):
        texts = [row[column] if column < len(row) else "" for row in table.rows]
        # Beside "1,5" or "007", "1,500" may not be the number that it seems.
        has_numbers = all(is_figure(text) for text in texts[1:] if _NUMERAL.fullmatch(text))
        for row, text in enumerate(texts):
            cell = sheet.cell(row + 1, column + 1)
            _set_value(cell, text, may_convert=row > 0 and has_numbers)
            cell.alignment, cell.border = _WRAPPED, _BORDER
            if not row:
                cell.font = Font(bold=True, name="Calibri", size=11)
                cell.fill = PatternFill("solid", HEADER_COLOUR)
            elif (row, column) in table.flagged or "⚠" in text:
                cell.fill = PatternFill("solid", WARNING_COLOUR)
            elif is_web_address(first := text.partition("\n")[0]):
                cell.hyperlink, cell.font = first, _LINK_FONT
        width = min(max(_NARROWEST, len(texts[0]) + 2, *map(len, texts)) + 2, _WIDEST)
        sheet.column_dimensions[get_column_letter(column + 1)].width = width
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.print_title_rows = "1:1"


def _set_value(cell: Any, text: str, *, may_convert: bool) -> None:
    """Write a cell. A figure gets the format in which it looks as it was written."""
    if may_convert and (figure := _FIGURE.fullmatch(text)):
        sign, currency, whole, fraction, percent = figure.groups("")
        number = f"{sign and '-'}{whole.replace(',', '')}{fraction}{percent and 'e-2'}"
        digits = ("#,##0" if "," in whole else "0") + re.sub(r"\d", "0", fraction)
        cell.value = float(number)
        cell.number_format = (currency and f'"{currency}"') + digits + percent
        return
    if may_convert and _DATE.fullmatch(text):
        with suppress(ValueError):
            cell.value = date.fromisoformat(text)
            return
    if text:
        cell.value = cell_text(text)
        cell.data_type = "s"  # openpyxl has taken a leading "=" for a formula
        cell.quotePrefix = text.startswith(("=", "+", "-", "@"))  # so would Excel, after an edit
