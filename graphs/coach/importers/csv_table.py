"""Finding the header and the columns of Strava's `activities.csv`."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from graphs.coach.training.activity import folded
from graphs.errors import Failure

MAX_ROWS = 200_000
_HEADER_WITHIN = 30  # rows; a spreadsheet may have put a title above it
_MAX_CELL = 1_000_000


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
class CsvTable:
    """The rows of an export, with only the columns that matter.

    `columns` has a list for each field, since Strava repeats headings.
    """

    headings: list[str]
    columns: dict[str, list[int]]
    rows: list[tuple[int, dict[int, str]]] = field(default_factory=list)  # with their line
    broken: list[tuple[int, str]] = field(default_factory=list)

    @property
    def english(self) -> bool:
        return _letters(self.headings[self.columns["date"][0]]) in ("activitydate", "date")

    def cells(self, column: int) -> list[str]:
        return [row[column] for _, row in self.rows]


def has_stravas_header(text: str) -> bool:
    """Return True if the text has Strava's heading for dates. Any table may have `date`."""
    headings = {_letters(cell) for cell in re.split(r"[,;\t\r\n]", text)}
    return any(
        _letters(name) in headings for name in _HEADINGS["date"].split("|") if name != "date"
    )


def read_table(text: str) -> CsvTable:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    try:
        return _read(text.replace("\0", ""))
    except csv.Error as error:
        raise Failure(f"The file is not valid CSV ({error}). Use it as Strava sent it.") from None


def _read(text: str) -> CsvTable:
    delimiter, header = _find_header(text[:100_000])
    table = CsvTable(header, _columns(header))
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
