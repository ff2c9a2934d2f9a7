"""A thread's tables as DuckDB sees them: each is a view that shows it under one reading."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from graphs.errors import Failure
from graphs.reading.sheets.table import Column, Table, TableDoubt, literal, quoted, table_name
from graphs.tools.tables.results import Rows

MAX_ROWS = 10_000
MAX_RESULT_CHARS = 2_000_000
_MOST_UNITS = 30
_SHEET_ROW = "sheet_row"
_ENGINE_MEMORY = "500MB"
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": _ENGINE_MEMORY,
    "threads": 1,
    "ieee_floating_point_ops": False,  # with the next, a share of nothing is empty, not infinite
    "error_on_division_by_zero": False,
}
# The engine cuts a median to its column's decimal places, so 1.01 and 1.02 would give 1.01.
_INTERPOLATES = re.compile(r"median|(?:quantile|percentile)_cont", re.IGNORECASE)
# Python would print these in its own notation, and take a month for 30 days.
_SHOWN_AS_TEXT = {"interval", "list", "array", "struct", "map"}


class TableFile(NamedTuple):
    file: str
    table: Table  # without its rows, which lie at `path`
    path: str


class TableReading(NamedTuple):
    """A query, and one way to read its tables."""

    sql: str
    flipped: frozenset[TableDoubt] = frozenset()  # the doubts that are read the other way
    stand_in: tuple[Column, str] | None = None  # a number to put in a column's broken cells

    def flipping(self, *doubts: TableDoubt) -> "TableReading":
        return self._replace(flipped=self.flipped.symmetric_difference(doubts))

    def words(self, doubt: TableDoubt) -> tuple[str, str]:
        """Return the words for this reading of a doubt, and those for the opposite one."""
        return (doubt.other, doubt.usual) if doubt in self.flipped else (doubt.usual, doubt.other)


def lay_out(
    files: Mapping[str, Sequence[Table]],
    folder: str,
    corrections: Sequence[tuple[str, Table]] = (),
) -> dict[str, TableFile]:
    """Write each file's tables to the folder, and return them by their names in SQL.

    Where two files would share a name, neither has it: they are `sales_csv` and `sales_xlsx`.
    A correction, which comes with its file's name, replaces any table of the same name.
    """
    uses = Counter(table.name for tables in files.values() for table in tables)
    named: dict[str, tuple[str, Table]] = {}
    for file, tables in files.items():
        for table in tables:
            name = table.name
            if uses[name] > 1:
                name = table_name(name, PurePosixPath(file).suffix[1:])
            while name in named:
                name += "_2"
            named[name] = (file, table)
    named |= {table.name: (file, table) for file, table in corrections}

    sources: dict[str, TableFile] = {}
    for name, (file, table) in named.items():
        path = Path(folder, f"{len(sources)}.parquet")
        path.write_bytes(table.parquet)
        sources[name] = TableFile(file, replace(table, parquet=b""), str(path))
    return sources


@contextmanager
def locked_engine(sources: Mapping[str, TableFile], timezone: str) -> Iterator[Any]:
    """Open a DuckDB that can reach only these tables' files. Its errors become `Failure`."""
    import duckdb

    with duckdb.connect(config=dict(_CONFIG)) as engine:
        try:
            engine.execute("SET TimeZone = ?", [timezone])  # for current_date
            engine.execute("SET allowed_paths = ?", [[source.path for source in sources.values()]])
            engine.execute("SET enable_external_access = false")  # no files, network or extensions
            engine.execute("SET lock_configuration = true")
            yield engine
        except duckdb.OutOfMemoryException:
            raise Failure(f"The query needs more than {_ENGINE_MEMORY}. Narrow it down.") from None
        except duckdb.Error as error:
            raise Failure(f"The query failed. {str(error)[:600]}") from None


class Catalogue:
    """Runs one query's readings. Where it would mix currencies or other units, it runs for each."""

    def __init__(
        self, engine: Any, sources: Mapping[str, TableFile], names: Collection[str]
    ) -> None:
        """`names` are the columns that the query names, in lower case."""
        self._engine, self._sources, self._names = engine, sources, names
        self.unit_column = ""  # what to call the column that each row of a result gains, if any
        self._row_units: dict[str, str] = {}  # SQL for a row's unit, by table
        self._units: dict[str, None] = {}  # in the tables' order
        for name, source in sources.items():
            self._find_units(name, source)
        if len(self._units) > _MOST_UNITS:
            raise Failure(
                f"The amounts are in {len(self._units)} units. Group by the unit's column."
            )

    def headings(self, sql: str) -> list[str]:
        """Return the names of a query's columns."""
        self._create_views(TableReading(sql))
        return list(self._engine.sql(sql).columns)

    def rows(self, reading: TableReading) -> Rows:
        if not self._units:
            self._create_views(reading)
            return self._fetch(reading.sql)
        rows = Rows()
        for unit in self._units:
            self._create_views(reading, unit)
            part = self._fetch(reading.sql)
            rows.is_cut |= part.is_cut
            rows += [(*row, unit) for row in part if any(row) or (unit and set(row) != {None})]
        return rows

    def _find_units(self, name: str, source: TableFile) -> None:
        """Note the units of the amounts that the query names without naming their unit's column."""
        columns, rows = source.table.columns, f"read_parquet({literal(source.path)})"
        unnamed = [
            column.unit_column
            for column in columns
            if column.unit_column
            and column.name.casefold() in self._names
            and column.unit_column.casefold() not in self._names
        ]
        if not unnamed:
            return
        stored = {each.name: f"c{n}" for n, each in enumerate(columns) if each.name in unnamed}
        differ = " OR ".join(f"{a} != {b}" for a, b in combinations(stored.values(), 2))
        if differ and self._engine.execute(f"FROM {rows} WHERE {differ} LIMIT 1").fetchall():
            raise Failure(
                "Some rows have amounts in different units. Query each column of amounts alone, or"
                f" group by {' and '.join(map(quoted, stored))}."
            )
        unit = self._row_units[name] = f"coalesce({', '.join(stored.values())}, '')"
        found = self._engine.execute(f"SELECT {unit} FROM {rows} GROUP BY 1 ORDER BY min(row)")
        self._units |= dict.fromkeys(unit for (unit,) in found.fetchall())
        self.unit_column = self.unit_column or unnamed[-1]

    def _create_views(self, reading: TableReading, unit: str | None = None) -> None:
        for name, (_, table, path) in self._sources.items():
            selected = [f"row AS {_SHEET_ROW}"] if _SHEET_ROW in self._names else []
            selected += _selected(table, reading)
            conditions = [
                f"NOT {doubt.rows}"
                for doubt in table.doubts
                if doubt.rows and doubt.is_counted == (doubt in reading.flipped)
            ]
            if unit is not None and name in self._row_units:
                conditions.append(f"{self._row_units[name]} = {literal(unit)}")
            self._engine.execute(
                f"CREATE OR REPLACE VIEW {quoted(name)} AS SELECT {', '.join(selected)}"
                f" FROM read_parquet({literal(path)}) WHERE {' AND '.join(conditions) or 'true'}"
            )

    def _fetch(self, sql: str) -> Rows:
        types = enumerate(self._engine.sql(sql).types, 1)
        casts = (f"#{n}::VARCHAR" if type.id in _SHOWN_AS_TEXT else f"#{n}" for n, type in types)
        query = f"SELECT {', '.join(casts)} FROM query(?) LIMIT {MAX_ROWS + 1}"
        rows, room = Rows(), MAX_RESULT_CHARS
        for row in self._engine.execute(query, [sql]).fetchall():
            room -= sum(len(str(value)) + 1 for value in row)
            if room < 0 or len(rows) == MAX_ROWS:
                rows.is_cut = True
                break
            rows.append(row)
        return rows


def _selected(table: Table, reading: TableReading) -> Iterator[str]:
    """Yield the SQL that gives each of a table's columns under this reading."""
    swaps = _swaps(table, reading)
    probed, number = reading.stand_in or (None, "")
    probe = next((f"b{n}" for n, each in enumerate(table.columns) if each is probed), "")
    for index, column in enumerate(table.columns):
        value = swaps.get(column.name, f"c{index}")
        if probe and column.broken and column.is_number:  # one may mask another in its row
            value = f"if({probe} AND b{index}, {number}, {value})"
        if column.type.startswith("DECIMAL") and _INTERPOLATES.search(reading.sql):
            places = int(column.type.removeprefix("DECIMAL(38,").removesuffix(")"))
            value += f"::DECIMAL(38,{places + 2})"
        yield f"{value} AS {quoted(column.name)}"


def _swaps(table: Table, reading: TableReading) -> dict[str, str]:
    """Return the stored columns that this reading has in place of the usual ones, by name."""
    flipped = (doubt for doubt in table.doubts if doubt in reading.flipped)
    return {name: stored for doubt in flipped for name, stored in doubt.swaps.items()}
