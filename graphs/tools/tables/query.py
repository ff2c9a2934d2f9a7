"""Read-only SQL over tables, on DuckDB. It runs in a worker, which keeps it to time and memory.

A query runs under the usual reading of its tables, and again under each other one. Only a reading
that gives another result is reported.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from graphs.errors import Failure
from graphs.reading.sheets.table import Column, TableDoubt, literal, quoted
from graphs.tools.tables import syntax
from graphs.tools.tables.blanks import RULES, Rewriter, Rule, keep_unmatched
from graphs.tools.tables.catalogue import TableFile
from graphs.tools.tables.results import Difference, QueryResult, Rows

MAX_ROWS = 10_000
MAX_RESULT_CHARS = 2_000_000
SHEET_ROW = "sheet_row"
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
_DAY_FIRST_ZONES = ("Europe/", "Africa/", "Australia/", "Asia/", "Pacific/Auckland")
_STAND_INS = ("987654321", "-987654321")  # for a broken cell, to see whether it matters
_MOST_STAND_INS, _MOST_UNITS = 8, 30
_UNMATCHED = "Some rows have no match in the join."
_FILLED = ("if what they lack counts as nothing", "if it is unknown")


class _Reading(NamedTuple):
    sql: str
    others: tuple[TableDoubt, ...] = ()  # the doubts that are read the other way
    stand_in: tuple[Column, str] | None = None

    def flipped(self, *doubts: TableDoubt) -> "_Reading":
        """With these doubts read the opposite way."""
        every = [*self.others, *doubts]
        return self._replace(others=tuple(d for d in every if sum(d is e for e in every) == 1))

    def words(self, doubt: TableDoubt) -> tuple[str, str]:
        """For this reading of the doubt, and for the opposite one."""
        is_other = any(doubt is each for each in self.others)
        return (doubt.other, doubt.usual) if is_other else (doubt.usual, doubt.other)


def run_query(sources: Mapping[str, TableFile], sql: str, timezone: str = "UTC") -> QueryResult:
    """Raises `Failure` with what is wrong with the query."""
    import duckdb

    with duckdb.connect(config=dict(_CONFIG)) as engine:
        try:
            engine.execute("SET TimeZone = ?", [timezone])  # for current_date
            engine.execute("SET allowed_paths = ?", [[source.path for source in sources.values()]])
            engine.execute("SET enable_external_access = false")  # no files, network or extensions
            engine.execute("SET lock_configuration = true")
            tree = syntax.parse(engine, sql)
            used = {name: sources[name] for name in syntax.tables_read(tree, sources)}
            return _Query(engine, sql, tree, used).result(timezone.startswith(_DAY_FIRST_ZONES))
        except duckdb.OutOfMemoryException:
            raise Failure(f"The query needs more than {_ENGINE_MEMORY}. Narrow it down.") from None
        except duckdb.Error as error:
            raise Failure(f"The query failed. {str(error)[:600]}") from None


class _Query:
    def __init__(
        self, engine: Any, sql: str, tree: syntax.Node, sources: Mapping[str, TableFile]
    ) -> None:
        self.engine, self.sql, self.tree, self.sources = engine, sql, tree, sources
        self.units: list[str] = []  # if it would mix them, it runs for each
        self.names = syntax.names_in(self.tree)
        every = [column for source in self.sources.values() for column in source.table.columns]
        kinds = {node.get("type") for node in syntax.nodes(self.tree)}
        self.columns = [c for c in every if "STAR" in kinds or c.name.casefold() in self.names]
        self.has_join = "JOIN" in kinds  # an outer one makes blanks of its own
        in_doubt = {name for s in sources.values() for d in s.table.doubts for name in d.swaps}
        blank = {
            c.name.casefold(): c
            for c in sorted(every, key=lambda column: (column.has_gaps, bool(column.blanks)))
            if c.blanks or self.has_join or (c.is_number and c.name in in_doubt)
        }
        self.rewriter = Rewriter(self.engine, syntax.with_aliases(self.tree, blank))
        self.unit_columns = {
            name: column.unit_column
            for name, source in self.sources.items()
            for column in source.table.columns
            if column.unit_column
            and column.name.casefold() in self.names
            and column.unit_column.casefold() not in self.names
        }

    def result(self, prefers_day_first: bool) -> QueryResult:
        import duckdb

        doubts = [doubt for source in self.sources.values() for doubt in source.table.doubts]
        others = tuple(doubt for doubt in doubts if doubt.is_date_order and prefers_day_first)
        self._create_views(_Reading(self.sql))
        names = self.engine.sql(self.sql).columns
        self.units = self._units()
        try:
            rows = self._rows(usual := _Reading(self._rewritten()[0], others))
        except duckdb.BinderException:  # it names an expression that the rewriting has changed
            rows = self._rows(usual := _Reading(self.sql, others))

        units = syntax.units_of(self.tree, names, {c.name.casefold(): c for c in self.columns})
        result = QueryResult(names, rows, units, list(self.sources))
        if self.units:
            unit_column = next(iter(self.unit_columns.values()))
            result = replace(
                result, columns=[*names, unit_column], units=[*units, ""], is_by_unit=True
            )
        for difference, readings in self._other_readings(usual):
            found = (self._other_rows(reading, rows) for reading in readings)
            other = next((each for each in found if each is not None), None)
            is_new = all(each.fact != difference.fact for each in result.differences)
            if is_new and (other is not None or not readings):
                result.differences.append(difference._replace(rows=other or Rows()))
        result.differences += self._together(usual, result)
        result.notes += [
            self._place(s) + note for s in self.sources.values() for note in s.table.notes
        ]
        result.notes += dict.fromkeys(column.note for column in self.columns if column.note)
        return result

    def _place(self, source: TableFile) -> str:
        """Where a row number belongs, if the query reads several sheets."""
        places = {(each.file, each.table.sheet) for each in self.sources.values()}
        return f"{source.table.sheet or source.file}: " if len(places) > 1 else ""

    def _other_readings(self, usual: _Reading) -> Iterator[tuple[Difference, list[_Reading]]]:
        """What to say if any of the readings gives another result, or if none can be tried."""
        # With the query's own numbers, as a broken cell may be the one that a condition looks for.
        stand_ins = [*_STAND_INS, *syntax.numbers_in(self.tree)][:_MOST_STAND_INS]
        for source in self.sources.values():
            place = self._place(source)
            for column in (c for c in source.table.columns if c.broken and c in self.columns):
                fact = f"{place}{column.name} has no usable value in {column.broken}."
                probes = [usual._replace(stand_in=(column, number)) for number in stand_ins]
                yield Difference(fact, "incomplete"), probes if column.is_number else []
            for doubt in source.table.doubts:
                if doubt.rows or any(column.name in doubt.swaps for column in self.columns):
                    yield (
                        Difference(place + doubt.fact, *usual.words(doubt)),
                        [usual.flipped(doubt)],
                    )
        for rule in RULES:
            sql, columns = self._rewritten(rule)
            names = {column.name for column in columns}
            facts = [
                f"{self._place(source)}{column.name} is blank in {column.blanks}."
                for source in self.sources.values()
                for column in source.table.columns
                if column.blanks and column.name in names
            ]
            if sql != usual.sql and (facts or self.has_join):
                words = _FILLED if rule.is_usual and not facts else (rule.usual, rule.other)
                yield Difference(" ".join(facts) or _UNMATCHED, *words), [usual._replace(sql=sql)]
        sizes = {name: source.table.size for name, source in self.sources.items()}
        if keep_unmatched(tree := syntax.parse(self.engine, usual.sql), sizes):
            unmatched = Difference(_UNMATCHED, "without them", "with them")
            yield unmatched, [usual._replace(sql=syntax.as_sql(self.engine, tree))]

    def _together(self, usual: _Reading, result: QueryResult) -> list[Difference]:
        """The result with all the doubts that change it read the other way, unless it is given."""
        facts = {difference.fact for difference in result.differences}
        doubts = [
            doubt
            for source in self.sources.values()
            for doubt in source.table.doubts
            if self._place(source) + doubt.fact in facts
        ]
        rows = self._other_rows(usual.flipped(*doubts), result.rows) if len(doubts) > 1 else None
        if not rows or any(self._are_same(rows, d.rows) for d in result.differences if d.other):
            return []
        return [Difference("", "", " and ".join(usual.words(d)[1] for d in doubts), rows)]

    def _rewritten(self, flipped: Rule | None = None) -> tuple[str, list[Column]]:
        """The query with one rule for blanks reversed, and the columns that this rule is about."""
        tree = deepcopy(self.tree)
        rules = [rule for rule in RULES if rule.is_usual != (rule is flipped)]
        touched = {rule: rule.rewrite(self.rewriter, tree) for rule in rules}
        sql = syntax.as_sql(self.engine, tree) if any(touched.values()) else self.sql
        if flipped and flipped.is_usual:
            return sql, flipped.rewrite(self.rewriter, tree)
        return sql, touched[flipped] if flipped else []

    def _other_rows(self, reading: _Reading, usual: Rows) -> Rows | None:
        """The result under this reading, if it is not the usual one."""
        import duckdb

        with suppress(duckdb.BinderException, duckdb.NotImplementedException):
            try:
                rows = self._rows(reading)
            except duckdb.DataError:  # a cell that the usual reading never meets
                return Rows()
            if not self._are_same(rows, usual):
                return rows
        return None

    def _are_same(self, rows: Rows, usual: Rows) -> bool:
        node = self.tree["statements"][0]["node"]
        is_ordered = any(each["type"] == "ORDER_MODIFIER" for each in node["modifiers"])
        is_grouped = node.get("group_sets") or node.get("aggregate_handling") == "FORCE_AGGREGATES"
        gather, figures = list if is_ordered else Counter, usual.figures if is_grouped else []
        return bool(gather(rows.keys(figures)) == gather(usual.keys(figures)))

    def _units(self) -> list[str]:
        """The currencies or other units that the query would mix, in the table's order."""
        units: dict[str, None] = {}
        for name, column in self.unit_columns.items():
            _, table, path = self.sources[name]
            index = [each.name for each in table.columns].index(column)
            query = (
                f"SELECT coalesce(c{index}, '') FROM read_parquet(?) GROUP BY 1 ORDER BY min(row)"
            )
            units |= dict.fromkeys(
                unit for (unit,) in self.engine.execute(query, [path]).fetchall()
            )
        if len(units) > _MOST_UNITS:
            raise Failure(f"The amounts are in {len(units)} units. Group by the unit's column.")
        return list(units)

    def _rows(self, reading: _Reading) -> Rows:
        if not self.units:
            self._create_views(reading)
            return self._fetch(reading.sql)
        rows = Rows()
        for unit in self.units:
            self._create_views(reading, unit)
            part = self._fetch(reading.sql)
            rows.is_cut |= part.is_cut
            rows += [(*row, unit) for row in part if any(row) or (unit and set(row) != {None})]
        return rows

    def _create_views(self, reading: _Reading, unit: str | None = None) -> None:
        for name, source in self.sources.items():
            table, conditions = source.table, ["true"]
            swaps: dict[str, str] = {}
            for doubt in table.doubts:
                is_other = any(doubt is each for each in reading.others)
                swaps |= doubt.swaps if is_other else {}
                if doubt.rows and doubt.is_counted == is_other:
                    conditions.append(f"NOT {doubt.rows}")
            selected = [f"row AS {SHEET_ROW}"] if SHEET_ROW in self.names else []
            probed, number = reading.stand_in or (None, "")
            probe = next((f"b{n}" for n, each in enumerate(table.columns) if each is probed), "")
            for index, column in enumerate(table.columns):
                value = swaps.get(column.name, f"c{index}")
                if probe and column.broken and column.is_number:  # one may mask another in its row
                    value = f"if({probe} AND b{index}, {number}, {value})"
                if column.type.startswith("DECIMAL") and _INTERPOLATES.search(self.sql):
                    value += f"::DECIMAL(38,{int(column.type[11:-1]) + 2})"
                if unit is not None and column.name == self.unit_columns.get(name):
                    conditions.append(f"coalesce({value}, '') = {literal(unit)}")
                selected.append(f"{value} AS {quoted(column.name)}")
            self.engine.execute(
                f"CREATE OR REPLACE VIEW {quoted(name)} AS SELECT {', '.join(selected)}"
                f" FROM read_parquet({literal(source.path)}) WHERE {' AND '.join(conditions)}"
            )

    def _fetch(self, sql: str) -> Rows:
        types = self.engine.sql(sql).types
        casts = (f"#{n}{'::VARCHAR' * (t.id in _SHOWN_AS_TEXT)}" for n, t in enumerate(types, 1))
        query = f"SELECT {', '.join(casts)} FROM query(?) LIMIT {MAX_ROWS + 1}"
        rows, room = Rows(), MAX_RESULT_CHARS
        for row in self.engine.execute(query, [sql]).fetchall():
            room -= sum(len(str(value)) + 1 for value in row)
            if room < 0 or len(rows) == MAX_ROWS:
                rows.is_cut = True
                break
            rows.append(row)
        return rows
