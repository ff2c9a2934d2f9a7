"""Exact arithmetic on dates and times. Each result shows its working."""

import re
from collections.abc import Container, Iterator
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from itertools import count, islice
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo, available_timezones

from dateutil.relativedelta import relativedelta

from graphs.errors import Failure
from graphs.text.phrases import counted
from graphs.tools.arithmetic.numbers import Calculation

if TYPE_CHECKING:
    from holidays import HolidayBase

Unit = Literal["days", "working days", "weeks", "months", "years"]
MAX_WORKING_DAYS = 40_000
_DAYS_IN, _MONTHS_IN = {"days": 1, "weeks": 7}, {"months": 1, "years": 12}


def days_between(start: date, end: date, *, working: bool = False, region: str = "") -> Calculation:
    """Count the days after `start`, so that adding the result to `start` gives `end`."""
    span, days = f"{_shown(start)} to {_shown(end)}", (end - start).days
    if not working:
        return Calculation(_days(days), f"{span} = {_days(days)}")
    if abs(days) > MAX_WORKING_DAYS:
        raise Failure(f"I count working days over {MAX_WORKING_DAYS:,} days at most.")
    closed, first = _holidays(region), min(start, end)
    note = _working_note(region, start, end)
    between = (first + timedelta(offset) for offset in range(1, abs(days) + 1))
    found = sum(_is_working(day, closed) for day in between)
    value = _days(found if days >= 0 else -found, "working day")
    note += " The later date counts, and the earlier one does not."
    return Calculation(value, f"{span} = {value}", note)


def add_to_date(start: date, amount: int, unit: Unit, region: str = "") -> Calculation:
    note = ""
    try:
        if unit == "working days":
            if abs(amount) > MAX_WORKING_DAYS:
                raise Failure(f"I count {MAX_WORKING_DAYS:,} working days at most.")
            days = _working_days(start, 1 if amount > 0 else -1, _holidays(region))
            end = [start, *islice(days, abs(amount))][-1]
            note = _working_note(region, start, end)
        else:
            months = amount * _MONTHS_IN.get(unit, 0)
            end = start + relativedelta(months=months, days=amount * _DAYS_IN.get(unit, 0))
            if months and end.day != start.day:
                note = f"{end:%B %Y} has no day {start.day}, so this is its last day."
    except (OverflowError, ValueError):
        raise Failure("That date is outside the years 1 to 9999.") from None
    step = f"{'+' if amount >= 0 else '−'} {counted(abs(amount), unit.removesuffix('s'))}"
    return Calculation(_shown(end), f"{_shown(start)} {step} = {_shown(end)}", note)


def convert_time(moment: datetime, source: str, target: str, minutes: int = 0) -> Calculation:
    """Return what the clocks of `target` show `minutes` after those of `source` show `moment`."""
    zone, note = _zone_named(source), ""
    local = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    try:
        if local.astimezone(UTC).astimezone(zone).time() != local.time():
            raise Failure(f"{_clock(local)} does not exist in {zone}: the clocks go forward then.")
        end = (local.astimezone(UTC) + timedelta(minutes=minutes)).astimezone(_zone_named(target))
    except OverflowError:
        raise Failure("That time is outside the years 1 to 9999.") from None
    if not moment.tzinfo and local.utcoffset() != local.replace(fold=1).utcoffset():
        note = f"That time comes twice in {zone}, as the clocks go back. This is the first."
    step = f" {'+' if minutes > 0 else '−'} {counted(abs(minutes), 'minute')}" if minutes else ""
    value = f"{_clock(end)} {end.tzinfo}"
    return Calculation(value, f"{_clock(local)} {zone}{step} = {value}", note)


def _zone_named(name: str) -> tzinfo:
    """Read an IANA zone in any letter case, its city, or an offset such as UTC+5:30."""
    words = name.strip().casefold().replace(" ", "_")
    if offset := re.fullmatch(r"(?:utc|gmt)?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?", words):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    if key := _zones().get(words):
        return ZoneInfo(key)
    raise Failure(f"“{name[:40]}” is not a time zone. Name one like America/New_York or UTC+2.")


@cache
def _zones() -> dict[str, str]:
    """Map names to zones, without such as EST, which people also use for summer time."""
    keys = sorted(key for key in available_timezones() if "/" in key and key[:4] != "Etc/")
    zones = {key.rpartition("/")[2].casefold(): key for key in keys}
    zones |= {key.casefold(): key for key in keys}
    return zones | dict.fromkeys(("utc", "gmt", "etc/utc"), "UTC")


def _holidays(region: str) -> Container[date]:
    return _calendar(region) if region else ()


def _calendar(region: str) -> "HolidayBase":
    import holidays

    country, _, part = region.upper().partition("-")
    try:
        return holidays.country_holidays(country, subdiv=part or None)
    except NotImplementedError:
        raise Failure(
            f"I have no holidays for “{region[:20]}”. Name one like US or DE-BY."
        ) from None


def _is_working(day: date, closed: Container[date]) -> bool:
    return day.weekday() < 5 and day not in closed


def _working_days(start: date, step: int, closed: Container[date]) -> Iterator[date]:
    days = (start + timedelta(offset) for offset in count(step, step))
    return (day for day in days if _is_working(day, closed))


def _working_note(region: str, *ends: date) -> str:
    """Say which days were counted, and which holidays may have been missed."""
    if not region:
        return "Working days are Monday to Friday, and public holidays were not taken off."
    known = _calendar(region)
    note = f"Working days are Monday to Friday, without the public holidays of {region.upper()}."
    if known.subdivisions and not known.subdiv:
        note += " Holidays of only a part of the country were not taken off."
    if not all(known.start_year <= day.year <= known.end_year for day in ends):
        note += f" I know its holidays only from {known.start_year} to {known.end_year}."
    return note


def _days(number: int, noun: str = "day") -> str:
    return f"-{counted(-number, noun)}" if number < 0 else counted(number, noun)


def _shown(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def _clock(moment: datetime) -> str:
    return f"{moment:%H:%M} on {_shown(moment)}"
