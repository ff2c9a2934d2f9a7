"""Finds the messages, edits and deletions that Slack gave up delivering during an outage.

Each goes through the listeners as its event would have. A turn's id comes from its message's
`ts`, so one that Slack also delivers is still answered once.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.domain.kinds import Ask
from bot.domain.thread import Thread
from bot.listeners.interaction import Json
from bot.listeners.messages.indexed_channels import rescan
from bot.services import Bot
from bot.slack.api import Share, SlackRefused, Unreachable, cursor_of
from bot.store.backend.faults import is_storage_fault
from bot.store.erasure.authors import messages_entering
from bot.store.outages import Outage, Outages
from graphs.assistant.extras import extras_of
from graphs.timeline.checkpoints import backwards

log = logging.getLogger(__name__)

BEAT_SECONDS = 15
WINDOW_SECONDS = 24 * 3600  # an older question has been settled some other way
THREAD_SECONDS = 30 * 24 * 3600  # how long a quiet thread is still looked at
UNNOTICED_SECONDS = 30  # a socket can be dead for this long before it is known to be
SHARE = Share(32, seconds=300)  # it leaves some calls for people who ask meanwhile
_KINDS = ("im", "mpim", "private_channel", "public_channel")


@asynccontextmanager
async def catching_up(
    bot: Bot, bolt: AsyncApp, is_listening: Callable[[], Awaitable[bool]]
) -> AsyncIterator[None]:
    """Keep a record of being connected, and work through any outage that it shows."""
    outages = Outages(bot.engine.context.database)
    search: asyncio.Task[None] | None = None

    async def work_through(outage: Outage) -> None:
        try:
            await rescan(bot)
            await _OutageSearch(bot, bolt, outage).run()
        except asyncio.CancelledError:
            await outages.renew(0)  # so that the next worker need not wait for the claim to lapse
            raise
        await outages.finish(outage)

    async def beat() -> None:
        nonlocal search
        try:
            if not await is_listening():
                return
            now = time.time()
            await outages.note_listening(now)
            if search and not search.done():
                await outages.renew(now)
            elif outage := await outages.claim(now):
                search = bot.background.start(work_through(outage))
        except Exception as error:
            log.warning("could not look for an outage", exc_info=not is_storage_fault(error))

    async def keep_beating() -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            await beat()

    await beat()
    beating = asyncio.create_task(keep_beating())
    try:
        yield
    finally:
        tasks = [task for task in (beating, search) if task]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


class _OutageSearch:
    """One pass over the bot's conversations for what was said during an outage."""

    def __init__(self, bot: Bot, bolt: AsyncApp, outage: Outage) -> None:
        self._bot, self._bolt = bot, bolt
        self._start = max(outage.start - UNNOTICED_SECONDS, outage.end - WINDOW_SECONDS)
        self._end = outage.end

    async def run(self) -> None:
        """Go through the conversations that used the bot most lately first."""
        log.info("looking for messages of the last %.0f s", self._end - self._start)
        # The bot's threads by channel and `ts`, each with its latest message that was not for it.
        ours: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for record in await self._bot.threads.active_since(self._end - THREAD_SECONDS):
            ours[record.thread.channel][record.thread.ts] = record.unheard_ts
        channels = list(ours)
        for kind in _KINDS:
            listed = self._pages("users.conversations", types=kind, exclude_archived=True)
            channels += [channel["id"] async for page in listed for channel in page["channels"]]
        for channel in dict.fromkeys(channels):
            for message in await self._missed_in(channel, ours[channel]):
                if not self._was_overheard(channel, message, ours[channel]):
                    await self._deliver(message | {"type": "message", "channel": channel})
        for channel, threads in ours.items():
            for ts in filter(None, threads):
                await self._follow_changes(Thread(team=self._bot.me.team, channel=channel, ts=ts))

    async def _follow_changes(self, thread: Thread) -> None:
        """Deliver the deletion or edit of each message that the thread holds."""
        held = await self._held_by(thread)
        if not held:
            return
        pages = self._pages("conversations.replies", channel=thread.channel, ts=thread.ts)
        listed = [page async for page in pages]
        if not listed or listed[-1].get("has_more"):
            return  # only a whole listing shows that a message is gone
        now = {message["ts"]: message for page in listed for message in page["messages"]}
        for ts, before in held.items():
            event = {"type": "message", "channel": thread.channel, "previous_message": before}
            if ts not in now or now[ts].get("subtype") == "tombstone":
                await self._deliver(event | {"subtype": "message_deleted", "deleted_ts": ts})
            elif self._start < float(now[ts].get("edited", {}).get("ts", 0)) < self._end:
                await self._deliver(event | {"subtype": "message_changed", "message": now[ts]})

    async def _held_by(self, thread: Thread) -> dict[str, Json]:
        """Return people's messages in the thread's steps, as they were read, by their `ts`."""
        held = {}
        async for saved in backwards(self._bot.engine.persistence.saver(), thread.id):
            for message in messages_entering(saved):
                place, _, ts = str(message.id).rpartition(":")
                if place != thread.id or "/" in ts:
                    continue
                said: Json = {"ts": ts, "thread_ts": thread.ts, "text": message.text}
                record = await self._bot.ledger.get(str(message.id))
                if record and isinstance(turn := record.turn, Ask) and turn.is_spoken:
                    held[ts] = said | {"text": turn.text, "files": turn.files}
                elif extras_of(message).get("overheard"):
                    held[ts] = said
        return held

    async def _missed_in(self, channel: str, ours: dict[str, str]) -> list[Json]:
        """Return the outage's messages, oldest first. History leaves replies out."""
        found: dict[str, Json] = {}
        span = {"channel": channel, "latest": f"{self._end:.6f}"}
        async with aclosing(self._pages("conversations.history", **span)) as pages:
            async for page in pages:
                found |= {message["ts"]: message for message in page["messages"]}
                if any(float(ts) < self._start for ts in found):
                    break
        replied_to = [
            ts for ts, m in found.items() if float(m.get("latest_reply", 0)) > self._start
        ]
        further_back = [ts for ts in ours if ts and ts not in found and float(ts) < self._end]
        for parent in [*replied_to, *further_back]:
            within = {"ts": parent, "oldest": f"{self._start:.6f}", **span}
            async for page in self._pages("conversations.replies", **within):
                found |= {message["ts"]: message for message in page["messages"]}
        return [found[ts] for ts in sorted(found, key=float) if self._start < float(ts) < self._end]

    def _was_overheard(self, channel: str, message: Json, ours: dict[str, str]) -> bool:
        """Return True if the talk had already turned away from the bot, which must not join in."""
        me, turned_at = self._bot.me, ours.get(message.get("thread_ts", "")) or 0
        is_direct = Thread(team=me.team, channel=channel).place.direct
        is_addressed = is_direct or f"<@{me.user}" in str(message)
        return not is_addressed and float(message["ts"]) <= float(turned_at)

    async def _deliver(self, event: Json) -> None:
        """Pass an event to the listeners, as if Slack had sent it."""
        body = {"type": "event_callback", "team_id": self._bot.me.team, "event": event}
        await self._bolt.async_dispatch(AsyncBoltRequest(body=body, mode="socket_mode"))

    async def _pages(self, method: str, **arguments: Any) -> AsyncGenerator[Json, None]:
        """Yield a method's pages. A conversation or a scope that is gone has none."""
        cursor = None
        while True:
            try:
                page = await self._bot.slack.call_within(
                    SHARE, method, cursor=cursor, limit=200, **arguments
                )
            except SlackRefused as refusal:
                log.info("left out %s", refusal)
                return
            if page is None:
                raise Unreachable(f"{method}: no answer, so the search will start again")
            yield page
            if not (cursor := cursor_of(page)):
                return
