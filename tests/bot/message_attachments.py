"""Message attachments, shaped as Slack shapes a pasted table or a forwarded message."""

from collections.abc import Sequence

from bot.sandbox.wire import Json, only


def pasted_table(rows: Sequence[Sequence[str | float | None]]) -> Json:
    """The header comes as bold rich text, a number as `raw_number` and an empty cell as null."""
    header, *body = rows
    cells = [[_bold(str(name)) for name in header], *([_cell(c) for c in row] for row in body)]
    return {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}


def forwarded(message: Json) -> Json:
    """The message's files stay inside the attachment."""
    origin = {"author_id": message.get("user"), "channel_id": message["channel"]}
    return {"is_share": True, **origin, **only(message, "ts", "text", "files")}


def _bold(text: str) -> Json:
    span = {"type": "text", "text": text, "style": {"bold": True}}
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [span]}]}


def _cell(value: str | float | None) -> Json | None:
    if isinstance(value, str):
        return {"type": "raw_text", "text": value}
    return None if value is None else {"type": "raw_number", "value": value}
