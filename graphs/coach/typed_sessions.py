"""Sessions told in words: checking the form, and filling it in from the documented wording."""

import re
from datetime import date, datetime, time, tzinfo

from graphs.coach.activity import Activity, Sport, folded
from graphs.coach.days import DAY, read_day
from graphs.coach.request import ToldSession
from graphs.coach.units import UNIT, clock, read_clock, read_distance
from graphs.errors import Failure

EXAMPLE = '"ran 8 km in 42:10 today"'
_MAX_LENGTH = 600
_FASTEST = {"run": 11, "ride": 30, "swim": 2.6}  # metres a second

VERBS: dict[str, Sport] = {"ran": "run", "rode": "ride", "cycled": "ride", "swam": "swim"}
_SPORTS: dict[str, Sport] = {**VERBS, "run": "run", "ride": "ride", "swim": "swim"}
_PARTS = re.compile(
    rf"\b(?:(?P<day>{DAY})"
    r"|(?:at )?(?P<pace>\d\d?:[0-5]\d ?/ ?(?:km|mi|100 ?m))"
    r"|(?P<clock>(?<!at )\d{1,3}(?::[0-5]\d){1,2})"
    r"|(?P<hours>\d\d?) ?(?:h|hours?) ?(?:(?P<past>[0-5]\d)(?: ?min(?:ute)?s?)?)?"
    r"|(?P<minutes>\d{1,3}) ?min(?:ute)?s?"
    r"|(?P<pulse>\d{2,3}) ?bpm"
    rf"|(?P<distance>\d{{1,6}}(?:[.,]\d{{1,3}})?[ -]?(?:{UNIT}))"
    rf"|(?P<sport>{'|'.join(_SPORTS)}))\b"
)
# Any other word could change the meaning ("not", "should", "of cable"), so it is not read.
_FILLER = re.compile(r"(?:[\s,.!]|\b(?:coach:?|i|an?|in|on|and)(?!\w))*")


def session_of(told: ToldSession, today: date, zone: tzinfo) -> Activity:
    """Raises Failure rather than guess at a day or store an impossible pace."""
    if (day := told.day) is None:
        raise Failure(f"I log one finished session on one day. Name the day, like {today}.")
    if not date(1971, 1, 1) <= day <= today:
        raise Failure(f"I cannot log a session on {day}. Name a day up to {today}.")
    try:
        metres = read_distance(told.distance)
        seconds = _seconds(told, metres)
    except ValueError:
        raise Failure(f"I need its distance, and its time if you have it: {EXAMPLE}.") from None
    if not 0 < metres <= 1_000_000 or (seconds and metres / seconds > _FASTEST[told.sport]):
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
    if not (parts.keys() >= {"sport", "distance"} and _FILLER.fullmatch(_PARTS.sub("", clause))):
        return None
    sport = _SPORTS[parts["sport"]]
    minutes = int(parts.get("hours", 0)) * 60 + int(parts.get("past", parts.get("minutes", 0)))
    seconds = read_clock(parts.get("clock", "0:00")) or minutes * 60
    if not (seconds or parts["sport"] in VERBS):
        return None  # "10 km run on Sunday" may be still to come
    try:
        day = read_day(parts.get("day", "today"), today, ahead=False)
    except ValueError:
        day = None
    return ToldSession(
        sport=sport,
        day=day,
        distance=parts["distance"],
        time=clock(seconds) if seconds else "",
        pace=parts.get("pace", ""),
        heart_rate=int(parts.get("pulse", 0)) or None,
    )


def sessions_in(clauses: list[str], today: date) -> dict[str, ToldSession]:
    """By clause. One that names no day shares the day of the one before it."""
    found: dict[str, ToldSession] = {}
    for clause in clauses:
        if told := told_in(clause, today):
            if found and not re.search(rf"\b(?:{DAY})\b", clause):
                told.day = list(found.values())[-1].day
            found[clause] = told
    return found
