"""Reads Strava's `activities.csv`: it finds the header and columns, and then reads each row."""

import csv
import io
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

from graphs.coach.importers.cells import (
    DateOrder,
    date_order,
    read_moment,
    read_number,
    read_seconds,
)
from graphs.coach.training.activity import Activity, ParsedFile, folded, sport_named
from graphs.coach.training.units import METRES_IN, UNIT, unit_named
from graphs.errors import Failure
from graphs.reading.encoding import decode
from graphs.reading.sheets.cells import is_blank, proven_mark

Row = dict[int, str]  # cells by column

MAX_ROWS = 200_000
_HEADER_WITHIN = 30  # rows; a spreadsheet may have put a title above it
_MAX_CELL = 1_000_000
_SAMPLE = 500  # rows that decide a column's unit


def _letters(heading: str) -> str:
    """Return a heading's letters, without a unit in brackets or the ".1" of a repeated name."""
    return re.sub(r"[^a-z]", "", folded(re.split(r"[(\[]", heading[:80])[0]))


# English, German, French and Spanish, then older and regional spellings.
_HEADINGS = {
    "id": "Activity ID|Aktivitäts-ID|ID de l'activité|ID de actividad|ID de la actividad|id",
    "date": "Activity Date|Aktivitätsdatum|Date de l'activité|Fecha de la actividad"
    "|Fecha de actividad|date",
    "name": "Activity Name|Name der Aktivität|Nom de l'activité|Nombre de la actividad"
    "|Aktivitätsname|name",
    "type": "Activity Type|Aktivitätsart|Type d'activité|Tipo de actividad|Aktivitätstyp|type",
    "distance": "Distance|Distanz|Distancia|Entfernung|Strecke",
    "elapsed": "Elapsed Time|Verstrichene Zeit|Temps écoulé|Tiempo transcurrido",
    "moving": "Moving Time|Bewegungszeit|Durée de déplacement|Tiempo en movimiento"
    "|Temps de déplacement|Temps en mouvement",
    "heart_rate": "Average Heart Rate|Durchschnittliche Herzfrequenz|Fréquence cardiaque moyenne"
    "|Ritmo cardiaco promedio|Frecuencia cardiaca media|Frecuencia cardiaca promedio"
    "|Ritmo cardiaco medio",
}
_FIELDS = {_letters(name): key for key, names in _HEADINGS.items() for name in names.split("|")}
_REQUIRED = {"date": "Activity Date", "type": "Activity Type", "distance": "Distance"}


@dataclass
class _ExportTable:
    """The rows of an export, with only the columns that matter.

    `columns` has a list for each field, since Strava repeats headings.
    """

    headings: list[str]
    columns: dict[str, list[int]]
    rows: list[tuple[int, Row]] = field(default_factory=list)  # with their line
    broken: list[tuple[int, str]] = field(default_factory=list)

    @property
    def english(self) -> bool:
        return _letters(self.headings[self.columns["date"][0]]) in ("activitydate", "date")

    def cells(self, column: int) -> list[str]:
        return [row[column] for _, row in self.rows]


def is_export(opening: bytes) -> bool:
    """Return True if a file that starts with these bytes is Strava's export."""
    text = decode(opening[: len(opening) // 2 * 2])  # whole characters, if it is UTF-16
    headings = {_letters(cell) for cell in re.split(r"[,;\t\r\n]", text)}
    own = (name for name in _HEADINGS["date"].split("|") if name != "date")  # any table has that
    return any(_letters(name) in headings for name in own)


def read_export(data: bytes, order: DateOrder | None = None) -> ParsedFile:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    try:
        table = _read_table(decode(data).replace("\0", ""))
    except csv.Error as error:
        raise Failure(f"The file is not valid CSV ({error}). Use it as Strava sent it.") from None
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


def _read_table(text: str) -> _ExportTable:
    delimiter, header = _find_header(text[:100_000])
    table = _ExportTable(header, _columns(header))
    wanted = [column for columns in table.columns.values() for column in columns]
    needed = max(table.columns[name][0] for name in _REQUIRED)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    next(row for row in reader if row == header)
    end = reader.line_num
    for row in reader:
        line, end = end + 1, reader.line_num
        if not any(cell.strip() for cell in row) or row[:3] == header[:3]:
            continue
        if len(table.rows) + len(table.broken) == MAX_ROWS:
            raise Failure(f"The file has over {MAX_ROWS:,} rows, which is the limit. Split it.")
        if len(row) <= needed or any(cell.strip() for cell in row[len(header) :]):
            runs_on = f", and runs on to line {end}" if end > line else ""
            table.broken.append((line, f"it has {len(row)} of {len(header)} columns{runs_on}"))
        else:
            table.rows.append((line, {c: row[c].strip() if c < len(row) else "" for c in wanted}))
    return table


def _find_header(start: str) -> tuple[str, list[str]]:
    """Return the delimiter and the row that give the most of Strava's headings."""
    candidates = []
    for delimiter in ",;\t|":
        lines = io.StringIO(start, newline=None)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        candidates += [(delimiter, row) for row in islice(rows, _HEADER_WITHIN)]
    if not candidates:
        raise Failure("The file is empty.")
    delimiter, header = max(candidates, key=lambda candidate: len(_columns(candidate[1])))
    columns = _columns(header)
    if len(columns) < 2:
        raise Failure(
            "This does not look like Strava's activities.csv in English, German, French or "
            "Spanish. Set Strava to one of those languages and export again, or send GPX, TCX "
            "or FIT files."
        )
    if missing := [name for key, name in _REQUIRED.items() if key not in columns]:
        raise Failure(f"The file has no column {' or '.join(missing)}. Use it as Strava sent it.")
    return delimiter, header


def _columns(header: list[str]) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for index, heading in enumerate(header[:500]):
        if key := _FIELDS.get(_letters(heading)):
            columns[key].append(index)
    # Newer exports have a "Type" that is not the sport, besides "Activity Type".
    for key in columns.keys() & {"id", "date", "name", "type"}:
        columns[key].sort(key=lambda index: -len(_letters(header[index])))
    return dict(columns)


class _RowReader:
    """Reads rows by what the whole table shows of its decimal marks and units."""

    def __init__(self, table: _ExportTable, order: DateOrder) -> None:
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
