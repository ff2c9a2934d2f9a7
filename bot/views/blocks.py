"""Block Kit's pieces, each cut to Slack's limits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, TypeVar
from urllib.parse import quote as percent_encode

from bot.domain.thread import Thread
from bot.views.markdown import escape
from graphs.text.phrases import shorten

Block = dict[str, Any]
View = dict[str, Any]
Link = Callable[[Thread], str]  # gives a thread's address
T = TypeVar("T")

MENU = "menu"  # the action id of every menu whose choices stand for buttons
MODAL_BLOCKS = 100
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
        """Return the arguments by which Slack's methods post it or edit it in."""
        return {"text": escape(shorten(self.text, 600)), "blocks": self.blocks}


def plain(text: str, limit: int = 3000) -> Block:
    """Return text that Slack shows exactly as written."""
    return {"type": "plain_text", "text": shorten(text, limit) or " ", "emoji": False}


def mrkdwn(text: str) -> Block:
    """Return text in Slack's own markup. Outside text must have been through `escape`."""
    return {"type": "mrkdwn", "text": shorten(text, 3000), "verbatim": True}


def markdown(text: str) -> Block:
    """Return Markdown for a message. Outside text must have been through `inert` or `literal`."""
    return {"type": "markdown", "text": text}


def section(text: Block, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": text, **({"accessory": accessory} if accessory else {})}


def paragraphs(text: str) -> list[Block]:
    """Return plain text of any length, whole, as sections."""
    return [section(plain(text[start : start + 3000])) for start in range(0, len(text), 3000)]


def rich_text(*parts: Block) -> Block:
    """Return a block whose text Slack never parses, so that outside text needs no escaping."""
    return {"type": "rich_text", "elements": list(parts)}


def rich_part(kind: str, *spans: Block) -> Block:
    """Return a part of rich text. `kind` is "section", "quote" or "preformatted"."""
    return {"type": f"rich_text_{kind}", "elements": list(spans) or [span(" ")]}


def span(text: str, *, is_bold: bool = False) -> Block:
    return {"type": "text", "text": text, **({"style": {"bold": True}} if is_bold else {})}


def labelled(values: Iterable[tuple[str, str]]) -> Block:
    """Return each label in bold, with its text, which so cannot pass for a label."""
    lines = ((span(f"{label}:", is_bold=True), span(text)) for label, text in values)
    return rich_text(*(rich_part("section", *line) for line in lines))


def code(text: str) -> Block:
    return rich_text(rich_part("preformatted", span(text or " ")))


def quote(text: str) -> Block:
    return rich_text(rich_part("quote", span(text or " ")))


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def context(*texts: Block) -> Block:
    return {"type": "context", "elements": list(texts)}


def divider() -> Block:
    return {"type": "divider"}


def button(label: str, action: str, value: str, style: str = "") -> Block:
    """Return a button. `value` is only an id, by which a listener finds the stored facts."""
    element = {"type": "button", "text": plain(label, 75), "action_id": action, "value": value}
    return {**element, "style": style} if style else element


def actions(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def menu(buttons: list[Block]) -> Block:
    """Return up to five buttons as an overflow menu. Listeners get a choice as that click."""
    options = [{"text": b["text"], "value": f"{b['action_id']} {b['value']}"} for b in buttons]
    return {"type": "overflow", "action_id": MENU, "options": options}


def option(label: str, value: str) -> Block:
    return {"text": plain(label, 75), "value": value}


def input_block(
    name: str, label: str, *, optional: bool = False, hint: str = "", **element: Any
) -> Block:
    """Return a form's input. `element` has its `type` and the other fields of that element."""
    # Slack refuses an initial value that is empty.
    given = {key: value for key, value in element.items() if value or "initial_" not in key}
    return {
        "type": "input",
        "block_id": name,
        "label": plain(label, 2000),
        "optional": optional,
        "element": {"action_id": name, **given},
        **({"hint": plain(hint, 2000)} if hint else {}),
    }


def text_input(name: str, label: str, *, value: str = "", **options: Any) -> Block:
    return input_block(
        name, label, type="plain_text_input", multiline=True, initial_value=value, **options
    )


def modal(
    title: str, blocks: list[Block], *, callback: str = "", submit: str = "", about: str = ""
) -> View:
    """Return a modal, which with `submit` is a form. `about` comes back with its submission."""
    view = {"type": "modal", "title": plain(title, 24), "blocks": blocks, "private_metadata": about}
    if submit:
        return {
            **view,
            "callback_id": callback,
            "submit": plain(submit, 24),
            "close": plain("Cancel"),
        }
    return {**view, "close": plain("Close")}


def notice(text: str) -> View:
    return modal("Footnote", paragraphs(text))


def note(text: str) -> Message:
    """Return a short remark in plain words."""
    return Message(text, paragraphs(text)[:4])


def page_of(items: Sequence[T], size: int, page: int) -> tuple[Sequence[T], int, int]:
    """Return a page's items, its number and how many pages there are.

    A list may have shrunk since its pager was drawn, so a page past the end gives the last one.
    """
    pages = max(ceil(len(items) / size), 1)
    page = min(page, pages - 1)
    return items[page * size : (page + 1) * size], page, pages


def pager(action: str, about: str, page: int, pages: int) -> list[Block]:
    """Return Previous and Next, whose values are `about` and the page, split by `@`."""
    buttons = []
    if page > 0:
        buttons.append(button("Previous", f"{action}.previous", f"{about}@{page - 1}"))
    if page + 1 < pages:
        buttons.append(button("Next", f"{action}.next", f"{about}@{page + 1}"))
    return [context(plain(f"Page {page + 1} of {pages}")), actions(*buttons)] if pages > 1 else []


def paged_text(text: str, action: str, about: str, page: int) -> list[Block]:
    """Return one page of monospace text of any length."""
    shown, page, pages = page_of(text, PAGE_CHARS, page)
    return [code(str(shown)), *pager(action, about, page, pages)]


def linked(label: str, url: str) -> str:
    """Return an mrkdwn link, or only the label if `url` is not a web address."""
    label = escape(" ".join(shorten(label or url, 200).split()))
    if not url.startswith(("http://", "https://")) or len(url) > 2000:
        return label
    return f"<{escape(percent_encode(url, safe=URL_SAFE))}|{label}>"


def slack_length(text: str) -> int:
    """Return the length in UTF-16 units, since Slack may count an emoji as two characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
