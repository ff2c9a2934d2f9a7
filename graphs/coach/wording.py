"""Training figures as text, for the person and for the agents' prompts."""

from collections.abc import Sequence
from datetime import tzinfo

from graphs.coach.activity import Activity
from graphs.coach.plans.plan import Plan
from graphs.coach.trends import Completion, Totals, Trend
from graphs.coach.units import Units, clock, distance, pace
from graphs.plurals import counted

HEADINGS = {"run": "Running", "ride": "Cycling", "swim": "Swimming"}


def session_line(activity: Activity, units: Units, zone: tzinfo) -> str:
    """Without its name, which is text from a file."""
    sport, metres, seconds = activity.sport, activity.metres, activity.seconds
    parts = [
        f"{activity.day(zone):%a %Y-%m-%d}: {sport} {distance(metres, sport, units)}",
        clock(seconds) if seconds else "",
        pace(metres / seconds, sport, units) if metres and seconds and sport != "other" else "",
        f"{activity.heart_rate:.0f} bpm" if activity.heart_rate else "",
    ]
    return ", ".join(filter(None, parts))


def sessions(activities: Sequence[Activity], units: Units, zone: tzinfo) -> str:
    return "\n".join(f"- {session_line(activity, units, zone)}" for activity in activities)


def progress(plan: Plan, done: Completion) -> str:
    share = f" ({done.done / done.due:.0%})" if done.due else ""
    return (
        f"Plan for {plan.goal.name}: {done.done} of {counted(done.due, 'session')} due so far "
        f"done{share}; {done.total} in all, until {plan.sessions[-1].day}."
    )


def trend_table(trend: Trend, units: Units) -> str:
    sport, span = trend.sport, trend.span

    def column(period: Totals) -> list[str]:
        return [
            distance(period.metres / span, sport, units),
            f"{period.sessions / span:.1f}",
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
    rows = zip(names, column(trend.recent), column(trend.earlier), strict=True)
    so_far = distance(list(trend.weeks.values())[-1].metres, sport, units)
    return "\n".join(
        [
            f"| {HEADINGS[sport]} | Last {counted(span, 'full week')} | The {span} before |",
            "|---|---|---|",
            *(f"| {' | '.join(row)} |" for row in rows),
            f"\nThis week so far: {so_far}.",
        ]
    )
