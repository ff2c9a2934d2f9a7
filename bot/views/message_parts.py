"""Cuts long Markdown into several messages, where a reader would cut it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bot.views.blocks import slack_length
from bot.views.markdown import CODE_SPAN, CONTAINERS, LINK, block_tokens
from graphs.text.rows import row_cells, table_row

MAX_CHARACTERS = 12_000
MAX_BLOCKS = 50
MAX_TABLE_ROWS = 100
MAX_TABLE_COLUMNS = 20
MAX_TABLE_CHARACTERS = 10_000
_LEAST_ROOM = 200  # left for the last part, whatever is reserved

# Slack turns each of these into a block of its own, and the prose between them into another.
_OWN_BLOCK = ("heading_open", "hr", "table_open", "fence", "code_block")
_UNBREAKABLE = rf"\\.|{CODE_SPAN}|{LINK}|&#?\w{{1,8}};|\*\*[^*\n]{{1,300}}\*\*"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_SENTENCE = re.compile(rf"(?:{_UNBREAKABLE}|[^\n])+?(?:(?<=[.!?]) +(?!\[)|(?<=[。！？])|$)\n*|\n+")
_WORD = re.compile(rf"(?:{_UNBREAKABLE}|[!-~])+\s*|.\s*", re.DOTALL)
_ATOM = re.compile(rf"{_UNBREAKABLE}|.", re.DOTALL)


@dataclass(frozen=True)
class _Piece:
    """What stays together. Pieces keep their trailing space, so joining them restores the text."""

    text: str
    kind: str = "prose"
    inner: tuple[str, ...] = ()  # the blocks of their own that a list or a quote holds


class _BlockSpan(NamedTuple):
    """Where a block of Markdown stands, in lines."""

    kind: str
    level: int
    start: int
    end: int


@dataclass
class _Capacity:
    """What one message can still hold."""

    chars: int
    blocks: int
    tables: int = 1
    in_prose: bool = False

    def take(self, piece: _Piece) -> bool:
        """Count a piece in, and return True if the message still holds all that it was given."""
        prose = piece.kind == "prose"
        self.chars -= slack_length(piece.text)
        if not (prose and self.in_prose):
            self.blocks -= 1
        self.blocks -= 2 * len(piece.inner)  # each, and the prose that follows it
        self.tables -= (piece.kind, *piece.inner).count("table_open")
        self.in_prose = prose
        return min(self.chars, self.blocks, self.tables) >= 0


def split_markdown(markdown: str, *, reserve_chars: int = 0, reserve_blocks: int = 0) -> list[str]:
    """Return a part for each message. The last leaves the reserve free, and blank text has none.

    A fence too long for any message is closed and opened again, and a table repeats its header.
    """
    last_chars = max(MAX_CHARACTERS - reserve_chars, _LEAST_ROOM)
    last_blocks = max(MAX_BLOCKS - reserve_blocks, 1)
    markdown = _narrow_tables(re.sub(r"\r\n?", "\n", markdown))
    pieces = _pieces(markdown, MAX_CHARACTERS, MAX_BLOCKS)
    if not pieces:
        return []
    if not _Capacity(last_chars, last_blocks).take(pieces[-1]):
        pieces[-1:] = _pieces(pieces[-1].text, last_chars, last_blocks)
    *parts, last = _pack(pieces, MAX_CHARACTERS, MAX_BLOCKS)
    # Packing the last part from its end finds how much of it fits beside the reserve.
    tail = _pack(last[::-1], last_chars, last_blocks, keep_headings=False)[0][::-1]
    parts += [last[: -len(tail)], tail]
    texts = ("".join(piece.text for piece in part).strip("\n").rstrip() for part in parts)
    return [text for text in texts if text]


def _pack(
    pieces: list[_Piece], chars: int, blocks: int, keep_headings: bool = True
) -> list[list[_Piece]]:
    """Group the pieces into messages. With `keep_headings`, a heading goes with what follows it."""
    parts: list[list[_Piece]] = [[]]
    room = _Capacity(chars, blocks)
    for piece in pieces:
        if not room.take(piece) and parts[-1]:
            moved = [piece]
            if keep_headings and len(parts[-1]) > 1 and parts[-1][-1].kind == "heading_open":
                trial = _Capacity(chars, blocks)
                if trial.take(parts[-1][-1]) and trial.take(piece):
                    moved.insert(0, parts[-1].pop())
            room = _Capacity(chars, blocks)
            for each in moved:
                room.take(each)
            parts.append(moved)
        else:
            parts[-1].append(piece)
    return parts


def _pieces(text: str, chars: int, blocks: int) -> list[_Piece]:
    """Return the top-level blocks, each cut further only if no message could hold it."""
    if not text.strip():
        return []
    lines = _LINE.findall(text)
    spans = [_BlockSpan(t.type, t.level, start, end) for t, start, end in block_tokens(text)]
    return list(_cut(lines, spans, 0, len(lines), 0, chars, blocks))


def _cut(
    lines: list[str],
    spans: list[_BlockSpan],
    first: int,
    end: int,
    level: int,
    chars: int,
    blocks: int,
) -> Iterator[_Piece]:
    """Yield the blocks at depth `level` between two lines, going deeper into any too large."""
    starts = [index for index, span in enumerate(spans) if span.level == level]
    if not starts:
        yield from map(_Piece, _cut_prose("".join(lines[first:end]), chars))
    for index, following in pairwise([*starts, len(spans)]):
        own, *children = spans[index:following]
        top = first if index == starts[0] else own.start
        bottom = spans[following].start if following < len(spans) else end
        piece = _Piece(
            "".join(lines[top:bottom]),
            own.kind if own.kind in _OWN_BLOCK else "prose",
            tuple(child.kind for child in children if child.kind in _OWN_BLOCK),
        )
        tables = (lines[s.start : s.end] for s in (own, *children) if s.kind == "table_open")
        if _Capacity(chars, blocks).take(piece) and not any(map(_is_too_long, tables)):
            yield piece
        elif own.kind == "fence":
            yield from _cut_fence(lines[own.start : own.end], chars)
        elif own.kind == "table_open":
            yield from _cut_table(lines[own.start : own.end], chars)
        else:
            yield from _cut(lines, children, top, bottom, level + 1, chars, blocks)


def _cut_fence(lines: list[str], chars: int) -> Iterator[_Piece]:
    opening, *body = (line.removesuffix("\n") + "\n" for line in lines)
    mark = re.search(r"`{3,}|~{3,}", opening)
    assert mark
    closing = re.sub(r"[^\s>]", " ", opening[: mark.start()]) + mark[0] + "\n"
    if body and body[-1].strip("> \t\n").startswith(mark[0]):
        body.pop()
    room = chars - slack_length(opening + closing) - 1
    if room < chars // 2:
        yield from map(_Piece, _cut_prose("".join(lines), chars))
        return
    for chunk in _gather((bit for line in body for bit in _slices(line, room)), room):
        yield _Piece(opening + chunk.removesuffix("\n") + "\n" + closing, "fence")


def _is_too_long(table: list[str]) -> bool:
    return len(table) > MAX_TABLE_ROWS + 1 or slack_length("".join(table)) > MAX_TABLE_CHARACTERS


def _cut_table(lines: list[str], chars: int) -> Iterator[_Piece]:
    header, rows = "".join(lines[:2]), lines[2:]
    room = min(chars, MAX_TABLE_CHARACTERS) - slack_length(header) - 2
    if not rows or any(slack_length(row) > room for row in rows):
        # Without the rule under its header, it is no table but lines of text.
        yield from map(_Piece, _cut_prose("".join([lines[0], *rows]) + "\n", chars))
        return
    for chunk in _gather(rows, room, most=MAX_TABLE_ROWS - 1):
        yield _Piece(header + chunk.removesuffix("\n") + "\n\n", "table_open")


def _cut_prose(text: str, chars: int, by: int = 0) -> Iterator[str]:
    """Cut text into lines, and any that is too long into sentences, words, then characters."""
    patterns = (_LINE, _SENTENCE, _WORD, _ATOM)
    if slack_length(text) <= chars:
        yield text
    elif by == len(patterns):
        yield from _slices(text, chars)
    else:
        for match in patterns[by].finditer(text):
            yield from _cut_prose(match[0], chars, by + 1)


def _slices(text: str, chars: int) -> Iterable[str]:
    return [text] if slack_length(text) <= chars else _gather(text, chars)


def _gather(bits: Iterable[str], chars: int, most: int = MAX_CHARACTERS) -> Iterator[str]:
    """Join the bits into chunks of up to `chars`, with at most `most` bits in each."""
    chunk: list[str] = []
    size = 0
    for bit in bits:
        if chunk and (size + slack_length(bit) > chars or len(chunk) == most):
            yield "".join(chunk)
            chunk, size = [], 0
        chunk.append(bit)
        size += slack_length(bit)
    yield "".join(chunk)


def _narrow_tables(markdown: str) -> str:
    """Cut each table that has more columns than Slack shows. Each part repeats the first one."""
    if markdown.count("|") < MAX_TABLE_COLUMNS:
        return markdown
    lines = markdown.split("\n")
    for token, start, end in reversed(list(block_tokens(markdown))):
        if token.type == "table_open":
            lines[start:end] = _narrowed(lines[start:end], is_nested=token.level > 0)
    return "\n".join(lines)


def _narrowed(lines: list[str], *, is_nested: bool) -> list[str]:
    found = CONTAINERS.match(lines[0]) if is_nested else None
    opening = found[0] if found else ""
    margin = re.sub(r"[^\s>]", " ", opening)
    rows = [row_cells(line[len(opening) :]) for line in lines]
    width, step = len(rows[0]), MAX_TABLE_COLUMNS - 1
    if width <= MAX_TABLE_COLUMNS:
        return lines
    cut: list[str] = []
    for first in range(1, width, step):
        parts = ([row[0], *row[first : min(first + step, width)]] for row in rows)
        cut += [*(margin + table_row(cells) for cells in parts), margin.rstrip()]
    return [opening + cut[0][len(margin) :], *cut[1:]]
