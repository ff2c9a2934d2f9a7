"""A trend as a Markdown table and as a chart."""

from collections.abc import Callable, Sequence

from graphs.coach.training.trends import TrainingTotals, Trend
from graphs.coach.training.units import Units, amount, distance, extent, pace, unit_of
from graphs.events import Attachment
from graphs.reading.workers import in_worker_sync
from graphs.text.phrases import counted
from graphs.tools.charts import ChartPanel, Series, draw

HEADINGS = {"run": "Running", "ride": "Cycling", "swim": "Swimming", "walk": "Walking"}


def trend_table(trend: Trend, units: Units) -> str:
    """Set the recent weeks' averages beside those of the weeks before."""
    sport, span, covered = trend.sport, trend.span, trend.covered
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


def draw_trend(trend: Trend, units: Units) -> Attachment:
    """Draw weekly volume as bars, then pace and heart rate as lines. Call it in a thread."""
    sport, weeks = trend.sport, list(trend.weeks.values())
    volumes = [amount(week.metres, sport, units) for week in weeks]
    panels = [
        ChartPanel(
            "bar",
            f"Weekly {sport} distance (the pale week is not over)",
            [Series(unit_of(sport, units), volumes, [f"{volume:g}" for volume in volumes])],
            is_last_partial=True,
        )
    ]
    speeds, pulses = [week.speed for week in weeks], [week.heart_rate for week in weeks]
    if any(speeds):
        unit = pace(1, sport, units).partition(" ")[2]
        title = f"Speed, {unit}" if sport == "ride" else f"Pace, min {unit} (higher is faster)"
        panels.append(_line(title, speeds, lambda speed: pace(speed, sport, units).split()[0]))
    if any(pulses):
        panels.append(_line("Average heart rate, bpm", pulses, "{:.0f}".format))
    mondays = [f"{monday.day} {monday:%b}" for monday in trend.weeks]
    image = in_worker_sync(draw, mondays, panels, "Week of", name="The chart")
    return Attachment(name=f"{sport}-trend.png", content=image)


def _line(title: str, values: Sequence[float | None], label: Callable[[float], str]) -> ChartPanel:
    labels = [label(value) if value else "" for value in values]
    return ChartPanel("line", title, [Series(title, values, labels)], has_scale=False)


def _volume(sums: TrainingTotals, weeks: int, sport: str, units: Units) -> str:
    """Write a week's distance, and beside it the time of the sessions that have no distance."""
    measured = distance(sums.metres / weeks, sport, units)
    if not sums.unmeasured_seconds:
        return measured
    timed = extent(0, sums.unmeasured_seconds / weeks, sport, units)
    return f"{measured} and {timed}" if sums.metres else timed
