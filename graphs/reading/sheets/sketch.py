"""What a model is shown of a table: its place, columns and oddities, and a few of its rows."""

import numpy as np

from graphs.reading.sheets.cells import letter
from graphs.reading.sheets.records import Records
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet
from graphs.reading.sheets.table import HOURS, PERCENT, Column, Table, quoted
from graphs.text.phrases import clipped, counted

_MOST_COLUMNS, _MOST_CELLS, _MOST_ODD_ROWS = 60, 14, 12
_FEW_RECORDS, _MOST_SHAPES = 12, 6
_UNITS = {PERCENT: "as fractions (0.05 is 5%)", HOURS: "in decimal hours"}


def sketch(table: Table, sheet: Sheet, region: Region, records: Records) -> list[str]:
    formulas = {
        letter(column): formula.text
        for column in region.columns
        for row in records.rows[:1]
        if (formula := sheet.formulas.get((row, column)))
    }
    columns = [_column(each, formulas.get(each.letter, "")) for each in table.columns]
    if len(columns) > _MOST_COLUMNS:
        columns[_MOST_COLUMNS:] = [f"{len(columns) - _MOST_COLUMNS} more"]
    place = f"sheet {quoted(table.sheet)}, {table.range}" if table.sheet else table.range
    title = f", under “{table.title}”" if table.title else ""
    lines = [
        f"SQL table {quoted(table.name)} ({place}{title}), {counted(table.size, 'row')}.",
        f"Columns: {'; '.join(columns)}.",
        *_rows(sheet, region, records),
        *(doubt.fact for doubt in table.doubts),
    ]
    if hidden := sorted(sheet.hidden_columns & set(range(len(sheet.columns)))):
        lines.append(f"Hidden columns are left out: {', '.join(map(letter, hidden[:20]))}.")
    return lines


def _column(column: Column, formula: str) -> str:
    words = [
        f"{quoted(column.name[:200])} {column.type}",
        _UNITS.get(column.unit, column.unit and f"in {column.unit}"),
        column.unit_column and f"in the units of {quoted(column.unit_column)}",
        column.about,
        "where % marks a fraction" if PERCENT in column.about and not column.letter else "",
        formula and f"(={clipped(formula, 60)})",
        column.blanks and "with blanks",
        column.broken and f"with no value in {clipped(column.broken, 120)}",
    ]
    return " ".join(filter(None, words))


def _rows(sheet: Sheet, region: Region, records: Records) -> list[str]:
    """The headings, the rows that are no records, and enough records to judge the reading by."""
    odd = {row: noun for noun, rows in records.left_out.items() for row in rows}
    odd |= dict.fromkeys(records.sections, "section")
    labels = {
        row: f" ({odd[row]}{_formula(sheet, row, region)}, not in the table)"
        for row in sorted(odd)[-_MOST_ODD_ROWS:]
    }
    labels |= dict.fromkeys(region.heading_rows, " (headings)")
    shown = [row for row in records.rows if row not in sheet.hidden_rows]
    if len(shown) > _FEW_RECORDS:
        shown = [*shown[:3], *shown[-2:], *_rare_shapes(sheet, region, shown)]
    shown += [row for doubt in records.doubts for row in sorted(doubt.rows)[:3]]
    uncounted = records.uncounted
    labels |= {row: " (in doubt, not counted)" * (row in uncounted) for row in shown}
    return [
        f"Row {row + 1}{labels[row]}: "
        + " | ".join(clipped(cell, 40) for cell in sheet.line(row, region.columns[:_MOST_CELLS]))
        for row in sorted(labels.keys() - sheet.hidden_rows)
    ]


def _formula(sheet: Sheet, row: int, region: Region) -> str:
    """The first that was written for the row, and not copied to it."""
    formulas = (sheet.formulas.get((row, column)) for column in region.columns)
    return next(
        (f" ={clipped(each.text, 40)}" for each in formulas if each and each.row == row), ""
    )


def _rare_shapes(sheet: Sheet, region: Region, rows: list[int]) -> list[int]:
    """A row for each of the rarest patterns of words, figures and blanks: the likeliest misread."""
    kinds = sheet.kinds[np.array(rows)][:, region.columns[:_MOST_CELLS]]
    shapes = kinds @ len(Kind) ** np.arange(kinds.shape[1])
    _, firsts, counts = np.unique(shapes, return_index=True, return_counts=True)
    return [rows[at] for at in firsts[np.argsort(counts, kind="stable")[:_MOST_SHAPES]]]
