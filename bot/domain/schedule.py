"""When a watch runs."""

import re
from datetime import datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from graphs.errors import Failure
from graphs.events import Value

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
USAGE = "/footnote watch daily|weekdays|weekly [DAY] [TIME] QUESTION"
_EVERY = re.compile(r"(daily|weekdays|weekly)\b[\s:,]*", re.IGNORECASE)
_END = r"(?:[:,]?\s+|$)"
_DAY = re.compile(
    rf"(?:on\s+)?(?![A-Z]{{3}}\b)(?i:(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?days?)?){_END}"
)
_TIME = re.compile(
    rf"(?:at\s+)?(?:noon|(\d\d?)(?=[:.]\d\d|\s?[ap]\.?m)(?:[:.](\d\d))?(?:\s?([ap])\.?m\.?)?){_END}",
    re.IGNORECASE,
)


class Schedule(Value):
    every: Literal["daily", "weekdays", "weekly"]
    timezone: str
    weekday: int = 0  # of a weekly one; Monday is 0
    hour: int = 9
    minute: int = 0

    def after(self, moment: float) -> float:
        zone = ZoneInfo(self.timezone)
        days = {"daily": range(7), "weekdays": range(5), "weekly": [self.weekday]}[self.every]
        today = datetime.fromtimestamp(moment, zone).date()
        runs = (
            datetime.combine(day, time(self.hour, self.minute), zone).timestamp()
            for day in (today + timedelta(ahead) for ahead in range(8))
            if day.weekday() in days
        )
        return next(run for run in runs if run > moment)

    def __str__(self) -> str:
        days = {"daily": "day", "weekdays": "weekday", "weekly": DAYS[self.weekday]}[self.every]
        return f"every {days} at {self.hour:02}:{self.minute:02} ({self.timezone})"


def read_request(text: str, timezone: str) -> tuple[Schedule, str]:
    """`weekly friday 4pm What is new in Python?` as a schedule and a question."""
    every = _EVERY.match(text := text.strip())
    when: dict[str, object] = {"every": every and every[1].lower(), "timezone": timezone}
    rest = text[every.end() :] if every else ""
    for _ in range(2):  # a day and a time, in either order
        if when["every"] == "weekly" and "weekday" not in when and (day := _DAY.match(rest)):
            when["weekday"] = [name[:3] for name in DAYS].index(day[1].title())
            rest = rest[day.end() :]
        elif "hour" not in when and (clock := _TIME.match(rest)):
            when["hour"], when["minute"] = _time_of(clock)
            rest = rest[clock.end() :]
    if not rest:
        raise Failure(f"Say how often, and what to watch: {USAGE}")
    return Schedule.model_validate(when), rest


def _time_of(clock: re.Match[str]) -> tuple[int, int]:
    hour, minute, half = int(clock[1] or 12), int(clock[2] or 0), (clock[3] or "").lower()
    if hour > (12 if half else 23) or minute > 59:
        raise Failure("That is not a time of day. Write it like 09:30 or 4pm.")
    return hour % 12 + 12 * (half == "p") if half else hour, minute
