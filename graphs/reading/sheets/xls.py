"""A workbook of Excel 97 to 2003. Its library gives no formulas, only their results."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from graphs.reading.number_formats import Value
from graphs.reading.sheets.sheet import Area, Broken, Sheet, Style, as_columns, check_size


def read_xls(name: str, data: bytes) -> Iterator[Sheet]:
    """The visible sheets."""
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
        result: Value = None if cell.value == "" else cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            is_span = is_timedelta_format(styles[cell.xf_index].format.lower())
            result = from_excel(result, MAC_EPOCH if book.datemode else WINDOWS_EPOCH, is_span)
        return result

    for sheet in (each for each in book.sheets() if not each.visibility):
        rows = list(sheet.get_rows())
        width = max(map(len, rows), default=0)
        check_size(f"The sheet {sheet.name} of {name}", len(rows), width)
        ids = [[cell.xf_index for cell in row] + [0] * (width - len(row)) for row in rows]
        if width:
            yield Sheet(
                sheet.name,
                as_columns([list(map(value, row)) for row in rows]),
                styles,
                np.array(ids, np.int32),
                merges=[Area(range(*each[:2]), range(*each[2:])) for each in sheet.merged_cells],
                hidden_rows={row for row, about in sheet.rowinfo_map.items() if about.hidden},
                hidden_columns={
                    index for index, about in sheet.colinfo_map.items() if about.hidden
                },
            )
