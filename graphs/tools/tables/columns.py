"""A table's columns with SQL types: exact decimals, dates, and text for all else."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from graphs.reading.sheets.cells import is_blank, is_currency, read_amount
from graphs.text import counted
from graphs.tools.tables.table import Table, clipped, listed

_READABLE_SHARE = 0.75  # of a column's cells, for it to count as numbers or dates
_MOST_PLACES, _MOST_DIGITS = 12, 24
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_UNMISTAKABLE = (
    *("%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%Y年%m月%d日"),
    *("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%b %d, %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    values: Sequence[str]  # as SQL reads them; empty for NULL
    unit: str = ""
    note: str = ""  # what was assumed or left out, for the reader


def typed_columns(table: Table, spare_places: int = 0) -> list[Column]:
    """Decimals get `spare_places` more than their cells need."""
    columns, taken = [], set()
    for index, name in enumerate(table.columns):
        while name.casefold() in taken:  # SQL does not tell "ID" from "id"
            name += "_"
        taken.add(name.casefold())
        cells, distinct = _cells_of(table, index)
        typed = distinct and (
            _dates(name, cells, distinct, table)
            or _numbers(name, cells, distinct, table, index, spare_places)
        )
        columns.append(typed or Column(name, "VARCHAR", cells))
    return columns


def as_dates(table: Table, index: int) -> Column | None:
    """One column, if it holds dates."""
    return _dates(table.columns[index], *_cells_of(table, index), table)


def _cells_of(table: Table, index: int) -> tuple[list[str], list[str]]:
    """All of a column's cells, and the distinct ones that are not blank."""
    cells = [row.cells[index] for row in table.rows]
    return cells, [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]


def _numbers(
    name: str, cells: list[str], distinct: list[str], table: Table, index: int, spare_places: int
) -> Column | None:
    amounts = {cell: amount for cell in distinct if (amount := read_amount(cell))}
    unread = [cell for cell in cells if cell not in amounts and not is_blank(cell)]
    units = Counter(amounts[cell].unit for cell in cells if cell in amounts)
    if units.total() < _READABLE_SHARE * (units.total() + len(unread)):
        return None
    if any(re.fullmatch(r"0\d+", amount.numeral) for amount in amounts.values()):
        return None  # a postcode or an id
    named = [unit for unit in units if unit]
    if len(named) > 1 or (named and units[""] and not is_currency(named[0])):
        note = f"{name} mixes units ({listed(u or 'none' for u in units)}), so it is read as text."
        return Column(name, "VARCHAR", cells, note=note)

    mark = table.mark_of(index)
    exact = {cell: amount.decimal(mark or table.mark) for cell, amount in amounts.items()}
    if any(value.adjusted() >= _MOST_DIGITS for value in exact.values()):
        return None
    places = max(len(f"{value:f}".partition(".")[2]) for value in exact.values())
    notes = _left_out(name, unread)
    if not mark and (doubtful := next((c for c, a in amounts.items() if a.doubtful), None)):
        notes.append(f"Read {doubtful} as {exact[doubtful]:f}, and others like it the same way.")
    if places > _MOST_PLACES:
        notes.append(f"{name} is rounded to {_MOST_PLACES} decimal places.")
    if places and named and is_currency(named[0]):
        places = max(places, 2)
    is_small = not places and all(value.adjusted() < 18 for value in exact.values())
    return Column(
        name,
        "BIGINT" if is_small else f"DECIMAL(38,{min(places, _MOST_PLACES) + spare_places})",
        [f"{exact[cell]:f}" if cell in exact else "" for cell in cells],
        named[0] if named else "",
        " ".join(notes),
    )


def _dates(name: str, cells: list[str], distinct: list[str], table: Table) -> Column | None:
    words = {cell for cell in distinct if not re.search(r"\d", cell)}  # such as "TBD"
    unread, distinct = [c for c in cells if c in words], [c for c in distinct if c not in words]
    if len(unread) > (1 - _READABLE_SHARE) * len(cells):
        return None
    if not (distinct and re.search(r"\d.*\D.*\d", distinct[0])):
        return None
    note = ""
    read = _in_one_form(distinct, ("",) if _ISO.fullmatch(distinct[0]) else _UNMISTAKABLE)
    if not read:
        by_month, by_day = _in_one_form(distinct, _MONTH_FIRST), _in_one_form(distinct, _DAY_FIRST)
        is_european = table.mark == "," or bool(re.search("[£€]", " ".join(table.rows[0].cells)))
        read = (by_day or by_month) if is_european else (by_month or by_day)
        if by_month and by_day and by_month != by_day:
            cell = next(cell for cell in distinct if by_month[cell] != by_day[cell])
            order = "day" if is_european else "month"
            note = (
                f"{name} could be read two ways. "
                f"I put the {order} first: {cell} is {read[cell]:%Y-%m-%d}."
            )
    if not read:
        return None
    if any(moment.tzinfo for moment in read.values()):
        note = f"The times in {name} are taken as written, without their time zones."
    has_times = any(moment.time() != datetime.min.time() for moment in read.values())
    written = {
        cell: moment.replace(tzinfo=None).isoformat() if has_times else moment.date().isoformat()
        for cell, moment in read.items()
    }
    values = [written.get(cell, "") for cell in cells]
    note = " ".join([note, *_left_out(name, unread)]).strip()
    return Column(name, "TIMESTAMP" if has_times else "DATE", values, note=note)


def _left_out(name: str, cells: list[str]) -> list[str]:
    shown = listed(f"“{clipped(cell)}”" for cell in dict.fromkeys(cells))
    return [f"Left out {counted(len(cells), 'unreadable cell')} of {name}: {shown}."] * bool(cells)


def _in_one_form(cells: list[str], forms: Sequence[str]) -> dict[str, datetime]:
    """Every cell read by the first form that fits them all. The empty form is ISO 8601."""
    for form in (day + time for day in forms for time in (_TIMES if day else _TIMES[:1])):
        try:
            return {
                cell: datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)  # noqa: DTZ007
                for cell in cells
            }
        except ValueError:
            continue
    return {}
