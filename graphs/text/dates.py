"""Reads a date that a person or a model wrote out in full."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from graphs.errors import Failure

_WRITTEN = ("%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\bsep)t\b|\b(?:the|of)\b|[,.]", re.IGNORECASE)


def read_date(text: str) -> date:
    """Read 2027-10-05, 5 October 2027 or October 5th, 2027, but not the ambiguous 5/10/2027."""
    words = " ".join(_FILLER.sub(" ", text).split())
    for form in _WRITTEN:
        with suppress(ValueError):
            return datetime.strptime(words, form).replace(tzinfo=UTC).date()
    raise Failure(f"“{text[:40]}” is not a date that exists. Write it like 2027-10-05.")
