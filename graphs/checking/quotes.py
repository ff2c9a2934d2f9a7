"""Finds the words that a judge quotes in the passage that it names."""

import re
import unicodedata
from functools import lru_cache

from graphs.citations.numbering import location_of
from graphs.citations.words import UNSPACED, plain, terms
from graphs.evidence import Passage

# Words, whole numbers and the signs that change a meaning. Other punctuation may differ.
_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?:(?<![\w)])[-−])?\d+(?:[.,]\d+)*"
    rf"|(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\xad])+|[<>≤≥≠%$€£]|!="
)
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_FOOTNOTE = re.compile(r"(?<=[\[(])\d{1,3}(?=[\])])")

Span = tuple[int, int]


def find_quote(words: str, passage: Passage) -> Span | None:
    """Where the words are in the passage's text: (0, 0) for its heading, None if nowhere.

    Case, spacing and punctuation may differ. A span includes what an ellipsis skipped.
    """
    if not (terms(words) or re.search(r"\d", words)):
        return None  # "of the" is in any passage
    text = passage["text"]
    if span := _find(words, text) or _find(_blanked(words), _blanked(text)):
        return span
    heading = f"{passage['title']} {location_of(passage)}"
    if span := _find(words, f"{heading} {text}"):
        return max(0, span[0] - len(heading) - 1), max(0, span[1] - len(heading) - 1)
    return None


def _blanked(text: str) -> str:
    """A page's footnote numbers are often left out of a quotation."""
    return _FOOTNOTE.sub(lambda number: " " * len(number[0]), text)


def _find(words: str, text: str) -> Span | None:
    tokens, spans = _tokens(text)
    found: list[Span] = []
    done = 0
    for piece in _ELLIPSIS.split(words):
        wanted, own = _tokens(piece)
        if not own:
            continue
        if (at := tokens.find(wanted, done)) < 0:
            return None
        first = tokens.count("\0", 0, at)
        found.append((spans[first][0], spans[first + len(own) - 1][1]))
        done = at + len(wanted) - 1
    return (found[0][0], found[-1][1]) if found else None


@lru_cache(maxsize=64)
def _tokens(text: str) -> tuple[str, list[Span]]:
    """The tokens in one string, with a NUL on each side of each, and where they were."""
    matches = list(_TOKEN.finditer(text))
    folded = (unicodedata.normalize("NFC", plain(match[0]) or match[0]) for match in matches)
    return "\0".join(["", *folded, ""]).casefold(), [match.span() for match in matches]
