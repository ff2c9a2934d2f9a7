"""Reads the tables of a workbook or of delimited text. It blocks, so call it in a worker."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from graphs.errors import Failure
from graphs.reading.sheets.builder import build_table
from graphs.reading.sheets.cells import listed
from graphs.reading.sheets.records import sort_rows
from graphs.reading.sheets.regions import Region, find_regions, region_at
from graphs.reading.sheets.sheet import Area, Sheet, address
from graphs.reading.sheets.sketch import sketch
from graphs.reading.sheets.table import Table, table_name

_SKETCH_CHARS = 12_000  # of one file; past that, a table has only its first two lines


class FileTables(NamedTuple):
    tables: list[Table]
    sketch: str
    problems: list[str]  # what could not be read


def read_tables(file: str, sheets: Sequence[Sheet]) -> FileTables:
    """Find, name and sketch the tables of a file.

    A sheet's largest table is `sales`, or `sales_q1` if sales.xlsx has several sheets. Any other
    also has its title or its number in its name, as in `sales_q1_staff`.
    """
    tables: list[Table] = []
    lines: list[str] = []
    problems = []
    for sheet in sheets:
        stem = table_name(PurePosixPath(file).stem, sheet.name if len(sheets) > 1 else "")
        if sheet.strays:
            cells = listed(address(*place) for place in sorted(sheet.strays))
            problems.append(f"Left out {cells} of {file}, far from the rest of sheet {sheet.name}.")
        regions = find_regions(sheet)
        largest = max(regions, key=_size, default=None)
        for number, region in enumerate(regions, 1):
            if region is not largest and not (region.rows and len(region.columns) > 1):
                continue  # a title or a remark
            title = region.title.rpartition("; ")[2][:24] or str(number)
            name = stem if region is largest else table_name(stem[:35], title)
            while any(table.name == name for table in tables):
                name += "_2"
            try:
                rows = sort_rows(sheet, region)
            except Failure as failure:
                problems.append(str(failure))
                continue
            table = build_table(name, sheet, region, rows)
            own = sketch(table, sheet, region, rows)
            lines += own if sum(map(len, lines)) < _SKETCH_CHARS else own[:2]
            tables.append(table)
    return FileTables(tables, "\n".join(lines), problems)


def read_range(
    name: str, sheet: Sheet, cells: str, heading_rows: int, records: Sequence[int] = ()
) -> Table:
    """Read the table in a range such as `A2:C9`. The rows numbered in `records` always count."""
    region = region_at(sheet, Area.parse(cells), heading_rows)
    if not (region.rows and region.columns):
        raise Failure(f"{cells} has no visible cells below its headings.")
    rows = sort_rows(sheet, region, kept={number - 1 for number in records})
    return build_table(name, sheet, region, rows)


def _size(region: Region) -> int:
    return len(region.rows) * len(region.columns)
