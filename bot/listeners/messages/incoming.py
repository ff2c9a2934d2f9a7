"""A message as Slack's event gives it, and what it says to the bot."""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.domain.thread import Thread
from bot.listeners.admission import refusal, too_long
from bot.listeners.interaction import Json
from bot.services import Bot
from bot.slack.message_text import as_markdown, files_of, prose_of, tables_in
from bot.views.blocks import note
from graphs.tools.tables.pasted import split_tables

# A thread has no slash commands, so these words are commands when they are the whole message.
COMMANDS = ("stop", "retry", "history", "fork", "step on", "step off", "help")


@dataclass(frozen=True)
class IncomingMessage:
    """A message in a channel or DM, which may or may not be for the bot."""

    bot: Bot
    event: Json

    @property
    def ts(self) -> str:
        return str(self.event["ts"])

    @property
    def user(self) -> str:
        """The sender's ID. A bot's message may have none."""
        return str(self.event.get("user") or "")

    @property
    def team(self) -> str:
        """The sender's workspace. A message with files names none."""
        return str(self.event.get("user_team") or self.event.get("team") or "")

    @cached_property
    def thread(self) -> Thread:
        ts = self.event.get("thread_ts") or self.ts
        return Thread(team=self.bot.me.team, channel=self.event["channel"], ts=ts)

    @property
    def id(self) -> str:
        """The id of the turn that this message makes."""
        return f"{self.thread.id}:{self.ts}"

    @property
    def is_reply(self) -> bool:
        return self.ts != self.thread.ts

    @property
    def is_under_bot(self) -> bool:
        """True for a reply in a thread that the bot began."""
        return self.is_reply and self.event.get("parent_user_id") == self.bot.me.user

    @cached_property
    def mentions_bot(self) -> bool:
        """An app may put the mention in its blocks. One in a forwarded message does not count."""
        parts = ("text", "blocks", "bot_id") if self.event.get("bot_id") else ("text",)
        return bool(self._mention.search(prose_of({part: self.event.get(part) for part in parts})))

    @property
    def is_addressed(self) -> bool:
        """True in a DM with the bot. Anywhere else, a group DM included, it takes a mention."""
        is_direct = self.thread.place.direct or self.event.get("channel_type") == "im"
        return is_direct or self.mentions_bot

    @cached_property
    def files(self) -> list[Json]:
        return files_of(self.event)

    @cached_property
    def said(self) -> str:
        """The sender's own words, without the mention of the bot."""
        return self._without_mention(self.event.get("text") or "")

    @property
    def command(self) -> str:
        return "" if self.files else command_in(self.said)

    @cached_property
    def question(self) -> str:
        """What a person asks: their words, any message that they forward, and their tables."""
        forwarded = [each for each in self.event.get("attachments") or () if each.get("is_share")]
        return self._with_tables(prose_of({"text": self.said, "attachments": forwarded}))

    @property
    def app_question(self) -> str:
        """What a workflow or bot asks, which may stand in any of its blocks and attachments."""
        return self._with_tables(self._without_mention(prose_of(self.event)))

    async def refusal(self) -> str:
        """Return why this person's question is not taken, or "" if it is."""
        refused = await refusal(self.bot, self.user, self.team, self.thread.channel)
        return refused or too_long(self.bot, self.question)

    def whisper(self, text: str, key: str = "") -> None:
        """Tell the sender privately, once for each message or else once for each `key`."""
        # Slack shows a private note in a thread only once that has replies.
        place = self.thread if self.is_reply else self.thread.model_copy(update={"ts": ""})
        self.bot.outbox.whisper(place, self.user, note(text), key or self.id)

    @property
    def _mention(self) -> re.Pattern[str]:
        return re.compile(rf"<@{self.bot.me.user}(?:\|[^>]*)?>[:,]?")

    def _without_mention(self, text: str) -> str:
        """Drop the mention, or spell it out in mid-sentence: "what can @Footnote do?"."""
        return "Footnote".join(part for part in self._mention.split(text) if part.strip()).strip()

    def _with_tables(self, text: str) -> str:
        """Return the question with its tables, if they fit. They also go along as files.

        Without a capable model, code matches the question's wording, so it must stand alone.
        """
        tables = list(tables_in(self.event))
        whole = "\n\n".join(filter(None, [text, *map(as_markdown, tables)]))
        if self.bot.engine.context.profile.is_capable and not too_long(self.bot, whole):
            return whole
        prose = text if tables else split_tables(text).prose
        single_rows = [as_markdown(rows) for rows in tables if len(rows) == 1]  # they make no file
        return "\n\n".join(filter(None, [prose, *single_rows]))


def command_in(text: str) -> str:
    """Return the command that the whole text is, or ""."""
    word = " ".join(text.lower().strip("`.! ").split())
    return word if word in COMMANDS else ""
