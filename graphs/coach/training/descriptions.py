"""Training figures as text, for the person and for the agents' prompts."""

from collections.abc import Sequence
from datetime import date, timedelta, tzinfo

from graphs.coach.training.activity import SPORTS, Activity, monday_of
from graphs.coach.training.plan import PlannedSession, TrainingPlan
from graphs.coach.training.trends import Completion, TrainingTotals, Trend, totals
from graphs.coach.training.units import Units, clock, distance, extent, pace
from graphs.text.phrases import counted

HEADINGS = {"run": "Running", "ride": "Cycling", "swim": "Swimming", "walk": "Walking"}


def brief(activity: Activity, units: Units) -> str:
    return f"{activity.sport} {extent(activity.metres, activity.seconds, activity.sport, units)}"


def session_line(activity: Activity, units: Units, zone: tzinfo) -> str:
    """Without its name, which is text from a file."""
    sport, metres, seconds = activity.sport, activity.metres, activity.seconds
    parts = [
        f"{activity.day(zone):%a %Y-%m-%d}: {brief(activity, units)}",
        clock(seconds) if seconds and metres else "",
        pace(metres / seconds, sport, units) if metres and seconds and sport != "other" else "",
        f"{activity.heart_rate:.0f} bpm" if activity.heart_rate else "",
    ]
    return ", ".join(filter(None, parts))


def sessions(activities: Sequence[Activity], units: Units, zone: tzinfo) -> str:
    return "\n".join(f"- {session_line(activity, units, zone)}" for activity in activities)


def planned(due: Sequence[PlannedSession], units: Units) -> str:
    return "\n".join(f"- {s.day:%a %Y-%m-%d}: {s.name}, {s.extent(units)}" for s in due)


def period(first: date, last: date) -> str:
    return f"on {first:%a %Y-%m-%d}" if first == last else f"from {first} to {last}"


def total_lines(activities: Sequence[Activity], units: Units, when: str) -> list[str]:
    """One for each sport."""
    lines = []
    for sport in SPORTS:
        if not (mine := [activity for activity in activities if activity.sport == sport]):
            continue
        sums = totals(mine)
        is_timed = all(activity.seconds for activity in mine)
        seconds, unmeasured = sum(a.seconds for a in mine), sum(not a.metres for a in mine)
        if not sums.metres:
            lines.append(f"**{clock(seconds)}** in {counted(len(mine), sport)} {when}.")
            continue
        details = [
            f"Longest {distance(sums.longest, sport, units)}",
            f"{clock(seconds)} in all" if is_timed else "",
            f"{unmeasured} with no distance" if unmeasured else "",
            f"{pace(sums.speed, sport, units)} on average" if sums.speed else "",
        ]
        lines.append(
            f"**{distance(sums.metres, sport, units)}** in {counted(len(mine), sport)} {when}. "
            f"{', '.join(filter(None, details))}."
        )
    if others := sum(activity.sport == "other" for activity in activities):
        lines.append(f"{counted(others, 'session')} of other sports {when}.")
    return lines


def calendar_around(today: date) -> str:
    """For a prompt, since models miscount weekdays."""
    days = (monday_of(today) + timedelta(offset) for offset in range(-7, 14))
    return f"Today is {today:%A %Y-%m-%d}. Days near it: {', '.join(f'{d:%a} {d}' for d in days)}."


def progress(plan: TrainingPlan, done: Completion) -> str:
    share = f" ({done.done / done.due:.0%})" if done.due else ""
    return (
        f"Plan for {plan.goal.name}: {done.done} of {counted(done.due, 'session')} due so far "
        f"done{share}; {done.total} in all, until {plan.sessions[-1].day}."
    )


def _volume(sums: TrainingTotals, weeks: int, sport: str, units: Units) -> str:
    """Write a week's distance, and beside it the time of the sessions that have no distance."""
    amounts = [(sums.metres / weeks, 0.0), (0.0, sums.unmeasured_seconds / weeks)]
    written = [extent(*amount, sport, units) for amount in amounts if any(amount)]
    return " and ".join(written) or distance(0, sport, units)


def trend_table(trend: Trend, units: Units) -> str:
    sport, span = trend.sport, trend.span
    covered = trend.covered or (span, span)
    so_far = _volume(list(trend.weeks.values())[-1], 1, sport, units)
    if not any(covered):
        return f"{HEADINGS[sport]} has no full week to compare yet. This week so far: {so_far}."

    def column(period: TrainingTotals, weeks: int) -> list[str]:
        if not weeks:
            return ["–"] * 5
        return [
            _volume(period, weeks, sport, units),
            f"{period.sessions / weeks:.1f}",
            pace(period.speed, sport, units) if period.speed else "–",
            f"{period.heart_rate:.0f} bpm" if period.heart_rate else "–",
            distance(period.longest, sport, units),
        ]

    names = [
        "Volume a week",
        "Sessions a week",
        "Speed" if sport == "ride" else "Pace",
        "Heart rate",
        "Longest",
    ]
    recent, earlier = map(column, (trend.recent, trend.earlier), covered)
    rows = list(zip(names, recent, earlier, strict=True))
    if covered != (span, span):
        rows.append(("Weeks that your records cover", str(covered[0]), str(covered[1])))
    return "\n".join(
        [
            f"| {HEADINGS[sport]} | Last {counted(span, 'full week')} | The {span} before |",
            "|---|---|---|",
            *(f"| {' | '.join(row)} |" for row in rows),
            f"\nThis week so far: {so_far}.",
        ]
    )
