"""What a model is shown of a table: its place, columns and oddities, and a few of its rows."""

from graphs.reading.sheets.cells import clipped
from graphs.reading.sheets.records import Records
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Sheet, letter
from graphs.reading.sheets.table import HOURS, PERCENT, Column, Table, quoted
from graphs.text import counted

_MOST_COLUMNS, _MOST_CELLS, _MOST_ODD_ROWS = 60, 14, 12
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
        formula and f"(={clipped(formula, 60)})",
        column.blanks and "with blanks",
        column.broken and f"with no value in {clipped(column.broken, 120)}",
    ]
    return " ".join(filter(None, words))


def _rows(sheet: Sheet, region: Region, records: Records) -> list[str]:
    """The headings, the first and last records and the rows that are none, by their numbers."""
    odd = {row: noun for noun, rows in records.left_out.items() for row in rows}
    odd |= dict.fromkeys(records.sections, "section")
    labels = {row: f" ({odd[row]}, not in the table)" for row in sorted(odd)[-_MOST_ODD_ROWS:]}
    labels |= dict.fromkeys(region.heading_rows, " (headings)")
    shown = [row for row in records.rows if row not in sheet.hidden_rows]
    in_doubt = [min(doubt.rows) for doubt in records.doubts]
    labels |= dict.fromkeys([*shown[:3], *shown[-2:], *in_doubt], "")
    return [
        f"Row {row + 1}{labels[row]}: "
        + " | ".join(clipped(cell, 40) for cell in sheet.line(row, region.columns[:_MOST_CELLS]))
        for row in sorted(labels.keys() - sheet.hidden_rows)
    ]
