"""Parses the layout that readers write (see `layout`) into blocks, and splits the long ones.

Prose is split between sentences, code between lines and a table between rows.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphs.text.rows import row_cells
from graphs.text.sentences import Span, sentence_spans

MAX_CHARS = 700
ENOUGH_CHARS = 300  # a passage this long ends with its paragraph
MAX_WHOLE_CHARS = 4000  # for a table row or a piece of code, which is of little use in parts
NUMBERED_TITLE = re.compile(r"\d{1,2}\.(?:\d{1,2}\.?)* [A-ZÀ-ÞΑ-ΩА-Я][^.!?:\n]{0,60}")

_MARKER = re.compile(r"<!-- ((?:page|slide|close) \d+|(?:sheet|anchor) .+|navigation|image) -->")
_HEADING = re.compile(r"#{1,6} +\S.{0,500}")
_FENCE = re.compile(r"(`{3,})[^`]*")
_ROW = re.compile(r"\|.*\|")
_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_DOT_LEADER = re.compile(r"(?:\. ?){4}[ |]*(?:\d+|[ivxlc]+)\b(?![.,]\d)|…{2} ?\d")
_LINE = re.compile(r"\S[^\n]*")
_LAST_BREAK = re.compile(r".*[\s，、；]", re.DOTALL)


class Block(NamedTuple):
    kind: Literal["marker", "heading", "prose", "table", "code", "navigation"]
    text: str
    gap: str = "\n\n"  # what stood between it and the block before


def blocks_of(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    start = previous_end = 0
    is_navigation = False
    while start < len(lines):
        if not lines[start].strip():
            start += 1
            continue
        gap = "\n".join(["", *lines[previous_end:start], ""])
        if found := _MARKER.fullmatch(lines[start]):
            end = start + 1
            is_navigation = found[1] == "navigation"
            yield Block("marker", found[1])
        elif fence := _FENCE.fullmatch(lines[start]):
            closing = (n for n in range(start + 1, len(lines)) if lines[n] == fence[1])
            end = next(closing, len(lines)) + 1
            yield Block("code", "\n".join([*lines[start : end - 1], fence[1]]))
        else:
            end = start + 1
            while end < len(lines) and not _ends_paragraph(lines[end]):
                end += 1
            if is_navigation:
                yield Block("navigation", "\n".join(lines[start:end]))
            else:
                yield _classified(lines[start:end], gap)
            is_navigation = False
        start = previous_end = end


def _ends_paragraph(line: str) -> bool:
    return not line.strip() or bool(_MARKER.fullmatch(line) or _FENCE.fullmatch(line))


def _classified(lines: list[str], gap: str) -> Block:
    text = "\n".join(lines)
    if len(lines) == 1 and _HEADING.fullmatch(text):
        return Block("heading", text)
    if _is_contents(text, len(lines)):
        return Block("navigation", text)
    if _is_table(lines) or _is_table(lines[1:]):  # the first line may be a caption
        return Block("table", text)
    return Block("prose", text, gap)


def _is_contents(text: str, lines: int) -> bool:
    """Return True for a table of contents: dots that lead to rising numbers, or to very many.

    A price list has dots too, but its numbers are few and in no order.
    """
    found = [leader[0].strip(". |…") for leader in _DOT_LEADER.finditer(text)]
    pages = [int(page) for page in found if page.isdecimal() and len(page) < 5]
    return len(found) >= max(3, lines / 2) and (pages == sorted(pages) or len(found) > 20)


def _is_table(lines: list[str]) -> bool:
    if len(lines) < 2:
        return False
    # Version 0.1 wrote the rows of an HTML table without their outer bars.
    bars = lines[0].count(" | ")
    return all(map(_ROW.fullmatch, lines)) or (
        bars > 0 and all(line.count(" | ") == bars for line in lines)
    )


def split_prose(text: str, room: int = 0) -> tuple[str, list[str]]:
    """Return the opening that fits in `room` characters, if any does, and the rest in parts."""
    if len(text) <= room:
        return text, []
    if len(text) <= MAX_CHARS and room <= 0:
        return "", [text]
    opening_end, spans = 0, list[Span]()
    for start, end in _unbroken(text):
        if not spans and end <= room:
            opening_end = end
        elif spans and end - spans[-1][0] <= MAX_CHARS:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    if spans and len(text) - spans[-1][0] <= MAX_CHARS:
        spans[-1] = (spans[-1][0], len(text))
    return text[:opening_end], [text[start:end] for start, end in spans if text[start:end].strip()]


def split_code(block: str) -> list[str]:
    """Return a fenced block whole, or in fenced parts that end at a blank line if possible."""
    if len(block) <= MAX_WHOLE_CHARS:
        return [block]
    opening, _, rest = block.partition("\n")
    code, _, closing = rest.rpartition("\n")
    parts, start = [], 0
    while len(code) - start > MAX_WHOLE_CHARS:
        limit = start + MAX_WHOLE_CHARS
        breaks = (code.rfind(gap, start + ENOUGH_CHARS, limit) for gap in ("\n\n", "\n", " "))
        end = next((found for found in breaks if found > 0), limit)
        parts.append(code[start:end])
        start = end + 1 if code[end] == "\n" else end
    return [f"{opening}\n{part}\n{closing}" for part in [*parts, code[start:]]]


def split_table(block: str) -> list[str]:
    """Return groups of whole rows, each under the caption, the headings and its last band."""
    lines = block.split("\n")
    top = _head_length(lines)
    head = "\n".join(lines[:top])
    if len(head) > MAX_WHOLE_CHARS:  # repeated, it would outweigh the rows
        return split_prose(block)[1]
    has_columns = len(row_cells(lines[top - 1])) > 1
    groups: list[list[str]] = [[]]
    band, size = "", 0  # a band is a row of one cell, which names the rows below it
    for line in lines[top:]:
        is_band = has_columns and line[0] == "|" and len(row_cells(line)) == 1
        if is_band:
            band = line[:MAX_CHARS]
        for row in _row_parts(line):
            needed = len(row) + (ENOUGH_CHARS if is_band else 0)  # a band needs rows below it
            if size and size + needed > MAX_CHARS:
                groups.append([band] if band and not is_band else [])
                size = 0
            groups[-1].append(row)
            if size or not is_band:
                size += len(row) + 1
    return ["\n".join([head, *rows]) for rows in groups]


def _head_length(lines: list[str]) -> int:
    """Return how many lines a table's caption, headings and rule take."""
    for count, line in enumerate(lines[1:3], 2):
        if _RULE.fullmatch(line):
            return count
    return 1 if "|" in lines[0] else 2


def _row_parts(row: str) -> list[str]:
    """Split a row that is too long even for a passage of its own. Each part names its row."""
    if len(row) <= MAX_WHOLE_CHARS:
        return [row]
    name = row.strip("| ").partition(" | ")[0][:100]
    first, *rest = split_prose(row)[1]
    return [f"{first} … |", *(f"| {name} (continued) | {part.strip('| ')} |" for part in rest)]


def _unbroken(text: str) -> Iterator[Span]:
    """Yield the parts of a paragraph that should stay whole. A title stays with what follows."""
    title: Span | None = None
    for start, end in _lines_or_sentences(text):
        if title and end - title[0] <= MAX_CHARS:
            start = title[0]
        elif title:
            yield title
        title = (start, end) if NUMBERED_TITLE.fullmatch(text, start, end) else None
        if not title:
            yield start, end
    if title:
        yield title


def _lines_or_sentences(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        if len(line[0]) <= ENOUGH_CHARS:
            yield line.span()
            continue
        for start, end in sentence_spans(line[0]):
            yield from _fitted(text, line.start() + start, line.start() + end)


def _fitted(text: str, start: int, end: int) -> Iterator[Span]:
    """Break a sentence that is longer than a passage between its words."""
    while end - start > MAX_CHARS:
        gap = _LAST_BREAK.match(text, start + ENOUGH_CHARS, start + MAX_CHARS)
        stop = gap.end() if gap else start + MAX_CHARS
        yield start, stop
        start = stop
    if start < end:
        yield start, end
