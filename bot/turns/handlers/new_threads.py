"""Starting a thread for `/research`, a watch or "Check this", and the later runs of watches."""

import asyncio
import time

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, OpenThread
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.store.watches import Watch
from bot.turns.intake import submit
from bot.turns.run import Run
from bot.views import notices
from graphs.assistant.extras import Handoff
from graphs.assistant.specialists import default_specialist

WATCHES_AT_ONCE = 16
POLL_SECONDS = 0.25


async def open_thread(run: Run, turn: OpenThread) -> Ending:
    bot = run.bot
    due_at = turn.schedule.after(time.time()) if turn.schedule else None
    try:
        ts = await _post_question(bot, turn, due_at)
    except SlackRefused as error:
        await bot.outbox.respond(turn.response_url, notices.cannot_post(turn, error.code))
        return Ending()
    thread = turn.thread.at(turn.under or ts)
    specialist = default_specialist(bot.settings)
    handoff = Handoff(name=specialist, args={"effort": turn.effort} if turn.effort else {})
    if turn.under:
        handoff["brief"] = {"fact_check": True}
    if turn.schedule:
        await bot.watches.add(Watch(thread, turn.user, turn.text, turn.schedule, due_at))
        handoff["brief"] = {"watch": True}
    await submit(bot, Ask(thread=thread, user=turn.user, at=ts, text=turn.text, handoff=handoff))
    return Ending()


async def run_due_watches(bot: Bot, now: float) -> None:
    """Start the watches that are due, a few at a time.

    The others stay due in their table, where they hold no place in the queue or in their threads,
    and where a restart finds them.
    """
    if await _start_watches(bot, now) and not bot.starting_watches.locked():
        bot.background.start(_start_remaining_watches(bot, now))


async def _start_remaining_watches(bot: Bot, now: float) -> None:
    async with bot.starting_watches:
        while await _start_watches(bot, max(now, time.time())):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)


async def _start_watches(bot: Bot, now: float) -> bool:
    """Start as many as there is room for, and return whether more are due.

    However many runs a watch missed, it gets one. That run's id is its due time, so workers agree.
    """
    most = max(1, min(WATCHES_AT_ONCE, bot.settings.max_running_turns // 2))
    room = max(0, most - await bot.watches.count_busy())
    due = await bot.watches.due(now, room + 1)
    for watch in due[:room]:
        check = Ask(
            thread=watch.thread,
            user=watch.owner,
            at=f"{watch.due_at:.6f}",
            text=watch.question,
            handoff={"name": default_specialist(bot.settings), "brief": {"watch": True}},
            is_spoken=False,
        )
        if bot.settings.admits(watch.owner, watch.thread.channel):
            await submit(bot, check)
        await bot.watches.move(watch, watch.schedule.after(now))
    return len(due) > room


def question_key(turn: Turn) -> str:
    return f"{turn.id}/question"


async def _post_question(bot: Bot, turn: OpenThread, due_at: float | None) -> str:
    """Post the question, joining a public channel if need be, and return the post's `ts`."""
    place = turn.thread.at(turn.under)
    key, message = question_key(turn), notices.question(turn, due_at)
    try:
        return await bot.outbox.post(key, place, message)
    except SlackRefused as error:
        if error.code != "not_in_channel":
            raise
    await bot.slack.call("conversations.join", channel=place.channel)
    return await bot.outbox.post(key, place, message)
