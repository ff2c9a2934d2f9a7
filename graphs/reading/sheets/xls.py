"""A workbook of Excel 97 to 2003. Its library gives no formulas, only their results."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.sheet import Area, Broken, Sheet, Style


def read_xls(name: str, data: bytes) -> Iterator[Sheet]:
    """Yield the visible sheets."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    styles = [
        Style(
            getattr(book.format_map.get(each.format_key), "format_str", None) or "General",
            bool(book.font_list[each.font_index].struck_out),
            book.font_list[each.font_index].weight >= 700,
        )
        for each in book.xf_list
    ]

    def value(cell: Any) -> Value:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Broken(xlrd.error_text_from_code[cell.value])
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        result: Value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            is_span = is_timedelta_format(styles[cell.xf_index].format.lower())
            result = from_excel(result, MAC_EPOCH if book.datemode else WINDOWS_EPOCH, is_span)
        return result

    for page in (each for each in book.sheets() if not each.visibility):
        sheet = Sheet(
            page.name,
            [],
            styles,
            merges=[Area(range(*each[:2]), range(*each[2:])) for each in page.merged_cells],
            hidden_rows={row for row, about in page.rowinfo_map.items() if about.hidden},
            hidden_columns={index for index, about in page.colinfo_map.items() if about.hidden},
        )
        cells = {
            (row, column): (value(cell), cell.xf_index)
            for row, line in enumerate(page.get_rows())
            for column, cell in enumerate(line)
            if cell.value != ""
        }
        sheet.fill(f"The sheet {page.name} of {name}", cells)
        yield sheet
