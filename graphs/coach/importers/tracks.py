"""Recordings from a watch or an app: GPX, TCX and FIT. Only their totals are kept."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import fitdecode
from gpxpy.geo import haversine_distance
from lxml import etree

from graphs.coach.training.activity import Activity, ParsedFile, sport_named
from graphs.errors import Failure
from graphs.reading.encoding import decode

_STRAVA_GPX_TYPES = {"1": "ride", "9": "run", "16": "swim"}  # older files give a number
_FIT_ERRORS = (fitdecode.FitError, AssertionError, KeyError, TypeError)
_FIT_DEGREE = 2**31 / 180
_STANDING = 0.3  # metres a second
_NO_FIX = 50_000  # metres; a longer hop is to or from a made-up position


class TrackPoint(NamedTuple):
    time: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    odometer: float | None = None  # metres so far, by the device's own count
    pulse: float | None = None


class TrackSummary(NamedTuple):
    start: datetime | None = None
    metres: float = 0
    seconds: float = 0
    pulse: float | None = None

    def completed_by(self, other: "TrackSummary") -> "TrackSummary":
        """Fill in each missing figure from `other`."""
        return TrackSummary._make(mine or theirs for mine, theirs in zip(self, other, strict=True))


class Recording(NamedTuple):
    sport: str  # in the file's words; empty if it has none
    name: str
    summary: TrackSummary


def is_track(data: bytes) -> bool:
    return _is_fit(data) or bool(_xml_root(data))


def read_track(data: bytes) -> ParsedFile:
    kind = "FIT" if _is_fit(data) else "GPX" if _xml_root(data) == "gpx" else "TCX"
    try:
        if kind == "FIT":
            recordings = _fit(data)
        else:
            recordings = list((_gpx if kind == "GPX" else _tcx)(etree.fromstring(_xml(data))))
    except (ValueError, etree.XMLSyntaxError, *_FIT_ERRORS) as error:
        cause = str(error)[:120]
        raise Failure(f"The {kind} file is damaged ({cause}). Export it again.") from None
    if not recordings:
        raise Failure(f"The {kind} file has no recorded session. Export the activity, not a route.")
    found = ParsedFile()
    for number, recording in enumerate(recordings, 1):
        try:
            found.activities.append(_activity(recording, found.notes))
        except ValueError as error:
            if len(recordings) == 1:
                raise Failure(f"The {kind} file cannot be used: {error}.") from None
            found.skipped.append(f"session {number}: {error}")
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
        raise Failure("The file declares XML entities, which I do not read. Export it again.")
    return text


def _activity(recording: Recording, notes: list[str]) -> Activity:
    """Make an activity of a recording, and add to `notes` if its sport had to be assumed."""
    start, metres, seconds, pulse = recording.summary
    if start is None:
        raise ValueError("it has no times. A route has none, so export the activity")
    sport = sport_named((recording.sport or recording.name)[:60])
    if not recording.sport and sport == "other" and seconds:
        speed = metres / seconds
        sport = "ride" if speed > 5.5 else "run" if speed > 1.8 else "other"
        notes.append(f'The file names no sport. By its speed I filed it under "{sport}".')
    started = int(start.timestamp())
    return Activity(
        f"track:{started}", "file", started, sport, recording.name, metres, seconds, pulse
    ).checked()


def _gpx(root: Any) -> Iterator[Recording]:
    for track in root.iterfind("{*}trk"):
        segments = [
            [
                TrackPoint(
                    _time(point.findtext("{*}time")),
                    _number(point.get("lat")),
                    _number(point.get("lon")),
                    _number(point.findtext(".//{*}distance")),
                    _number(point.findtext(".//{*}hr") or point.findtext(".//{*}heartrate")),
                )
                for point in segment.iterfind("{*}trkpt")
            ]
            for segment in track.iterfind("{*}trkseg")
        ]
        if any(segments):
            sport = (track.findtext("{*}type") or "").strip()
            name = track.findtext("{*}name") or ""
            yield Recording(_STRAVA_GPX_TYPES.get(sport, sport), name, summarise(segments))


def _tcx(root: Any) -> Iterator[Recording]:
    for activity in root.iterfind(".//{*}Activity"):
        if not (laps := [_lap(lap) for lap in activity.iterfind("{*}Lap")]):
            continue
        points = [point for _, its_points in laps for point in its_points]
        totals = [lap for lap, _ in laps]
        rates = [(lap.pulse, lap.seconds or 1) for lap in totals if lap.pulse]
        summary = TrackSummary(
            start=totals[0].start or _time(activity.findtext("{*}Id")),
            metres=sum(lap.metres for lap in totals),
            seconds=sum(lap.seconds for lap in totals),
            pulse=fmean([r for r, _ in rates], [s for _, s in rates]) if rates else None,
        ).completed_by(summarise([points]))
        yield Recording(activity.get("Sport", ""), activity.findtext("{*}Notes") or "", summary)


def _lap(lap: Any) -> tuple[TrackSummary, list[TrackPoint]]:
    points = [
        TrackPoint(
            _time(point.findtext("{*}Time")),
            _number(point.findtext(".//{*}LatitudeDegrees")),
            _number(point.findtext(".//{*}LongitudeDegrees")),
            _number(point.findtext("{*}DistanceMeters")),
            _number(point.findtext("{*}HeartRateBpm/{*}Value")),
        )
        for point in lap.iterfind(".//{*}Trackpoint")
    ]
    stated = TrackSummary(
        _time(lap.get("StartTime")),
        _number(lap.findtext("{*}DistanceMeters")) or 0,
        _number(lap.findtext("{*}TotalTimeSeconds")) or 0,
        _number(lap.findtext("{*}AverageHeartRateBpm/{*}Value")),
    )
    # The odometer runs on from lap to lap, so it can stand in only for the whole activity.
    own = summarise([[point._replace(odometer=None) for point in points]])
    return stated.completed_by(own), points


def _fit(data: bytes) -> list[Recording]:
    messages: dict[str, list[dict[str, Any]]] = {"record": [], "session": [], "sport": []}
    lenient = fitdecode.ErrorHandling.IGNORE  # devices add fields that the profile lacks
    with fitdecode.FitReader(
        io.BytesIO(data), check_crc=fitdecode.CrcCheck.RAISE, error_handling=lenient
    ) as frames:
        for frame in frames:
            if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name in messages:
                messages[frame.name].append({field.name: field.value for field in frame.fields})
    points = [_fit_point(record) for record in messages["record"]]
    sessions = messages["session"]
    if points and not sessions:  # a watch that runs flat writes none
        sessions = messages["sport"][:1] or [{}]
    whole = summarise([points]) if len(sessions) == 1 else TrackSummary()
    return [
        Recording(
            str(session.get("sport") or ""),
            "",
            TrackSummary(
                _time(session.get("start_time")),
                session.get("total_distance") or 0,
                session.get("total_timer_time") or session.get("total_elapsed_time") or 0,
                session.get("avg_heart_rate"),
            ).completed_by(whole),
        )
        for session in sessions
    ]


def _fit_point(record: dict[str, Any]) -> TrackPoint:
    north, east = (_number(record.get(name)) for name in ("position_lat", "position_long"))
    return TrackPoint(
        _time(record.get("timestamp")),
        north and north / _FIT_DEGREE,
        east and east / _FIT_DEGREE,
        _number(record.get("distance")),
        _number(record.get("heart_rate")),
    )


def _number(value: Any) -> float | None:
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _time(value: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(value).strip())
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)


def summarise(segments: Sequence[Sequence[TrackPoint]]) -> TrackSummary:
    """Total a recording's points. It was paused between segments, so nothing counts there."""
    points = [point for segment in segments for point in segment]
    hops = [hop for segment in segments for hop in _hops(segment)]
    metres = sum(length for length, _ in hops)
    times = [[point.time for point in segment if point.time] for segment in segments]
    elapsed = sum((max(each) - min(each)).total_seconds() for each in times if each)
    standing = sum(taken for length, taken in hops if length < taken * _STANDING)
    pulses = [point.pulse for point in points if point.pulse]
    return TrackSummary(
        start=min((time for each in times for time in each), default=None),
        metres=metres or max((point.odometer or 0 for point in points), default=0),
        seconds=max(elapsed - standing, 0) or elapsed,
        pulse=fmean(pulses) if pulses else None,
    )


def _hops(segment: Sequence[TrackPoint]) -> Iterator[tuple[float, float]]:
    """Yield the metres and seconds from each position to the next."""
    placed = [
        (point.latitude, point.longitude, point.time)
        for point in segment
        if point.latitude is not None and point.longitude is not None
    ]
    # Some devices write 0, 0 for no position. Passing over it keeps the way from before to after.
    if any(abs(north) + abs(east) > 1 for north, east, _ in placed):
        placed = [(north, east, time) for north, east, time in placed if north or east]
    for (north, east, left), (to_north, to_east, arrived) in pairwise(placed):
        if (length := haversine_distance(north, east, to_north, to_east)) < _NO_FIX:
            yield length, (arrived - left).total_seconds() if left and arrived else 0
