"""Makes a typed table of a region of a sheet, with a second reading for each doubt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb
import numpy as np
from numpy.typing import NDArray

from graphs.reading.sheets.cells import folded, is_currency, letter, listed
from graphs.reading.sheets.columns import ColumnCells, TypedColumn, Values
from graphs.reading.sheets.records import UNCOUNTED, TableRows, notes_on, row_numbers
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet, address
from graphs.reading.sheets.table import Column, Table, TableDoubt, literal
from graphs.reading.sheets.totals import RowRole
from graphs.text.phrases import clipped

T = TypeVar("T")

_MONEY = re.compile(r"\b(?:amount|total|value|price|cost|net|gross|balance)\b")
_DASH = re.compile(r"[$€£ ]*[-–—]+[$€£ ]*")
_UNKNOWN = "\0"
_VALUES_SHOWN, _MOST_CURRENCIES = 12, 50
_MOST_NAMES = 5000  # in a column, for its spellings to be compared


def build_table(name: str, sheet: Sheet, region: Region, rows: TableRows) -> Table:
    builder = _Builder(sheet, rows)
    cells = [ColumnCells(sheet, builder.places, column) for column in region.columns]
    is_day_first = _agreed(each.is_day_first for each in cells)
    mark = _agreed(each.mark for each in cells)
    typed = [each.typed(is_day_first, mark) for each in cells]
    if any(map(_names_currencies, typed)):  # then one cell's £ says nothing about the others
        for each in typed:
            if each.has_bare_numbers and any(map(is_currency, set(each.units))):
                each.units = [""]
    for heading, own, each in zip(region.headings, cells, typed, strict=True):
        if heading or own.counts[Kind.EMPTY] < len(rows.records):
            builder.add(heading or f"Column {letter(own.column)}", own, each)
    builder.finish()
    return Table(
        name,
        sheet.name,
        str(region.area),
        title=clipped(region.title, 200),
        size=len(rows.records) - len(rows.uncounted),
        columns=builder.columns,
        doubts=builder.doubts,
        notes=notes_on(rows, sheet, region.columns),
        is_summary=_is_summary(sheet, region, rows),
        parquet=_as_parquet(builder.stored),
    )


def _is_summary(sheet: Sheet, region: Region, rows: TableRows) -> bool:
    """Return True if a table borrows the headings of the one above, or starts with only SUMIFs."""
    if any(region.headings) and not region.heading_rows:
        return True
    first = [(row, column) for row in rows.records[:1] for column in region.columns]
    formulas = [sheet.formulas.get(at) for at in first if sheet.kinds[at] == Kind.NUMBER]
    return bool(formulas) and all(each and "SUMIF" in each.text.upper() for each in formulas)


def _names_currencies(typed: TypedColumn) -> bool:
    """Return True if a column holds the names of several currencies, and nothing else."""
    if typed.type != "VARCHAR" or len(set(typed.values[:100])) > _MOST_CURRENCIES:
        return False
    names = {str(name) for name in set(typed.values) if name}
    return len(names) > 1 and all(is_currency(n) or is_currency(n.upper()) for n in names)


def _agreed(evidence: Iterable[T | None]) -> T | None:
    """Return what the columns prove, unless they contradict each other."""
    proven = set(evidence) - {None}
    return proven.pop() if len(proven) == 1 else None


class _Builder:
    """Takes a table's columns from left to right, and collects its doubts and what it stores."""

    def __init__(self, sheet: Sheet, rows: TableRows) -> None:
        self.sheet, self.rows, self.records = sheet, rows, rows.records
        self.places = np.array(self.records, np.intp)
        self.columns: list[Column] = []
        self.doubts: list[TableDoubt] = []
        self.stored: dict[str, tuple[str, Any]] = {"row": ("INTEGER", self.places + 1)}
        self._day_first: dict[str, str] = {}  # stored columns, by the name of a column of dates
        self._date_example = ""
        self._is_leading = True  # every column so far names groups
        self._currencies: list[int] = []  # the places of the columns that name them
        self._money: set[str] = set()  # the columns that are called or formatted as amounts
        self._astray: set[int] = set()  # overlong rows, once a cell of theirs has not fitted

    def add(self, heading: str, cells: ColumnCells, typed: TypedColumn) -> None:
        name = self._free_name(heading, cells.column)
        if self._astray:
            pairs = zip(self.records, typed.values, strict=True)
            typed.values = ["" if row in self._astray else value for row, value in pairs]
        column = Column(name, typed.type, letter(cells.column), note=typed.note)
        broken = self._broken(column, cells, typed)
        if typed.type == "VARCHAR":
            self._unify_spellings(name, typed)
        if _names_currencies(typed):
            self._currencies.append(len(self.columns))
        if _MONEY.search(folded(name)) or any("0.00" in each for each in cells.formats.values()):
            self._money.add(name)

        dashes: list[int] = []
        if column.is_number:
            self._is_leading = False
            self._doubt_decimal_mark(name, cells, typed)
            dashes = self._doubt_dashes(name, cells, typed)
        elif not any(each.is_number for each in self.columns[1:]):  # the first may number the rows
            self._fill_groups(name, typed, broken)
        if typed.other and not column.is_number:
            self._day_first[name] = self._store(typed.type, typed.other)
            self._date_example = self._date_example or typed.example

        if broken:
            places = (f"{address(row, cells.column)} ({broken[row]})" for row in sorted(broken))
            column = replace(column, broken=listed(places, 8))
            self.stored[f"b{len(self.columns)}"] = ("BOOLEAN", self._marks(broken))
        if len(typed.units) > 1:
            column = replace(column, unit_column=self._free_name(f"{name} unit", cells.column))
        else:
            column = replace(column, unit="".join(typed.units))
        self._append(column, typed.values, cells.column, written={*broken, *dashes})
        if column.unit_column:
            self._append(Column(column.unit_column, "VARCHAR"), typed.units)

    def finish(self) -> None:
        """Add what concerns the whole table: its sections, currencies and doubts about rows."""
        if sections := self.rows.sections:
            current = _filled_down([sections.get(row, "") for row in range(self.sheet.height)])
            column = Column(self._free_name("Section", 0), "VARCHAR")
            self._append(column, [current[row] for row in self.records])
        if self._day_first:
            fact = f"Nothing shows whether dates such as {self._date_example} start with the day."
            usual, other = "with the month first", "with the day first"
            doubt = TableDoubt(fact, usual, other, swaps=self._day_first, is_date_order=True)
            self.doubts.append(doubt)
        for role, rows in self.rows.doubts.items():
            self._doubt_rows(role, rows)
        for at in self._currencies:
            self._link_currency(at)

    def _append(
        self, column: Column, values: Values, source: int = -1, written: Collection[int] = ()
    ) -> None:
        """Store a column, and describe its values and its blanks.

        `source` is its place on the sheet. The rows in `written` have no value, but are not blank.
        """
        self.stored[f"c{len(self.columns)}"] = (column.type, values)
        is_blank = np.array(values, object) == "" if isinstance(values, list) else np.isnan(values)
        blanks = [row for row in self.places[is_blank].tolist() if row not in written]
        # A formula's empty result is no oversight.
        are_meant = all((row, source) in self.sheet.formulas for row in blanks)
        described = replace(
            column,
            about=_about(column, values),
            blanks=row_numbers(blanks) if blanks else "",
            has_gaps=4 * len(blanks) <= len(self.records) and not are_meant,
        )
        self.columns.append(described)

    def _broken(self, column: Column, cells: ColumnCells, typed: TypedColumn) -> dict[int, str]:
        """Return what stands in place of a value, by row."""
        written = zip(self.records, cells.values, strict=True) if typed.unread else ()
        broken = {row: clipped(str(v)).strip("()") for row, v in written if v in typed.unread}
        self._astray |= broken.keys() & self.rows.overlong
        if self.columns or column.is_number:
            broken |= dict.fromkeys(self.rows.overlong, "its row has more cells than the header")
        return broken

    def _doubt_rows(self, role: RowRole, rows: Collection[int]) -> None:
        numbers = row_numbers(rows)
        fact = f"{numbers.capitalize()} {'are' if len(rows) > 1 else 'is'} {role.value}."
        named = numbers if len(rows) <= 3 else f"those {len(rows):,} rows"
        is_counted = role not in UNCOUNTED
        if role is RowRole.HIDDEN:
            usual, other = "in all", "for the rows shown"
        elif is_counted:
            usual, other = f"with {named}", f"without {named}"
        else:
            usual, other = f"without {named}", f"with {named}"
        marks = self._store("BOOLEAN", self._marks(rows))
        self.doubts.append(TableDoubt(fact, usual, other, marks, is_counted))

    def _doubt_values(
        self, name: str, type: str, values: Values, fact: str, usual: str, other: str
    ) -> None:
        """Add a doubt whose other reading gives a column these values."""
        self.doubts.append(TableDoubt(fact, usual, other, swaps={name: self._store(type, values)}))

    def _doubt_decimal_mark(self, name: str, cells: ColumnCells, typed: TypedColumn) -> None:
        if typed.other:
            at = cells.values.index(typed.example)
            usual, other = (f"if {typed.example} is {v[at]}" for v in (typed.values, typed.other))
            fact = f"The decimal mark of {name} is not certain."
            self._doubt_values(name, typed.type, typed.other, fact, usual, other)

    def _doubt_dashes(self, name: str, cells: ColumnCells, typed: TypedColumn) -> list[int]:
        """Offer 0 for each dash, which changes an average but no sum. Return the dashes' rows."""
        dashes = set(filter(_DASH.fullmatch, cells.texts))
        if not dashes:
            return []
        zeros = ["0" if v in dashes else n for v, n in zip(cells.values, typed.values, strict=True)]
        rows = [row for row, v in zip(self.records, cells.values, strict=True) if v in dashes]
        fact = f"{name} has a dash in {row_numbers(rows)}."
        self._doubt_values(name, typed.type, zeros, fact, "if a dash is no figure", "if it is 0")
        return rows

    def _unify_spellings(self, name: str, typed: TypedColumn) -> None:
        """Take "North" and "north" as one name, as a spreadsheet's filters and sums do."""
        if len(set(typed.values[: 2 * _MOST_NAMES])) > _MOST_NAMES:
            return
        counts = Counter(map(str, typed.values))
        usual: dict[str, str] = {}
        same = {v: usual.setdefault(_spelling(v), v) for v, _ in counts.most_common()}
        if odd := next((value for value in counts if same[value] != value), None):
            fact = f"{name} has both “{clipped(same[odd])}” and “{clipped(odd)}”."
            words = ("with them as one", "with them apart")
            self._doubt_values(name, typed.type, typed.values, fact, *words)
            typed.values = [same[value] for value in typed.values]

    def _fill_groups(self, name: str, typed: TypedColumn, broken: Collection[int]) -> None:
        """Offer a name that is written once, over blanks, for all the rows of its group."""
        values = list(typed.values)
        if broken:  # such a cell starts a group that has no name
            pairs = zip(self.records, values, strict=True)
            values = [value or (_UNKNOWN if row in broken else "") for row, value in pairs]
        if not (values and values[0] and "" in values):
            self._is_leading = False
            return
        names = [value for value in values if value]
        is_written_once = not any(a and a == b for a, b in pairwise(values))
        is_sparse = 3 * len(names) <= 2 * len(values) and len(set(names)) == len(names) > 1
        if not (self._is_leading or is_sparse):
            return
        blanks = (row for row, value in zip(self.records, values, strict=True) if not value)
        fact = f"{name} is blank in {row_numbers(blanks)}."
        filled = ["" if value == _UNKNOWN else value for value in _filled_down(values)]
        as_filled, as_written = "if blanks repeat the cell above", "as written"
        if self._is_leading and is_written_once and 4 * len(names) <= 3 * len(values):
            self._doubt_values(name, typed.type, typed.values, fact, as_filled, as_written)
            typed.values, typed.other = filled, _filled_down(typed.other)
        else:
            self._doubt_values(name, typed.type, filled, fact, as_written, as_filled)

    def _link_currency(self, at: int) -> None:
        """Make a column of currencies' names give the unit of the amounts in its rows."""
        currency, amounts = self.columns[at].name, dict(self._amounts(at))
        is_any_bare = not all(column.unit for column in amounts.values())
        for place, column in amounts.items():
            if not column.unit:
                self.columns[place] = replace(column, unit_column=currency)
            elif is_currency(column.unit) and not is_any_bare:
                note = f"{column.name} is shown in {column.unit}, but {currency} varies."
                self.columns[place] = replace(column, note=note)

    def _amounts(self, currency: int) -> Iterator[tuple[int, Column]]:
        """Yield the columns of money whose rows or headings do not name their own currency."""
        for place, column in enumerate(self.columns):
            is_beside = abs(place - currency) == 1
            is_money = is_beside or column.type != "BIGINT" or column.name in self._money
            has_own = any(map(is_currency, folded(column.name).upper().split()))
            if column.is_number and is_money and not (column.unit_column or has_own):
                yield place, column

    def _free_name(self, heading: str, index: int) -> str:
        taken = {column.name.casefold() for column in self.columns}  # SQL does not tell ID from id
        while heading.casefold() in taken:
            heading += f" ({index + 1})"
        return heading

    def _store(self, type: str, values: Values | NDArray[np.bool_]) -> str:
        """Store a column for a doubt, and return its name."""
        name = f"d{len(self.stored)}"
        self.stored[name] = (type, values)
        return name

    def _marks(self, rows: Collection[int]) -> NDArray[np.bool_]:
        return np.isin(self.places, list(rows))


def _as_parquet(columns: dict[str, tuple[str, Any]]) -> bytes:
    """Write columns that each have an SQL type, and an array or a list of texts to cast to it."""
    arrays, selected = {}, []
    for name, (type, values) in columns.items():
        is_text = isinstance(values, list)
        arrays[name] = np.fromiter(values, object, len(values)) if is_text else values
        value = f"nullif({name}::VARCHAR, '')" if is_text else name
        selected.append(f"{value}::{type} AS {name}")
    with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as engine:
        path = Path(folder, "table.parquet")
        engine.register("cells", arrays)
        copy = f"COPY (SELECT {', '.join(selected)} FROM cells) TO {literal(str(path))}"
        engine.execute(f"{copy} (DICTIONARY_SIZE_LIMIT 1000)")
        return path.read_bytes()


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def _filled_down(values: Iterable[str]) -> list[str]:
    filled: Iterator[str] = accumulate(values, lambda above, value: value or above)
    return list(filled)


def _about(column: Column, values: Values) -> str:
    """Give a column's span of dates, or its few texts, so that a condition can spell them."""
    is_text = column.type == "VARCHAR"
    if column.is_number or (is_text and len(set(values[:200])) > _VALUES_SHOWN + 1):
        return ""
    distinct = [str(value) for value in dict.fromkeys(values) if value]
    if not distinct or (is_text and len(distinct) > _VALUES_SHOWN):
        return ""
    if is_text:
        return f"({', '.join(map(clipped, distinct))})"
    return f"from {min(distinct)} to {max(distinct)}"
