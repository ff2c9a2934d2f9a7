"""Cuts a plan back until it keeps the limits in `checks`."""

from datetime import date, timedelta

from graphs.coach.planner.athlete import GENTLE_DAYS, Athlete
from graphs.coach.planner.checks import (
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
    """Fit the plan in force to the person's days off, health and recent training."""
    sessions, taken = [], {session.day for session in plan.sessions}
    for session in plan.sessions:
        if session.kind != "race" and session.day.weekday() in athlete.days_off:
            if not (day := _free_day_near(session.day, taken, athlete)):
                continue
            taken.add(day)
            session = session.model_copy(update={"day": day})
        is_early = athlete.is_in_gentle_start(session.day)
        if athlete.is_hurt and is_early and session.kind in HARD and _may_change(session, plan):
            session = session.model_copy(update={"kind": "easy"})
        if is_too_soon_to_run(session, athlete) and _may_change(session, plan):
            session = session.model_copy(update={"kind": "run-walk"})
        sessions.append(session)
    sessions.sort(key=lambda session: session.day)
    return within_limits(plan.model_copy(update={"sessions": sessions or plan.sessions}), athlete)


def within_limits(plan: TrainingPlan, athlete: Athlete) -> TrainingPlan:
    """Shorten sessions until the plan keeps the limits. The race and edited days stay as set."""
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
    """Return the sessions with those of one sport shortened, week by week, to the limits."""
    sessions, base = list(given), athlete.base(sport)

    def between(first: date, days: int) -> list[int]:
        """Return the indexes of the sport's training sessions in `days` days from `first`."""
        return [
            index
            for index, s in enumerate(sessions)
            if s.sport == sport and s.kind != "race" and 0 <= (s.day - first).days < days
        ]

    def kept(index: int) -> float:
        """Return the share of a session that is left."""
        return athlete.load(sessions[index]) / athlete.load(given[index])

    def volume(indexes: list[int]) -> float:
        return athlete.volume((sessions[i] for i in indexes), sport)

    def trim(indexes: list[int], limit: float) -> None:
        """Get under `limit`, taking a step at a time from the session that has lost least."""
        while volume(indexes) > limit + 1:
            free = [i for i in indexes if kept(i) and _may_change(sessions[i], plan)]
            if not free:
                break
            index = max(free, key=kept)
            sessions[index] = rounded_down(sessions[index], athlete, less=2)

    if athlete.is_hurt:
        trim(between(athlete.first_day, GENTLE_DAYS), base.weekly * GENTLE_DAYS / 7)
    tapers = {}  # the first day of each week of the taper, and its share of the peak
    if sport == plan.goal.sport and (race := race_in_reach(plan.goal, athlete)):
        shares = taper_shares(plan.goal, athlete)
        tapers = {race - timedelta(weeks=n): share for n, share in enumerate(shares, 1)}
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
            trim([index], reach)
            longest = max(longest, min(volume([index]), reach))
        peak = max(peak, min(volume(week) + done, limit))
    return sessions


def _may_change(session: PlannedSession, plan: TrainingPlan) -> bool:
    return session.kind != "race" and session.day not in plan.edited


def _free_day_near(day: date, taken: set[date], athlete: Athlete) -> date | None:
    """Return a free training day of the same week, at most two days away and inside the plan."""
    for shift in (1, -1, 2, -2):
        near = day + timedelta(shift)
        is_free = near not in taken and near.weekday() not in athlete.days_off
        if is_free and monday_of(near) == monday_of(day) and athlete.first_day <= near < max(taken):
            return near
    return None


def _step(sport: Sport, athlete: Athlete) -> float:
    """Return the metres to which the sport's distances are rounded."""
    unit = METRES_IN[unit_of(sport, athlete.profile.units)]
    return unit * {"run": 0.5, "ride": 1, "swim": 50, "walk": 0.5}[sport]
