"""Finds the statements in a Markdown draft: its sentences and table rows, with their citations."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from graphs.check.citations.tidy import without_links
from graphs.sources.citations import cited_numbers, find_citations, mask_code, may_be_index
from graphs.text.sentences import sentence_spans

TABLE = re.compile(
    r"^(?=[^\n]*\|).*+\n(?=[^\n]*\|)(?=[^\n]*-)[ \t|:-]++$(?:\n(?=[^\n]*\|).*+)*+", re.MULTILINE
)
_ROW = re.compile(r"^ *\|.*", re.MULTILINE)
_LINK = re.compile(r"\[[^\[\]\n]{1,300}\]\([^\s]{1,2000}\)")
LEAD = re.compile(r"(?:\s*(?:[-*+•>]|#{1,6}|[*_]{0,2}\d{1,3}(?:\.\d{1,2})*[.)])(?:\s|\Z))*\s*")
_ORDINAL = re.compile(r"^\W*(?:Step|Part|Option|Phase|Section) \d\d?\b|^\| *\d\d? *\||\(\d\)")
_INLINE_CODE = re.compile(r"`[^`]*`")


@dataclass
class Citation:
    start: int
    end: int
    numbers: list[int]  # those that name a passage


@dataclass
class Statement:
    start: int
    end: int
    text: str  # as a reader would quote it: no bullet and no citations
    citations: list[Citation] = field(default_factory=list)
    kind: Literal["prose", "cell", "label", "code"] = "prose"  # a label names a row or column
    label: str = ""  # a cell's row and column
    row: tuple[int, ...] = ()  # the passages that a cell's row cites

    @property
    def labelled(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(n for citation in self.citations for n in citation.numbers))

    @property
    def wording(self) -> str:
        """What is compared: no addresses or emphasis, and no digits that only count or are code."""
        text = _INLINE_CODE.sub(lambda code: re.sub(r"[\d`]", " ", code[0]), self.text)
        return _ORDINAL.sub(" ", without_links(text)).replace("*", "")


def statements_in(draft: str, passage_count: int) -> list[Statement]:
    citations = deque(
        Citation(*match.span(), numbers)
        for match in find_citations(draft)
        if (numbers := cited_numbers(match[0], passage_count)) or not may_be_index(match)
    )
    statements: list[Statement] = []
    for start, end in _spans(_outline(draft, citations)):
        own = []
        while citations and citations[0].start < end:
            own.append(citations.popleft())
        text = text_between(draft, start, end, own)
        text = text[lead.end() if (lead := LEAD.match(text)) else 0 :]
        if re.search(r"\w", text) or not statements:
            statements.append(Statement(start, end, text))
        statements[-1].citations += own  # one on a line of its own cites backwards
    return statements


def text_between(draft: str, start: int, end: int, citations: list[Citation]) -> str:
    """That part of the draft on one line, without the citations that are in it."""
    pieces = []
    for citation in citations:
        pieces.append(draft[start : citation.start].rstrip(" "))
        start = citation.end
    return " ".join(("".join(pieces) + draft[start:end]).split())


def _outline(draft: str, citations: deque[Citation]) -> str:
    """Text of the same length in which no sentence can end inside code, a link or a citation."""
    characters = list(_LINK.sub(lambda link: "X" * len(link[0]), mask_code(draft)))
    for citation in citations:
        length = citation.end - citation.start
        whole, rest = divmod(length, 3)
        characters[citation.start : citation.end] = f"[{'1' * (rest + 1)}]" + "[1]" * (whole - 1)
    return _ROW.sub(lambda row: re.sub(r"[.!?…。！？]", ",", row[0]), "".join(characters))


def _spans(outline: str) -> Iterator[tuple[int, int]]:
    """A writer does not wrap lines, so a citation at the end of one ends the statement."""
    start = 0
    for line_end in re.finditer(r"(?<=\]) *\n|\Z", outline):
        for first, last in sentence_spans(outline[start : line_end.end()]):
            yield start + first, start + last
        start = line_end.end()
