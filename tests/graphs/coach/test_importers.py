import gzip
import io
import re
import struct
import zipfile
from datetime import UTC, datetime

import pytest
from fitdecode.utils import compute_crc

from graphs.coach.importers import files
from graphs.coach.importers.files import read_file
from graphs.coach.importers.tracks import TrackPoint, summarise
from graphs.errors import Failure

STARTED = int(datetime(2026, 3, 4, 18, 5, tzinfo=UTC).timestamp())
ENGLISH = (
    "Activity ID,Activity Date,Activity Type,Distance,Moving Time,Distance\n"
    '1,"Mar 4, 2026, 6:05:00\u202fPM",Run,8.05,2530,8050.0\n'
)
GPX = """<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><type>running</type>
<trkseg><trkpt lat="0" lon="0"><time>2026-03-04T18:05:00Z</time></trkpt>
<trkpt lat="0" lon="0.07232"><time>2026-03-04T18:47:10Z</time></trkpt></trkseg></trk></gpx>"""
TCX = """<TrainingCenterDatabase xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2">
<Activities><Activity Sport="Running"><Id>2026-03-04T18:05:00Z</Id>
<Lap StartTime="2026-03-04T18:05:00Z">
<TotalTimeSeconds>2530</TotalTimeSeconds><DistanceMeters>8050</DistanceMeters></Lap>
</Activity></Activities></TrainingCenterDatabase>"""


def fit():
    """One session message: start time, sport, timer time and distance."""
    definition = struct.pack("<BBBHB", 0x40, 0, 0, 18, 4) + bytes(
        [2, 4, 0x86, 5, 1, 0, 8, 4, 0x86, 9, 4, 0x86]
    )
    body = definition + struct.pack("<BIBII", 0, STARTED - 631_065_600, 1, 2_530_000, 805_000)
    return fit_file(body)


def fit_file(body):
    whole = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body
    return whole + struct.pack("<H", compute_crc(whole))


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


FORMS = {
    "english": ENGLISH.encode("utf-8-sig"),
    "german": "Aktivitäts-ID;Aktivitätsdatum;Aktivitätsart;Distanz;Bewegungszeit\n"
    "1;04.03.2026, 18:05:00;Lauf;8,05;2530\n".encode("cp1252"),
    "french": "ID de l'activité,Date de l'activité,Type d'activité,Distance,Durée de déplacement\n"
    '1,"4 mars 2026, 18:05:00",Course à pied,"8,05",2530\n'.encode(),
    "spanish": "ID de actividad,Fecha de la actividad,Tipo de actividad,Distancia,"
    'Tiempo en movimiento\n1,"4 mar 2026, 18:05:00",Carrera,"8,05",2530\n'.encode("utf-16"),
    "zip": zipped("export/activities.csv", ENGLISH),
    "gpx": GPX.encode(),
    "tcx": TCX.encode(),
    "fit": gzip.compress(fit()),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_run_in_every_form(form):
    (run,) = read_file(io.BytesIO(FORMS[form])).activities
    assert (run.sport, run.started, run.seconds) == ("run", STARTED, 2530)
    assert run.metres == pytest.approx(8050, rel=0.002)


def test_bad_rows_are_named_and_the_rest_are_kept():
    found = read_file(io.BytesIO(f"{ENGLISH}2,someday,Run,5,1,5000\n".encode()))
    assert (len(found.activities), found.skipped[0][:7]) == (1, "line 3:")


def test_ambiguous_dates_are_refused_until_their_order_is_given():
    data = b"Activity ID,Activity Date,Activity Type,Distance\n1,04/03/2026 18:05,Run,8\n"
    with pytest.raises(Failure, match="--dates"):
        read_file(io.BytesIO(data))
    assert read_file(io.BytesIO(data), "day-first").activities[0].started == STARTED


def test_an_archive_is_not_unpacked_past_the_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_CSV", files.MB)
    with pytest.raises(Failure, match="over 1 MB"):
        read_file(io.BytesIO(zipped("activities.csv", ENGLISH * 20_000)))


@pytest.mark.parametrize(
    "text",
    [
        GPX.replace("</trkpt>", "</trkpt><trkpt><time>2026-03-04T18:20:00Z</time></trkpt>", 1),
        GPX.replace("</trkpt>", '</trkpt><trkpt lat="" lon="NaN"><ele/><time/></trkpt>', 1),
        TCX.replace('StartTime="2026-03-04T18:05:00Z"', ""),
        TCX.replace(
            "<DistanceMeters>8050</DistanceMeters>",
            "<Track>"
            + "".join(
                "<Trackpoint><Position><LatitudeDegrees>0</LatitudeDegrees>"
                f"<LongitudeDegrees>{east}</LongitudeDegrees></Position></Trackpoint>"
                for east in (0, 0.07232)
            )
            + "</Track>",
        ),
    ],
    ids=["no position", "empty fields", "no lap start", "no distance"],
)
def test_what_a_device_left_out_comes_from_the_rest_of_the_file(text):
    (run,) = read_file(io.BytesIO(text.encode())).activities
    assert (run.started, run.seconds, round(run.metres, -1)) == (STARTED, 2530, 8050)


def test_no_distance_is_named_and_so_is_the_true_cause_of_a_refusal():
    found = read_file(io.BytesIO(re.sub(r' l(at|on)="[\d.]+"', "", GPX).encode()))
    assert "no distance for 1 session" in found.notes[0]
    with pytest.raises(Failure, match="has no times"):
        read_file(io.BytesIO(re.sub("<time>.*?</time>", "", GPX).encode()))


def test_a_position_of_zero_zero_costs_no_distance():
    start, end = (
        TrackPoint(latitude=59.9, longitude=10.7),
        TrackPoint(latitude=59.91, longitude=10.7),
    )
    assert round(summarise([[start, TrackPoint(latitude=0, longitude=0), end]]).metres) == 1113


def test_a_zip_of_recordings_gives_each_and_names_the_damaged_one():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("runs/wednesday.GPX", GPX)
        archive.writestr(
            "runs/thursday.tcx.gz", gzip.compress(TCX.replace("-04T", "-05T").encode())
        )
        archive.writestr("runs/friday.fit", fit()[:-9])
        archive.writestr("runs/photo.jpg", b"")
    found = read_file(io.BytesIO(data.getvalue()))
    assert [run.started - STARTED for run in found.activities] == [0, 86_400]
    (skipped,) = found.skipped
    assert skipped.startswith("friday.fit: The FIT file is damaged")
    with pytest.raises(Failure, match="no GPX, TCX or FIT file"):
        read_file(io.BytesIO(zipped("photo.jpg", b"")))


def test_a_fit_file_with_no_session_is_totalled_from_its_points():
    fields = bytes([253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85, 3, 1, 2])  # time, north, east, pulse
    body = struct.pack("<BBBHB", 0x40, 0, 0, 20, 4) + fields
    for seconds, east, pulse in [(0, 10, 140), (2530, 10.14464, 160)]:
        place = (round(degrees * 2**31 / 180) for degrees in (60, east))
        body += struct.pack("<BIiiB", 0, STARTED - 631_065_600 + seconds, *place, pulse)
    (run,) = read_file(io.BytesIO(fit_file(body))).activities
    assert (run.sport, run.started, run.seconds, run.heart_rate) == ("run", STARTED, 2530, 150)
    assert run.metres == pytest.approx(8050, rel=0.002)
