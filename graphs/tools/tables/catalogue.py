"""The tables in a thread's files: their names in SQL, and what a model is told of them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from graphs.text import counted
from graphs.tools.tables.columns import Column, typed_columns
from graphs.tools.tables.query import quoted
from graphs.tools.tables.table import Table, clipped, listed

_COLUMNS_SHOWN, _ROWS_SHOWN, _VALUES_SHOWN = 60, 3, 12


class Sheet(NamedTuple):
    """One table of a file. A CSV file has one, without a name."""

    file: str
    name: str
    text: str  # CSV


def table_name(*words: str) -> str:
    """A name for SQL from a file's name without its suffix, and perhaps a sheet's."""
    name = re.sub(r"\W+", "_", " ".join(words).casefold()).strip("_")[:60] or "data"
    return f"t_{name}" if name[0].isdigit() else name


def name_for(file: str, sheet: str, *, is_only: bool) -> str:
    """`sales` for sales.csv, and `sales_q1` for one of the sheets of sales.xlsx."""
    return table_name(PurePosixPath(file).stem, "" if is_only else sheet)


def by_name(sheets: Sequence[Sheet]) -> dict[str, Sheet]:
    """Where two files would share a name, neither has it: they are `sales_csv` and `sales_xlsx`."""
    per_file = Counter(sheet.file for sheet in sheets)
    usual = [name_for(s.file, s.name, is_only=per_file[s.file] == 1) for s in sheets]
    named: dict[str, Sheet] = {}
    for sheet, name in zip(sheets, usual, strict=True):
        if usual.count(name) > 1:
            name = table_name(name, PurePosixPath(sheet.file).suffix[1:])
        while name in named:
            name += "_2"
        named[name] = sheet
    return named


def describe(tables: Mapping[str, Table]) -> str:
    """Names, types and sample rows, by table name."""
    return "\n".join(_described(name, table) for name, table in tables.items())


def sheet_as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_written, row) for row in rows)
    return text.getvalue()


def _described(name: str, table: Table) -> str:
    columns = typed_columns(table)
    shown = columns[:_COLUMNS_SHOWN]
    rows = zip(*(column.values[:_ROWS_SHOWN] for column in shown), strict=True)
    more = f"; {len(columns) - len(shown)} more" * (len(columns) > len(shown))
    return "\n".join(
        [
            f"SQL table {quoted(name)}, {counted(len(table.rows), 'row')}. "
            f"Columns: {'; '.join(map(_column, shown))}{more}. First rows:",
            *(" | ".join(clipped(value, 40) for value in row) for row in rows),
        ]
    )


def _column(column: Column) -> str:
    """With its values if they are few, so that a condition can spell them rightly."""
    words = f"{quoted(column.name[:200])} {column.type}"
    distinct = [value for value in dict.fromkeys(column.values) if value]
    if column.unit:
        return f"{words} in {column.unit}"
    if column.type in ("DATE", "TIMESTAMP") and distinct:
        return f"{words} from {min(distinct)} to {max(distinct)}"
    if column.type == "VARCHAR" and 0 < len(distinct) <= _VALUES_SHOWN:
        return f"{words} ({listed(map(clipped, distinct), _VALUES_SHOWN)})"
    return words


def _written(value: object) -> str:
    if isinstance(value, float):  # Excel keeps 15 digits
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
