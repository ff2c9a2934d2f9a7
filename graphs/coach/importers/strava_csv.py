"""Strava's `activities.csv`, row by row."""

import re
from contextlib import suppress
from statistics import median

from graphs.coach.importers.cells import (
    DateOrder,
    date_order,
    read_moment,
    read_number,
    read_seconds,
)
from graphs.coach.importers.csv_table import CsvTable, has_stravas_header, read_table
from graphs.coach.training.activity import Activity, ParsedFile, sport_named
from graphs.coach.training.units import METRES_IN, UNIT, unit_named
from graphs.reading.encoding import decode
from graphs.reading.sheets.cells import is_blank, proven_mark

Row = dict[int, str]
_SAMPLE = 500  # rows that decide a column's unit


def is_export(opening: bytes) -> bool:
    """Return True if a file that starts with these bytes is Strava's export."""
    return has_stravas_header(decode(opening[: len(opening) // 2 * 2]))


def read_export(data: bytes, order: DateOrder | None = None) -> ParsedFile:
    table = read_table(decode(data))
    dates = ((line, row[table.columns["date"][0]]) for line, row in table.rows)
    reader = _RowReader(table, order or date_order(dates, english=table.english))
    activities, bad = [], list(table.broken)
    for line, row in table.rows:
        try:
            activities.append(reader.activity(row))
        except ValueError as error:
            bad.append((line, str(error)))
    return ParsedFile(
        activities, [f"line {line}: {why}" for line, why in sorted(bad)], reader.notes
    )


class _RowReader:
    """Reads rows by what the whole table shows of its decimal marks and units."""

    def __init__(self, table: CsvTable, order: DateOrder) -> None:
        self._table, self._order = table, order
        self._marks = {
            column: proven_mark(table.cells(column))
            for name in ("distance", "moving", "elapsed", "heart_rate")
            for column in table.columns.get(name, ())
        }
        self.notes: list[str] = []
        self._scales = self._distance_scales()

    def activity(self, row: Row) -> Activity:
        started = read_moment(self._text(row, "date"), self._order)
        if not (kind := self._text(row, "type")):
            raise ValueError("it has no activity type")
        sport = sport_named(kind[:60])
        metres = self._metres(row, swim=sport == "swim")
        if metres is None and sport != "other":
            raise ValueError("it has no distance")
        # A spreadsheet turns a long id into 1.2E+10, which no longer tells rows apart.
        number = re.fullmatch(r"(\d{1,20})(\.0+)?", self._text(row, "id"))
        key = f"strava:{number[1]}" if number else f"row:{started}:{sport}:{metres or 0:.0f}"
        name = self._text(row, "name") or kind
        return Activity(
            key, "file", started, sport, name, metres or 0, self._seconds(row), self._pulse(row)
        ).checked()

    def _text(self, row: Row, name: str) -> str:
        return row[self._table.columns[name][0]] if name in self._table.columns else ""

    def _metres(self, row: Row, *, swim: bool) -> float | None:
        for column, scale in self._scales.items():
            if not is_blank(row[column]):
                value = read_number(row[column], self._marks[column], large=swim or scale == 1)
                # The column of kilometres gives swims in metres.
                return value if swim and value >= 50 else value * scale
        return None

    def _seconds(self, row: Row) -> float:
        for name in ("moving", "elapsed"):
            for column in self._table.columns.get(name, ()):
                if is_blank(row[column]):
                    continue
                if seconds := read_seconds(row[column], self._marks[column]):
                    return seconds
        return 0

    def _pulse(self, row: Row) -> float | None:
        for column in self._table.columns.get("heart_rate", ()):
            with suppress(ValueError):
                return read_number(row[column], self._marks[column], large=False)
        return None

    def _distance_scales(self) -> dict[int, float]:
        """Return the metres in one unit of each Distance column, the most exact column first.

        Strava gives the distance twice: in kilometres or miles, and then in metres.
        """
        columns = self._table.columns["distance"][:2]
        samples = {column: self._sample(column) for column in columns}
        first, second = columns[0], columns[-1]
        both = samples[first].keys() & samples[second].keys() if first != second else ()
        if not both:
            return {c: self._lone_scale(c, samples[c], repeated=c != first) for c in columns[::-1]}
        ratio = median(samples[second][line] / samples[first][line] for line in both)
        if ratio < 0.5:
            first, second, ratio = second, first, 1 / ratio
        if ratio < 2:  # the same unit twice, or 10,028 m read as 10.028
            return {first: self._lone_scale(first, samples[first], repeated=False)}
        return {second: 1, first: METRES_IN["mi" if 1500 < ratio < 1700 else "km"]}

    def _lone_scale(self, column: int, sample: dict[int, float], *, repeated: bool) -> float:
        """Return the metres in one unit of a column that no other column can be compared with."""
        heading = self._table.headings[column]
        if unit := re.search(rf"[(\[]({UNIT})[)\]]", heading, re.I):
            return METRES_IN[unit_named(unit[1])]
        if repeated or not sample:
            return 1 if repeated else METRES_IN["km"]
        if median(sample.values()) >= 500:  # no one covers 500 km on a usual day
            return 1
        self.notes.append(
            'The file has no distance in metres, so I read "Distance" as kilometres. '
            'If it is miles, name the column "Distance (mi)".'
        )
        return METRES_IN["km"]

    def _sample(self, column: int) -> dict[int, float]:
        """Return some distances by line, without swims, which have a unit of their own."""
        sample = {}
        for line, row in self._table.rows:
            with suppress(ValueError):
                value = read_number(row[column], self._marks[column], large=False)
                if value > 0 and sport_named(self._text(row, "type")[:60]) != "swim":
                    sample[line] = value
            if len(sample) == _SAMPLE:
                break
        return sample
