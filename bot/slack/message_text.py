"""All the words and files in a message, including those in its blocks and attachments."""

import csv
import html
import io
from collections.abc import Iterator
from typing import Any

from bot.domain.mrkdwn import plain_text
from bot.slack.api import Json
from graphs.text.rows import markdown_table
from graphs.tools.tables.pasted import split_tables

Rows = list[list[str]]  # wire text, with the header first and every row as wide as the widest

PASTED_TABLE = "pasted_table.csv"
_FILE_FACTS = (
    "id",
    "name",
    "title",
    "size",
    "mode",
    "mimetype",
    "user",
    "thumb_1024",
    "subtype",
    "transcription",
    "vtt",
    "filetype",
    "url_private",
    "url_private_download",
    "permalink",
    "file_access",
)
_TABLE_BLOCKS = ("table", "data_table")
_SPOKEN = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
_WORDS = ("pretext", "author_name", "title", "text", "value", "alt_text", "footer")
_PARTS = ("blocks", "elements", "fields")
_SKIPPED = ("actions", "button", "input", "context_actions", *_TABLE_BLOCKS)


def is_spoken(message: Json) -> bool:
    """Return True for what a person or an app said, and False for a notice such as "has joined"."""
    return message.get("subtype") in _SPOKEN


def wire_text(message: Json) -> str:
    """Return the message's words and then its tables in Markdown, in Slack's wire format."""
    return "\n\n".join(filter(None, [prose_of(message), *map(as_markdown, tables_in(message))]))


def prose_of(message: Json) -> str:
    """Return the words outside tables.

    A person's `text` says all that their blocks do. An app's is often only a fallback.
    """
    text = message.get("text") or ""
    lines = list(_words(message.get("blocks"))) if message.get("bot_id") or not text else []
    if text.split() == " ".join(lines).split():
        lines = []
    for attachment in message.get("attachments") or ():
        fallback = "" if any(tables_in(attachment)) else attachment.get("fallback") or ""
        lines += list(_words(attachment)) or [fallback]
    return "\n".join(line for line in (lines if text in lines else [text, *lines]) if line.strip())


def files_of(message: Json) -> list[Json]:
    """Return the message's own files, those of messages that it forwards, and its tables.

    A table, as a block or as plain text, becomes a CSV file that carries its text under `content`,
    so that tools can compute on it as on any other.
    """
    holders = [message, *(message.get("attachments") or ())]
    uploads = {
        file.get("id"): {fact: file[fact] for fact in _FILE_FACTS if fact in file}
        for holder in holders
        for file in holder.get("files") or ()
    }
    blocks = [_as_csv(rows) for rows in tables_in(message) if len(rows) > 1]
    contents = blocks or split_tables(plain_text(message.get("text") or "")).tables
    tables = [
        {"id": f"table-{message.get('ts')}-{n}", "name": PASTED_TABLE, "content": content}
        for n, content in enumerate(contents, 1)
    ]
    return [*uploads.values(), *tables]


def _words(part: Any) -> Iterator[str]:
    """Yield the lines of text in any part of a block or an attachment."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _words(item)
    elif isinstance(part, dict) and part.get("type") not in _SKIPPED:
        if str(part.get("type")).startswith("rich_text_") and part["type"] != "rich_text_list":
            yield "".join(map(_span_text, part.get("elements", [])))
        elif isinstance(part.get("title"), str) and "value" in part:  # an attachment's field
            yield f"{part['title']}: {part['value']}"
        else:
            for key in (*_WORDS, *_PARTS):
                yield from _words(part.get(key))


def tables_in(part: Any) -> Iterator[Rows]:
    """Yield every table in a message or a part of one. A pasted table is not in its `text`."""
    if isinstance(part, list):
        for item in part:
            yield from tables_in(item)
    elif isinstance(part, dict) and part.get("type") in _TABLE_BLOCKS:
        rows = [list(map(_cell, row)) for row in part.get("rows") or () if isinstance(row, list)]
        if rows := [row for row in rows if any(row)]:
            width = max(map(len, rows))
            yield [row + [""] * (width - len(row)) for row in rows]
    elif isinstance(part, dict):
        for key in ("blocks", "attachments", "message_blocks", "message"):
            yield from tables_in(part.get(key))


def as_markdown(rows: Rows) -> str:
    header, *body = ([" ".join(cell.split()) for cell in row] for row in rows)
    return markdown_table(header, body)


def _as_csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(plain_text, row) for row in rows)
    return text.getvalue()


def _span_text(span: Json) -> str:
    """Return one inline element of rich text as wire text."""
    match span.get("type"):
        case "user":
            return f"<@{span.get('user_id')}>"
        case "channel":
            return f"<#{span.get('channel_id')}>"
        case "emoji":
            return f":{span.get('name')}:"
    return _escaped(str(span.get("text") or span.get("fallback") or span.get("url") or ""))


def _cell(cell: Any) -> str:
    """Return a cell as wire text. It is raw text, a raw number, rich text or null."""
    if not isinstance(cell, dict):
        return ""
    if "elements" not in cell:
        shown = cell.get("text") or cell.get("value")
        return "" if shown is None else _escaped(str(shown)).strip()
    parts = [part for part in cell["elements"] if isinstance(part, dict)]
    if any("elements" in part for part in parts):
        return "\n".join(map(_cell, parts)).strip()
    return "".join(map(_span_text, parts)).strip()


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
