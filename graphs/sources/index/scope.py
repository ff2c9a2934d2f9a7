"""How a part of the index is named."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date

from graphs.errors import Failure

SCHEME = "doc:"
"""Opens the address of a document that has no link."""


@dataclass(frozen=True)
class Within:
    """What a search or a listing is held to."""

    place: str = ""  # a source, a folder, or a document's path, address or title
    since: date | None = None
    until: date | None = None

    @classmethod
    def read(cls, place: str, since: str, until: str) -> "Within":
        """Return what a model asked for. A year or a month stands for all of its days."""
        return cls(place, _day(since, is_end=False), _day(until, is_end=True))

    @property
    def missing(self) -> str:
        """The message for when no document is there."""
        words = ["I have no document"]
        if self.place.strip():
            words.append(f"in {self.place.strip()[:200]}")
        if self.since or self.until:
            words.append("dated")
        if self.since:
            words.append(f"from {self.since}")
        if self.until:
            words.append(f"to {self.until}")
        return f"{' '.join(words)}."

    def __bool__(self) -> bool:
        return bool(self.place.strip() or self.since or self.until)


ANYWHERE = Within()


def _day(text: str, *, is_end: bool) -> date | None:
    """Return the first or the last day of a year, a month or a day. Raises `Failure`."""
    if not text.strip():
        return None
    try:
        year, *rest = map(int, text.strip()[:10].split("-"))
        usual_month = 12 if is_end else 1
        month = rest[0] if rest else usual_month
        usual_day = monthrange(year, month)[1] if is_end else 1
        return date(year, month, rest[1] if rest[1:] else usual_day)
    except (ValueError, OverflowError):
        raise Failure(f"{text[:40]} is not a date. Write it as YYYY-MM-DD.") from None
