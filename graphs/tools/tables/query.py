"""Read-only SQL over tables, on DuckDB. It runs in a worker, which keeps it to time and memory."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from graphs.errors import Failure
from graphs.tools.tables.columns import Column, typed_columns
from graphs.tools.tables.layout import read_table
from graphs.tools.tables.summary import rows_left_out

MAX_SQL = 10_000
MAX_ROWS = 10_000
MAX_RESULT_CHARS = 2_000_000
_ENGINE_MEMORY = "500MB"
_SEALED: dict[str, Any] = {
    "enable_external_access": False,  # no files, network or extensions
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": _ENGINE_MEMORY,
    "threads": 1,
    "ieee_floating_point_ops": False,  # with the next, a share of nothing is empty, not infinite
    "error_on_division_by_zero": False,
}
_ROW_MAKERS = {"range", "generate_series", "unnest"}
# The engine cuts a median to its column's decimal places, so 1.01 and 1.02 would give 1.01.
_INTERPOLATES = re.compile(r"median|(?:quantile|percentile)_cont", re.IGNORECASE)
_SPARE_PLACES = 2
# Python would print these in its own notation, and take a month for 30 days.
_SHOWN_AS_TEXT = {"interval", "list", "array", "struct", "map"}
_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    is_cut: bool  # there were more rows
    tables: list[str]  # those that the query read
    notes: list[str]
    units: dict[str, str]  # of the source columns that the query names


def run_query(texts: Mapping[str, str], sql: str, timezone: str = "UTC") -> QueryResult:
    """`texts` are CSV by table name. Raises `Failure` with what is wrong with the query."""
    import duckdb

    if len(sql) > MAX_SQL:
        raise Failure(f"A query can have {MAX_SQL:,} characters at most.")
    notes: list[str] = []
    units: dict[str, str] = {}
    with duckdb.connect(config=dict(_SEALED)) as engine:
        try:
            engine.execute("SET TimeZone = ?", [timezone])  # for current_date
            engine.execute("SET lock_configuration = true")
            used = _tables_read(engine, sql, texts)
            for name in used:
                table = read_table(texts[name])
                columns = typed_columns(table, _SPARE_PLACES if _INTERPOLATES.search(sql) else 0)
                _load(engine, name, columns)
                named = [
                    c
                    for c in columns
                    if c.name.casefold() in sql.casefold() or "*" in sql.replace("(*)", "")
                ]
                notes += [*rows_left_out(table), *(column.note for column in named if column.note)]
                units |= {column.name: column.unit for column in named if column.unit}
            cursor = engine.execute(sql)
            names = [column[0] for column in cursor.description]
            rows, is_cut = _fetched(_printable(cursor, sql))
        except duckdb.OutOfMemoryException:
            raise Failure(f"The query needs more than {_ENGINE_MEMORY}. Narrow it down.") from None
        except duckdb.Error as error:
            raise Failure(f"The query failed. {str(error)[:600]}") from None
    return QueryResult(names, rows, is_cut, used, notes, units)


def _tables_read(engine: Any, sql: str, known: Mapping[str, str]) -> list[str]:
    """Refuses all but one SELECT over the known tables, by the engine's own parse of it."""
    tree = json.loads(engine.execute("SELECT json_serialize_sql(?)", [sql]).fetchone()[0])
    if tree.get("error_type") == "parser":
        raise Failure(f"The query does not parse: {tree['error_message'][:300]}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise Failure("Send one SELECT. Tables cannot be changed; for PIVOT, use FILTER (WHERE …).")
    nodes = list(_nodes(tree))
    own = {
        str(entry["key"]).casefold() for n in nodes for entry in n.get("cte_map", {}).get("map", [])
    }
    used = []
    for node in nodes:
        name = str(
            node.get("table_name") or node.get("function", {}).get("function_name")
        ).casefold()
        is_table = node.get("type") == "BASE_TABLE"
        if is_table and name in known:
            used.append(name)
        elif (
            (is_table and name not in own)
            or (node.get("type") == "TABLE_FUNCTION" and name not in _ROW_MAKERS)
            or node.get("function_name") == "current_setting"
        ):
            raise Failure(f"A query can read only these tables: {', '.join(known)}.")
    return list(dict.fromkeys(used))


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


def _load(engine: Any, name: str, columns: list[Column]) -> None:
    """Each column goes in as one string, which is far quicker than a row at a time."""
    parts = ", ".join(
        f"nullif(unnest(string_split(${n}, chr(31))), '')::{column.type} AS {quoted(column.name)}"
        for n, column in enumerate(columns, 1)
    )
    joined = [_SEPARATOR.join(v.replace(_SEPARATOR, " ") for v in c.values) for c in columns]
    rows = len(columns[0].values)
    engine.execute(f'CREATE TABLE "{name}" AS SELECT {parts} LIMIT {rows}', joined)


def _printable(cursor: Any, sql: str) -> Any:
    """The cursor, run again if the engine must write some of its columns as text."""
    casts = ["::VARCHAR" * (column[1].id in _SHOWN_AS_TEXT) for column in cursor.description]
    if not any(casts):
        return cursor
    columns = ", ".join(f"#{n}{cast}" for n, cast in enumerate(casts, 1))
    return cursor.execute(f"SELECT {columns} FROM query(?)", [sql])


def _fetched(cursor: Any) -> tuple[list[tuple[Any, ...]], bool]:
    rows: list[tuple[Any, ...]] = []
    room = MAX_RESULT_CHARS
    while (row := cursor.fetchone()) is not None:
        room -= sum(len(str(value)) + 1 for value in row)
        if room < 0 or len(rows) == MAX_ROWS:
            return rows, True
        rows.append(row)
    return rows, False


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
