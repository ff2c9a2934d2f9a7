"""Tables in incoming messages. A pasted table is a block in an attachment, and not in `text`."""

import csv
import html
import io
from collections.abc import Iterator
from typing import Any

from bot.domain.mrkdwn import plain_text

Rows = list[list[str]]  # wire text, with the header first and every row as wide as the widest

TABLE_BLOCKS = ("table", "data_table")


def tables_in(part: Any) -> Iterator[Rows]:
    """Every table in a message or in a part of one, however deep."""
    if isinstance(part, list):
        for item in part:
            yield from tables_in(item)
    elif isinstance(part, dict) and part.get("type") in TABLE_BLOCKS:
        rows = [list(map(_cell, row)) for row in part.get("rows") or () if isinstance(row, list)]
        if rows := [row for row in rows if any(row)]:
            width = max(map(len, rows))
            yield [row + [""] * (width - len(row)) for row in rows]
    elif isinstance(part, dict):
        for key in ("blocks", "attachments", "message_blocks", "message"):
            yield from tables_in(part.get(key))


def as_markdown(rows: Rows) -> str:
    header, *body = ([" ".join(cell.split()) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(map(_without_bars, row))} |" for row in _ruled(header, body))


def as_csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(plain_text, row) for row in rows)
    return text.getvalue()


def span_text(span: dict[str, Any]) -> str:
    """One inline element of rich text, as wire text."""
    match span.get("type"):
        case "user":
            return f"<@{span.get('user_id')}>"
        case "channel":
            return f"<#{span.get('channel_id')}>"
        case "emoji":
            return f":{span.get('name')}:"
    return _escaped(str(span.get("text") or span.get("fallback") or span.get("url") or ""))


def _cell(cell: Any) -> str:
    """A cell is raw text, a raw number, rich text or null."""
    if not isinstance(cell, dict):
        return ""
    if "elements" not in cell:
        shown = cell.get("text") or cell.get("value")
        return "" if shown is None else _escaped(str(shown)).strip()
    parts = [part for part in cell["elements"] if isinstance(part, dict)]
    if any("elements" in part for part in parts):
        return "\n".join(map(_cell, parts)).strip()
    return "".join(map(span_text, parts)).strip()


def _ruled(header: list[str], body: Rows) -> Rows:
    return [header, ["---"] * len(header), *body]


def _without_bars(cell: str) -> str:
    return cell.replace("|", "\\|")


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
