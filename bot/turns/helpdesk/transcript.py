"""A Slack thread as lines for the model."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.domain.mrkdwn import mentions, plain_text
from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.files import name_of
from bot.slack.message_text import files_of, wire_text
from graphs.text.phrases import shorten

MOST_FETCHED, MOST_LINES, LINE_CHARS = 1000, 40, 3000


class Utterance(NamedTuple):
    ts: str
    user: str  # empty for an app, such as Footnote
    speaker: str
    text: str
    is_ours: bool = False

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}"


async def read_thread(bot: Bot, thread: Thread, until: str = "") -> list[Utterance]:
    """Return the first message and the latest, up to the one at `until`. Raises `SlackRefused`."""
    fetched = await bot.slack.pages(
        "conversations.replies", "messages", MOST_FETCHED, channel=thread.channel, ts=thread.ts
    )
    unique = {m["ts"]: m for m in fetched if float(m["ts"]) <= float(until or "inf")}
    messages = list(unique.values())
    lines = []
    for message in [*messages[:1], *messages[1:][-MOST_LINES:]]:
        is_ours = bot.me.wrote(message)
        user = "" if is_ours or message.get("bot_id") else message.get("user", "")
        app = "Footnote" if is_ours else "An app"
        speaker = (await bot.people.get(user)).name if user else app
        text = await words_of(bot, wire_text(message), map(name_of, files_of(message)))
        lines.append(Utterance(message["ts"], user, speaker, shorten(text, LINE_CHARS), is_ours))
    return lines


async def words_of(bot: Bot, wire: str, files: Iterable[str] = ()) -> str:
    """Return a message as it was typed. Its files are only named."""
    text = plain_text(wire, await bot.people.names(mentions(wire)[:20])).strip()
    names = ", ".join(files)
    return f"{text} (attached, and not shown: {names})" if names else text


def written(lines: Iterable[Utterance]) -> str:
    return "\n\n".join(map(str, lines))
