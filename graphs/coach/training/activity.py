"""Training sessions, and the names that sports go by."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple

Sport = Literal["run", "ride", "swim", "walk"]
SPORTS: tuple[Sport, ...] = ("run", "ride", "swim", "walk")
ActivitySource = Literal["typed", "strava", "file"]

MAX_METRES = 10_000_000
MAX_SECONDS = 60 * 86_400
MAX_NAME = 120

# Strava's types in English, German, French and Spanish, and those of GPX, TCX and FIT.
_MOTORISED_OR_SKIS = re.compile(r"^e ?(mountain ?)?bik|electri|motor|ski|schlittschuh|eislauf")
_SPORT_NAMES: dict[Sport, re.Pattern[str]] = {
    "swim": re.compile(r"swim|schwimm|natation|natacion"),
    "ride": re.compile(
        r"ride$|bik(e|ing)|cycling|radfahr|gravel|schotter|\bvelo\b|vtt|cyclisme|bici|ciclismo"
    ),
    "run": re.compile(r"run(ning)?$|lauf(en)?$|^course( a pied.*| virtuelle)?$|^trail$|^carrera"),
    "walk": re.compile(r"^(walk(ing)?|spaziergang|gehen|marche|caminata)$"),
}


class Activity(NamedTuple):
    key: str  # "strava:ID" if Strava numbered it
    source: ActivitySource
    started: int
    sport: Sport | Literal["other"]
    name: str
    metres: float
    seconds: float  # moving time where known; 0 if no time is known
    heart_rate: float | None = None

    def day(self, zone: tzinfo) -> date:
        return datetime.fromtimestamp(self.started, zone).date()

    def checked(self) -> "Activity":
        """Return the activity with its name and heart rate made fit to store.

        Raises ValueError if its distance, time or date is impossible.
        """
        if not 0 <= self.metres <= MAX_METRES:
            raise ValueError(f"a distance of {self.metres:g} m is not possible")
        if not 0 <= self.seconds <= MAX_SECONDS:
            raise ValueError(f"a time of {self.seconds:g} s is not possible")
        if not 0 <= self.started < 2**33:
            raise ValueError("the date is out of range")
        return self._replace(
            name=" ".join(self.name[:MAX_NAME].replace("\0", "").split()),
            heart_rate=self.heart_rate if 25 <= (self.heart_rate or 0) <= 250 else None,
        )


def folded(text: str) -> str:
    """Return the text in lower case without accents, to match words however they were typed."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=256)
def sport_named(name: str) -> Sport | Literal["other"]:
    """Return the sport that a file or Strava means by an activity's type."""
    words = " ".join(re.findall(r"[a-z]+", folded(name)))
    if _MOTORISED_OR_SKIS.search(words):
        return "other"
    return next((sport for sport, names in _SPORT_NAMES.items() if names.search(words)), "other")


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


@dataclass
class ParsedFile:
    """The activities that were read from a file."""

    activities: list[Activity] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # "line 7: it has no date"
    notes: list[str] = field(default_factory=list)  # what had to be assumed
