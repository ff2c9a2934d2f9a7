"""Workbooks to ask about, and short ways to ask."""

import io
from tempfile import TemporaryDirectory

import xlsxwriter

from graphs.attachments import read_file
from graphs.reading.sheets.table import unpack
from graphs.tools.tables.catalogue import lay_out
from graphs.tools.tables.query import run_query
from graphs.tools.tables.summary import summarise


class Cell:
    """A value with a format, or a formula with its result."""

    def __init__(self, value, result=None, **format):
        self.value, self.result, self.format = value, result, format


def styled(row, **format):
    return [Cell(value, **format) for value in row]


def workbook(rows=None, then=lambda sheet: None, **sheets):
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, lines in (sheets or {"Sheet1": rows}).items():
            sheet = book.add_worksheet(name)
            then(sheet)
            for number, line in enumerate(lines):
                for column, cell in enumerate(line):
                    if not isinstance(cell, Cell):
                        sheet.write(number, column, cell)
                    else:
                        result = [] if cell.result is None else [cell.result]
                        sheet.write(
                            number, column, cell.value, book.add_format(cell.format), *result
                        )
    return saved.getvalue()


def read(content, name="t"):
    if isinstance(content, str):
        return read_file("F", f"{name}.csv", "", content.encode())
    return read_file("F", f"{name}.xlsx", "", content)


def tables_in(content):
    return unpack(read(content).tables)


def _ask(function, contents, *arguments):
    contents = contents if isinstance(contents, dict) else {"t": contents}
    files = [read(content, name) for name, content in contents.items()]
    with TemporaryDirectory() as folder:
        return function(lay_out({f.name: unpack(f.tables) for f in files}, folder), *arguments)


def query(contents, sql, timezone="UTC"):
    """`contents` is the text or the workbook of the table `t`, or several by name."""
    return _ask(run_query, contents, sql, timezone)


def summary(contents, column="Amount", operation="total", where=""):
    return _ask(summarise, contents, column, operation, where)


def figure(*arguments, **named):
    """What an answer without a model says in bold."""
    return summary(*arguments, **named).line.replace("≈", "=").rpartition(" = ")[2]
