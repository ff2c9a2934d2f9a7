"""The parts of a passage that could stand as a quote, and how one is shown."""

import re
from dataclasses import dataclass, replace

from graphs.check.markup import literal
from graphs.evidence import SEPARATOR, Passage
from graphs.text.phrases import clipped
from graphs.text.sentences import sentence_spans

MAX_QUOTE_CHARS = 360
_MAX_CODE_CHARS = 800  # so that three quotes fit one message
_MAX_SENTENCES = 8
_TABLE_ROW = re.compile(r"^\| *(.*\w.*?) *\|$", re.MULTILINE)
_TABLE_RULE = re.compile(r"^\|[-:| ]+\|$", re.MULTILINE)
_CODE = re.compile(r"^(`{3,})[^\n]*\n.*?\n\1$", re.MULTILINE | re.DOTALL)
_LABEL = re.compile(r"(?:\d+(?:\.\d+)*\.? )?[^\n.!?。:|\d]{1,60}")
_CAPTION = re.compile(r"[^\n]{0,80}(?<![.!?。])")
_BARE_LINE_END = re.compile(r"(?<=[\w%)])\n\n+")


@dataclass(frozen=True)
class PassageExcerpt:
    words: str  # as they stand in the passage
    above: tuple[str, ...] = ()  # the caption and header of the table that it is a row of
    code: str = ""  # a fenced block that follows it

    @property
    def text(self) -> str:
        return _line(self.words)

    @property
    def whole(self) -> str:
        """Return all that is shown, on one line."""
        return " ".join(" ".join([*self.above, self.text, self.code]).split())

    def markdown(self, citation: str) -> str:
        text = _line(_BARE_LINE_END.sub(" · ", self.words))  # or a slide's lines run together
        quoted = "\n>\n".join(f"> {literal(line)}" for line in (*self.above, text))
        return "\n\n".join(filter(None, [f"{quoted} {citation}", self.code]))


def excerpts(passage: Passage) -> list[PassageExcerpt]:
    """Return each run of whole sentences and each table row. Code follows the words before it."""
    text, start = _without_own_headings(passage), 0
    found: list[PassageExcerpt] = []
    for code in _CODE.finditer(text):
        before = _prose_and_rows(text[start : code.start()])
        lead = (
            before.pop() if before else PassageExcerpt(passage.get("section") or passage["title"])
        )
        found += [*before, *(replace(lead, code=part) for part in _fenced_parts(code[0]))]
        start = code.end()
    return found + _prose_and_rows(text[start:])


def _fenced_parts(block: str) -> list[str]:
    """Return a block of code as it is, or a long one in runs of whole lines."""
    opening, first, *lines, closing = block.split("\n")
    parts = [first]
    for line in lines:
        if len(parts[-1]) + len(line) < _MAX_CODE_CHARS:
            parts[-1] += f"\n{line}"
        else:
            parts.append(line)
    return [f"{opening}\n{part}\n{closing}" for part in parts]


def _without_own_headings(passage: Passage) -> str:
    """Return the text without its opening headings, which the list of sources shows."""
    own = {passage["title"], *passage.get("section", "").split(SEPARATOR), ""}
    lines = passage["text"].split("\n")
    first = next((at for at, line in enumerate(lines) if line.strip() not in own), 0)
    return "\n".join(lines[first:])


def _prose_and_rows(text: str) -> list[PassageExcerpt]:
    rows = _TABLE_ROW.findall(text)  # run together, rows are unreadable
    prose = _TABLE_ROW.sub("", _TABLE_RULE.sub("", text)).strip()
    caption = prose if rows and _CAPTION.fullmatch(prose) else ""  # it may give the rows' unit
    header, rows = (rows[0], rows[1:]) if len(rows) > 1 else ("", rows)
    above = tuple(map(_line, filter(None, [caption, header])))
    return [
        *map(PassageExcerpt, [] if caption else _runs(prose)),
        *(PassageExcerpt(row, above) for row in rows),
    ]


def _runs(text: str) -> list[str]:
    """Return the longest run of sentences that fits a quote, from each starting point."""
    spans = _labelled_sentences(text)
    runs: dict[int, int] = {}  # a run that ends where an earlier one does adds nothing to it
    for at, (start, first_end) in enumerate(spans):
        ends = (end for _, end in spans[at : at + _MAX_SENTENCES] if end - start <= MAX_QUOTE_CHARS)
        runs.setdefault(max(ends, default=first_end), start)
    return [text[start:end] for end, start in runs.items()]


def _labelled_sentences(text: str) -> list[tuple[int, int]]:
    """Return each sentence's span, with the short lines above it that say what it is about."""
    spans: list[tuple[int, int]] = []
    follows_label = False
    for start, end in sentence_spans(text):
        if follows_label and start - spans[-1][0] < MAX_QUOTE_CHARS:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
        follows_label = bool(_LABEL.fullmatch(text, start, end))
    return spans


def _line(text: str) -> str:
    return clipped(text, 2 * MAX_QUOTE_CHARS)
