"""A query's result as Markdown, as a CSV file and as a chart."""

import csv
import io
from calendar import timegm
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

from graphs.errors import Failure
from graphs.reading.sheets.cells import escape_formula
from graphs.text import table_row
from graphs.tools.charts import MAX_SERIES, ChartKind, Panel, Series, draw
from graphs.tools.tables.query import QueryResult
from graphs.tools.tables.table import clipped

MOST_POINTS = {"bar": 40, "line": 1000}


def as_markdown(result: QueryResult, most_rows: int, most_chars: int) -> tuple[str, int]:
    """The first rows as a table, and how many of them fitted."""
    lines = [_line(result.columns), "|" + "---|" * len(result.columns)]
    for row in result.rows[:most_rows]:
        line = _line([_text(value) for value in row])
        if (most_chars := most_chars - len(line)) < 0:
            break
        lines.append(line)
    return "\n".join(lines), len(lines) - 2


def as_csv(result: QueryResult) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_text(value) if _is_number(value) else escape_formula(_text(value)) for value in row]
        for row in [result.columns, *result.rows]
    )
    return text.getvalue().encode("utf-8-sig")


def as_chart(result: QueryResult, kind: ChartKind, title: str) -> bytes:
    """The first column names the bars or points, and each column of numbers is a series."""
    if not result.rows:
        raise Failure("The result has no rows.")
    columns = list(zip(*result.rows, strict=True))
    series = [
        Series(name, [v if v is None else float(v) for v in values], list(map(_label, values)))
        for name, values in zip(result.columns[1:], columns[1:], strict=False)
        if any(map(_is_number, values)) and all(v is None or _is_number(v) for v in values)
    ]
    if not 0 < len(series) <= MAX_SERIES:
        raise Failure(f"A chart needs a column of names, then 1 to {MAX_SERIES} of numbers.")
    if len(result.rows) > MOST_POINTS[kind] or result.is_cut:
        raise Failure(f"A {kind} chart shows {MOST_POINTS[kind]:,} rows at most. Group or LIMIT.")
    names = [_text(value) or "(empty)" for value in columns[0]]
    if len(set(names)) < len(names):
        raise Failure("A chart needs one row for each name. Give each series a column of its own.")
    title = title or f"{', '.join(each.name for each in series)} by {result.columns[0]}"
    places = _places(columns[0]) if kind == "line" else []
    return draw(names, [Panel(kind, title, series)], result.columns[0], places)


def _places(values: Sequence[Any]) -> list[float]:
    """Where rising dates or numbers lie on an axis, so that a gap shows as one."""
    if all(isinstance(value, date) for value in values):
        values = [timegm(value.timetuple()) for value in values]
    is_rising = all(map(_is_number, values)) and all(a < b for a, b in pairwise(values))
    return list(map(float, values)) if is_rising else []


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: Any) -> str:
    if isinstance(value, float):  # a quotient; its last digits are noise
        value = Decimal(f"{value:.15g}")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)


def _label(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return "" if value is None else f"{value:,}"


def _line(cells: list[str]) -> str:
    return table_row(clipped(cell, 300) for cell in cells)
