"""Cuts text into passages short enough to cite and to show beside a claim."""

import re
from collections.abc import Iterator

from graphs.citations.sentences import split_sentences
from graphs.evidence import Origin, Passage
from graphs.reading.layout import Document

MAX_CHARS = 700
_ENOUGH_CHARS = 300  # a passage this long ends with its paragraph
_HEADING = re.compile(r"#{1,6} +(?=\S[^\n]{0,200}\Z)")
_PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[^\S\n]*\S[^\n]*)*")
_LINE = re.compile(r"\S[^\n]*")
_LAST_BREAK = re.compile(r".*[\s，、；]", re.DOTALL)

Span = tuple[int, int]


def passages_of(document: Document, url: str, origin: Origin) -> list[Passage]:
    """The whole document as passages, in reading order."""
    return [
        Passage(title=document.title, url=url, text=text, origin=origin)
        for text in cut(document.text)
    ]


def cut(text: str) -> list[str]:
    """Slices of `text`, in order, that end where a paragraph, a line or a sentence does.

    A `# Heading` opens a new passage, without its marks.
    """
    spans: list[Span] = []
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        if heading := _HEADING.match(paragraph[0]):
            spans.append((start + heading.end(), end))
            continue
        is_open = bool(spans) and spans[-1][1] - spans[-1][0] < _ENOUGH_CHARS
        first = spans[-1][0] if is_open else start
        for piece in [(start, end)] if end - first <= MAX_CHARS else _pieces(text, start, end):
            if is_open and piece[1] - spans[-1][0] <= MAX_CHARS:
                spans[-1] = (spans[-1][0], piece[1])
            else:
                spans.append(piece)
            is_open = True
    return [passage for start, end in spans if (passage := text[start:end].strip())]


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """The parts of a paragraph that should stay whole: its short lines, else sentences."""
    for line in _LINE.finditer(text, start, end):
        if len(line[0]) <= _ENOUGH_CHARS:
            yield line.span()
            continue
        position = line.start()
        for sentence in split_sentences(line[0]):
            if (found := text.find(sentence, position, line.end())) >= 0:
                yield from _fitted(text, position, found + len(sentence))
                position = found + len(sentence)
        yield from _fitted(text, position, line.end())


def _fitted(text: str, start: int, end: int) -> Iterator[Span]:
    """Breaks an endless sentence between words."""
    while end - start > MAX_CHARS:
        gap = _LAST_BREAK.match(text, start + _ENOUGH_CHARS, start + MAX_CHARS)
        stop = gap.end() if gap else start + MAX_CHARS
        yield start, stop
        start = stop
    if start < end:
        yield start, end
