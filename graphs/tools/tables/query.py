"""Read-only SQL over tables, on DuckDB. It runs in a worker, which keeps it to time and memory.

A query runs under the usual reading of its tables, and again under each other one. Only a reading
that gives another result is reported.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from graphs.reading.sheets.table import Column, TableDoubt
from graphs.tools.tables import syntax
from graphs.tools.tables.blanks import OTHER_RULES, BlankFiller, keep_unmatched
from graphs.tools.tables.catalogue import Catalogue, TableFile, TableReading, locked_engine
from graphs.tools.tables.results import Difference, QueryResult, Rows

_DAY_FIRST_ZONES = ("Europe/", "Africa/", "Australia/", "Asia/", "Pacific/Auckland")
_STAND_INS = ("987654321", "-987654321")  # for a broken cell, to see whether it matters
_MOST_STAND_INS = 8
_UNMATCHED = "Some rows have no match in the join."


class _Trial(NamedTuple):
    """What to say if any of the readings changes the result, or if there is none to try."""

    difference: Difference
    readings: Sequence[TableReading]
    doubt: TableDoubt | None = None


def run_query(sources: Mapping[str, TableFile], sql: str, timezone: str = "UTC") -> QueryResult:
    """Return a result with the doubts that change it, or raise `Failure` for a faulty query."""
    with locked_engine(sources, timezone) as engine:
        tree = syntax.parse(engine, sql)
        used = {name: sources[name] for name in syntax.tables_read(tree, sources)}
        return _Query(engine, sql, tree, used).result(timezone.startswith(_DAY_FIRST_ZONES))


class _Query:
    def __init__(
        self, engine: Any, sql: str, tree: syntax.Node, sources: Mapping[str, TableFile]
    ) -> None:
        self.engine, self.sql, self.tree, self.sources = engine, sql, tree, sources
        self.doubts = [doubt for source in sources.values() for doubt in source.table.doubts]
        every = [column for source in sources.values() for column in source.table.columns]
        names = syntax.names_in(tree)
        kinds = {node.get("type") for node in syntax.nodes(tree)}
        self.columns = [c for c in every if "STAR" in kinds or c.name.casefold() in names]
        self.has_join = "JOIN" in kinds  # an outer one makes blanks of its own
        if syntax.picks_columns(tree):  # any amount may be among them
            names |= {column.name.casefold() for column in every if column.unit_column}
        self.catalogue = Catalogue(engine, sources, names)

        swapped = {name for doubt in self.doubts for name in doubt.swaps}
        may_be_blank = {
            c.name.casefold(): c
            # Of two columns with one name, the one with blanks comes last, and so is kept.
            for c in sorted(every, key=lambda column: (column.has_gaps, bool(column.blanks)))
            if c.blanks or self.has_join or (c.is_number and c.name in swapped)
        }
        self.filler = BlankFiller(engine, syntax.with_aliases(tree, may_be_blank))

    def result(self, prefers_day_first: bool) -> QueryResult:
        import duckdb

        headings = self.catalogue.headings(self.sql)
        flipped = frozenset(d for d in self.doubts if d.is_date_order and prefers_day_first)
        tree = deepcopy(self.tree)
        filled = self.filler.as_nothing(tree)
        usual = TableReading(syntax.as_sql(self.engine, tree) if filled else self.sql, flipped)
        try:
            rows = self.catalogue.rows(usual)
        except duckdb.BinderException:  # it names an expression that the filling has changed
            usual, tree, filled = usual._replace(sql=self.sql), self.tree, []
            rows = self.catalogue.rows(usual)

        units = syntax.units_of(self.tree, headings, {c.name.casefold(): c for c in self.columns})
        if unit_column := self.catalogue.unit_column:
            headings, units = [*headings, unit_column], [*units, ""]
        trials = [*self._trials_of_cells(usual), *self._trials_of_blanks(usual, tree, filled)]
        notes = [self._place(s) + note for s in self.sources.values() for note in s.table.notes]
        notes += dict.fromkeys(column.note for column in self.columns if column.note)
        return QueryResult(
            headings,
            rows,
            units,
            tables=list(self.sources),
            is_by_unit=bool(unit_column),
            differences=self._differences(trials, usual, rows),
            notes=notes,
        )

    def _trials_of_cells(self, usual: TableReading) -> Iterator[_Trial]:
        """Yield a trial for each column with broken cells, and for each doubt about a table."""
        # The query's own numbers are tried too, as a condition may be looking for a broken cell.
        stand_ins = [*_STAND_INS, *syntax.numbers_in(self.tree)][:_MOST_STAND_INS]
        for source in self.sources.values():
            place = self._place(source)
            for column in source.table.columns:
                if column.broken and column in self.columns:
                    fact = f"{place}{column.name} has no usable value in {column.broken}."
                    probes = [usual._replace(stand_in=(column, number)) for number in stand_ins]
                    yield _Trial(Difference(fact, "incomplete"), probes if column.is_number else [])
            for doubt in source.table.doubts:
                if doubt.rows or any(column.name in doubt.swaps for column in self.columns):
                    difference = Difference(place + doubt.fact, *usual.words(doubt))
                    yield _Trial(difference, [usual.flipping(doubt)], doubt)

    def _trials_of_blanks(
        self, usual: TableReading, tree: syntax.Node, filled: list[Column]
    ) -> Iterator[_Trial]:
        """Yield a trial for each other way to treat blanks, and for rows that a join drops.

        `tree` is the usual query, which takes the blanks of the columns in `filled` as nothing.
        """

        def trial(fact: str, words: tuple[str, str], sql: str) -> _Trial:
            return _Trial(Difference(fact or _UNMATCHED, *words), [usual._replace(sql=sql)])

        if fact := self._blanks_in(filled):
            yield trial(fact, ("with those rows", "without them"), self.sql)
        elif filled and self.has_join:
            yield trial("", ("if what they lack counts as nothing", "if it is unknown"), self.sql)
        for rewrite, words in OTHER_RULES:
            other = deepcopy(tree)
            columns = rewrite(self.filler, other)
            fact = self._blanks_in(columns)
            if fact or (columns and self.has_join):
                yield trial(fact, words, syntax.as_sql(self.engine, other))
        other = deepcopy(tree)
        if keep_unmatched(other, {name: s.table.size for name, s in self.sources.items()}):
            yield trial("", ("without them", "with them"), syntax.as_sql(self.engine, other))

    def _differences(
        self, trials: Sequence[_Trial], usual: TableReading, rows: Rows
    ) -> list[Difference]:
        """Return the trials that change the result, and then all their doubts read together."""
        found: dict[str, Difference] = {}
        doubts = []
        for difference, readings, doubt in trials:
            if difference.fact in found:
                continue
            other = self._changed_rows(readings, rows) if readings else Rows()
            if other is not None:
                found[difference.fact] = difference._replace(rows=other)
                doubts += [doubt] if doubt else []
        differences = list(found.values())
        joint = self._changed_rows([usual.flipping(*doubts)], rows) if len(doubts) > 1 else None
        if joint and not any(self._are_same(joint, d.rows) for d in differences if d.other):
            words = " and ".join(usual.words(doubt)[1] for doubt in doubts)
            differences.append(Difference("", "", words, joint))
        return differences

    def _changed_rows(self, readings: Sequence[TableReading], usual: Rows) -> Rows | None:
        """Return the first result under these readings that is not the usual one."""
        import duckdb

        for reading in readings:
            try:
                rows = self.catalogue.rows(reading)
            except (duckdb.BinderException, duckdb.NotImplementedException):
                continue  # the query cannot be rewritten in this way
            except duckdb.DataError:  # a cell that the usual reading never meets
                return Rows()
            if not self._are_same(rows, usual):
                return rows
        return None

    def _are_same(self, rows: Rows, usual: Rows) -> bool:
        """Compare results. Order counts only if the query sorts, and empty groups never do."""
        node = self.tree["statements"][0]["node"]
        is_ordered = any(each["type"] == "ORDER_MODIFIER" for each in node["modifiers"])
        is_grouped = node.get("group_sets") or node.get("aggregate_handling") == "FORCE_AGGREGATES"
        figures = usual.figures if is_grouped else []
        first, second = rows.keys(figures), usual.keys(figures)
        return first == second if is_ordered else Counter(first) == Counter(second)

    def _blanks_in(self, columns: Sequence[Column]) -> str:
        """Say which rows these columns are blank in."""
        names = {column.name for column in columns}
        return " ".join(
            f"{self._place(source)}{column.name} is blank in {column.blanks}."
            for source in self.sources.values()
            for column in source.table.columns
            if column.blanks and column.name in names
        )

    def _place(self, source: TableFile) -> str:
        """Return the sheet's name to put before row numbers, if the query reads several sheets."""
        places = {(each.file, each.table.sheet) for each in self.sources.values()}
        return f"{source.table.sheet or source.file}: " if len(places) > 1 else ""
