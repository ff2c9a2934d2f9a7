"""A plain plan made by rule. The model starts from it, and it stands in when there is none."""

from datetime import date, timedelta

from graphs.coach.activity import monday_of
from graphs.coach.plans.athlete import Athlete
from graphs.coach.plans.checks import GENTLE_DAYS, STEP, race_in_reach, taper_shares
from graphs.coach.plans.plan import MAX_WEEKS, Goal, Kind, Plan, Session, mondays
from graphs.coach.units import METRES_IN, unit_of

DEFAULT_WEEKS = 8
_GROWTH = 1.06
_RECOVERY = 0.75  # every fourth week
_LONG_SHARE = {3: 0.45, 4: 0.4, 5: 0.33, 6: 0.3}  # by sessions a week
_FARTHEST = {"run": 32_000, "ride": 160_000, "swim": 5_000}


def outline(goal: Goal, athlete: Athlete, weeks: int | None = None) -> Plan:
    race = race_in_reach(goal, athlete)
    weeks = min(weeks or DEFAULT_WEEKS, MAX_WEEKS)
    last = race or monday_of(athlete.first_day) + timedelta(7 * weeks - 1)
    base, hours = athlete.base(goal.sport), athlete.profile.weekly_hours
    ceiling = max(base.weekly * 1.5, 2 * (goal.race_metres or 0))
    ceiling = min(ceiling, hours * 3600 * base.speed) if hours else ceiling
    farthest = max(base.longest, min(goal.race_metres or 10**6, _FARTHEST[goal.sport]))

    sessions: list[Session] = []
    target, longest = min(base.weekly, ceiling), base.longest
    for number, monday in enumerate(mondays(athlete.first_day, last)):
        hurt = bool(athlete.profile.injuries) and (monday - athlete.first_day).days < GENTLE_DAYS
        tapering = race and (race - monday).days < 7 * len(taper_shares(goal, athlete)) + 6
        recovering = number % 4 == 3
        if number > 1 and not (hurt or tapering or recovering):
            target = min(target * _GROWTH, ceiling)
        metres = target * (_RECOVERY if recovering and not tapering else 1)
        reach = min(longest + STEP[goal.sport] * 0.8, farthest)
        week = _week(goal, athlete, monday, metres, reach, gentle=hurt or recovering)
        week = [session for session in week if session.day >= athlete.first_day]
        if number == 0 and week:
            left = max(target - base.this_week, 0) / sum(s.metres for s in week)
            week = [_scaled(session, min(left, 1)) for session in week]
        longest = max([longest, *(session.metres for session in week)])
        sessions += week

    if race:
        sessions = _tapered(sessions, goal, athlete, race)
    sessions = [rounded for s in sessions if (rounded := _rounded(s, athlete)).metres]
    if race and goal.race_metres:
        sessions.append(Session(day=race, sport=goal.sport, kind="race", metres=goal.race_metres))
    shakeout = Session(day=last, sport=goal.sport, kind="easy", metres=STEP[goal.sport])
    return Plan(goal=goal, sessions=sessions or [shakeout])


def _week(
    goal: Goal, athlete: Athlete, monday: date, metres: float, reach: float, *, gentle: bool
) -> list[Session]:
    base = athlete.base(goal.sport)
    long_day = base.long_day
    others = [day for day in base.days if day != long_day][:5]
    if len(others) < 2:
        others = sorted((long_day + offset) % 7 for offset in (2, 4))
    hard_day = max(others, key=lambda day: min((day - long_day) % 7, (long_day - day) % 7))
    long = min(metres * _LONG_SHARE[len(others) + 1], reach)
    short = min((metres - long) / len(others), long)
    # Speed work waits until there is a habit to build it on.
    hard: Kind = "easy" if gentle or len(base.days) < 3 else "tempo"
    kinds: dict[int, Kind] = {day: hard if day == hard_day else "easy" for day in others}
    return [
        Session(
            day=monday + timedelta(day),
            sport=goal.sport,
            kind=kinds.get(day, "long"),
            metres=short if day in kinds else long,
        )
        for day in sorted([*others, long_day])
    ]


def _tapered(sessions: list[Session], goal: Goal, athlete: Athlete, race: date) -> list[Session]:
    shares = taper_shares(goal, athlete)
    tapered = []
    for session in sessions:
        days_left = (race - session.day).days
        if days_left < 2:
            continue
        if (week := (days_left - 1) // 7) < len(shares):
            session = _scaled(session, shares[week] - 0.1)
        if days_left < 5:
            session = session.model_copy(update={"kind": "easy"})
        tapered.append(session)
    return tapered


def _scaled(session: Session, factor: float) -> Session:
    return session.model_copy(update={"metres": session.metres * factor})


def _rounded(session: Session, athlete: Athlete) -> Session:
    unit = METRES_IN[unit_of(session.sport, athlete.profile.units)]
    step = unit * {"run": 0.5, "ride": 1, "swim": 50}[session.sport]
    return session.model_copy(update={"metres": round((session.metres + 1) // step * step, 1)})
