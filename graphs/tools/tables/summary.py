"""One figure from one column, for a small model or none. Code writes the SQL."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphs.errors import Failure
from graphs.reading.sheets.cells import folded, listed, read_amount, read_hours
from graphs.reading.sheets.table import PERCENT, Column, Table, literal, quoted
from graphs.text.phrases import clipped
from graphs.tools.tables.catalogue import TableFile
from graphs.tools.tables.query import run_query
from graphs.tools.tables.results import QueryResult, explain, in_words

_FUNCTIONS = {"total": "sum", "average": "avg", "count": "count", "min": "min", "max": "max"}
_MAX_CHARACTERS = 1000
_MOST_TABLES = 24
_SIGN = re.compile(r"([<>!]=|[<>=]|\bcontains\b)")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")


class _Condition(NamedTuple):
    column: str
    sign: str
    value: str


class QuerySummary(NamedTuple):
    line: str  # "sales.csv: total of Amount = $5"
    notes: list[str]


def summarise(
    sources: Mapping[str, TableFile],
    column: str,
    operation: str,
    where: str = "",
    place: str = "",
    timezone: str = "UTC",
) -> QuerySummary:
    """Work out one figure. `where` is like `region = North and qty > 5`.

    To count whole rows, name no column. Each table that has the column gives its own figure, unless
    `place` names a file, a sheet or a table, or the column does: `Amount in March`.
    """
    conditions = _conditions(where)
    if operation == "count" and column.strip() in ("", "*"):
        column = ""
    sources, column = _chosen_tables(sources, place, column)
    sources = _holders(sources, [column, *(each.column for each in conditions)])
    if len(sources) > _MOST_TABLES:
        example = f"{operation} of {column or 'rows'} in {next(iter(sources))}"
        raise Failure(f"Name one of the tables, as in “{example}”.")
    selects = {
        name: _select(name, source.table, column, operation, conditions)
        for name, source in sources.items()
    }

    def run(*names: str) -> QueryResult:
        rows = " UNION ALL ".join(selects[name] for name in names)
        return run_query(sources, f"SELECT {_FUNCTIONS[operation]}(figure) FROM ({rows})", timezone)

    first = next(iter(sources.values())).table
    results = [run(name) for name in sources]
    if operation != "count" and not any(map(_has_figure, results)):
        raise Failure(_no_rows(first, conditions, where))
    figures, notes = [], []
    for label, result in zip(_labels(sources), results, strict=True):
        figures.append(f"{_figure(result)} in {label}" if label else _figure(result))
        own = [*(explain(result, each) for each in result.differences), *result.notes]
        notes += [f"{label}: {note}" if label else note for note in own]
    layouts = {(s.file, *((c.name, c.unit) for c in s.table.columns)) for s in sources.values()}
    if len(sources) > 1 and len(layouts) == 1:
        figures.append(f"{_figure(run(*sources))} together")

    files = " and ".join(dict.fromkeys(source.file for source in sources.values()))
    subject = f"{operation} of {_column(first, column).name if column else 'rows'}"
    if where:
        subject += f" where {where}"
    sign = "≈" if _are_rounded(results) else "="
    return QuerySummary(f"{files}: {subject} {sign} {'; '.join(figures)}", notes)


def _chosen_tables(
    sources: Mapping[str, TableFile], place: str, column: str
) -> tuple[Mapping[str, TableFile], str]:
    """Return the tables that `place` and the column's last words name, and the column's name."""
    files = dict.fromkeys(source.file for source in sources.values())
    if named := _tables_called(place, sources):
        sources = named
    elif place.strip() and len(files) > 1:
        raise Failure(f"No table is called “{clipped(place)}”. The files are: {', '.join(files)}.")
    heading, _, sheet = column.rpartition(" in ")
    if heading and (named := _tables_called(sheet, sources)):
        return named, "" if heading.lower() == "rows" else heading
    return sources, column


def _tables_called(place: str, sources: Mapping[str, TableFile]) -> dict[str, TableFile]:
    """Return the tables with this name, file, sheet or title."""
    wanted = folded(place)
    return {
        name: source
        for name, source in sources.items()
        if wanted and wanted in map(folded, [name, *_names_of(source)])
    }


def _holders(sources: Mapping[str, TableFile], columns: list[str]) -> Mapping[str, TableFile]:
    """Return the tables that have all the columns, with summaries only if no other table has.

    If none has them, return the largest, so that a refusal lists that table's columns.
    """
    holders = {
        name: source
        for name, source in sources.items()
        if all(_matches(source.table, column) for column in columns if column)
    }
    originals = {name: source for name, source in holders.items() if not source.table.is_summary}
    largest = max(sources, key=lambda name: sources[name].table.size)
    return originals or holders or {largest: sources[largest]}


def _names_of(source: TableFile) -> list[str]:
    return [source.file, source.table.sheet, source.table.title]


def _labels(sources: Mapping[str, TableFile]) -> Sequence[str]:
    """Return the plainest names that tell the tables apart. A single table needs none."""
    if len(sources) == 1:
        return [""]
    choices = zip(*map(_names_of, sources.values()), strict=True)
    distinct = (names for names in choices if all(names) and len(set(names)) == len(names))
    return next(distinct, tuple(sources))


def _select(
    name: str, table: Table, wanted: str, operation: str, conditions: list[_Condition]
) -> str:
    """Return SQL for the values to summarise."""
    value = "1"
    if wanted:
        column = _column(table, wanted)
        value = quoted(column.name)
        is_ordered = column.type != "VARCHAR" and operation in ("min", "max")
        if operation == "count":
            value = f"CASE WHEN {value} IS NOT NULL THEN 1 END"  # a count has no unit
        elif not (column.is_number or is_ordered):
            numeric = listed((each.name for each in table.columns if each.is_number), 20) or "none"
            raise Failure(f"{column.name} is not a column of numbers. These are: {numeric}.")
    tests = [_as_sql(_column(table, each.column), each.sign, each.value) for each in conditions]
    return f"SELECT {value} AS figure FROM {quoted(name)} WHERE {' AND '.join(tests) or 'true'}"


def _matches(table: Table, name: str) -> list[Column]:
    """Find a column despite case and spacing, or by whole words of its name, as in `Cost (£)`."""
    wanted, columns = folded(name), table.columns
    return (
        [column for column in columns if column.name == name]
        or [column for column in columns if folded(column.name) == wanted]
        or [c for c in columns if c.letter and wanted and f" {wanted} " in f" {folded(c.name)} "]
    )


def _column(table: Table, name: str) -> Column:
    if len(found := _matches(table, name)) == 1:
        return found[0]
    problem = "More than one column is" if found else "No column is"
    known = listed((clipped(column.name, 60) for column in table.columns), 40)
    raise Failure(f"{problem} called “{clipped(name, 60)}”. The columns are: {known}.")


def _conditions(where: str) -> list[_Condition]:
    if len(where) > _MAX_CHARACTERS:
        raise Failure(f"A condition can have {_MAX_CHARACTERS:,} characters at most.")
    pieces: list[str] = []
    for piece in re.split(r"(?= and )", " ".join(where.split()), flags=re.IGNORECASE):
        # An "and" with no condition on one side of it is part of a name: Trinidad and Tobago.
        if pieces and not (_SIGN.search(piece) and _SIGN.search(pieces[-1])):
            pieces[-1] += piece
        elif piece:
            pieces.append(piece[len(" and ") :] if pieces else piece)
    conditions = []
    for piece in pieces:
        parts = [part.strip(" \"'`“”") for part in _SIGN.split(piece)]
        if len(parts) != 3:
            raise Failure(
                f"“{clipped(piece, 60)}” is not a condition. Write it like: region = North and"
                " amount > 100. The signs are = != < <= > >= and contains; there is no “or”."
            )
        conditions.append(_Condition(*parts))
    return conditions


def _as_sql(column: Column, sign: str, wanted: str) -> str:
    name, text = quoted(column.name), literal(wanted.lower())
    as_text = f"lower({name}::VARCHAR)"
    if sign == "contains":
        return f"contains({as_text}, {text})"
    if not wanted and sign in ("=", "!="):
        return f"{name} IS NULL" if sign == "=" else f"{name} IS NOT NULL"
    if column.is_number and (hours := read_hours(wanted)) is not None:
        return f"{name} {sign} {hours}"
    if column.is_number and (amount := read_amount(wanted)):
        number = amount.decimal(".").scaleb(-2 if PERCENT in (amount.unit, column.unit) else 0)
        return f"{name} {sign} {number:f}"
    if column.type != "VARCHAR" and not column.is_number and _ISO_DATE.fullmatch(wanted):
        return f"left({name}::VARCHAR, {len(wanted)}) {sign} {text}"
    if column.type == "VARCHAR" and sign in ("=", "!="):
        return f"{as_text} {sign} {text}"
    raise Failure(
        f"{column.name} {sign} {clipped(wanted)} cannot be checked. Compare numbers with a number,"
        " dates with one written like 2026-03-31, and text with = or contains."
    )


def _has_figure(result: QueryResult) -> bool:
    return any(row[0] is not None for row in result.rows) or bool(result.differences)


def _figure(result: QueryResult) -> str:
    """Write a result with each other one, so that no figure stands as if it were beyond doubt."""
    others = [
        f"{in_words(result, each.rows)} {each.other}" if each.other else each.usual
        for each in result.differences
    ]
    figure = in_words(result, result.rows)
    return f"{figure} ({'; '.join(others)})" if others else figure


def _are_rounded(results: list[QueryResult]) -> bool:
    is_share = any(PERCENT in result.units for result in results)
    values = (row[0] for result in results for row in result.rows)
    return any(
        isinstance(value, float) and round(value, 3 if is_share else 2) != round(value, 9)
        for value in values
    )


def _no_rows(table: Table, conditions: list[_Condition], where: str) -> str:
    if not conditions:
        return "That column has no figures. Check that the file was saved whole."
    columns = (_column(table, each.column) for each in conditions)
    held = (f" {column.name} holds values {column.about}." for column in columns if column.about)
    return f"There is no row with a figure where {where}.{''.join(held)}"
