"""The arithmetic of training. No model computes any of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from itertools import product

from graphs.coach.training.activity import Activity, Sport, monday_of
from graphs.coach.training.plan import USUAL_SPEED, PlannedSession, TrainingPlan, mondays


@dataclass(frozen=True)
class TrainingTotals:
    sessions: int
    metres: float
    longest: float
    speed: float | None  # metres a second, over the sessions that have a time and a distance
    heart_rate: float | None  # weighted by time
    unmeasured_seconds: float  # of the sessions that have no distance


@dataclass(frozen=True)
class Trend:
    sport: Sport
    weeks: dict[date, TrainingTotals]  # by Monday; the last one is still under way
    span: int  # full weeks in each of the two periods below
    recent: TrainingTotals
    earlier: TrainingTotals
    covered: tuple[int, int]  # the weeks of each period that the records reach


@dataclass(frozen=True)
class Completion:
    due: int
    done: int
    total: int


def totals(activities: Sequence[Activity]) -> TrainingTotals:
    timed = [a for a in activities if a.seconds and a.metres]
    pulses = [(a.heart_rate, a.seconds or 1) for a in activities if a.heart_rate]
    beats = sum(rate * seconds for rate, seconds in pulses)
    return TrainingTotals(
        sessions=len(activities),
        metres=sum(a.metres for a in activities),
        longest=max((a.metres for a in activities), default=0),
        speed=sum(a.metres for a in timed) / sum(a.seconds for a in timed) if timed else None,
        heart_rate=beats / sum(seconds for _, seconds in pulses) if pulses else None,
        unmeasured_seconds=sum(a.seconds for a in activities if not a.metres),
    )


def weeks_back(today: date, weeks: int) -> date:
    """Return the Monday that many full weeks before the current one."""
    return monday_of(today) - timedelta(weeks=weeks)


def trend(
    activities: Sequence[Activity],
    sport: Sport,
    weeks: int,
    today: date,
    zone: tzinfo,
    on_record: tuple[date, date],
) -> Trend:
    """Total `weeks` full weeks and the current one, and compare the full weeks' two halves.

    `on_record` is the first and last day with any activity. Weeks outside it are in no average.
    """
    recorded = set(mondays(*on_record))
    by_week: dict[date, list[Activity]] = defaultdict(list)
    for activity in activities:
        if activity.sport == sport:
            by_week[monday_of(activity.day(zone))].append(activity)
    shown = mondays(weeks_back(today, weeks), today)
    span = max(weeks // 2, 1)

    def period(chosen: list[date]) -> TrainingTotals:
        return totals([activity for monday in chosen for activity in by_week[monday]])

    recent, earlier = shown[-1 - span : -1], shown[-1 - 2 * span : -1 - span]
    return Trend(
        sport=sport,
        weeks={monday: totals(by_week[monday]) for monday in shown},
        span=span,
        recent=period(recent),
        earlier=period(earlier),
        covered=(len(recorded.intersection(recent)), len(recorded.intersection(earlier))),
    )


def completion(
    plan: TrainingPlan, activities: Sequence[Activity], today: date, zone: tzinfo
) -> Completion:
    """Count the plan's sessions that are due and done.

    A session is done if 70% of it was done on its day, or a day either side.
    """
    unused: dict[tuple[str, date], list[Activity]] = defaultdict(list)
    for activity in sorted(activities, key=lambda activity: activity.metres):
        unused[activity.sport, activity.day(zone)].append(activity)
    so_far = [session for session in plan.sessions if session.day <= today]
    done: set[int] = set()
    for shift, (index, session) in product((0, 1, -1), enumerate(so_far)):
        candidates = unused[session.sport, session.day + timedelta(shift)]
        match = next((a for a in candidates if _fulfils(a, session)), None)
        if match and index not in done:
            candidates.remove(match)
            done.add(index)
    due = sum(session.day < today or index in done for index, session in enumerate(so_far))
    return Completion(due=due, done=len(done), total=len(plan.sessions))


def _fulfils(activity: Activity, session: PlannedSession) -> bool:
    speed = USUAL_SPEED[session.sport]
    if session.seconds:
        return (activity.seconds or activity.metres / speed) >= 0.7 * session.seconds
    return (activity.metres or activity.seconds * speed) >= 0.7 * session.metres
