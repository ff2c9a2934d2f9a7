"""Sessions told in words: checking the form, and filling it in from the documented wording."""

import re
from datetime import date, datetime, time, tzinfo

from graphs.coach.request import ToldSession
from graphs.coach.training.activity import MAX_SECONDS, SPORTS, Activity, Sport, folded
from graphs.coach.training.units import (
    DURATION,
    UNIT,
    clock,
    read_clock,
    read_distance,
    read_duration,
)
from graphs.coach.wording.days import DAY, read_day
from graphs.errors import Failure

EXAMPLE = '"ran 8 km in 42:10 today"'
_MAX_LENGTH = 600
_FASTEST = {"run": 11, "ride": 30, "swim": 2.6, "walk": 5}  # metres a second
_SLOWEST = {"run": 0.3, "ride": 0.5, "swim": 0.05, "walk": 0.1}
_SHORTEST = {"run": 50, "ride": 200, "swim": 20, "walk": 50}  # metres

VERBS: dict[str, Sport] = {
    "ran": "run",
    "jogged": "run",
    "rode": "ride",
    "cycled": "ride",
    "biked": "ride",
    "swam": "swim",
    "walked": "walk",
}
_SPORTS: dict[str, Sport] = {**VERBS, "run-walk": "run", "jog": "run", **{s: s for s in SPORTS}}
_PARTS = re.compile(
    rf"\b(?:(?P<day>{DAY})"
    r"|(?:at )?(?P<pace>\d\d?:[0-5]\d ?/ ?(?:km|mi|100 ?m))"
    r"|(?P<clock>(?<!at )\d{1,3}(?::[0-5]\d){1,2})"
    rf"|{DURATION}"
    r"|(?P<extra>anyway)"
    r"|(?P<pulse>\d{2,3}) ?bpm"
    rf"|(?P<distance>\d{{1,6}}(?:[.,]\d{{1,3}})?[ -]?(?:{UNIT}))"
    rf"|(?P<sport>{'|'.join(_SPORTS)}))\b"
)
# Any other word could change the meaning ("not", "should", "of cable"), so it is not read.
_FILLER = re.compile(r"(?:[\s,.!]|\b(?:coach:?|i|an?|in|on|and|for|did|went)(?!\w))*")


def session_of(told: ToldSession, today: date, zone: tzinfo) -> Activity:
    """Raises Failure rather than guess at a day or a unit, or store an impossible pace."""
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
    if told.time or not told.pace:
        return read_clock(told.time or "0:00")
    taken, _, per = (part.strip() for part in told.pace.partition("/"))
    return (
        read_clock(taken) * metres / (read_distance(per if per[:1].isdigit() else f"1 {per}") or 1)
    )


def clauses_of(text: str) -> list[str]:
    """A message cut where one request ends and the next begins, in lower case."""
    ends = rf"(?<=[.!?;])\s+|\n|,? (?:and )?then |(?:,| and)+ (?=(?:i )?(?:{'|'.join(VERBS)})\b)"
    parts = re.split(ends, folded(text[:_MAX_LENGTH]).replace("’", "'"))
    clauses = [clause for part in parts if (clause := " ".join(part.split()).rstrip(".!;"))]
    if clauses and len(text) > _MAX_LENGTH:
        clauses[-1] += "…"  # cut short, so it is reported as unread
    return clauses


def told_in(clause: str, today: date) -> ToldSession | None:
    """The session in a clause that has one of each part and no word of any other meaning."""
    parts: dict[str, str] = {}
    for match in _PARTS.finditer(clause):
        found = {name: words for name, words in match.groupdict().items() if words}
        if parts.keys() & found.keys():
            return None
        parts |= found
    if not ("sport" in parts and _FILLER.fullmatch(_PARTS.sub("", clause))):
        return None
    sport = _SPORTS[parts["sport"]]
    seconds = read_clock(parts.get("clock", "0:00")) or read_duration(parts)
    distance, is_past = parts.get("distance", ""), parts["sport"] in VERBS
    is_lately = parts.get("day", "today") in ("today", "yesterday")
    # "10 km run on Sunday" and "30 min run on Sunday" may be still to come.
    if not ((seconds or distance) if is_past else seconds and (distance or is_lately)):
        return None
    try:
        day = read_day(parts.get("day", "today"), today, ahead=False)
    except ValueError:
        day = None
    return ToldSession(
        sport=sport,
        day=day,
        distance=distance,
        time=clock(seconds) if seconds else "",
        pace=parts.get("pace", ""),
        heart_rate=int(parts.get("pulse", 0)) or None,
        is_extra="extra" in parts,
    )


def sessions_in(clauses: list[str], today: date) -> list[tuple[str, ToldSession]]:
    """Return each session with its clause. One that names no day shares the day before it."""
    found: list[tuple[str, ToldSession]] = []
    for clause in clauses:
        if told := told_in(clause, today):
            if found and not re.search(rf"\b(?:{DAY})\b", clause):
                told.day = found[-1][1].day
            found.append((clause, told))
    return found
