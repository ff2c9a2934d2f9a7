"""One figure from one column, for a small model or none. Code writes the SQL."""

import re
from collections.abc import Mapping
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
_SIGN = r"[<>!=]=|<>|[<>=≠≤≥]|\bcontains\b"
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")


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
    """`where` is like `region = North and qty > 5`. To count whole rows, name no column.

    Each table that has the column gives its own figure, unless `place` names a file, a sheet or a
    table, or the column does: `Amount in March`.
    """
    clauses = _clauses(where)
    files = dict.fromkeys(source.file for source in sources.values())
    if not (named := _tables_called(place, sources)) and place.strip() and len(files) > 1:
        raise Failure(f"No table is called “{clipped(place)}”. The files are: {', '.join(files)}.")
    sources = named or sources
    sources, column = _holders(sources, column, operation, [clause[0] for clause in clauses])
    selects = {
        name: _select(name, s.table, column, operation, clauses) for name, s in sources.items()
    }
    function = _FUNCTIONS[operation]

    def run(*names: str) -> QueryResult:
        rows = " UNION ALL ".join(selects[name][0] for name in names)
        return run_query(sources, f"SELECT {function}(figure) FROM ({rows})", timezone)

    results = {_label(name, sources): run(name) for name in sources}
    if operation != "count" and not any(_has_figure(result) for result in results.values()):
        raise Failure(_no_rows(sources, clauses, where))
    notes = [
        f"{label}: {note}" if label else note
        for label, result in results.items()
        for note in [*(explain(result, each) for each in result.differences), *result.notes]
    ]
    figures = [_figure(result) + f" in {label}" * bool(label) for label, result in results.items()]
    layouts = {(s.file, *((c.name, c.unit) for c in s.table.columns)) for s in sources.values()}
    if len(sources) > 1 and len(layouts) == 1:
        figures.append(f"{_figure(run(*sources))} together")
    read = " and ".join(dict.fromkeys(source.file for source in sources.values()))
    subject = f"{operation} of {next(iter(selects.values()))[1]}" + f" where {where}" * bool(where)
    return QuerySummary(f"{read}: {subject} {_sign(results)} {'; '.join(figures)}", notes)


def _tables_called(place: str, sources: Mapping[str, TableFile]) -> dict[str, TableFile]:
    """Those with this name, title, sheet or file."""
    wanted = folded(place)
    return {n: s for n, s in sources.items() if wanted and wanted in map(folded, _names_of(n, s))}


def _holders(
    sources: Mapping[str, TableFile], column: str, operation: str, others: list[str]
) -> tuple[dict[str, TableFile], str]:
    """The tables that have the columns, and the column's name without that of any table."""
    column = "" if operation == "count" and column.strip() in ("", "*") else column
    head, _, place = column.rpartition(" in ")
    named = _tables_called(place, sources) if head else {}
    if named:
        sources, column = named, "" if head.lower() == "rows" else head
    wanted = [name for name in (column, *others) if name]
    holders = {n: s for n, s in sources.items() if all(_matches(s.table, name) for name in wanted)}
    holders = {n: s for n, s in holders.items() if not s.table.is_summary} or holders
    if len(holders) > _MOST_TABLES:
        raise Failure(
            f"Name one of the tables, as in “{operation} of {column} in {next(iter(holders))}”."
        )
    largest = max(sources, key=lambda name: sources[name].table.size)
    return holders or {largest: sources[largest]}, column


def _names_of(name: str, source: TableFile) -> list[str]:
    return [name, source.file, source.table.sheet, source.table.title]


def _label(name: str, sources: Mapping[str, TableFile]) -> str:
    """The plainest name that tells a table from the others."""
    if len(sources) == 1:
        return ""
    every = zip(*(_names_of(*each)[1:] for each in sources.items()), strict=True)
    distinct = (names for names in every if all(names) and len(set(names)) == len(names))
    return str(next(distinct, list(sources))[list(sources).index(name)])


def _select(
    name: str, table: Table, wanted: str, operation: str, clauses: list[tuple[str, str, str]]
) -> tuple[str, str]:
    """SQL for the values to summarise, and what to call them."""
    column = _column(table, wanted) if wanted else None
    is_dated = column and column.type != "VARCHAR" and operation in ("min", "max")
    if column and not (column.is_number or is_dated or operation == "count"):
        numeric = listed((each.name for each in table.columns if each.is_number), 20) or "none"
        raise Failure(f"{column.name} is not a column of numbers. These are: {numeric}.")
    conditions = [_condition(_column(table, subject), *rest) for subject, *rest in clauses]
    value = quoted(column.name) if column else "1"
    if column and operation == "count":  # which has no unit
        value = f"CASE WHEN {value} IS NOT NULL THEN 1 END"
    sql = f"SELECT {value} AS figure FROM {quoted(name)} WHERE {' AND '.join(conditions) or 'true'}"
    return sql, column.name if column else "rows"


def _matches(table: Table, name: str) -> list[Column]:
    """Finds a column despite case and spacing, or by whole words of its name."""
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


def _clauses(where: str) -> list[tuple[str, str, str]]:
    """Each condition's column, sign and value."""
    if len(where) > _MAX_CHARACTERS:
        raise Failure(f"A condition can have {_MAX_CHARACTERS:,} characters at most.")
    pieces: list[str] = []
    for piece in re.split(r"(?= and )", " ".join(where.split()), flags=re.IGNORECASE):
        # An "and" with no condition on one side of it is part of a name: Trinidad and Tobago.
        if pieces and not (re.search(_SIGN, piece) and re.search(_SIGN, pieces[-1])):
            pieces[-1] += piece
        elif piece:
            pieces.append(piece[5:] if pieces else piece)
    clauses = []
    for piece in pieces:
        parts = [part.strip(" \"'`“”") for part in re.split(f"({_SIGN})", piece)]
        if len(parts) != 3:
            raise Failure(
                f"“{clipped(piece, 60)}” is not a condition. Write it like: region = North and"
                " amount > 100. The signs are = != < <= > >= and contains; there is no “or”."
            )
        clauses.append((parts[0], _SPELLINGS.get(parts[1], parts[1]), parts[2]))
    return clauses


def _condition(column: Column, sign: str, wanted: str) -> str:
    name, text = quoted(column.name), literal(wanted.lower())
    as_text = f"lower({name}::VARCHAR)"
    if sign == "contains":
        return f"contains({as_text}, {text})"
    if not wanted and sign in ("=", "!="):
        return f"{name} IS {'NOT ' * (sign == '!=')}NULL"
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
    """With each other result, so that no figure stands as if it were beyond doubt."""
    others = [
        f"{in_words(result, each.rows)} {each.other}" if each.other else each.usual
        for each in result.differences
    ]
    return in_words(result, result.rows) + f" ({'; '.join(others)})" * bool(others)


def _sign(results: Mapping[str, QueryResult]) -> str:
    is_share = any(PERCENT in result.units for result in results.values())
    values = (row[0] for result in results.values() for row in result.rows)
    is_rounded = any(
        isinstance(value, float) and round(value, 3 if is_share else 2) != round(value, 9)
        for value in values
    )
    return "≈" if is_rounded else "="


def _no_rows(
    sources: Mapping[str, TableFile], clauses: list[tuple[str, str, str]], where: str
) -> str:
    if not clauses:
        return "That column has no figures. Check that the file was saved whole."
    table = next(iter(sources.values())).table
    columns = (_column(table, subject) for subject, _, _ in clauses)
    held = (f" {column.name} holds values {column.about}." for column in columns if column.about)
    return f"There is no row with a figure where {where}.{''.join(held)}"
