"""Dates that are written as text, in either order of day and month."""

import re
from calendar import month_name
from contextlib import suppress
from datetime import datetime, time
from typing import NamedTuple

_MONTHS = {name.lower()[:size]: n for n, name in enumerate(month_name) for size in (3, 4, 9) if n}
_MONTH = "(?:" + "|".join(_MONTHS) + r")\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE_LIKE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
         (?P<day> \d{{4}} [-/.年] \d\d? [-/.月] \d\d? 日?
                | \d\d? (?P<gap>[-/.]) \ ? \d\d? (?P=gap) \ ? (?:\d\d){{1,2}}
                | (?: {_DAY} \.? [-/\ ]? {_MONTH} | {_MONTH} [-\ ] {_DAY} ) ,? [-/\ ]?
                  (?:\d\d){{1,2}} )
         (?: ,? [T\ ] (?P<clock> \d\d? :\d\d (?: :\d\d (?:\.\d+)? )? ) \ ? (?P<half>[ap]m)?
             \ ? (?P<zone> Z | UTC | [-+]\d\d:?(?:\d\d)? )? )?""",
    re.VERBOSE | re.IGNORECASE,
)


class WrittenDate(NamedTuple):
    """A date under each order. They are the same if it has no order, and None if impossible."""

    day_first: datetime | None
    month_first: datetime | None
    has_zone: bool = False


def read_date(text: str) -> WrittenDate | None:
    if not (match := DATE_LIKE.fullmatch(text)):
        return None
    first, second, *rest = re.findall(r"\d+", match["day"])
    if not rest:
        month = next(_MONTHS[w] for w in re.findall("[a-z]+", match["day"].lower()) if w in _MONTHS)
        orders = [(second, str(month), first)] * 2
    elif len(first) == 4:
        orders = [(first, second, rest[0])] * 2
    else:
        orders = [(rest[0], second, first), (rest[0], first, second)]
    day_first, month_first = (_moment(*order, match) for order in orders)
    if match["gap"] == "." and day_first:  # no country puts the month first with full stops
        month_first = None
    is_date = day_first or month_first
    return WrittenDate(day_first, month_first, bool(match["zone"])) if is_date else None


def _moment(year: str, month: str, day: str, match: re.Match[str]) -> datetime | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    hour, _, minutes = (match["clock"] or "0:00").partition(":")
    hours = int(hour) % 12 + 12 * (match["half"].lower() == "pm") if match["half"] else int(hour)
    with suppress(ValueError):
        midnight = datetime(century + int(year), int(month), int(day))  # noqa: DTZ001
        return datetime.combine(midnight, time.fromisoformat(f"{hours:02}:{minutes}"))
    return None
