"""The totals of a recording, worked out from its points. Devices leave any field out."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from gpxpy.geo import haversine_distance

_STANDING = 0.3  # metres a second
_NO_FIX = 50_000  # metres; a longer hop is to or from a made-up position


class Point(NamedTuple):
    time: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    odometer: float | None = None  # metres so far, by the device's own count
    pulse: float | None = None


class Summary(NamedTuple):
    start: datetime | None = None
    metres: float = 0
    seconds: float = 0
    pulse: float | None = None

    def completed_by(self, other: "Summary") -> "Summary":
        return Summary._make(mine or theirs for mine, theirs in zip(self, other, strict=True))


def summarise(segments: Sequence[Sequence[Point]]) -> Summary:
    """The recording was paused between two segments, so neither time nor distance counts there."""
    points = [point for segment in segments for point in segment]
    hops = [hop for segment in segments for hop in _hops(segment)]
    metres = sum(length for length, _ in hops)
    times = [[point.time for point in segment if point.time] for segment in segments]
    elapsed = sum((max(each) - min(each)).total_seconds() for each in times if each)
    standing = sum(taken for length, taken in hops if length < taken * _STANDING)
    pulses = [point.pulse for point in points if point.pulse]
    return Summary(
        start=min((time for each in times for time in each), default=None),
        metres=metres or max((point.odometer or 0 for point in points), default=0),
        seconds=max(elapsed - standing, 0) or elapsed,
        pulse=fmean(pulses) if pulses else None,
    )


def _hops(segment: Sequence[Point]) -> Iterator[tuple[float, float]]:
    """Metres and seconds from each position to the next."""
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
