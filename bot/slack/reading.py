"""All the words in a message, which an app may have put in blocks and attachments."""

from collections.abc import Iterator
from typing import Any

_WORDS = ("pretext", "author_name", "title", "text", "value", "alt_text", "footer")
_PARTS = ("blocks", "elements", "fields", "rows")
_CONTROLS = ("actions", "button", "input", "context_actions")


def wire_text(message: dict[str, Any]) -> str:
    """A person's `text` says all that their blocks do; an app's is often only a fallback."""
    blocks = message.get("blocks", []) if message.get("bot_id") or not message.get("text") else []
    lines = [message.get("text") or "", *_words(blocks)]
    for attachment in message.get("attachments", []):
        lines += list(_words(attachment)) or [attachment.get("fallback", "")]
    return "\n".join(dict.fromkeys(line for line in lines if line.strip()))


def _words(part: Any) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _words(item)
    elif isinstance(part, dict) and part.get("type") not in _CONTROLS:
        if str(part.get("type")).startswith("rich_text_") and part["type"] != "rich_text_list":
            yield "".join(map(_inline, part.get("elements", [])))
        elif isinstance(part.get("title"), str) and "value" in part:  # an attachment's field
            yield f"{part['title']}: {part['value']}"
        else:
            for key in (*_WORDS, *_PARTS):
                yield from _words(part.get(key))


def _inline(element: dict[str, Any]) -> str:
    if element.get("type") == "user":
        return f"<@{element.get('user_id')}>"
    return str(element.get("text") or element.get("url") or "")
