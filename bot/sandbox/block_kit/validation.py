"""Accepts or refuses a whole message or view, with the error code that Slack would give."""

import json
from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby
from secrets import token_urlsafe
from typing import Any

from markdown_it import MarkdownIt

from bot.sandbox.block_kit import schema
from bot.sandbox.block_kit.shapes import ShapeError, tagged
from bot.sandbox.reading import controls_in, texts_in
from bot.sandbox.wire import ApiError, Json

MOST_BLOCKS = 50
MOST_MARKDOWN = 12_000
MOST_BLOCK_TEXT = 13_200
MOST_TABLE_COLUMNS = 20
MOST_TABLE_ROWS = 100
MOST_TABLE_TEXT = 10_000
MOST_VIEW_BYTES = 250_000

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def accept_blocks(blocks: Any) -> list[Json]:
    """Return a message's blocks as Slack stores them, with ids filled in, or raise `ApiError`."""
    if not isinstance(blocks, list):
        raise ApiError("invalid_blocks_format")
    try:
        schema.MESSAGE_BLOCKS(blocks, "/blocks")
        accepted = _with_ids(blocks, "/blocks")
    except ShapeError as problem:
        raise ApiError("invalid_blocks", str(problem)) from None
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    if (length := sum(map(len, markdown))) > MOST_MARKDOWN:
        raise ApiError("msg_too_long", f"{length} characters of markdown, over {MOST_MARKDOWN}")
    if (length := sum(map(len, texts_in(blocks)))) > MOST_BLOCK_TEXT:
        raise ApiError("msg_blocks_too_long", f"{length} characters, over {MOST_BLOCK_TEXT}")
    if (count := len(blocks) - len(markdown) + sum(map(_expanded, markdown))) > MOST_BLOCKS:
        raise ApiError("invalid_blocks", f"markdown expands to {count} blocks, over {MOST_BLOCKS}")
    if sum(block["type"] == "table" for block in blocks) > 1:
        raise ApiError("invalid_blocks", "only_one_table_allowed")
    for rows in _tables(blocks):
        _check_table(rows)
    return accepted


def accept_view(view: Any, kind: str) -> Json:
    """Return a `modal` or `home` view as Slack stores it, or raise `ApiError`."""
    try:
        tagged(schema.VIEWS, kind)(view, "/view")
        blocks = _with_ids(view["blocks"], "/view/blocks")
    except ShapeError as problem:
        raise ApiError("invalid_arguments", str(problem)) from None
    if len(json.dumps(view, ensure_ascii=False).encode(errors="replace")) > MOST_VIEW_BYTES:
        raise ApiError("view_too_large")
    return {"callback_id": "", "private_metadata": "", **view, "blocks": blocks}


def _tables(blocks: list[Json]) -> Iterator[list[list[str]]]:
    """Yield the cells of each table block, and of each table that Slack makes from Markdown."""
    for block in blocks:
        if block["type"] == "table":
            yield [["".join(texts_in(cell)) for cell in row] for row in block["rows"]]
        if block["type"] != "markdown":
            continue
        rows: list[list[str]] = []
        for token in _PARSER.parse(block["text"]):
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline" and rows:
                rows[-1].append(token.content)
            elif token.type == "table_close":
                yield rows
                rows = []


def _check_table(rows: list[list[str]]) -> None:
    for what, count, most in (
        ("columns", max(map(len, rows)), MOST_TABLE_COLUMNS),
        ("rows", len(rows), MOST_TABLE_ROWS),
        ("characters", sum(len(cell) for row in rows for cell in row), MOST_TABLE_TEXT),
    ):
        if count > most:
            raise ApiError("invalid_blocks", f"a table has {count} {what}, over {most}")


def _expanded(markdown: str) -> int:
    """Count the blocks that Slack makes of Markdown.

    Each heading, divider and table is one, and so is each run of text between them.
    """
    stands_alone = [
        token.type in ("heading_open", "hr", "table_open")
        for token in _PARSER.parse(markdown)
        if token.level == 0 and token.nesting >= 0
    ]
    return sum(len(list(run)) if alone else 1 for alone, run in groupby(stands_alone))


def _with_ids(blocks: list[Json], at: str) -> list[Json]:
    blocks = deepcopy(blocks)
    _identify(blocks, "block_id", at)
    for index, block in enumerate(blocks):
        _identify(controls_in(block), "action_id", f"{at}/{index}")
    return blocks


def _identify(parts: list[Json], key: str, at: str) -> None:
    seen = set()
    for part in parts:
        id = part.setdefault(key, token_urlsafe(6))
        if id in seen:
            raise ShapeError(f'`{key}` "{id}" already exists', at)
        seen.add(id)
