"""Checks a session that a person told of, and makes an activity of it."""

from datetime import date, datetime, time, tzinfo

from graphs.coach.request import ToldSession
from graphs.coach.training.activity import MAX_SECONDS, Activity
from graphs.coach.training.units import clock, read_clock, read_distance
from graphs.errors import Failure

EXAMPLE = '"ran 8 km in 42:10 today"'
_FASTEST = {"run": 11, "ride": 30, "swim": 2.6, "walk": 5}  # metres a second
_SLOWEST = {"run": 0.3, "ride": 0.5, "swim": 0.05, "walk": 0.1}
_SHORTEST = {"run": 50, "ride": 200, "swim": 20, "walk": 50}  # metres


def session_of(told: ToldSession, today: date, zone: tzinfo) -> Activity:
    """Return the session as an activity at noon on its day.

    Raises `Failure` rather than guess at a day or a unit, or store an impossible pace.
    """
    if (day := told.day) is None:
        raise Failure(f"I log one finished session on one day. Name the day, like {today}.")
    if not date(1971, 1, 1) <= day <= today:
        raise Failure(f"I cannot log a session on {day}. Name a day up to {today}.")
    try:
        metres = read_distance(told.distance) if told.distance.strip() else 0
        seconds = _seconds(told, metres)
    except ValueError:
        metres = seconds = 0
    if not (metres or seconds):
        raise Failure(f"I need its distance, its time or both: {EXAMPLE}.")
    if 0 < metres < max(_SHORTEST[told.sport], seconds * _SLOWEST[told.sport]):
        if metres < 200:
            raise Failure(
                f"Did you mean {metres:g} miles or {metres:g} km? I read “{told.distance}” as "
                f"{metres:g} metres. Say it again with the unit written out."
            )
        raise Failure(f"Was it really {told.distance} in {clock(seconds)}? Say it like {EXAMPLE}.")
    too_fast = seconds and metres / seconds > _FASTEST[told.sport]
    if too_fast or metres > 1_000_000 or seconds > MAX_SECONDS:
        raise Failure(f"That distance and time do not fit together. Say it like {EXAMPLE}.")
    return Activity(
        key=f"typed:{day}:{told.sport}:{metres:.0f}:{seconds:.0f}",
        source="typed",
        started=int(datetime.combine(day, time(12), zone).timestamp()),
        sport=told.sport,
        name="",
        metres=metres,
        seconds=seconds,
        heart_rate=told.heart_rate,
    ).checked()


def _seconds(told: ToldSession, metres: float) -> float:
    """Return the time as it was told, or as the pace gives it, or 0."""
    if told.time or not told.pace:
        return read_clock(told.time or "0:00")
    taken, _, per = (part.strip() for part in told.pace.partition("/"))
    per_metres = read_distance(per if per[:1].isdigit() else f"1 {per}")  # "100 m" or "km"
    return read_clock(taken) * metres / (per_metres or 1)
