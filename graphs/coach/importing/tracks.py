"""Recordings from a watch or an app: GPX, TCX and FIT. Only their totals are kept."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

import fitdecode
import gpxpy
import gpxpy.gpx
from lxml import etree

from graphs.coach.activity import Activity, sport_named
from graphs.coach.importing.found import Found
from graphs.errors import Failure
from graphs.reading.encoding import decode

_STRAVA_GPX_TYPES = {"1": "ride", "9": "run", "16": "swim"}  # older files give a number
_STANDING = 0.3  # metres a second
_FIT_ERRORS = (fitdecode.FitError, AssertionError, KeyError, TypeError)


def is_track(data: bytes) -> bool:
    return _is_fit(data) or bool(_xml_root(data))


def read_track(data: bytes) -> Found:
    found = Found()
    kind = "FIT" if _is_fit(data) else "GPX" if _xml_root(data) == "gpx" else "TCX"
    try:
        if kind == "FIT":
            read = _fit(data)
        else:
            read = _gpx(_xml(data), found.notes) if kind == "GPX" else _tcx(_xml(data))
        found.activities = [activity.checked() for activity in read]
    except (ValueError, etree.XMLSyntaxError, gpxpy.gpx.GPXException, *_FIT_ERRORS) as error:
        cause = str(error)[:120]
        raise Failure(f"The {kind} file is damaged ({cause}). Export it again.") from None
    if not found.activities:
        raise Failure(
            f"The {kind} file has no recorded session. A route has no times: export the activity."
        )
    return found


def _is_fit(data: bytes) -> bool:
    return data[8:12] == b".FIT"


def _xml_root(data: bytes) -> str:
    start = data[:4000].replace(b"\0", b"")
    root = re.match(rb"[^<]{0,200}(?:<[?!][^>]*>\s*)*<(?:\w+:)?(gpx|TrainingCenterD)", start)
    return root[1].decode() if root else ""


def _xml(data: bytes) -> str:
    # Strava pads its TCX files with spaces before the declaration, which XML forbids.
    text = re.sub(r"^<\?xml[^>]*>", "", decode(data).lstrip())
    if "<!ENTITY" in text:
        raise ValueError("it declares XML entities")
    return text


def _session(
    start: datetime, kind: str, name: str, metres: float, seconds: float, pulse: float | None
) -> Activity:
    started = int(start.replace(tzinfo=start.tzinfo or UTC).timestamp())
    sport = sport_named(kind[:60])
    return Activity(f"track:{started}", "file", started, sport, name, metres, seconds, pulse)


def _gpx(text: str, notes: list[str]) -> Iterator[Activity]:
    for track in gpxpy.parse(text).tracks:
        start = track.get_time_bounds().start_time
        if start is None:
            continue
        moving = track.get_moving_data(stopped_speed_threshold=_STANDING * 3.6)
        metres, seconds = track.length_2d(), moving.moving_time or track.get_duration() or 0
        pulses = [
            float(element.text)
            for point in track.walk(only_points=True)
            for extension in point.extensions
            for element in extension.iter()
            if str(element.tag).rpartition("}")[2] in ("hr", "heartrate") and element.text
        ]
        name = track.name or ""
        kind = _STRAVA_GPX_TYPES.get(track.type or "", track.type) or name
        if not track.type and sport_named(name[:60]) == "other" and seconds:
            speed = metres / seconds
            kind = "ride" if speed > 5.5 else "run" if speed > 1.8 else "other"
            notes.append(f'The file names no sport. By its speed I filed it under "{kind}".')
        yield _session(start, kind, name, metres, seconds, fmean(pulses) if pulses else None)


def _tcx(text: str) -> Iterator[Activity]:
    for activity in etree.fromstring(text).iterfind(".//{*}Activity"):
        if not (laps := activity.findall("{*}Lap")):
            continue
        start = datetime.fromisoformat((laps[0].get("StartTime") or "").strip())
        times = [_number(lap, "{*}TotalTimeSeconds") for lap in laps]
        metres = sum(_number(lap, "{*}DistanceMeters") for lap in laps) or max(
            (_number(p, "{*}DistanceMeters") for p in activity.iterfind(".//{*}Trackpoint")),
            default=0,
        )
        averages = [_number(lap, "{*}AverageHeartRateBpm/{*}Value") for lap in laps]
        pulses = [pair for pair in zip(averages, times, strict=True) if all(pair)] or [
            (_number(beat, "{*}Value"), 1) for beat in activity.iterfind(".//{*}HeartRateBpm")
        ]
        pulse = fmean([rate for rate, _ in pulses], [t for _, t in pulses]) if pulses else None
        name = activity.findtext("{*}Notes") or ""
        yield _session(start, activity.get("Sport", ""), name, metres, sum(times), pulse)


def _number(element: Any, path: str) -> float:
    return float((element.findtext(path) or "").strip() or 0)


def _fit(data: bytes) -> Iterator[Activity]:
    lenient = fitdecode.ErrorHandling.IGNORE  # devices add fields that the profile lacks
    with fitdecode.FitReader(
        io.BytesIO(data), check_crc=fitdecode.CrcCheck.RAISE, error_handling=lenient
    ) as frames:
        for frame in frames:
            if frame.frame_type != fitdecode.FIT_FRAME_DATA or frame.name != "session":
                continue
            value = {field.name: field.value for field in frame.fields}.get
            if not isinstance(start := value("start_time"), datetime):
                continue
            seconds = value("total_timer_time") or value("total_elapsed_time") or 0
            metres = value("total_distance") or 0
            yield _session(start, str(value("sport")), "", metres, seconds, value("avg_heart_rate"))
