"""Finds the words that a judge quotes in the passage that it names."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from graphs.check.figures import plain
from graphs.check.markup import with_whole_strikes
from graphs.evidence import Passage
from graphs.sources.citations import location_of
from graphs.text.sentences import Span
from graphs.text.terms import UNSPACED, terms

# Words, whole numbers and the signs that change a meaning. Other punctuation may differ.
_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?:(?<![\w)])[-−])?\d+(?:[.,]\d+)*"
    rf"|(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\xad])+|[<>≤≥≠%$€£]|!="
)
_GLUED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])")  # "NewsOPINIONApril"
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_FIGURE_OR_CELL = re.compile(r"\||(?<=[\w)]) +(?=[$€£(−-]*\d[\d.,]*\)?%?(?: |\Z))")
_FEWEST_TOKENS = 3  # of a quotation that starts or ends inside a word
_NEGATING_START = re.compile(r"\A(?:a|i[lmnr]|no|mis|anti)\Z|(?:un|non|not|dis)\Z")
_NEGATING_END = re.compile(r"not|n?t\Z|less")
_FOOTNOTE = re.compile(r"(?<=[\[(])\d{1,3}(?=[\])])")


class _Spelling(NamedTuple):
    """A text's tokens run together, since pages and PDFs lose spaces and gain hyphens."""

    letters: str
    starts: dict[int, int]  # where a token starts in `letters`, and where in the text
    ends: dict[int, int]


def find_quote(words: str, passage: Passage) -> Span | None:
    """Return where the words are in a passage's text: (0, 0) for its heading, None if nowhere.

    Case, spacing and punctuation may differ. A span includes what an ellipsis skipped.
    """
    if not (terms(words) or re.search(r"\d", words)):
        return None  # "of the" is in any passage
    text = passage["text"]
    if span := find_words(words, text) or find_words(_blanked(words), _blanked(text)):
        return with_whole_strikes(text, span)
    if "|" in text and (span := _find_cells(words, text)):
        return with_whole_strikes(text, span)
    heading = f"{passage['title']} {location_of(passage)}"
    if span := find_words(words, f"{heading} {text}"):
        start, end = (max(0, at - len(heading) - 1) for at in span)
        return with_whole_strikes(text, (start, end))
    return None


def _find_cells(words: str, text: str) -> Span | None:
    """Find a quotation of a table, which may leave out rows and some of a row's cells."""
    lines = list(re.finditer(".+", text))
    found: list[int] = []
    for quoted in filter(_TOKEN.search, re.split(rf"\n|{_ELLIPSIS.pattern}", words)):
        cells = _FIGURE_OR_CELL.sub("…", quoted)
        spans = (
            (line.start() + span[0], line.start() + span[1])
            for line in lines
            if (span := find_words(cells if "|" in line[0] else quoted, line[0]))
        )
        if not (first := next(spans, None)):
            return None
        found += first
    return (min(found), max(found)) if found else None


def _blanked(text: str) -> str:
    """Blank out a page's footnote numbers, which a quotation often leaves out."""
    return _FOOTNOTE.sub(lambda number: " " * len(number[0]), text)


def find_words(words: str, text: str) -> Span | None:
    """Return where the words are in the text, whatever their case, spacing and punctuation."""
    source = _spelling(text)
    found: list[Span] = []
    done = 0
    for piece in _ELLIPSIS.split(words):
        if not (wanted := _spelling(piece)).letters:
            continue
        if not (match := _match(wanted, source, done)):
            return None
        start, done = match
        found.append((source.starts[start], source.ends[done]))
    return (found[0][0], found[-1][1]) if found else None


def _match(wanted: _Spelling, source: _Spelling, after: int) -> Span | None:
    """Return the span of the whole tokens that hold the wanted letters, preferring an exact fit."""
    letters, loose = source.letters, None
    at = letters.find(wanted.letters, after)
    while at >= 0:
        end = at + len(wanted.letters)
        if at in source.starts and end in source.ends:
            return at, end
        if not loose and len(wanted.starts) >= _FEWEST_TOKENS:
            first = next(n for n in range(at, -1, -1) if n in source.starts)
            last = next(n for n in range(end, len(letters) + 1) if n in source.ends)
            # "able" is not in "unable", nor "can" in "cannot".
            if not (
                _NEGATING_START.search(letters[first:at]) or _NEGATING_END.match(letters[end:last])
            ):
                loose = first, last
        at = letters.find(wanted.letters, at + 1)
    return loose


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
