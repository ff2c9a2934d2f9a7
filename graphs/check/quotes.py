"""Finds the words that a judge quotes in the passage that it names."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from graphs.check.citations.figures import plain
from graphs.check.citations.markup import with_whole_strikes
from graphs.evidence import Passage
from graphs.sources.numbering import location_of
from graphs.sources.words import UNSPACED, terms
from graphs.text import Span

# Words, whole numbers and the signs that change a meaning. Other punctuation may differ.
_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?:(?<![\w)])[-−])?\d+(?:[.,]\d+)*"
    rf"|(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\xad])+|[<>≤≥≠%$€£]|!="
)
_GLUED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])")  # "NewsOPINIONApril"
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_FOOTNOTE = re.compile(r"(?<=[\[(])\d{1,3}(?=[\])])")


class _Spelling(NamedTuple):
    """A text's tokens run together, since pages and PDFs lose spaces and gain hyphens."""

    letters: str
    starts: dict[int, int]  # where a token starts in `letters`, and where in the text
    ends: dict[int, int]


def find_quote(words: str, passage: Passage) -> Span | None:
    """Where the words are in the passage's text: (0, 0) for its heading, None if nowhere.

    Case, spacing and punctuation may differ. A span includes what an ellipsis skipped.
    """
    if not (terms(words) or re.search(r"\d", words)):
        return None  # "of the" is in any passage
    text = passage["text"]
    if span := find_words(words, text) or find_words(_blanked(words), _blanked(text)):
        return with_whole_strikes(text, span)
    heading = f"{passage['title']} {location_of(passage)}"
    if span := find_words(words, f"{heading} {text}"):
        start, end = (max(0, at - len(heading) - 1) for at in span)
        return with_whole_strikes(text, (start, end))
    return None


def _blanked(text: str) -> str:
    """A page's footnote numbers are often left out of a quotation."""
    return _FOOTNOTE.sub(lambda number: " " * len(number[0]), text)


def find_words(words: str, text: str) -> Span | None:
    """Where the words are in the text, whatever their case, spacing and punctuation."""
    source = _spelling(text)
    found: list[Span] = []
    done = 0
    for piece in _ELLIPSIS.split(words):
        if not (wanted := _spelling(piece).letters):
            continue
        at = source.letters.find(wanted, done)
        while at >= 0 and not (at in source.starts and at + len(wanted) in source.ends):
            at = source.letters.find(wanted, at + 1)  # "able" is not in "unable"
        if at < 0:
            return None
        done = at + len(wanted)
        found.append((source.starts[at], source.ends[done]))
    return (found[0][0], found[-1][1]) if found else None


@lru_cache(maxsize=64)
def _spelling(text: str) -> _Spelling:
    pieces, starts, ends, length = [], {}, {}, 0
    for match in _TOKEN.finditer(text):
        position = match.start()
        for word in _GLUED.split(match[0]):
            piece = unicodedata.normalize("NFC", plain(word) or word).casefold()
            pieces.append(f"\0{piece}\0" if word[-1].isdigit() else piece)  # "1 6" is not "16"
            starts[length] = position
            length, position = length + len(pieces[-1]), position + len(word)
            ends[length] = position
    return _Spelling("".join(pieces), starts, ends)
