"""Parses the layout that readers write (see `layout`) back into blocks."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_MARKER = re.compile(r"<!-- ((?:page|slide|close) \d+|(?:sheet|anchor) .+|navigation|image) -->")
_HEADING = re.compile(r"#{1,6} +\S.{0,500}")
_FENCE = re.compile(r"(`{3,})[^`]*")
_ROW = re.compile(r"\|.*\|")
_DOT_LEADER = re.compile(r"(?:\. ?){4}[ |]*(?:\d+|[ivxlc]+)\b(?![.,]\d)|…{2} ?\d")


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
                yield from _classified(lines[start:end], gap)
            is_navigation = False
        start = previous_end = end


def _ends_paragraph(line: str) -> bool:
    return not line.strip() or bool(_MARKER.fullmatch(line) or _FENCE.fullmatch(line))


def _classified(lines: list[str], gap: str) -> Iterator[Block]:
    text = "\n".join(lines)
    if len(lines) == 1 and _HEADING.fullmatch(text):
        yield Block("heading", text)
    elif _is_contents(text, len(lines)):
        yield Block("navigation", text)
    elif _is_table(lines) or _is_table(lines[1:]):  # the first line may be a caption
        yield Block("table", text)
    else:
        yield Block("prose", text, gap)


def _is_contents(text: str, lines: int) -> bool:
    """Dots that lead to numbers that never fall, or very many of them. A price list has neither."""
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
