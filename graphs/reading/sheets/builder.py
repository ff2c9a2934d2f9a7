"""Makes a typed table of a region of a sheet, with a second reading for each doubt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb
import numpy as np
from numpy.typing import NDArray
from openpyxl.utils.cell import column_index_from_string

from graphs.reading.sheets.cells import folded, is_currency, letter, listed
from graphs.reading.sheets.columns import Cells, Typed, Values
from graphs.reading.sheets.records import Records, find_records, notes_on, row_numbers
from graphs.reading.sheets.regions import Region
from graphs.reading.sheets.sheet import Kind, Sheet, address
from graphs.reading.sheets.table import Column, Doubt, Table, literal
from graphs.text.phrases import clipped

T = TypeVar("T")

_MONEY = re.compile(r"\b(?:amount|total|value|price|cost|net|gross|balance)\b")
_DASH = re.compile(r"[$€£ ]*[-–—]+[$€£ ]*")
_UNKNOWN = "\0"
_VALUES_SHOWN, _MOST_CURRENCIES = 12, 50
_MOST_NAMES = 5000  # in a column, for its spellings to be compared


def build_table(
    name: str, sheet: Sheet, region: Region, kept: Collection[int] = ()
) -> tuple[Table, Records]:
    records = find_records(sheet, region, kept)
    builder = _Builder(sheet, records)
    cells = [Cells(sheet, builder.places, column) for column in region.columns]
    order = _agreed(each.proven_order() for each in cells)
    mark = _agreed(each.proven_mark() for each in cells)
    typed = [each.typed(order, mark) for each in cells]
    if any(map(_names_currencies, typed)):  # then one cell's £ says nothing about the others
        for each in typed:
            if each.has_bare_numbers and any(map(is_currency, set(each.units))):
                each.units = [""]
    for index, heading, own, each in zip(
        region.columns, region.headings, cells, typed, strict=True
    ):
        if heading or own.kinds[Kind.EMPTY] < len(records.rows):
            builder.add(heading or f"Column {letter(index)}", index, own, each)
    builder.finish()
    table = Table(
        name,
        sheet.name,
        str(region.area),
        clipped(region.title, 200),
        len(records.rows) - len(records.uncounted),
        builder.columns,
        builder.doubts,
        notes_on(records, sheet, region.columns),
        is_summary=_is_summary(sheet, region, records),
        parquet=builder.parquet(),
    )
    return table, records


def _is_summary(sheet: Sheet, region: Region, records: Records) -> bool:
    """It has the headings of the table above, or its first figures all add up cells elsewhere."""
    if any(region.headings) and not region.heading_rows:
        return True
    first = [(row, column) for row in records.rows[:1] for column in region.columns]
    formulas = [sheet.formulas.get(at) for at in first if sheet.kinds[at] == Kind.NUMBER]
    return bool(formulas) and all(each and "SUMIF" in each.text.upper() for each in formulas)


def _names_currencies(typed: Typed) -> bool:
    if typed.type != "VARCHAR" or len(set(typed.values[:100])) > _MOST_CURRENCIES:
        return False
    names = {str(name) for name in set(typed.values) if name}
    return len(names) > 1 and all(is_currency(n) or is_currency(n.upper()) for n in names)


def _agreed(evidence: Iterable[T | None]) -> T | None:
    """What the columns prove, unless they contradict each other."""
    proven = set(evidence) - {None}
    return proven.pop() if len(proven) == 1 else None


class _Builder:
    def __init__(self, sheet: Sheet, records: Records) -> None:
        self.sheet, self.records, self.rows = sheet, records, records.rows
        self.columns: list[Column] = []
        self.doubts: list[Doubt] = []
        self.places = np.array(self.rows, np.intp)
        self._stored: dict[str, tuple[str, Any]] = {"row": ("INTEGER", self.places + 1)}
        self._other_dates: dict[str, str] = {}
        self._date_example = ""
        self._is_leading = True  # every column so far names groups
        self._has_had_numbers = False
        self._currencies: list[int] = []  # the places of the columns that name them
        self._money: set[str] = set()  # the columns that are called or formatted as amounts
        self._astray: set[int] = set()  # overlong rows, once a cell of theirs has not fitted

    def add(self, heading: str, index: int, cells: Cells, typed: Typed) -> None:
        name = self._free_name(heading, index)
        if self._astray:
            pairs = zip(self.rows, typed.values, strict=True)
            typed.values = ["" if row in self._astray else value for row, value in pairs]
        column = Column(name, typed.type, letter(index), note=typed.note)
        broken = self._broken(column, cells, typed)
        if typed.type == "VARCHAR":
            self._unify_spellings(name, typed)
        if _names_currencies(typed):
            self._currencies.append(len(self.columns))
        if _MONEY.search(folded(name)) or any("0.00" in each for each in cells.formats.values()):
            self._money.add(name)
        if not column.is_number and not self._has_had_numbers:
            self._fill_groups(name, typed, broken)
        self._has_had_numbers |= column.is_number and bool(self.columns)
        self._is_leading &= not column.is_number
        self._add_other_reading(column, cells, typed)

        if broken:
            places = (f"{address(row, index)} ({why})" for row, why in sorted(broken.items()))
            column = replace(column, broken=listed(places, 8))
            self._stored[f"b{len(self.columns)}"] = ("BOOLEAN", self._marks(broken))
        if len(typed.units) > 1:
            column = replace(column, unit_column=self._free_name(f"{name} unit", index))
        self._append(
            replace(column, unit="" if column.unit_column else "".join(typed.units)),
            typed.values,
            {*broken, *(self._read_dashes(name, cells, typed) if column.is_number else ())},
        )
        if column.unit_column:
            self._append(Column(column.unit_column, "VARCHAR"), typed.units)

    def finish(self) -> None:
        if sections := self.records.sections:
            every = [sections.get(row, "") for row in range(self.sheet.height)]
            current = _filled_down(every)
            self._append(
                Column(self._free_name("Section", 0), "VARCHAR"), [current[r] for r in self.rows]
            )
        if self._other_dates:
            fact = f"Nothing shows whether dates such as {self._date_example} start with the day."
            usual, other = "with the month first", "with the day first"
            self.doubts.append(
                Doubt(fact, usual, other, swaps=self._other_dates, is_date_order=True)
            )
        for rows, what, is_counted, own_words in self.records.doubts:
            numbers = row_numbers(rows)
            fact = f"{numbers.capitalize()} {'are' if len(rows) > 1 else 'is'} {what}."
            named = numbers if len(rows) <= 3 else f"those {len(rows):,} rows"
            words = own_words or (f"with {named}", f"without {named}")
            usual, other = words if is_counted else words[::-1]
            marks = self._store("BOOLEAN", self._marks(rows))
            self.doubts.append(Doubt(fact, usual, other, marks, is_counted))
        self._link_currencies()

    def parquet(self) -> bytes:
        arrays = {
            name: np.fromiter(values, object, len(values)) if isinstance(values, list) else values
            for name, (_, values) in self._stored.items()
        }
        values = {
            name: f"nullif({name}::VARCHAR, '')" if a.dtype == object else name
            for name, a in arrays.items()
        }
        selected = ", ".join(
            f"{values[name]}::{type} AS {name}" for name, (type, _) in self._stored.items()
        )
        with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as engine:
            path = Path(folder, "table.parquet")
            engine.register("cells", arrays)
            copy = f"COPY (SELECT {selected} FROM cells) TO {literal(str(path))}"
            engine.execute(f"{copy} (DICTIONARY_SIZE_LIMIT 1000)")
            return path.read_bytes()

    def _append(self, column: Column, values: Values, written: Collection[int] = ()) -> None:
        """The rows in `written` have no value, but are not blank."""
        is_blank = np.array(values, object) == "" if isinstance(values, list) else np.isnan(values)
        blanks = [row for row in self.places[is_blank].tolist() if row not in written]
        self._stored[f"c{len(self.columns)}"] = (column.type, values)
        words = row_numbers(blanks) if blanks else ""
        is_meant = (  # a formula's empty result is no oversight
            (row, column_index_from_string(column.letter or "A") - 1) in self.sheet.formulas
            for row in blanks
        )
        has_gaps = 4 * len(blanks) <= len(self.rows) and not all(is_meant)
        self.columns.append(
            replace(column, about=_about(column, values), blanks=words, has_gaps=has_gaps)
        )

    def _broken(self, column: Column, cells: Cells, typed: Typed) -> dict[int, str]:
        """By row, what stands in place of a value."""
        written = zip(self.rows, cells.values, strict=True) if typed.unread else ()
        broken = {row: clipped(str(v)).strip("()") for row, v in written if v in typed.unread}
        self._astray |= broken.keys() & self.records.overlong
        if self.columns or column.is_number:
            broken |= dict.fromkeys(self.records.overlong, "its row has more cells than the header")
        return broken

    def _add_other_reading(self, column: Column, cells: Cells, typed: Typed) -> None:
        """With the other decimal mark, or the other order of day and month."""
        name = column.name
        if typed.other and column.is_number:
            at = cells.values.index(typed.example)
            usual, other = (f"if {typed.example} is {v[at]}" for v in (typed.values, typed.other))
            fact = f"The decimal mark of {name} is not certain."
            self.doubts.append(
                Doubt(fact, usual, other, swaps={name: self._store(typed.type, typed.other)})
            )
        elif typed.other:
            self._other_dates[name] = self._store(typed.type, typed.other)
            self._date_example = self._date_example or typed.example

    def _read_dashes(self, name: str, cells: Cells, typed: Typed) -> list[int]:
        """A dash adds nothing. Only an average or the like depends on whether it is 0."""
        dashes = set(filter(_DASH.fullmatch, cells.texts))
        if not dashes:
            return []
        zeros = ["0" if v in dashes else n for v, n in zip(cells.values, typed.values, strict=True)]
        rows = [row for row, value in zip(self.rows, cells.values, strict=True) if value in dashes]
        fact, swaps = (
            f"{name} has a dash in {row_numbers(rows)}.",
            {name: self._store(typed.type, zeros)},
        )
        self.doubts.append(Doubt(fact, "if a dash is no figure", "if it is 0", swaps=swaps))
        return rows

    def _unify_spellings(self, name: str, typed: Typed) -> None:
        """To a spreadsheet's filters and sums, "North" and "north" are one name."""
        if len(set(typed.values[: 2 * _MOST_NAMES])) > _MOST_NAMES:
            return
        counts = Counter(map(str, typed.values))
        usual: dict[str, str] = {}
        same = {v: usual.setdefault(_spelling(v), v) for v, _ in counts.most_common()}
        if odd := next((value for value in counts if same[value] != value), None):
            fact = f"{name} has both “{clipped(same[odd])}” and “{clipped(odd)}”."
            swaps = {name: self._store("VARCHAR", typed.values)}
            self.doubts.append(Doubt(fact, "with them as one", "with them apart", swaps=swaps))
            typed.values = [same[value] for value in typed.values]

    def _fill_groups(self, name: str, typed: Typed, broken: Collection[int]) -> None:
        """A name that is written once, over blanks, may stand for all the rows of its group."""
        values = list(typed.values)
        if broken:  # such a cell starts a group that has no name
            pairs = zip(self.rows, values, strict=True)
            values = [value or (_UNKNOWN if row in broken else "") for row, value in pairs]
        has_blanks = bool(values) and bool(values[0]) and "" in values
        names = [value for value in values if value] if has_blanks else []
        is_written_once = has_blanks and not any(a and a == b for a, b in pairwise(values))
        is_sparse = 3 * len(names) <= 2 * len(values) and len(set(names)) == len(names) > 1
        self._is_leading &= has_blanks
        if not (self._is_leading or (is_written_once and is_sparse)):
            return
        is_usual = self._is_leading and is_written_once and 4 * len(names) <= 3 * len(values)
        both = [["" if v == _UNKNOWN else v for v in _filled_down(values)], list(typed.values)]
        words = ["if blanks repeat the cell above", "as written"]
        if not is_usual:
            both, words = both[::-1], words[::-1]
        blanks = row_numbers(row for row, value in zip(self.rows, values, strict=True) if not value)
        usual, other = words
        swaps = {name: self._store(typed.type, both[1])}
        self.doubts.append(Doubt(f"{name} is blank in {blanks}.", usual, other, swaps=swaps))
        typed.values, typed.other = both[0], _filled_down(typed.other) if is_usual else typed.other

    def _link_currencies(self) -> None:
        """A column of several currencies' names gives the unit of the amounts beside it."""
        for at in self._currencies:
            currency = self.columns[at].name
            amounts = {
                place: column
                for place, column in enumerate(self.columns)
                if column.is_number
                and (abs(place - at) == 1 or column.type != "BIGINT" or column.name in self._money)
                and not column.unit_column
                and not any(map(is_currency, folded(column.name).upper().split()))
            }
            is_any_bare = not all(column.unit for column in amounts.values())
            for place, column in amounts.items():
                if not column.unit:
                    self.columns[place] = replace(column, unit_column=currency)
                elif is_currency(column.unit) and not is_any_bare:
                    note = f"{column.name} is shown in {column.unit}, but {currency} varies."
                    self.columns[place] = replace(column, note=note)

    def _free_name(self, heading: str, index: int) -> str:
        taken = {column.name.casefold() for column in self.columns}  # SQL does not tell ID from id
        while heading.casefold() in taken:
            heading += f" ({index + 1})"
        return heading

    def _store(self, type: str, values: Values | NDArray[np.bool_]) -> str:
        name = f"d{len(self._stored)}"
        self._stored[name] = (type, values)
        return name

    def _marks(self, rows: Collection[int]) -> NDArray[np.bool_]:
        return np.isin(self.places, list(rows))


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def _filled_down(values: list[str]) -> list[str]:
    above = ""
    return [above := value or above for value in values]


def _about(column: Column, values: Values) -> str:
    """Its values if they are few, so that a condition can spell them rightly."""
    if column.is_number or (
        column.type == "VARCHAR" and len(set(values[:200])) > _VALUES_SHOWN + 1
    ):
        return ""
    distinct = [str(value) for value in dict.fromkeys(values) if value]
    if column.type != "VARCHAR" and distinct:
        return f"from {min(distinct)} to {max(distinct)}"
    is_short = 0 < len(distinct) <= _VALUES_SHOWN
    return f"({listed(map(clipped, distinct), _VALUES_SHOWN)})" if is_short else ""
