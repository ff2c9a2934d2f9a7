"""A plan as one line a week, which both the model and the person edit.

2027-01-04: Tue easy 6 km, Thu tempo 7 km, Sat easy swim 1500 m, Sun long 14 km

The model gets each week's Monday, since it would miscount dates. A person gets each day's date:

Tue 5 Jan walk 20 min, Thu 7 Jan run-walk 20 min (jog 1 min, walk 2)
"""

import re
from calendar import month_abbr, month_name, monthrange
from collections.abc import Sequence
from datetime import date, timedelta

from graphs.coach.training.activity import Sport, monday_of
from graphs.coach.training.plan import MAX_WEEKS, Goal, Kind, PlannedSession, TrainingPlan
from graphs.coach.training.units import (
    DURATION,
    UNIT,
    Units,
    distance,
    read_distance,
    read_duration,
    unit_of,
)
from graphs.coach.wording.days import nearest_year
from graphs.errors import Failure

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
EXAMPLE = "Mon walk 30 min, Tue run-walk 20 min (jog 1, walk 2), Thu tempo 7 km, Sat swim 1500 m"
_MAX_LINE = 1000
_MAX_METRES = {"run": 350_000, "ride": 1_000_000, "swim": 50_000, "walk": 200_000}
_MAX_SECONDS = 24 * 3600
_LABEL = re.compile(r"\W{0,4}(?:week ?(?:\d{1,2}\b|of)\W{0,3})?(\d{4}-\d\d-\d\d)?\W{0,4}", re.I)
_DAY = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b(?![^()]*\))"
    rf"(?: (\d\d? (?:{'|'.join([*month_name[1:], *month_abbr[1:]])}))\b)?",
    re.I,
)
_NOTE = re.compile(r"\(([^()]*)\)")
_TIME = re.compile(rf"(?<![\w.,:×*])(?:{DURATION})\b", re.I)
_AMOUNT = rf"(?:\d\d? ?[x×*] ?)?\d{{1,6}}(?:[.,]\d{{1,3}})?(?: ?(?:{UNIT}))?(?: ?[x×*] ?\d\d?)?"
_DISTANCE = re.compile(rf"(?<![\d.,:]){_AMOUNT}(?: ?\+ ?{_AMOUNT})*(?![\w:])", re.I)
_KINDS: dict[Kind, str] = {
    "run-walk": r"(run|jog)\w*\W{1,3}(and )?walk|walk\w*\W{1,3}(and )?(run|jog)",
    "race": r"race(?![ -]pace)",
    "intervals": "interval|hill|fartlek|speed|track",
    "tempo": "tempo|threshold|race",
    "long": "long",
}
_SPORTS: dict[Sport, str] = {
    "swim": "swim",
    "ride": r"\bride|bike|cycl",
    "run": r"\brun|jog",
    "walk": "walk|hik[ei]",
}
_EFFORT = re.compile(rf"(?:{'|'.join(_KINDS.values())}|easy|recovery|steady|gentle|pace)s?", re.I)


def write_plan(plan: TrainingPlan, units: Units, *, dated: bool = False) -> list[str]:
    """Write a line a week: with its Monday in front, or with each session's date."""

    def written(session: PlannedSession) -> str:
        day = session.day
        when = DAYS[day.weekday()]
        if dated:
            when += f" {day.day} {month_abbr[day.month]}"
        what = session.kind if session.sport == plan.goal.sport else session.name
        return f"{when} {what} {session.extent(units)}"

    lines = []
    for monday, sessions in plan.weeks().items():
        week = ", ".join(map(written, sessions)) or "rest"
        lines.append(week if dated else f"{monday}: {week}")
    return lines


def read_plan(lines: Sequence[str], goal: Goal, units: Units, first_day: date) -> TrainingPlan:
    """Read a plan from `first_day` on, or raise a `Failure` that names the unreadable week.

    A line without a date is the week after the line before.
    """
    sessions: list[PlannedSession] = []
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
            text = line[label.end() :]
            if dated := next((day for day in _DAY.findall(text) if day[1]), None):
                monday = monday_of(_date(dated[0], dated[1], start))
            if monday >= start + timedelta(weeks=MAX_WEEKS):
                raise ValueError(f"a plan covers at most the next {MAX_WEEKS} weeks")
            sessions += _week(text, monday, start, goal.sport, units)
        except ValueError as error:
            raise Failure(f"Week {number}: {error}. Write a week like: {EXAMPLE}") from None
    ahead = sorted((s for s in dict.fromkeys(sessions) if s.day >= first_day), key=lambda s: s.day)
    if not ahead:
        raise Failure(f"The plan has no session from {first_day} on. Write a week like: {EXAMPLE}")
    return TrainingPlan(goal=goal, sessions=ahead)


def _date(weekday: str, written: str, start: date) -> date:
    """Return the date nearest the plan that "5 Jan" can mean, which must fall on `weekday`."""
    number, name = written.split()
    month = list(month_abbr).index(name[:3].title())
    earliest = start - timedelta(weeks=MAX_WEEKS // 2)
    year = nearest_year((month, int(number)), earliest, ahead=True)
    if not 1 <= int(number) <= monthrange(year, month)[1]:
        raise ValueError(f"there is no {written}")
    day = date(year, month, int(number))
    if DAYS[day.weekday()] != weekday.title():
        raise ValueError(f"{written} is a {day:%A}, not a {weekday}. Change it or leave it out")
    return day


def _week(text: str, monday: date, start: date, main: Sport, units: Units) -> list[PlannedSession]:
    """Read a week's line. `start` is the plan's first Monday, and `main` its sport."""
    before, *parts = _DAY.split(text)
    if before.strip(" .").lower() not in ("", "rest", "off"):
        raise ValueError(f'"{before.strip()[:40]}" does not start with a day, such as Tue')
    sessions = []
    for name, dated, words in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        day = _date(name, dated, start) if dated else monday + timedelta(DAYS.index(name.title()))
        if re.search("rest|off", words, re.I) and not re.search(r"\d", _NOTE.sub("", words)):
            continue
        try:
            session = _session(words, day, main, units)
        except ValueError as error:
            raise ValueError(f'"{name}{words.rstrip(",; ")[:40]}" {error}') from None
        if session.metres or session.seconds:
            sessions.append(session)
    return sessions


def _session(words: str, day: date, main: Sport, units: Units) -> PlannedSession:
    """Read what follows a day's name, such as "tempo 7 km (flat)"."""
    note, words = "; ".join(_NOTE.findall(words))[:100].strip(), _NOTE.sub("", words)
    times, untimed = list(_TIME.finditer(words)), _TIME.sub("", words)
    lengths = _DISTANCE.findall(untimed)
    if len(times) + len(lengths) != 1 or re.search(r"\d ?(min|h\b|hour|hr|x\W*$)|\d[-–]", untimed):
        raise ValueError("needs one distance or one time, such as 2 km + 5x1km or 30 min")
    named = next((s for s, said in _SPORTS.items() if re.search(said, words, re.I)), None)
    if times and not named and re.search(r"\w", _EFFORT.sub("", untimed)):
        raise ValueError("is not a run, run-walk, walk, ride or swim")  # "yoga 30 min" is no run
    sport = named or main
    kind = next((k for k, said in _KINDS.items() if re.search(said, words, re.I)), "easy")
    metres = round(read_distance(lengths[0], unit_of(sport, units)), 1) if lengths else 0
    seconds = read_duration(times[0].groupdict()) if times else 0
    if metres > _MAX_METRES[sport]:
        raise ValueError(f"is {distance(metres, sport, units)}, which is too far")
    if seconds > _MAX_SECONDS:
        raise ValueError("is longer than a day")
    return PlannedSession(
        day=day, sport=sport, kind=kind, metres=metres, seconds=seconds, note=note
    )
