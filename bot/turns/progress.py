"""The one message that shows a turn under way."""

import asyncio
import time
from contextlib import suppress

from bot.services import Bot
from bot.slack.api import Refused
from bot.turns.ending import Ending
from bot.turns.kinds import Ask, Turn
from bot.views.blocks import Message
from bot.views.progress import Trail, finished, under_way

QUIET_SECONDS = 1.0  # an answer this quick needs no announcing
EDIT_SECONDS = 3.0  # Slack's limit for one message


class Progress:
    """It gives way to answers: when Slack's limits are near, it posts and edits less."""

    def __init__(self, bot: Bot, turn: Turn, *, is_rerun: bool) -> None:
        self.trail = Trail()
        self._bot, self._turn, self._key = bot, turn, f"{turn.id}/progress"
        self._may_exist = is_rerun
        self._over = asyncio.Event()
        self._showing: asyncio.Task[None] | None = None
        self._started = time.monotonic()

    def start(self) -> None:
        is_watch = isinstance(self._turn, Ask) and self._turn.is_watch  # nobody is waiting
        if not self._showing and not is_watch:
            self._showing = asyncio.create_task(self._show())

    def summary(self, ending: Ending) -> str:
        return self.trail.summary(time.monotonic() - self._started, ending)

    async def halt(self) -> None:
        """A call that is on its way is waited for, or it could land after the last edit."""
        self._over.set()
        if self._showing:
            await self._showing

    def abandon(self) -> None:
        if self._showing:
            self._showing.cancel()

    async def close(self, ending: Ending) -> None:
        if self._may_exist:
            last = finished(ending.summary) if ending.summary else None
            await self._bot.outbox.settle(self._key, last)
        await self._set_status("suspended" if ending.waiting else "active")

    async def _show(self) -> None:
        bot, turn = self._bot, self._turn
        posts, edits = (
            bot.slack.pace("chat.postMessage", turn.thread.channel),
            bot.slack.pace("chat.update"),
        )
        await self._set_status("processing")
        ts, pause, heard = "", QUIET_SECONDS, False
        shown: Message | None = None
        with suppress(Refused):  # someone deleted it, or archived the channel
            while not await self._ends_within(pause):
                message, pause = under_way(self.trail, turn.id), min(EDIT_SECONDS, 0.25)
                if not ts and posts.has_room():
                    shown = None if self._may_exist else message
                    self._may_exist = True
                    ts, pause = await bot.outbox.post(self._key, turn.thread, message), EDIT_SECONDS
                elif not ts and not heard and isinstance(turn, Ask) and turn.is_spoken:
                    bot.outbox.acknowledge(turn.thread, turn.at)
                    heard = True
                elif ts and message != shown and edits.has_room():
                    await bot.outbox.edit(turn.thread, ts, message)
                    shown, pause = message, EDIT_SECONDS

    async def _ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._over.wait(), seconds)
        return self._over.is_set()

    async def _set_status(self, status: str) -> None:
        """Slack's agent view shows it, with a Stop button of its own."""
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
