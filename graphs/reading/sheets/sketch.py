"""What a model is shown of a table: its place, columns and oddities, and a few of its rows."""

import numpy as np

from graphs.reading.sheets.cells import letter
from graphs.reading.sheets.records import TableRows
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet
from graphs.reading.sheets.table import HOURS, PERCENT, Column, Table, quoted
from graphs.text.phrases import clipped, counted

_MOST_COLUMNS, _MOST_CELLS, _MOST_ODD_ROWS = 60, 14, 12
_FEW_RECORDS, _MOST_SHAPES = 12, 6
_UNITS = {PERCENT: "as fractions (0.05 is 5%)", HOURS: "in decimal hours"}


def sketch(table: Table, sheet: Sheet, region: Region, rows: TableRows) -> list[str]:
    """Return the sketch's lines. The first two name the table and its columns."""
    formulas = {
        letter(column): sheet.formulas[row, column].text
        for row in rows.records[:1]
        for column in region.columns
        if (row, column) in sheet.formulas
    }
    columns = [_column(each, formulas.get(each.letter, "")) for each in table.columns]
    if len(columns) > _MOST_COLUMNS:
        columns[_MOST_COLUMNS:] = [f"{len(columns) - _MOST_COLUMNS} more"]
    place = f"sheet {quoted(table.sheet)}, {table.range}" if table.sheet else table.range
    title = f", under “{table.title}”" if table.title else ""
    lines = [
        f"SQL table {quoted(table.name)} ({place}{title}), {counted(table.size, 'row')}.",
        f"Columns: {'; '.join(columns)}.",
        *_rows(sheet, region, rows),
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


def _rows(sheet: Sheet, region: Region, rows: TableRows) -> list[str]:
    """Show the headings, the rows that are no records, and enough records to judge them by."""
    odd = {
        **dict.fromkeys(rows.totals, "total row"),
        **dict.fromkeys(rows.repeated_headings, "repeated header"),
        **dict.fromkeys(rows.remarks, "note"),
        **dict.fromkeys(rows.sections, "section"),
    }
    labels = {
        row: f" ({odd[row]}{_formula(sheet, row, region)}, not in the table)"
        for row in sorted(odd)[-_MOST_ODD_ROWS:]
    }
    labels |= dict.fromkeys(region.heading_rows, " (headings)")
    shown = [row for row in rows.records if row not in sheet.hidden_rows]
    if len(shown) > _FEW_RECORDS:
        shown = [*shown[:3], *shown[-2:], *_rare_shapes(sheet, region, shown)]
    shown += [row for doubted in rows.doubts.values() for row in sorted(doubted)[:3]]
    uncounted = rows.uncounted
    labels |= {row: " (in doubt, not counted)" if row in uncounted else "" for row in shown}
    return [
        f"Row {row + 1}{labels[row]}: "
        + " | ".join(clipped(cell, 40) for cell in sheet.line(row, region.columns[:_MOST_CELLS]))
        for row in sorted(labels.keys() - sheet.hidden_rows)
    ]


def _formula(sheet: Sheet, row: int, region: Region) -> str:
    """Return the first formula that was written for a row, and not copied to it."""
    formulas = (sheet.formulas.get((row, column)) for column in region.columns)
    own = [each.text for each in formulas if each and each.row == row]
    return f" ={clipped(own[0], 40)}" if own else ""


def _rare_shapes(sheet: Sheet, region: Region, rows: list[int]) -> list[int]:
    """Return a row for each of the rarest patterns of kinds. Such rows are most often misread."""
    kinds = sheet.kinds[np.array(rows)][:, region.columns[:_MOST_CELLS]]
    shapes = kinds @ len(Kind) ** np.arange(kinds.shape[1])  # one number for each pattern
    _, firsts, counts = np.unique(shapes, return_index=True, return_counts=True)
    return [rows[at] for at in firsts[np.argsort(counts, kind="stable")[:_MOST_SHAPES]]]
