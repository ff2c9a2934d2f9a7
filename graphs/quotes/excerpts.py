"""The parts of a passage that could stand as a quote, and how one is shown."""

import re
from dataclasses import dataclass

from graphs.citations.markup import literal
from graphs.citations.sentences import sentence_spans
from graphs.evidence import Passage
from graphs.text import shorten

MAX_QUOTE_CHARS = 360
_MAX_CODE_CHARS = 1200
_MAX_SENTENCES = 8
_TABLE_ROW = re.compile(r"^\| *(.*\w.*?) *\|$", re.MULTILINE)
_CODE = re.compile(r"^(`{3,})[^\n]*\n.*?\n\1$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^(?:\d+(?:\.\d+)*\.? )?[^\n.!?。:|\d]{1,60}(?=\n)", re.MULTILINE)


@dataclass(frozen=True)
class Excerpt:
    text: str  # on one line
    header: str = ""  # of the table that it is a row of
    code: str = ""  # a fenced block that follows it

    def markdown(self, citation: str) -> str:
        lines = [literal(line) for line in (self.header, self.text) if line]
        quoted = "\n>\n".join(f"> {line}" for line in lines)
        return "\n\n".join(filter(None, [f"{quoted} {citation}", self.code]))


def excerpts(passage: Passage) -> list[Excerpt]:
    """Runs of whole sentences, then table rows. Code stays whole, after the words before it."""
    text = passage["text"]
    if (code := _CODE.search(text)) and len(code[0]) <= _MAX_CODE_CHARS:
        lead = _runs(text[: code.start()])[-1:] or [passage.get("section") or passage["title"]]
        return [Excerpt(lead[0], code=code[0]), *map(Excerpt, _runs(text[code.end() :]))]
    rows = _TABLE_ROW.findall(text)  # run together, rows are unreadable
    prose = _TABLE_ROW.sub("", re.sub(r"(?m)^\|[-:| ]+\|$", "", text))
    is_caption = bool(rows) and not _HEADING.sub("", prose).strip()
    return [
        *([] if is_caption else map(Excerpt, _runs(prose))),
        *(Excerpt(_line(row), _line(rows[0])) for row in rows[1:]),
        *(Excerpt(_line(row)) for row in rows if len(rows) == 1),
    ]


def _runs(text: str) -> list[str]:
    """Each longest run that fits a quote. None ends on a heading, or opens with the passage's."""
    headings = [found.span() for found in _HEADING.finditer(text) if _stands_alone(found)]
    every = list(sentence_spans(text))
    spans = [(a, b) for a, b in every if not any(c <= a and b <= d for c, d in headings)] or every
    runs: dict[int, int] = {}  # a run that ends where an earlier one does adds nothing to it
    for at, (start, first_end) in enumerate(spans):
        ends = (end for _, end in spans[at : at + _MAX_SENTENCES] if end - start <= MAX_QUOTE_CHARS)
        runs.setdefault(max(ends, default=first_end), start)
    return [_line(text[start:end]) for end, start in runs.items()]


def _stands_alone(line: re.Match[str]) -> bool:
    """Whether a short line is followed by a fresh start, and not by the rest of its sentence."""
    return not line.string[line.end() + 1 : line.end() + 2].islower()


def _line(text: str) -> str:
    line = " ".join(text.split())
    return shorten(line, 2 * MAX_QUOTE_CHARS)
