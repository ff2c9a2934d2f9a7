"""A plain plan made by rule. The model starts from it, and it stands in when there is none."""

from datetime import date, timedelta
from typing import NamedTuple

from graphs.coach.planner.athlete import Athlete
from graphs.coach.planner.checks import STEP, prepares, race_in_reach, taper_shares
from graphs.coach.planner.limits import rounded_down, within_limits
from graphs.coach.training.activity import Sport, monday_of
from graphs.coach.training.plan import MAX_WEEKS, Goal, Kind, PlannedSession, TrainingPlan, mondays

DEFAULT_WEEKS = 8
_RECOVERY = 0.75  # every fourth week
_LONG_SHARE = {1: 0.9, 2: 0.55, 3: 0.45, 4: 0.4, 5: 0.33, 6: 0.3}  # by sessions a week
_FARTHEST = {"run": 32_000, "ride": 160_000, "swim": 5_000, "walk": 35_000}
# A new runner's first sessions, three a week, in minutes. A run-walk also has each jog's minutes.
_FIRST_RUN_WALKS = [(20, 1)] * 5 + [(25, 2)] * 3 + [(30, 3)] * 3 + [(30, 5)] * 2
_FIRST_RUNS = (15, 15, 15, 20, 20, 20, 20, 20, 25, 30)


class Growth(NamedTuple):
    rate: float  # from one week to the next
    step: float  # or this share of `STEP`, if that is more
    long_share: float  # added to the long session's share of a week


_GROWTHS = (Growth(1.06, 0, 0), Growth(1.07, 0.6, 0.03), Growth(1.09, 1, 0.07))


def outline(goal: Goal, athlete: Athlete, weeks: int | None = None) -> TrainingPlan:
    """Return the gentlest plan that prepares for the race, or else the steepest that is safe."""
    for growth in _GROWTHS:
        plan = within_limits(_built(goal, athlete, weeks, growth), athlete)
        if not race_in_reach(goal, athlete) or prepares(plan, athlete):
            break
    return plan


def _built(goal: Goal, athlete: Athlete, weeks: int | None, growth: Growth) -> TrainingPlan:
    """Build the weeks up at the rate of `growth`, then add the taper and the race."""
    race = race_in_reach(goal, athlete)
    weeks = min(weeks or DEFAULT_WEEKS, MAX_WEEKS)
    last = race or monday_of(athlete.first_day) + timedelta(7 * weeks - 1)
    sessions = _first_runs(athlete, last) if athlete.new_to == "run" else []
    if sessions:  # the usual build follows, from a beginner's level
        after = monday_of(sessions[-1].day) + timedelta(7)
        athlete = athlete.model_copy(update={"first_day": after, "new_to": None, "habits": {}})
    base, hours = athlete.base(goal.sport), athlete.profile.weekly_hours
    ceiling = max(base.weekly * 1.5, 2 * (goal.race_metres or 0))
    ceiling = min(ceiling, hours * 3600 * base.speed) if hours else ceiling
    farthest = max(base.longest, min(goal.race_metres or 10**6, _FARTHEST[goal.sport]))

    target, longest = min(base.weekly, ceiling), base.longest
    for number, monday in enumerate(mondays(athlete.first_day, last)):
        hurt = athlete.is_hurt and athlete.is_in_gentle_start(monday)
        tapering = race and (race - monday).days < 7 * len(taper_shares(goal, athlete)) + 6
        recovering = number % 4 == 3
        if number > 1 and not (hurt or tapering or recovering):
            target = min(
                max(target * growth.rate, target + STEP[goal.sport] * growth.step), ceiling
            )
        metres = target * (_RECOVERY if recovering and not tapering else 1)
        reach = min(longest + STEP[goal.sport] * 0.8, farthest)
        week = _week(goal, athlete, monday, metres, reach, growth, gentle=hurt or recovering)
        week = [session for session in week if session.day >= athlete.first_day]
        if number == 0 and week:
            left = max(target - base.this_week, 0) / sum(s.metres for s in week)
            week = [session.scaled(min(left, 1)) for session in week]
        longest = max([longest, *(session.metres for session in week)])
        sessions += week

    if race:
        sessions = _tapered(sessions, goal, athlete, race)
    sessions = [rounded_down(session, athlete) for session in sessions]
    sessions = [session for session in sessions if session.metres or session.seconds]
    if race and goal.race_metres:
        sessions.append(
            PlannedSession(day=race, sport=goal.sport, kind="race", metres=goal.race_metres)
        )
    kind: Kind = "run-walk" if athlete.new_to == "run" else "easy"
    shakeout = PlannedSession(day=last, sport=goal.sport, kind=kind, metres=STEP[goal.sport])
    return TrainingPlan(goal=goal, sessions=sessions or [shakeout])


def _first_runs(athlete: Athlete, last: date) -> list[PlannedSession]:
    """Return the sessions, by time, that lead from a first walk to half an hour of running."""
    long_day, others = _training_days(athlete, "run")
    ahead = (athlete.first_day + timedelta(n) for n in range((last - athlete.first_day).days + 1))
    days = [day for day in ahead if day.weekday() in (long_day, *others[:2])]
    steps: list[tuple[Sport, Kind, int, str]] = [("walk", "easy", 20, "")]
    steps += [("run", "run-walk", n, f"jog {jog} min, walk 2") for n, jog in _FIRST_RUN_WALKS]
    steps += [("run", "easy", minutes, "") for minutes in _FIRST_RUNS]
    return [
        PlannedSession(day=day, sport=sport, kind=kind, seconds=minutes * 60, note=note)
        for day, (sport, kind, minutes, note) in zip(days, steps, strict=False)
    ]


def _training_days(athlete: Athlete, sport: Sport) -> tuple[int, list[int]]:
    """Return the weekday of the long session, and those of the others, spread over the week."""
    base = athlete.base(sport)
    free = [day for day in range(7) if day not in athlete.days_off]
    long_day = base.long_day if base.long_day in free else free[-1]
    usual = [day for day in base.days if day != base.long_day][:5]
    others = [day for day in usual if day in free and day != long_day]
    spare = [day for day in free if day not in (long_day, *others)]
    while spare and len(others) < max(len(usual), 2):
        spare.sort(key=lambda day: min(_apart(day, taken) for taken in (long_day, *others)))
        others.append(spare.pop())
    return long_day, others


def _apart(one: int, other: int) -> int:
    """Return the days between two weekdays, the shorter way round."""
    return min((one - other) % 7, (other - one) % 7)


def _week(
    goal: Goal,
    athlete: Athlete,
    monday: date,
    metres: float,
    reach: float,
    growth: Growth,
    *,
    gentle: bool,
) -> list[PlannedSession]:
    """Share a week's `metres` among its days. The long session gets at most `reach`."""
    base = athlete.base(goal.sport)
    long_day, others = _training_days(athlete, goal.sport)
    hard_day = max(others, key=lambda day: _apart(day, long_day), default=None)
    long = min(metres * (_LONG_SHARE[len(others) + 1] + growth.long_share), reach)
    short = min((metres - long) / (len(others) or 1), long)
    # Speed work waits until there is a habit to build it on.
    hard: Kind = "easy" if gentle or len(base.days) < 3 else "tempo"
    kinds: dict[int, Kind] = {day: hard if day == hard_day else "easy" for day in others}
    return [
        PlannedSession(
            day=monday + timedelta(day),
            sport=goal.sport,
            kind=kinds.get(day, "long"),
            metres=short if day in kinds else long,
        )
        for day in sorted([*others, long_day])
    ]


def _tapered(
    sessions: list[PlannedSession], goal: Goal, athlete: Athlete, race: date
) -> list[PlannedSession]:
    """Shorten and ease the sessions before the race, and leave its eve free."""
    shares = taper_shares(goal, athlete)
    tapered = []
    for session in sessions:
        days_left = (race - session.day).days
        if days_left < 2:
            continue
        if (week := (days_left - 1) // 7) < len(shares):
            session = session.scaled(shares[week] - 0.1)
        if days_left < 5 and session.kind != "run-walk":
            session = session.model_copy(update={"kind": "easy"})
        tapered.append(session)
    return tapered
