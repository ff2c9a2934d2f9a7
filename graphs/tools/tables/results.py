"""A query's result in words, as Markdown, as a CSV file and as a chart."""

import csv
import io
from calendar import timegm
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple

from graphs.errors import Failure
from graphs.reading.sheets.cells import escape_formula, is_currency, listed
from graphs.reading.sheets.table import HOURS, PERCENT
from graphs.text.numerals import CURRENCY_SIGNS
from graphs.text.phrases import clipped
from graphs.text.rows import table_row
from graphs.tools.charts import MAX_SERIES, ChartKind, ChartPanel, Series, draw
from graphs.tools.tables.syntax import BY_ROW

_MOST_POINTS = {"bar": 40, "line": 1000}
Row = tuple[Any, ...]


class Rows(list[Row]):
    is_cut = False  # there were more

    @property
    def figures(self) -> list[int]:
        """The places of the columns that hold numbers."""
        columns = zip(*self, strict=True)
        return [n for n, values in enumerate(columns) if any(map(_is_number, values))]

    def keys(self, figures: Sequence[int]) -> list[Row]:
        """Return the rows in a form for comparing, without those that lack all these figures."""

        def key(value: Any) -> Any:
            if not value:
                return None  # 0 is as good as nothing
            return f"{value:.12g}" if type(value) is float else value  # its last digits are noise

        rows = (row for row in self if not figures or any(row[n] is not None for n in figures))
        return [tuple(map(key, row)) for row in rows]


class Difference(NamedTuple):
    """A doubt that changes a result."""

    fact: str  # "Row 12 is struck out."; empty if it only joins doubts that have been told
    usual: str  # "without row 12"
    other: str = ""  # "with row 12"; empty if there is no other result to give
    rows: Rows = Rows()


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: Rows
    units: list[str]  # of each column
    tables: list[str]  # those that the query read
    is_by_unit: bool  # it ran once for each unit, which the last column names
    differences: list[Difference]
    notes: list[str]

    @property
    def has_several_units(self) -> bool:
        return self.is_by_unit and len({row[-1] for row in self.rows}) > 1

    def units_in(self, row: Row) -> list[str]:
        own = row[-1] if self.is_by_unit else ""
        return [own if unit == BY_ROW else unit for unit in self.units]


def in_words(result: QueryResult, rows: Sequence[Row]) -> str:
    """Write the first few rows briefly enough for a sentence."""

    def words(row: Row) -> str:
        shows_unit = result.is_by_unit and BY_ROW in result.units
        cells = zip(row[:-1] if shows_unit else row, result.units_in(row), strict=False)
        return " ".join(clipped(_with_unit(value, unit), 40) for value, unit in cells).strip()

    return listed((words(row) or "nothing" for row in rows), 4, "; ") or "nothing"


def explain(result: QueryResult, difference: Difference) -> str:
    """Give both results in a sentence or two, for whoever reads the answer."""
    fact, usual, other, rows = difference
    if not other:
        return f"{fact} The result is {usual}."
    if max(len(result.rows), len(rows)) <= 3:
        first, second = in_words(result, result.rows), in_words(result, rows)
        both = f"{fact} The result is {first} {usual}, and {second} {other}."
        return both if fact else f"It is {second} {other}."
    before, after = set(result.rows), set(rows)
    if new := [row for row in rows if row not in before]:
        change = f"has {in_words(result, new)}"
    elif gone := [row for row in result.rows if row not in after]:
        change = f"lacks {in_words(result, gone)}"
    else:
        change = f"starts {in_words(result, rows[:3])}"
    said = f"The result {other} {change}."
    return f"{fact} This is the result {usual}. {said}" if fact else said


def _with_unit(value: Any, unit: str) -> str:
    """Write 0.075 as 7.5%, 41.75 hours as 41:45, and money to the cent or more finely."""
    if isinstance(value, Decimal) and value == int(value):
        value = int(value)
    if not _is_number(value) or not unit or unit in (PERCENT, HOURS):
        return _text(value, unit)
    if not is_currency(unit):
        return f"{_text(value)} {unit}"
    amount = abs(Decimal(f"{value:.2f}" if isinstance(value, float) else value))
    decimals = f"{amount:f}".partition(".")[2].rstrip("0")
    places = max(len(decimals), 2) if decimals else 0
    digits = f"{amount:,.{places}f}"
    sign = "-" if value < 0 else ""
    return f"{sign}{unit}{digits}" if unit[-1] in CURRENCY_SIGNS else f"{sign}{digits} {unit}"


def as_markdown(
    result: QueryResult, rows: Sequence[Row], most_rows: int, most_chars: int
) -> tuple[str, int]:
    """Return the first rows as a table, and how many of them fitted."""

    def cell(value: Any, unit: str) -> str:
        is_time = unit == HOURS and _is_number(value)
        return _text(value, unit) + (f" ({round(value, 4):g} hours)" if is_time else "")

    lines = [_line(result.columns), "|" + "---|" * len(result.columns)]
    for row in rows[:most_rows]:
        line = _line(list(map(cell, row, result.units_in(row))))
        most_chars -= len(line)
        if most_chars < 0:
            break
        lines.append(line)
    return "\n".join(lines), len(lines) - 2


def as_csv(result: QueryResult) -> bytes:
    """Return the whole result as a file, with the mark by which Excel knows UTF-8."""

    def cell(value: Any, unit: str) -> str:
        return _text(value, unit) if _is_number(value) else escape_formula(_text(value))

    text = io.StringIO()
    rows = [tuple(result.columns), *result.rows]
    csv.writer(text).writerows(map(cell, row, result.units_in(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def as_chart(result: QueryResult, kind: ChartKind, title: str) -> bytes:
    """Draw each column of numbers as a series, with the first column naming the bars or points."""
    if not result.rows:
        raise Failure("The result has no rows.")
    if result.has_several_units:
        raise Failure(f"One scale cannot show several units. Choose one by {result.columns[-1]}.")
    columns, units = list(zip(*result.rows, strict=True)), result.units_in(result.rows[0])
    series = [
        _series(name, values, unit)
        for name, values, unit in list(zip(result.columns, columns, units, strict=True))[1:]
        if any(map(_is_number, values)) and all(v is None or _is_number(v) for v in values)
    ]
    if not 0 < len(series) <= MAX_SERIES:
        raise Failure(f"A chart needs a column of names, then 1 to {MAX_SERIES} of numbers.")
    if len(result.rows) > _MOST_POINTS[kind] or result.rows.is_cut:
        raise Failure(f"A {kind} chart shows {_MOST_POINTS[kind]:,} rows at most. Group or LIMIT.")
    names = [_text(value) or "(empty)" for value in columns[0]]
    if len(set(names)) < len(names):
        raise Failure("A chart needs one row for each name. Give each series a column of its own.")
    title = title or f"{', '.join(each.name for each in series)} by {result.columns[0]}"
    places = _places(columns[0]) if kind == "line" else []
    return draw(names, [ChartPanel(kind, title, series)], result.columns[0], places)


def _series(name: str, values: Sequence[Any], unit: str) -> Series:
    scale = 100 if unit == PERCENT else 1
    points = [value if value is None else float(value) * scale for value in values]
    return Series(name, points, [_label(value, unit) for value in values])


def _places(values: Sequence[Any]) -> list[float]:
    """Return where rising dates or numbers lie on an axis, so that gaps between them show."""
    if all(isinstance(value, date) for value in values):
        values = [timegm(value.timetuple()) for value in values]
    is_rising = all(map(_is_number, values)) and all(a < b for a, b in pairwise(values))
    return list(map(float, values)) if is_rising else []


def _is_number(value: Any) -> bool:
    return type(value) in (int, Decimal) or (type(value) is float and isfinite(value))


def _text(value: Any, unit: str = "") -> str:
    if unit == PERCENT and _is_number(value):
        return f"{_text(float(value * 100))}%"
    if unit == HOURS and _is_number(value):
        minutes, seconds = divmod(round(abs(value) * 3600), 60)
        clock = f"{'-' if value < 0 else ''}{minutes // 60}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds else clock
    if isinstance(value, float):  # a quotient; its last digits are noise
        value = Decimal(f"{value:.15g}")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(value)


def _label(value: Any, unit: str) -> str:
    if value is not None and unit:
        return _with_unit(round(value, 4) if unit == PERCENT else value, unit)
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return "" if value is None else f"{value:,}"


def _line(cells: list[str]) -> str:
    return table_row(clipped(cell, 300) for cell in cells)
