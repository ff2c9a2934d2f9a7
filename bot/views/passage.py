"""A passage as rich text: word for word, laid out as it was, with chosen words in bold."""

import re
from itertools import groupby, pairwise

from bot.views.blocks import Block
from graphs.check.statements import CELL
from graphs.text.sentences import Span

PASSAGE_CHARS = 4000

_RULE = re.compile(r"[ |:-]*-[ |:-]*")
_FENCED = re.compile(r"^ *(`{3,}|~{3,}).*\n((?s:.*?))\n *\1 *$", re.MULTILINE)
_TABLE = re.compile(r"^ *\|.*(?:\n *\|.*)+", re.MULTILINE)


def passage_block(text: str, marked: list[Span], *, is_code: bool = False) -> Block:
    """Prose as a quotation, and code and tables in monospace. Nothing in it is parsed."""
    text, marked = _around(text, marked)
    laid_out = sorted([*_FENCED.finditer(text), *_TABLE.finditer(text)], key=re.Match.start)
    if is_code and not _FENCED.search(text):
        return _block([_part("preformatted", _spans(text, 0, len(text), marked))])

    parts, done = [], 0
    for match in (*laid_out, None):
        if match and match.start() < done:
            continue  # a table inside a code block
        end = match.start() if match else len(text)
        if text[done:end].strip():
            parts.append(_part("quote", _spans(text, *_stripped(text, done, end), marked)))
        if match:
            is_table = match.re is _TABLE
            spans = _table(match, marked) if is_table else _spans(text, *match.span(2), marked)
            parts.append(_part("preformatted", spans))
            done = match.end()
    return _block(parts or [_part("quote", [])])


def _around(text: str, marked: list[Span]) -> tuple[str, list[Span]]:
    """The part of a very long passage in which the first marked words are."""
    if len(text) <= PASSAGE_CHARS:
        return text, marked
    start = max(0, min(marked, default=(0, 0))[0] - PASSAGE_CHARS // 4)
    opening, closing = "… " * bool(start), " …" * (start + PASSAGE_CHARS < len(text))
    shift = len(opening) - start
    moved = [(first + shift, last + shift) for first, last in marked]
    return opening + text[start : start + PASSAGE_CHARS] + closing, moved


def _table(table: re.Match[str], marked: list[Span]) -> list[Block]:
    """A Markdown table with its columns lined up."""
    text, at = table.string, table.start()
    rows = []
    for line in table[0].split("\n"):
        if not _RULE.fullmatch(line):
            cells = CELL.finditer(text, *_stripped(text, at, at + len(line)))
            rows.append([_stripped(text, *cell.span()) for cell in cells])
        at += len(line) + 1
    widths: dict[int, int] = {}
    for row in rows:
        for column, (start, end) in enumerate(row):
            widths[column] = max(widths.get(column, 0), min(end - start, 30))
    spans = []
    for row in rows:
        for column, (start, end) in enumerate(row):
            gap = " " * (widths[column] - (end - start)) + " | " if column + 1 < len(row) else "\n"
            spans += [*_spans(text, start, end, marked), {"type": "text", "text": gap}]
    return spans[:-1]


def _spans(text: str, start: int, end: int, marked: list[Span]) -> list[Block]:
    cuts = sorted({start, end, *(at for span in marked for at in span if start < at < end)})
    return [
        {"type": "text", "text": text[first:last]}
        | ({"style": {"bold": True}} if any(a <= first < b for a, b in marked) else {})
        for first, last in pairwise(cuts)
    ]


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    first = end - len(piece.lstrip())
    return first, first + len(piece.strip())


def _part(kind: str, spans: list[Block]) -> Block:
    joined = [
        {**run[0], "text": "".join(span["text"] for span in run)}
        for run in (list(group) for _, group in groupby(spans, lambda span: "style" in span))
    ]
    return {"type": f"rich_text_{kind}", "elements": joined or [{"type": "text", "text": " "}]}


def _block(parts: list[Block]) -> Block:
    return {"type": "rich_text", "elements": parts}
