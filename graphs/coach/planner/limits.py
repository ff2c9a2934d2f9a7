"""Cutting a plan back until it keeps the limits in `checks`, and changing nothing else."""

from datetime import date, timedelta

from graphs.coach.planner.athlete import Athlete
from graphs.coach.planner.checks import (
    GENTLE_DAYS,
    is_too_soon_to_run,
    race_in_reach,
    session_limit,
    taper_shares,
    weekly_limit,
)
from graphs.coach.training.activity import SPORTS, Sport, monday_of
from graphs.coach.training.plan import HARD, PlannedSession, TrainingPlan
from graphs.coach.training.units import METRES_IN, unit_of


def adjusted(plan: TrainingPlan, athlete: Athlete) -> TrainingPlan:
    """The plan in force, fitted to what the person has really done since it was made."""
    sessions, taken = [], {session.day for session in plan.sessions}
    for session in plan.sessions:
        if session.kind != "race" and session.day.weekday() in athlete.days_off:
            if not (day := _free_day_near(session.day, taken, athlete)):
                continue
            taken.add(day)
            session = session.model_copy(update={"day": day})
        is_early = (session.day - athlete.first_day).days < GENTLE_DAYS
        if athlete.is_hurt and is_early and session.kind in HARD and _may_change(session, plan):
            session = session.model_copy(update={"kind": "easy"})
        if is_too_soon_to_run(session, athlete) and _may_change(session, plan):
            session = session.model_copy(update={"kind": "run-walk"})
        sessions.append(session)
    sessions.sort(key=lambda session: session.day)
    return within_limits(plan.model_copy(update={"sessions": sessions or plan.sessions}), athlete)


def within_limits(plan: TrainingPlan, athlete: Athlete) -> TrainingPlan:
    """The race, and the days that the person edited, stay as they are."""
    sessions = plan.sessions
    for sport in SPORTS:
        sessions = _limited(sessions, sport, plan, athlete)
    left = [session for session in sessions if session.metres or session.seconds]
    return plan.model_copy(update={"sessions": left or plan.sessions})


def rounded_down(session: PlannedSession, athlete: Athlete, less: float = 0) -> PlannedSession:
    """Return the session at a round distance or time, after taking off `less` metres or seconds."""
    name, step = ("seconds", 60.0) if session.seconds else ("metres", _step(session.sport, athlete))
    amount = max(getattr(session, name) - less + 1, 0)
    return session.model_copy(update={name: round(amount // step * step, 1)})


def _limited(
    given: list[PlannedSession], sport: Sport, plan: TrainingPlan, athlete: Athlete
) -> list[PlannedSession]:
    sessions, base = list(given), athlete.base(sport)

    def between(first: date, days: int) -> list[int]:
        return [
            index
            for index, s in enumerate(sessions)
            if s.sport == sport and s.kind != "race" and 0 <= (s.day - first).days < days
        ]

    def kept(index: int) -> float:
        return athlete.load(sessions[index]) / athlete.load(given[index])

    def trim(indexes: list[int], limit: float) -> float:
        """Take a step at a time from the session that has lost least. Returns what is left."""
        while (total := athlete.volume((sessions[i] for i in indexes), sport)) > limit + 1:
            if not (free := [i for i in indexes if kept(i) and _may_change(sessions[i], plan)]):
                break
            index = max(free, key=kept)
            sessions[index] = rounded_down(sessions[index], athlete, less=2)
        return total

    if athlete.is_hurt:
        trim(between(athlete.first_day, GENTLE_DAYS), base.weekly * GENTLE_DAYS / 7)
    race = race_in_reach(plan.goal, athlete) if sport == plan.goal.sport else None
    shares = taper_shares(plan.goal, athlete) if race else ()
    tapers = {(race or date.max) - timedelta(weeks=n): share for n, share in enumerate(shares, 1)}
    peak, longest = base.weekly, base.longest
    for monday in plan.weeks():
        week = between(monday, 7)
        for start, share in tapers.items():
            if monday == monday_of(max(start, athlete.first_day)):
                trim(between(start, 7), peak * share)
        done = base.this_week if monday == monday_of(athlete.first_day) else 0
        limit = weekly_limit(peak, sport)
        trim(week, limit - done)
        for index in week:
            reach = session_limit(longest, sport)
            longest = max(longest, min(trim([index], reach), reach))
        peak = max(peak, min(athlete.volume((sessions[i] for i in week), sport) + done, limit))
    return sessions


def _may_change(session: PlannedSession, plan: TrainingPlan) -> bool:
    return session.kind != "race" and session.day not in plan.edited


def _free_day_near(day: date, taken: set[date], athlete: Athlete) -> date | None:
    near = (day + timedelta(shift) for shift in (1, -1, 2, -2))
    free = (d for d in near if d not in taken and d.weekday() not in athlete.days_off)
    within = (d for d in free if monday_of(d) == monday_of(day) and athlete.first_day <= d)
    return next((d for d in within if d < max(taken)), None)


def _step(sport: Sport, athlete: Athlete) -> float:
    unit = METRES_IN[unit_of(sport, athlete.profile.units)]
    return unit * {"run": 0.5, "ride": 1, "swim": 50, "walk": 0.5}[sport]
