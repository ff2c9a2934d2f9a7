"""A plan as one line a week, which both the model and the person edit.

2027-01-04: Tue easy 6 km, Thu tempo 7 km, Sat easy swim 1500 m, Sun long 14 km
"""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from graphs.coach.activity import Sport, monday_of
from graphs.coach.plan import MAX_WEEKS, Goal, Kind, Plan, Session
from graphs.coach.units import UNIT, Units, distance, read_distance, unit_of
from graphs.errors import Failure

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
EXAMPLE = "Tue easy 6 km, Thu tempo 7 km, Sat easy swim 1500 m, Sun long 14 km"
_MAX_LINE = 600
_MAX_METRES = {"run": 350_000, "ride": 1_000_000, "swim": 50_000}
_LABEL = re.compile(r"\W{0,4}(?:week ?(?:\d{1,2}\b|of)\W{0,3})?(\d{4}-\d\d-\d\d)?\W{0,4}", re.I)
_DAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b", re.I)
_AMOUNT = rf"(?:\d\d? ?[x×*] ?)?\d{{1,6}}(?:[.,]\d{{1,3}})?(?: ?(?:{UNIT}))?(?: ?[x×*] ?\d\d?)?"
_DISTANCE = re.compile(rf"(?<![\d.,:]){_AMOUNT}(?: ?\+ ?{_AMOUNT})*(?![\w:])", re.I)
_KINDS: dict[Kind, str] = {
    "race": r"race(?![ -]pace)",
    "intervals": "interval|hill|fartlek|speed|track",
    "tempo": "tempo|threshold|race",
    "long": "long",
}
_SPORTS: dict[Sport, str] = {"swim": "swim", "ride": r"\bride|bike|cycl", "run": r"\brun|jog"}


def write_sessions(sessions: Sequence[Session], main: Sport, units: Units) -> str:
    return ", ".join(
        f"{DAYS[s.day.weekday()]} {s.kind}{'' if s.sport == main else f' {s.sport}'} "
        f"{distance(s.metres, s.sport, units)}"
        for s in sessions
    )


def write_plan(plan: Plan, units: Units) -> list[str]:
    return [
        f"{monday}: {write_sessions(sessions, plan.goal.sport, units) or 'rest'}"
        for monday, sessions in plan.weeks().items()
    ]


def read_plan(lines: Sequence[str], goal: Goal, units: Units, first_day: date) -> Plan:
    """A line without a date follows the one before. Days before `first_day` are dropped."""
    sessions: list[Session] = []
    start = monday_of(first_day)
    monday = start - timedelta(weeks=1)
    weeks = [line.strip() for text in lines for line in text.splitlines() if line.strip()]
    for number, line in enumerate(weeks, 1):
        try:
            if len(line) > _MAX_LINE:
                raise ValueError(f"it is over {_MAX_LINE} characters")
            label = _LABEL.match(line)
            assert label  # every part of it is optional
            monday = monday_of(date.fromisoformat(label[1])) if label[1] else monday + timedelta(7)
            if monday >= start + timedelta(weeks=MAX_WEEKS):
                raise ValueError(f"a plan covers at most the next {MAX_WEEKS} weeks")
            sessions += _week(line[label.end() :], monday, goal.sport, units)
        except ValueError as error:
            raise Failure(f"Week {number}: {error}. Write a week like: {EXAMPLE}") from None
    ahead = sorted((s for s in dict.fromkeys(sessions) if s.day >= first_day), key=lambda s: s.day)
    if not ahead:
        raise Failure(f"The plan has no session from {first_day} on. Write a week like: {EXAMPLE}")
    return Plan(goal=goal, sessions=ahead)


def _week(text: str, monday: date, main: Sport, units: Units) -> list[Session]:
    before, *parts = _DAY.split(text)
    if before.strip(" .").lower() not in ("", "rest", "off"):
        raise ValueError(f'"{before.strip()[:40]}" does not start with a day, such as Tue')
    sessions = []
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        day = monday + timedelta(DAYS.index(name.title()))
        amounts = _DISTANCE.findall(words)
        if not amounts and re.search("rest|off", words, re.I):
            continue
        sport = next((s for s, said in _SPORTS.items() if re.search(said, words, re.I)), main)
        kind = next((k for k, said in _KINDS.items() if re.search(said, words, re.I)), "easy")
        shown = f'"{name}{words.rstrip(",; ")[:40]}"'
        if len(amounts) != 1 or re.search(r"\d ?(min|h\b|hour|hr)|[-–]\d", words, re.I):
            raise ValueError(f"{shown} needs one distance, such as 6 km or 2 km + 5x1km")
        metres = read_distance(amounts[0], unit_of(sport, units))
        if metres > _MAX_METRES[sport]:
            raise ValueError(f"{shown} is {distance(metres, sport, units)}, which is too far")
        if metres:
            sessions.append(Session(day=day, sport=sport, kind=kind, metres=round(metres, 1)))
    return sessions
