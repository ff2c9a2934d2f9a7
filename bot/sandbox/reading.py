"""What a person would see in a message or view."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.sandbox.wire import Json

_HIDDEN = ("confirm", "initial_option", "initial_options")


class Clickable(NamedTuple):
    """A button, or one option of a menu."""

    block_id: str
    control: Json
    label: str
    value: str | None


def text_of(surface: Json) -> str:
    """Return all visible text, as written on the wire. Blocks hide a message's fallback `text`."""
    body = surface.get("blocks") or {"text": surface.get("text", "")}
    files = [file["name"] for file in surface.get("files", ())]
    shown = texts_in([surface.get("title"), body, surface.get("attachments")])
    return "\n".join(filter(None, [*shown, *files]))


def buttons_of(surface: Json) -> list[str]:
    """Return the labels of the buttons, in order, with those inside overflow menus."""
    return [
        choice.label
        for choice in choices_of(surface)
        if choice.control["type"] in ("button", "overflow")
    ]


def choices_of(surface: Json) -> Iterator[Clickable]:
    """Yield everything that one click can choose."""
    for block in surface.get("blocks", ()):
        for control in controls_in(block):
            for option in [control] if control["type"] == "button" else control.get("options", ()):
                label = option["text"]["text"]
                yield Clickable(block.get("block_id", ""), control, label, option.get("value"))


def controls_in(block: Json) -> list[Json]:
    if block["type"] == "actions":
        return list(block["elements"])
    control = block.get("accessory") or block.get("element")
    return [control] if control and control["type"] != "image" else []


def texts_in(part: Any) -> Iterator[str]:
    if isinstance(part, list):
        for each in part:
            yield from texts_in(each)
    elif isinstance(part, dict):
        if part.get("type") in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
            yield "".join(map(_span, part["elements"]))
            return
        for key, value in part.items():
            if key in ("text", "initial_value") and isinstance(value, str):
                yield value
            elif key not in _HIDDEN:
                yield from texts_in(value)


def _span(span: Json) -> str:
    match span["type"]:
        case "user":
            return f"<@{span['user_id']}>"
        case "channel":
            return f"<#{span['channel_id']}>"
        case "broadcast":
            return f"<!{span['range']}>"
        case "emoji":
            return f":{span['name']}:"
    return str(span.get("text") or span.get("fallback") or span.get("url", ""))
