"""Markdown tables with more columns than Slack shows, cut into tables that fit."""

import re

from bot.views.markdown import CONTAINERS, block_tokens
from graphs.text.rows import row_cells, table_row

MAX_TABLE_COLUMNS = 20


def narrow_tables(markdown: str) -> str:
    """Each part repeats the first column, which says what its rows are about."""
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
