"""The `slack` type of source. Each of its channels is synced alone, with itself as its audience.

A listing copies the channel's history to the archive, and a fetch copies one thread's replies.
"""

import asyncio
import re
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from pydantic import field_validator

from bot.settings import Settings
from bot.slack.api import THREAD_GONE, Json, Share, SlackApi, SlackRefused, cursor_of, message_span
from bot.slack.channels.messages import messages_from
from bot.slack.identity import Identity, identify, slack_client
from bot.slack.people import People
from graphs.context import ChannelMessage
from graphs.errors import Failure
from graphs.sources.channels.archive import FOREVER, Archive, ThreadState
from graphs.sources.channels.discussions import Discussion, discussions_of, load
from graphs.sources.connectors.contract import Connector, Entry, Gone, Options, Unavailable

DAY = 86_400
SHARE = Share(25, seconds=20)  # for `doctor`: a sync is background work, which has its own share
WAIT_SECONDS = 150  # for one call, after which Slack is taken to be down
RECENT_DAYS = 14  # what a sync lists between two scans of the whole history
# Nothing shows that a reply was edited while no event arrived, so threads are read again in turn.
REREAD_THREADS, REREAD_AFTER_OUTAGE = 5, 25
_ID = re.compile(r"[CG][A-Z0-9]+")
_NO_ANSWER = "Slack is not answering, or is limiting how fast I may read. I will try again."


class SlackOptions(Options):
    channels: tuple[str, ...]

    @field_validator("channels", mode="before")
    @classmethod
    def _read_ids(cls, given: object) -> tuple[str, ...]:
        ids = [str(each) for each in (given if isinstance(given, list | tuple) else [given])]
        if not ids or not all(map(_ID.fullmatch, ids)):
            raise ValueError(
                "takes IDs, as in [C0123ABCD]. A channel's ID is at the foot of its About tab"
            )
        return tuple(dict.fromkeys(ids))


@dataclass
class Connection:
    """What the syncs of all channels share. In the bot, `slack` is the one that turns use."""

    settings: Settings
    archive: Archive
    slack: SlackApi | None = None
    _line: asyncio.Lock = field(default_factory=asyncio.Lock)
    _opened: tuple[SlackApi, Identity, People] | None = None

    async def call(self, method: str, **arguments: Any) -> Json:
        """Make one call, after those of other channels. Raises `Unavailable` or `SlackRefused`."""
        async with self._line:
            slack, _, _ = await self._open()
            with suppress(TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    if reply := await slack.call_within(SHARE, method, **arguments):
                        return reply
        raise Unavailable(_NO_ANSWER)

    async def messages(self, channel: str, raw: list[Json]) -> list[ChannelMessage]:
        _, me, people = await self._open()
        return await messages_from(me, people, channel, raw)

    async def _open(self) -> tuple[SlackApi, Identity, People]:
        if not self._opened:
            if not self.settings.slack_bot_token:
                raise Unavailable("A slack source needs SLACK_BOT_TOKEN. Set it.")
            slack = self.slack or SlackApi(slack_client(self.settings))
            try:
                self._opened = slack, await identify(slack.client), People(slack)
            except Failure as failure:
                raise Unavailable(str(failure)) from None
        return self._opened


class SlackChannel(Connector[SlackOptions]):
    """The connector for one channel."""

    name = "slack"
    options_type = SlackOptions
    connection: ClassVar[Connection]

    _stale: set[str]  # the threads whose replies are to be fetched

    @classmethod
    def using(cls, connection: Connection) -> type[Self]:
        """Return this connector bound to a connection, since the index makes its instances."""
        return type(cls.__name__, (cls,), {"connection": connection})

    @classmethod
    def by_audience(cls, options: SlackOptions) -> dict[str, SlackOptions]:
        return {channel: SlackOptions(channels=(channel,)) for channel in options.channels}

    @property
    def channel(self) -> str:
        return self.options.channels[0]

    async def entries(self) -> AsyncGenerator[Entry, None]:
        archive, info = self.connection.archive, await self._info()
        if obstacle := obstacle_to_indexing(info, self.connection.settings):
            self.problems.append(f"{self.channel} is not indexed. {obstacle}")
            await archive.drop_channel(self.channel)
            return
        await archive.add_channel(self.channel, name := f"#{info['name']}")
        rereads = await self._scan()
        discussions = await asyncio.to_thread(discussions_of, await archive.messages(self.channel))
        self._stale = _stale(discussions, await archive.threads(self.channel), rereads)
        # What needs no call comes first, and then the newest threads.
        for each in sorted(discussions, key=lambda one: (one.id in self._stale, -one.began)):
            if each.id in self._stale:
                yield replace(each.entry(name), version=f"unread at {time.time()}")
            elif each.text:
                yield each.entry(name)

    async def fetch(self, entry: Entry) -> bytes:
        archive = self.connection.archive
        discussion = await load(archive, self.channel, entry.id)
        if discussion and entry.id in self._stale:
            await self._copy_thread(discussion.began)
            discussion = await load(archive, self.channel, entry.id)
        if not (discussion and discussion.text):
            raise Gone(f"{entry.path} was deleted.")
        return discussion.text.encode()

    async def check(self) -> str:
        info = await self._info()
        if obstacle := obstacle_to_indexing(info, self.connection.settings):
            raise Failure(f"{self.channel} cannot be indexed. {obstacle}")
        await self._page("conversations.history", since=time.time())
        return f"#{info['name']} can be read."

    async def _scan(self) -> int:
        """Copy the history, and return how many threads to read again.

        All of it is copied once a day, and if events may have been missed, as a terminal does.
        """
        now = time.time()
        whole_at, last_at = await self.connection.archive.scans(self.channel)
        is_whole = now > min(whole_at + DAY, last_at + 2 * self.sync_seconds)
        is_whole |= self.connection.slack is None
        since, until, cursor = 0 if is_whole else now - RECENT_DAYS * DAY, FOREVER, None
        while True:
            asked_at = time.time()
            page = await self._page("conversations.history", since=since, cursor=cursor)
            cursor = cursor_of(page)
            times = [float(message["ts"]) for message in page["messages"]]
            reached = min(times, default=until) if cursor else since + 1e-6
            messages = await self.connection.messages(self.channel, page["messages"])
            await self.connection.archive.put_history(
                self.channel, messages, reached, until, asked_at
            )
            if not cursor:
                break
            until = reached
        await self.connection.archive.note_scan(self.channel, now, is_whole=is_whole)
        return REREAD_AFTER_OUTAGE if is_whole else REREAD_THREADS

    async def _copy_thread(self, began: float) -> None:
        """Copy the replies of the thread that began at this time to the archive."""
        raw: list[Json] = []
        asked_at, cursor = time.time(), None
        while True:
            page = await self._page("conversations.replies", ts=f"{began:.6f}", cursor=cursor)
            raw += page["messages"]
            if not (cursor := cursor_of(page)):
                break
        messages = await self.connection.messages(self.channel, raw)
        await self.connection.archive.put_thread(self.channel, began, messages, asked_at)

    async def _info(self) -> Json:
        """Return what `conversations.info` says, which is nothing if the bot cannot see it."""
        try:
            reply = await self.connection.call("conversations.info", channel=self.channel)
        except SlackRefused as error:
            if error.code == "channel_not_found":
                return {}
            raise _refused(error) from None
        return dict(reply["channel"])

    async def _page(self, method: str, since: float = 0, **arguments: Any) -> Json:
        try:
            return await self.connection.call(
                method, channel=self.channel, **message_span(since), **arguments
            )
        except SlackRefused as error:
            if error.code == THREAD_GONE:
                return {"messages": []}
            raise _refused(error) from None


def obstacle_to_indexing(info: Json, settings: Settings) -> str:
    """Return why no copy of a channel may be kept, or ""."""
    if not settings.read_channels:
        return "READ_CHANNELS is off."
    if not info.get("is_member"):
        return "I am not in it. Check its ID, and type /invite @Footnote there."
    if not settings.serves_channel(info["id"]):
        return "Add it to ALLOWED_CHANNELS."
    if info.get("is_ext_shared") or info.get("is_pending_ext_shared"):
        return "It is shared with another organisation, so I only read it when asked."
    return ""


def _stale(
    discussions: list[Discussion], fetched: dict[float, ThreadState], rereads: int
) -> set[str]:
    """Return the threads that have changed, and those likeliest to have been edited unseen."""
    now, changed, odds = time.time(), set(), {}
    for thread in (discussion for discussion in discussions if discussion.is_thread):
        first, state = thread.messages[0], fetched.get(thread.began)
        # A reply that came as an event leaves its parent's row as it was.
        newest = max(first.last_reply_at, *(m.at for m in thread.messages if m.text), 0)
        if not state or newest > state.last_reply_at or first.replies != state.replies:
            changed.add(thread.id)
        else:
            odds[thread.id] = (now - state.read_at) / max(now - state.last_reply_at, 1)
    return changed.union(sorted(odds, key=lambda id: -odds[id])[:rereads])


def _refused(error: SlackRefused) -> Unavailable:
    fix = "Reinstall the app from `footnote manifest`." if error.code == "missing_scope" else ""
    return Unavailable(f"Slack refused {error}. {fix}".strip())
