"""Finds the text that a source has struck out, which its readers write as `~~90~~ 65`."""

import re
from collections.abc import Iterable

from graphs.check.citations.numbering import mask_code

_STRUCK = re.compile(r"(?<!~)~~(?![~\s])(?:(?!~~).)++(?<!\s)~~(?!~)")

Span = tuple[int, int]


def struck_spans(text: str) -> list[Span]:
    """Each struck-out piece, with its tildes. In code they are operators."""
    return [match.span() for match in _STRUCK.finditer(mask_code(text))] if "~~" in text else []


def without_spans(text: str, spans: Iterable[Span]) -> str:
    """Each takes a space with it, so that in `EUR ~~90~~ 65` the currency is next to 65."""
    pieces, done = [], 0
    for start, end in spans:
        pieces.append(text[done:start])
        done = end + (text[start - 1 : start] == text[end : end + 1] == " ")
    return "".join(pieces) + text[done:]


def with_whole_strikes(text: str, span: Span) -> Span:
    """Widens a quotation that starts or ends in struck-out text, or it would look current."""
    start, end = span
    for first, last in struck_spans(text):
        if first < end and start < last:
            start, end = min(start, first), max(end, last)
    return start, end
