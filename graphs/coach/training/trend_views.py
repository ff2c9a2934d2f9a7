"""A trend as a picture: weekly volume in bars, then pace and heart rate as lines."""

from collections.abc import Callable, Sequence

from graphs.coach.training.trends import Trend
from graphs.coach.training.units import Units, amount, pace, unit_of
from graphs.events import Attachment
from graphs.reading.workers import in_worker_sync
from graphs.tools.charts import ChartPanel, Series, draw


def draw_trend(trend: Trend, units: Units) -> Attachment:
    """It waits for a worker, so call it in a thread."""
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
    if any(speeds := [week.speed for week in weeks]):
        unit = pace(1, sport, units).partition(" ")[2]
        title = f"Speed, {unit}" if sport == "ride" else f"Pace, min {unit} (higher is faster)"
        panels.append(_line(title, speeds, lambda speed: pace(speed, sport, units).split()[0]))
    if any(pulses := [week.heart_rate for week in weeks]):
        panels.append(_line("Average heart rate, bpm", pulses, "{:.0f}".format))
    mondays = [f"{monday.day} {monday:%b}" for monday in trend.weeks]
    image = in_worker_sync(draw, mondays, panels, "Week of", name="The chart")
    return Attachment(name=f"{sport}-trend.png", content=image)


def _line(title: str, values: Sequence[float | None], label: Callable[[float], str]) -> ChartPanel:
    labels = [label(value) if value else "" for value in values]
    return ChartPanel("line", title, [Series(title, values, labels)], has_scale=False)
