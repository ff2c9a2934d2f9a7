"""Training figures as text, for the person and for the agents' prompts."""

from collections.abc import Sequence
from datetime import date, timedelta, tzinfo

from graphs.coach.training.activity import SPORTS, Activity, monday_of
from graphs.coach.training.plan import PlannedSession, TrainingPlan
from graphs.coach.training.trends import Completion, totals
from graphs.coach.training.units import Units, clock, distance, extent, pace
from graphs.text.phrases import counted


def brief(activity: Activity, units: Units) -> str:
    """Write a session as "run 8 km"."""
    return f"{activity.sport} {extent(activity.metres, activity.seconds, activity.sport, units)}"


def session_line(activity: Activity, units: Units, zone: tzinfo) -> str:
    """Write a session's day and figures. Its name is outside text, so it is left out."""
    sport, metres, seconds = activity.sport, activity.metres, activity.seconds
    parts = [
        f"{activity.day(zone):%a %Y-%m-%d}: {brief(activity, units)}",
        clock(seconds) if seconds and metres else "",
        pace(metres / seconds, sport, units) if metres and seconds and sport != "other" else "",
        f"{activity.heart_rate:.0f} bpm" if activity.heart_rate else "",
    ]
    return ", ".join(filter(None, parts))


def planned(due: Sequence[PlannedSession], units: Units) -> str:
    return "\n".join(f"- {s.day:%a %Y-%m-%d}: {s.name}, {s.extent(units)}" for s in due)


def period(first: date, last: date) -> str:
    return f"on {first:%a %Y-%m-%d}" if first == last else f"from {first} to {last}"


def total_lines(activities: Sequence[Activity], units: Units, when: str) -> list[str]:
    """Write a line of totals for each sport that was done in the period `when`."""
    lines = []
    for sport in SPORTS:
        done = [activity for activity in activities if activity.sport == sport]
        if not done:
            continue
        sums = totals(done)
        is_timed = all(activity.seconds for activity in done)
        seconds, unmeasured = sum(a.seconds for a in done), sum(not a.metres for a in done)
        if not sums.metres:
            lines.append(f"**{clock(seconds)}** in {counted(len(done), sport)} {when}.")
            continue
        details = [
            f"Longest {distance(sums.longest, sport, units)}",
            f"{clock(seconds)} in all" if is_timed else "",
            f"{unmeasured} with no distance" if unmeasured else "",
            f"{pace(sums.speed, sport, units)} on average" if sums.speed else "",
        ]
        lines.append(
            f"**{distance(sums.metres, sport, units)}** in {counted(len(done), sport)} {when}. "
            f"{', '.join(filter(None, details))}."
        )
    if others := sum(activity.sport == "other" for activity in activities):
        lines.append(f"{counted(others, 'session')} of other sports {when}.")
    return lines


def calendar_around(today: date) -> str:
    """List three weeks of dates with their weekdays for a prompt, since models miscount them."""
    days = (monday_of(today) + timedelta(offset) for offset in range(-7, 14))
    return f"Today is {today:%A %Y-%m-%d}. Days near it: {', '.join(f'{d:%a} {d}' for d in days)}."


def progress(plan: TrainingPlan, done: Completion) -> str:
    share = f" ({done.done / done.due:.0%})" if done.due else ""
    return (
        f"Plan for {plan.goal.name}: {done.done} of {counted(done.due, 'session')} due so far "
        f"done{share}; {done.total} in all, until {plan.sessions[-1].day}."
    )
