"""Counts and excerpts, worded for people."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shorten(text: str, limit: int) -> str:
    """Return at most `limit` characters, ending in an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def clipped(text: str, limit: int = 30) -> str:
    """Return the text on one line, shortened to `limit` characters."""
    return shorten(" ".join(text.split()), limit)
