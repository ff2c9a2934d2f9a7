"""Distances, times and paces as each sport writes them."""

import re
from collections.abc import Mapping
from typing import Literal

Units = Literal["km", "miles"]
METRES_IN = {"km": 1000.0, "mi": 1609.344, "m": 1.0, "yd": 0.9144}
# A regular expression for every spelling that `unit_named` knows.
UNIT = r"kilomet(?:er|re|ro)s?|kms?|k|miles?|meilen?|millas?|mi|met(?:er|re|ro)s?|m|yards?|yds?"
DURATION = (
    r"(?P<hours>\d\d?(?:\.\d\d?)?)[ -]?(?:h|hrs?|hours?)"
    r"(?: ?(?P<past>[0-5]\d)(?: ?min(?:ute)?s?)?)?"
    r"|(?P<minutes>\d{1,3})[ -]?min(?:ute)?s?"
)
_LENGTH = re.compile(
    rf"(?:(?P<before>\d{{1,2}}) ?[x×*] ?)?(?P<number>\d{{1,6}}(?:[.,]\d{{1,3}})?)"
    rf"[ -]?(?P<unit>{UNIT})?(?: ?[x×*] ?(?P<after>\d\d?))?",
    re.IGNORECASE,
)


def unit_named(word: str) -> str:
    """Return the key in `METRES_IN` for a match of `UNIT`."""
    word = word.lower()
    if word.startswith(("mi", "mei")):
        return "mi"
    return {"k": "km", "m": "m", "y": "yd"}[word[0]]


def unit_of(sport: str, units: Units) -> str:
    if sport == "swim":
        return "m" if units == "km" else "yd"
    return "km" if units == "km" else "mi"


def amount(metres: float, sport: str, units: Units) -> float:
    """Return a distance as a rounded number of the sport's unit."""
    return round(metres / METRES_IN[unit_of(sport, units)], 0 if sport == "swim" else 1)


def distance(metres: float, sport: str, units: Units) -> str:
    return f"{amount(metres, sport, units):.10g} {unit_of(sport, units)}"


def extent(metres: float, seconds: float, sport: str, units: Units) -> str:
    """Write a session's distance, or its minutes if it has no distance."""
    return f"{seconds / 60:.0f} min" if seconds and not metres else distance(metres, sport, units)


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def pace(speed: float, sport: str, units: Units) -> str:
    """Write metres a second as the sport does: time a kilometre, mile or hundred, or speed."""
    unit = unit_of(sport, units)
    if sport in ("run", "walk"):
        return f"{clock(METRES_IN[unit] / speed)} /{unit}"
    if sport == "swim":
        return f"{clock(100 * METRES_IN[unit] / speed)} /100 {unit}"
    return f"{speed * 3600 / METRES_IN[unit]:.1f} {'km/h' if unit == 'km' else 'mph'}"


def read_distance(text: str, usual_unit: str = "") -> float:
    """Return the metres in "8 km", "5x1km" or "2 km + 6 × 400 m", or raise ValueError."""
    total = 0.0
    for part in text.split("+"):
        found = _LENGTH.fullmatch(part.strip())
        if not found or not (found["unit"] or usual_unit):
            raise ValueError(f"“{text.strip()[:40]}” is not a distance")
        unit = unit_named(found["unit"]) if found["unit"] else usual_unit
        number = found["number"]
        if unit in ("m", "yd"):  # nobody measures those to a thousandth
            number = re.sub(r"[.,](?=\d{3})", "", number)
        repeats = int(found["before"] or 1) * int(found["after"] or 1)
        total += repeats * float(number.replace(",", ".")) * METRES_IN[unit]
    return total


def read_duration(parts: Mapping[str, str | None]) -> float:
    """Return the seconds in the groups of a match of `DURATION`."""
    minutes = parts.get("past") or parts.get("minutes") or 0
    return float(parts.get("hours") or 0) * 3600 + int(minutes) * 60


def read_clock(text: str) -> int:
    """Return the seconds in "1:45:00" or "42:10", or raise ValueError."""
    if not re.fullmatch(r"\d{1,3}(:[0-5]\d){1,2}", text := text.strip()):
        raise ValueError(f"“{text[:40]}” is not a time")
    return sum(int(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
