"""Fitting text to where it is going: a count to its noun, a length, or a database."""

import re
from typing import Any

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

Span = tuple[int, int]
"""Where a piece of a text starts and ends."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def storable(value: Any) -> Any:
    """A copy of JSON data with no NUL or half an emoji, which databases and UTF-8 refuse."""
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, str) and _UNSTORABLE.search(value):
        units = value.replace("\0", "").encode("utf-16-le", "surrogatepass")
        return units.decode("utf-16-le", "replace")
    return value
