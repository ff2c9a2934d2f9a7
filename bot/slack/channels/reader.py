"""Slack's channels as the graphs' `Channels`. Every method that fetches asks `Access` first."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.domain.kinds import Ask
from bot.domain.mrkdwn import CHANNEL_MENTION, plain_text
from bot.domain.thread import Thread
from bot.slack.api import THREAD_GONE, Json, Share, SlackRefused, cursor_of, message_span
from bot.slack.channels.access import Access, WorkspaceFacts
from bot.slack.channels.messages import messages_from
from bot.slack.manifest import scope_advice
from bot.slack.permalinks import Permalink, read_permalink
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from graphs.context import HERE, Channel, ChannelMessage, MessagePage
from graphs.errors import Failure
from graphs.sources.channels import reads

MOST_PAGES = 4  # of a span
MOST_OLDER_PAGES = 2  # before it: a new reply shows only on the message that began its thread
MOST_THREAD_PAGES = 10
MOST_QUESTIONS = 50  # of a thread, for the channels that they mention
# One wording for a channel that is private, missing or in doubt, so that it confirms nothing.
REFUSED = (
    "I cannot read that channel here. I read only channels that I have been added to: a public "
    "one for full members, where no guest or outsider would see the answer, and a private one in "
    "the channel itself or in a member's DM with me."
)
BUSY = "Slack is limiting how fast I may read channels, or is not answering. Try again in a minute."
GONE = "There is no message at that link. It may have been deleted, or be too old for this plan."
_ID = re.compile(r"[CGD][A-Z0-9]+")


class _Shares(NamedTuple):
    """The shares for the call without which nothing is read, and for each further one."""

    needed: Share
    optional: Share


_FOR_A_PERSON = _Shares(Share(42, seconds=20), Share(38, seconds=3))
_FOR_A_WATCH = _Shares(Share(30, seconds=300), Share(30, seconds=90))


@dataclass
class _Fetched:
    """The messages of some pages, as Slack gave them."""

    raw: list[Json] = field(default_factory=list)
    is_cut: bool = True  # there are more pages
    is_limited: bool = False  # the workspace's plan hides older messages

    @property
    def times(self) -> list[float]:
        return [float(message["ts"]) for message in self.raw]


class ChannelReader:
    """Reads channels for one turn, and remembers its decisions and the pages that it fetched."""

    def __init__(
        self,
        workspace: WorkspaceFacts,
        ledger: Ledger,
        offers: Offers,
        thread: Thread,
        asker: str,
        *,
        is_patient: bool = False,
    ) -> None:
        self._workspace, self._me, self._thread = workspace, workspace.me, thread
        self._ledger, self._offers = ledger, offers
        self.access = Access(workspace, thread, asker, is_patient=is_patient)
        self._shares = _FOR_A_WATCH if is_patient else _FOR_A_PERSON
        self._threads: dict[tuple[str, str, float], _Fetched] = {}

    async def readable(self) -> list[Channel]:
        return list(map(_channel, await self.access.readable()))

    async def find(self, name: str) -> Channel:
        id = await self._id_of(name.strip())
        await self._require(id)
        return _channel({"id": id, **await self.access.info(id)})

    async def history(self, channel: Channel, since: float, until: float | None) -> MessagePage:
        await self._require(channel.id)
        needed, optional = self._shares
        span = await self._fetch("history", needed, MOST_PAGES, channel.id, since, until)
        if span.is_cut and not span.raw:
            raise Failure(BUSY)
        if span.is_cut or span.is_limited or since <= 0:
            cut_at = min(span.times) if span.is_cut else 0
            return MessagePage(
                await self._messages(channel.id, span.raw), cut_at, span.is_limited, cut_at
            )
        # A thread that began before the span may have replies within it.
        until = since + 1e-6  # both ends are exclusive
        older = await self._fetch("history", optional, MOST_OLDER_PAGES, channel.id, 0, until)
        revived = [each for each in older.raw if float(each.get("latest_reply") or 0) > since]
        return MessagePage(
            await self._messages(channel.id, [*span.raw, *revived]),
            threads_from=min(older.times, default=since) if older.is_cut else 0,
        )

    async def replies(self, channel: Channel, parent: str, since: float = 0) -> MessagePage | None:
        link = Permalink(channel.id, "", parent)
        try:
            return await self._thread_at(link, self._shares.optional, since)
        except Failure as failure:
            return MessagePage() if str(failure) == GONE else None

    async def linked(self, url: str) -> tuple[Channel, MessagePage]:
        channel, link = await self.find(url), read_permalink(url, self._me.url)
        if link is None:
            raise Failure(GONE)
        page = await self._thread_at(link, self._shares.needed)
        message = next((each for each in page.messages if each.id == link.ts), None)
        if message is None and not page.cut_at:
            raise Failure(GONE)
        if message and message.author in (self._me.user, self._me.bot_id):
            await self._inherit(channel, message.parent or message.id)
        return channel, page

    def is_link(self, url: str) -> bool:
        link = read_permalink(url, self._me.url)
        return bool(link and link.ts)

    async def is_channel(self, name: str) -> bool:
        if name.casefold() in await self._mentioned():
            return True
        # Only among the readable, or the answer would show that a private one exists.
        return any(each.name[1:].casefold() == name.casefold() for each in await self.readable())

    async def _require(self, channel: str) -> None:
        if not (channel and await self.access.allows(channel)):
            raise Failure(REFUSED)

    async def _id_of(self, given: str) -> str:
        """Return the id that a link, mention or name stands for, or "" if the bot knows none."""
        if link := read_permalink(given, self._me.url):
            return link.channel
        mention = CHANNEL_MENTION.fullmatch(given)
        name = mention[1] if mention else given.removeprefix("#")
        if name.casefold() in (HERE, "this channel"):
            return self._thread.channel
        if name == self._thread.channel:
            return name
        for info in await self.access.joined():
            if name == info["id"] or name.casefold() == info.get("name", "").casefold():
                return str(info["id"])
        return name if _ID.fullmatch(name) else ""

    async def _thread_at(self, link: Permalink, share: Share, since: float = 0) -> MessagePage:
        await self._require(link.channel)
        channel, ts = link.channel, link.thread_ts or link.ts
        key = (channel, ts, since)
        thread = self._threads.get(key) or await self._fetch(
            "replies", share, MOST_THREAD_PAGES, channel, since, ts=ts
        )
        if thread.is_cut and not thread.raw:
            raise Failure(BUSY)
        self._threads[key] = thread
        messages = await self._messages(channel, thread.raw, keep=link.ts)
        return MessagePage(messages, cut_at=max(thread.times) if thread.is_cut else 0)

    async def _messages(
        self, channel: str, raw: list[Json], keep: str = ""
    ) -> list[ChannelMessage]:
        return await messages_from(self._me, self._workspace.people, channel, raw, keep)

    async def _fetch(
        self,
        method: str,
        share: Share,
        most_pages: int,
        channel: str,
        since: float,
        until: float | None = None,
        **arguments: Any,
    ) -> _Fetched:
        """Page through messages for as long as the rate limit has room."""
        method, fetched, cursor = f"conversations.{method}", _Fetched(), None
        arguments |= message_span(since, until)
        try:
            for _ in range(most_pages):
                page = await self._workspace.slack.call_within(
                    share, method, channel=channel, cursor=cursor, **arguments
                )
                if page is None:
                    break
                fetched.raw += page["messages"]
                fetched.is_limited |= bool(page.get("is_limited"))
                if not (cursor := cursor_of(page)):
                    fetched.is_cut = False
                    break
                share = self._shares.optional
        except SlackRefused as error:
            if error.code == "missing_scope":
                advice = scope_advice(self._me.scopes)
                raise Failure(f"I cannot read that conversation. {advice}") from None
            raise Failure(GONE if error.code == THREAD_GONE else REFUSED) from None
        return fetched

    async def _inherit(self, channel: Channel, ts: str) -> None:
        """Take on what a thread of the bot's has read, since its answer may repeat that.

        Raises `Failure` unless all of it may be read here too.
        """
        database = self._workspace.database
        source = Thread(team=self._thread.team, channel=channel.id, ts=ts).id
        for read in await reads.channels_read(database, source):
            await self._require(read)
        await reads.share(database, source, self._thread.id)

    async def _mentioned(self) -> set[str]:
        """Return the ids and names of the channels that people picked from Slack's own list."""
        wire = " ".join(turn.text for turn in await self._questions())
        return {part.casefold() for pair in CHANNEL_MENTION.findall(wire) for part in pair if part}

    async def _questions(self) -> list[Ask]:
        """Return what people asked here or in a branch, in their own words and not by a button."""
        branches = await self._workspace.threads.branches(self._thread)
        threads = {self._thread, *(one.thread for one in branches)}
        turns = []
        for thread in threads:
            turns += [each.turn for each in await self._ledger.latest_in(thread, MOST_QUESTIONS)]
            turns += await self._offers.messages_taken_in(thread)
        return [
            turn
            for turn in turns
            if isinstance(turn, Ask)
            and not turn.reading
            and not (turn.deepens or turn.handoff.get("brief", {}).get("fact_check"))
        ]


def _channel(info: Json) -> Channel:
    has_name = info.get("name") and not info.get("is_mpim")
    about = ((info.get(key) or {}).get("value") for key in ("purpose", "topic"))
    topic = " ".join(plain_text(next(filter(None, about), "")).split())
    return Channel(info["id"], f"#{info['name']}" if has_name else "this conversation", topic[:150])
