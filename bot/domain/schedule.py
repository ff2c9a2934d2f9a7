"""When a watch runs."""

from collections.abc import Iterable
from datetime import datetime, time
from functools import cache
from typing import Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from dateutil.rrule import WEEKLY, rrule

from graphs.events import Value

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY, WEEKDAYS = tuple(range(7)), tuple(range(5))
_CONTINENTS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")


class Schedule(Value):
    """Days of the week and a time of day, by the clock of one zone. Monday is 0."""

    every: Literal["daily", "weekdays", "weekly"]
    timezone: str
    weekday: int = 0  # the first day of a weekly one
    other_days: tuple[int, ...] = ()
    hour: int = 9
    minute: int = 0

    @classmethod
    def on(cls, days: Iterable[int], at: time, timezone: str) -> Self:
        chosen = tuple(sorted(set(days)))
        every = {EVERY_DAY: "daily", WEEKDAYS: "weekdays"}.get(chosen, "weekly")
        named = {"weekday": chosen[0], "other_days": chosen[1:]} if every == "weekly" else {}
        clock = {"hour": at.hour, "minute": at.minute, "timezone": timezone}
        return cls.model_validate({"every": every, **named, **clock})

    @property
    def days(self) -> tuple[int, ...]:
        weekly = (self.weekday, *self.other_days)
        return {"daily": EVERY_DAY, "weekdays": WEEKDAYS, "weekly": weekly}[self.every]

    def after(self, moment: float) -> float:
        """Return the time of the next run. One that the clocks skip or repeat still comes once."""
        today = datetime.fromtimestamp(moment, ZoneInfo(self.timezone))
        first = today.replace(hour=self.hour, minute=self.minute, second=0, fold=0)
        # Not croniter, which runs twice in the hour that is repeated when summer time ends.
        runs = (run.timestamp() for run in rrule(WEEKLY, first, byweekday=self.days))
        return next(run for run in runs if run > moment)

    def local(self, moment: float) -> str:
        """Write a moment by this schedule's clock: `Friday 1 January at 16:00`."""
        at = datetime.fromtimestamp(moment, ZoneInfo(self.timezone))
        return f"{at:%A} {at.day} {at:%B at %H:%M}"

    def __str__(self) -> str:
        *others, last = (DAYS[day] for day in self.days)
        named = f"{', '.join(others)} and {last}" if others else last
        days = {"daily": "day", "weekdays": "weekday", "weekly": named}[self.every]
        return f"every {days} at {self.hour:02}:{self.minute:02} ({self.timezone})"


def zone_named(name: str) -> str | None:
    """Return the zone for `UTC`, `Europe/Oslo` or `oslo`, but not for IST, which means several."""
    return _zones().get("_".join(name.lower().split()))


@cache
def _zones() -> dict[str, str]:
    regional = sorted(name for name in available_timezones() if "/" in name)
    # Elsewhere the last part is no city: US/Central, Etc/GMT+2.
    places = (name for name in regional if name.startswith(_CONTINENTS))
    cities = {name.rpartition("/")[2].lower(): name for name in places}
    return cities | {name.lower(): name for name in regional} | {"utc": "UTC", "gmt": "UTC"}
