"""The one message that shows a turn under way."""

import asyncio
import time
from contextlib import suppress

from bot.domain.ending import Ending
from bot.domain.kinds import Ask
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.views.progress import Trail, under_way

QUIET_SECONDS = 1.0  # an answer this quick needs no announcing
# A message that is deleted a moment later costs two calls. So the quiet lasts several times as long
PLAIN_QUIET = 2.5  # for a turn that has begun no long work,
BURST_QUIET = 10  # and for any turn amid a burst, in which even quick ones take seconds.
BURST_TURNS = 20
EDIT_SECONDS = 3.0  # Slack's limit for one message


class Progress:
    """Posts and edits a turn's progress message, and deletes it when the turn ends.

    It gives way to answers: when Slack's limits are near, it posts and edits less.
    """

    def __init__(self, bot: Bot, turn: Turn, *, is_rerun: bool) -> None:
        self.trail = Trail()
        self._bot, self._turn, self._key = bot, turn, f"{turn.id}/progress"
        self._may_exist = is_rerun
        self._over = asyncio.Event()
        self._showing: asyncio.Task[None] | None = None
        self._started = time.monotonic()

    def start(self) -> None:
        if not self._showing and not self._turn.is_watch:  # nobody is waiting for a watch
            self._showing = asyncio.create_task(self._show())

    def summary(self, ending: Ending) -> str:
        return self.trail.summary(time.monotonic() - self._started, ending)

    async def halt(self) -> None:
        """Stop showing progress. A post on its way gets a moment to land above the answer."""
        self._over.set()
        if self._showing:
            await asyncio.wait([self._showing], timeout=QUIET_SECONDS)

    def abandon(self) -> None:
        if self._showing:
            self._showing.cancel()

    async def close(self, ending: Ending) -> None:
        """Delete the progress message, once the ending is posted."""
        if self._showing and not self._showing.done():
            await asyncio.wait([self._showing])  # or its edit could land after the last one
        if self._may_exist:
            await self._bot.outbox.settle(self._key, None)
        await self._set_status("suspended" if ending.waiting else "active")

    async def _show(self) -> None:
        bot, turn = self._bot, self._turn
        posts = bot.slack.pace("chat.postMessage", turn.thread.channel)
        edits = bot.slack.pace("chat.update")
        await self._set_status("processing")
        ts, pause, is_acknowledged = "", QUIET_SECONDS, False
        shown = None  # the trail's count of changes when it was last shown
        with suppress(SlackRefused):  # someone deleted it, or archived the channel
            while not await self._ends_within(pause):
                pause = min(EDIT_SECONDS, 0.5)
                if not ts and self._may_end_soon():
                    pause = QUIET_SECONDS / 4
                elif not ts and posts.reserve():
                    # After a crash, `post` may only find the earlier attempt's message.
                    shown = None if self._may_exist else self.trail.changes
                    self._may_exist, pause = True, EDIT_SECONDS
                    ts = await bot.outbox.post(
                        self._key, turn.thread, under_way(self.trail, turn.id)
                    )
                elif not ts and not is_acknowledged and isinstance(turn, Ask) and turn.is_spoken:
                    is_acknowledged = bot.outbox.acknowledge(turn.thread, turn.at)
                elif ts and shown != self.trail.changes and edits.reserve():
                    shown, pause = self.trail.changes, EDIT_SECONDS
                    await bot.outbox.edit(turn.thread, ts, under_way(self.trail, turn.id))

    def _may_end_soon(self) -> bool:
        """Return True while it is too early to post, since the answer may be about to come."""
        times = 1 if self.trail.stages else PLAIN_QUIET
        if len(self._bot.running) >= BURST_TURNS:
            times = BURST_QUIET
        return time.monotonic() - self._started < times * QUIET_SECONDS

    async def _ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._over.wait()
        return self._over.is_set()

    async def _set_status(self, status: str) -> None:
        """Set the status in Slack's agent view, which has a Stop button of its own."""
        thread = self._turn.thread
        if self._bot.me.is_agent and thread.place.direct and thread.ts:
            title = {"title": self._turn.title} if isinstance(self._turn, Ask) else {}
            await self._bot.slack.attempt(
                "agents.sessions.setStatus",
                channel_id=thread.channel,
                thread_ts=thread.ts,
                status=status,
                **title,
            )
