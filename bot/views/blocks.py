"""Block Kit's pieces, each cut to Slack's limits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote as percent_encode

from bot.views.markdown import escape
from graphs.text.phrases import shorten

MENU = "menu"

Block = dict[str, Any]
View = dict[str, Any]

PAGE_CHARS = 9000
URL_SAFE = "%/:?#[]@!$&()*+,;=~"


@dataclass(frozen=True)
class Message:
    """A message for Slack.

    `text` is plain. It is the notification, and the whole message if there are no blocks.
    """

    text: str
    blocks: list[Block] = field(default_factory=list)

    def arguments(self) -> dict[str, Any]:
        return {"text": escape(shorten(self.text, 600)), "blocks": self.blocks}


def plain(text: str, limit: int = 3000) -> Block:
    """Text that Slack shows exactly as written."""
    return {"type": "plain_text", "text": shorten(text, limit) or " ", "emoji": False}


def mrkdwn(text: str) -> Block:
    """Slack's own markup. Whatever came from outside must have been through `escape`."""
    return {"type": "mrkdwn", "text": shorten(text, 3000), "verbatim": True}


def markdown(text: str) -> Block:
    """For messages only. Whatever came from outside must have been through `inert` or `literal`."""
    return {"type": "markdown", "text": text}


def section(text: Block, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": text, **({"accessory": accessory} if accessory else {})}


def paragraphs(text: str) -> list[Block]:
    """Plain text of any length, whole."""
    return [section(plain(text[start : start + 3000])) for start in range(0, len(text), 3000)]


def menu(buttons: list[Block]) -> Block:
    """Up to five buttons as an overflow menu. A choice reaches listeners as that button's click."""
    options = [{"text": b["text"], "value": f"{b['action_id']} {b['value']}"} for b in buttons]
    return {"type": "overflow", "action_id": MENU, "options": options}


def labelled(values: Iterable[tuple[str, str]]) -> Block:
    """Each label in bold with its text, which is never parsed and so cannot pass for a label."""
    lines = [
        [
            {"type": "text", "text": f"{label}:", "style": {"bold": True}},
            {"type": "text", "text": text},
        ]
        for label, text in values
    ]
    return {
        "type": "rich_text",
        "elements": [{"type": "rich_text_section", "elements": line} for line in lines],
    }


def code(text: str) -> Block:
    """Monospace text that is never parsed."""
    content = {
        "type": "rich_text_preformatted",
        "elements": [{"type": "text", "text": text or " "}],
    }
    return {"type": "rich_text", "elements": [content]}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def context(*texts: Block) -> Block:
    return {"type": "context", "elements": list(texts)}


def divider() -> Block:
    return {"type": "divider"}


def button(label: str, action: str, value: str, style: str = "") -> Block:
    """`value` is only ever an id. The truth is in the database."""
    element = {"type": "button", "text": plain(label, 75), "action_id": action, "value": value}
    return {**element, "style": style} if style else element


def actions(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def text_input(name: str, label: str, *, value: str = "", optional: bool = False) -> Block:
    element = {"type": "plain_text_input", "action_id": name, "multiline": True}
    return {
        "type": "input",
        "block_id": name,
        "label": plain(label, 2000),
        "optional": optional,
        "element": {**element, "initial_value": value} if value else element,
    }


def modal(
    title: str, blocks: list[Block], *, callback: str = "", submit: str = "", about: str = ""
) -> View:
    """`about` comes back with a submission, as `private_metadata`."""
    view = {"type": "modal", "title": plain(title, 24), "blocks": blocks, "private_metadata": about}
    if submit:
        return {
            **view,
            "callback_id": callback,
            "submit": plain(submit, 24),
            "close": plain("Cancel"),
        }
    return {**view, "close": plain("Close")}


def note(text: str) -> Message:
    """A short remark in plain words."""
    return Message(text, paragraphs(text)[:4])


def pager(action: str, about: str, page: int, pages: int) -> list[Block]:
    """Previous and Next for a paged modal. Their values are `about` and the page, split by `@`."""
    if pages <= 1:
        return []
    turns = [("Previous", page - 1)] * (page > 0) + [("Next", page + 1)] * (page + 1 < pages)
    return [
        context(plain(f"Page {page + 1} of {pages}")),
        actions(
            *(button(label, f"{action}.{label.lower()}", f"{about}@{to}") for label, to in turns)
        ),
    ]


def paged_text(text: str, action: str, about: str, page: int) -> list[Block]:
    """One page of monospace text of any length."""
    pages = [text[start : start + PAGE_CHARS] for start in range(0, len(text), PAGE_CHARS)] or [""]
    page = min(page, len(pages) - 1)
    return [code(pages[page]), *pager(action, about, page, len(pages))]


def quote(text: str) -> Block:
    content = {"type": "rich_text_quote", "elements": [{"type": "text", "text": text or " "}]}
    return {"type": "rich_text", "elements": [content]}


def linked(label: str, url: str) -> str:
    """An mrkdwn link, or only the label if `url` is not a web address."""
    label = escape(" ".join(shorten(label or url, 200).split()))
    if not url.startswith(("http://", "https://")) or len(url) > 2000:
        return label
    return f"<{escape(percent_encode(url, safe=URL_SAFE))}|{label}>"


def notice(text: str) -> View:
    return modal("Footnote", paragraphs(text))
