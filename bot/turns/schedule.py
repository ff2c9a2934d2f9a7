"""When a watch runs."""

import re
from datetime import datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from graphs.errors import Failure
from graphs.events import Value

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
USAGE = "/footnote watch daily|weekdays|weekly [DAY] [TIME] QUESTION"
_DAY = "|".join(f"{day}s?|{day[:3]}" for day in DAYS)
_REQUEST = re.compile(
    rf"(?P<every>daily|weekdays|weekly(?:\s+(?:on\s+)?(?P<day>{_DAY}))?)\b"
    r"(?:\s+(?:at\s+)?(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m\b)(?::(?P<minute>\d\d))?(?:\s?(?P<half>[ap]m)\b)?)?"
    r"[\s:,]*(?P<question>.*)",
    re.IGNORECASE | re.DOTALL,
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
    match = _REQUEST.fullmatch(text.strip())
    if not match or not match["question"]:
        raise Failure(f"Say how often, and what to watch: {USAGE}")
    hour, minute = int(match["hour"] or 9), int(match["minute"] or 0)
    if hour > (12 if match["half"] else 23) or minute > 59:
        raise Failure("That is not a time of day. Write it like 09:30 or 4pm.")
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    day = (match["day"] or "mon")[:3].title()
    schedule = Schedule.model_validate(
        {
            "every": match["every"].split()[0].lower(),
            "timezone": timezone,
            "weekday": [name[:3] for name in DAYS].index(day),
            "hour": hour,
            "minute": minute,
        }
    )
    return schedule, match["question"]
