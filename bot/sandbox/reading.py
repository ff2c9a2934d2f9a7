"""What a person would see in a message or view."""

from collections.abc import Iterator
from typing import Any

from bot.sandbox.wire import Json

_HIDDEN = ("confirm", "initial_option", "initial_options")


def text_of(surface: Json) -> str:
    """All visible text, as written on the wire. Blocks hide a message's fallback `text`."""
    body = surface.get("blocks") or {"text": surface.get("text", "")}
    files = [file["name"] for file in surface.get("files", ())]
    shown = texts_in([surface.get("title"), body, surface.get("attachments")])
    return "\n".join(filter(None, [*shown, *files]))


def buttons_of(surface: Json) -> list[str]:
    """The labels of the buttons, in order, with those inside overflow menus."""
    return [
        label
        for _, control, label, _ in choices_of(surface)
        if control["type"] in ("button", "icon_button", "feedback_buttons", "overflow")
    ]


def choices_of(surface: Json) -> Iterator[tuple[Json, Json, str, str | None]]:
    """Everything that one click can choose, as (block, control, label, value)."""
    for block in surface.get("blocks", ()):
        for control in controls_in(block):
            for option in options_in(control):
                yield block, control, option["text"]["text"], option.get("value")


def options_in(control: Json) -> list[Json]:
    if control["type"] == "feedback_buttons":
        return [control["positive_button"], control["negative_button"]]
    return [control] if "text" in control else list(control.get("options", ()))


def controls_in(block: Json) -> list[Json]:
    if block["type"] in ("actions", "context_actions"):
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
