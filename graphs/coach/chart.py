"""A trend as a picture: weekly volume in bars, then pace and heart rate as lines."""

from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil

from PIL import Image, ImageDraw, ImageFont

from graphs.coach.trends import Trend
from graphs.coach.units import Units, amount, pace, unit_of
from graphs.events import Attachment

_WIDTH, _MARGIN = 1400, 50
_BARS_HEIGHT, _LINE_HEIGHT, _DATES_HEIGHT = 420, 220, 70
_MOST_LABELS = 13
_INK, _BLUE, _PALE, _GREEN, _RED = "#1d1c1d", "#1264a3", "#a9cbe6", "#007a5a", "#c4314b"


def draw_trend(trend: Trend, units: Units) -> Attachment:
    sport, weeks = trend.sport, list(trend.weeks.values())
    speeds = [week.speed for week in weeks]
    pulses = [week.heart_rate for week in weeks]
    lines = any(speeds) + any(pulses)
    chart = _Chart(len(weeks), _BARS_HEIGHT + _DATES_HEIGHT + lines * _LINE_HEIGHT)

    chart.bars(
        f"Weekly {sport} distance, {unit_of(sport, units)} (the pale week is not over)",
        [amount(week.metres, sport, units) for week in weeks],
    )
    chart.dates([f"{monday.day} {monday:%b}" for monday in trend.weeks])
    if any(speeds):
        unit = pace(1, sport, units).partition(" ")[2]
        title = f"Speed, {unit}" if sport == "ride" else f"Pace, min {unit} (higher is faster)"
        chart.line(title, speeds, lambda speed: pace(speed, sport, units).split()[0], _GREEN)
    if any(pulses):
        chart.line("Average heart rate, bpm", pulses, lambda pulse: f"{pulse:.0f}", _RED)

    file = BytesIO()
    # Few colours keep it small, and it is stored with the conversation.
    chart.image.quantize(48, Image.Quantize.MAXCOVERAGE).save(file, "PNG")
    return Attachment(name=f"{sport}-trend.png", content=file.getvalue())


class _Chart:
    """Panels drawn from the top down, over the same columns."""

    def __init__(self, columns: int, height: int) -> None:
        self.image = Image.new("RGB", (_WIDTH, height), "white")
        self._pen = ImageDraw.Draw(self.image)
        self._font = ImageFont.load_default(24)
        self._column = (_WIDTH - 2 * _MARGIN) / columns
        self._labelled = range(columns - 1, -1, -ceil(columns / _MOST_LABELS))
        self._top = 0

    def bars(self, title: str, values: Sequence[float]) -> None:
        floor = self._panel(title, _BARS_HEIGHT)
        scale = (_BARS_HEIGHT - 120) / (max(values) or 1)
        for index, value in enumerate(values):
            x, y, half = self._x(index), floor - value * scale, self._column * 0.36
            colour = _PALE if index == len(values) - 1 else _BLUE
            self._pen.rectangle((x - half, y, x + half, floor), colour)
            self._label(index, y - 10, f"{value:g}")

    def dates(self, labels: Sequence[str]) -> None:
        for index, label in enumerate(labels):
            self._label(index, self._top + 34, label)
        self._top += _DATES_HEIGHT

    def line(
        self, title: str, values: Sequence[float | None], label: Callable[[float], str], colour: str
    ) -> None:
        floor = self._panel(title, _LINE_HEIGHT) - 30
        known = {index: value for index, value in enumerate(values) if value}
        low, high = min(known.values()), max(known.values())
        # A floor on the range, so that a second or a beat does not look like a cliff.
        scale = (_LINE_HEIGHT - 140) / max(high - low, high * 0.1)
        points = {i: (self._x(i), floor - (value - low) * scale) for i, value in known.items()}
        self._pen.line(list(points.values()), colour, 3)
        for index, point in points.items():
            self._pen.circle(point, 7, colour)
            self._label(index, point[1] - 16, label(known[index]))

    def _panel(self, title: str, height: int) -> int:
        self._pen.text((_MARGIN, self._top + 22), title, _INK, ImageFont.load_default(30))
        self._top += height
        return self._top

    def _x(self, index: int) -> float:
        return _MARGIN + (index + 0.5) * self._column

    def _label(self, index: int, y: float, text: str) -> None:
        if index in self._labelled:
            self._pen.text((self._x(index), y), text, _INK, self._font, anchor="ms")
