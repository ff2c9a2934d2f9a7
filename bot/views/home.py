"""The Home tab."""

from collections.abc import Callable, Mapping, Sequence

from bot.domain.thread import Thread
from bot.store.pauses import PauseRecord
from bot.store.threads import ThreadRecord
from bot.views.blocks import Block, View, header, linked, mrkdwn, plain, section
from graphs.text.phrases import shorten

Link = Callable[[Thread], str]
MOST_LISTED = 8


def view(panels: Mapping[str, list[Block]], direct: str) -> View:
    """`direct` is the person's DM, which a click on this tab does not otherwise tell."""
    blocks = [block for title, panel in panels.items() for block in (header(title), *panel)]
    return {"type": "home", "blocks": blocks[:100], "private_metadata": direct}


def approvals(pending: Sequence[PauseRecord], user: str, link: Link) -> list[Block]:
    """An approver may not be in the channel, so another's pause shows only whose it is."""
    lines = [
        linked(shorten(each.waiting.pause.title, 80), link(each.thread))
        if each.asker == user
        else f"{linked('A decision', link(each.thread))} for <@{each.asker}>"
        for each in pending
    ]
    return _listed(lines, "Nothing is waiting for you.")


def threads(recent: Sequence[ThreadRecord], link: Link) -> list[Block]:
    lines = [linked(shorten(each.title, 80) or "Untitled", link(each.thread)) for each in recent]
    return _listed(lines, "None yet. Mention me in a channel, or send me a message.")


def _listed(lines: list[str], otherwise: str) -> list[Block]:
    text = "\n".join(f"• {line}" for line in lines[:MOST_LISTED])
    return [section(mrkdwn(text) if lines else plain(otherwise))]
