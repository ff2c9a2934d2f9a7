"""Taking a turn in. When `submit` returns, the turn will run even if this process dies."""

import asyncio
from weakref import WeakValueDictionary

from bot.domain.kinds import Ask, Stop, Turn
from bot.services import Bot
from bot.turns import queue
from bot.views.blocks import note

ENQUEUE_SECONDS = 1

_doors: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


async def submit(bot: Bot, turn: Turn) -> bool:
    """Whether it is new. A second copy of an event, or a second click, is not."""
    most = bot.settings.max_queued_turns
    with bot.backpressure.arrival():
        async with _doors.setdefault(turn.thread.id, asyncio.Lock()):  # stored as they came
            receipt = await bot.ledger.add(turn, most)
        if not receipt.is_new:
            return False
        if isinstance(turn, Stop):
            await stop(bot, turn, turn.user)
        if not receipt.is_refused:
            # If this is slow or fails, the ledger has the turn and `queue.mend` will find it.
            enqueuing = bot.background.start(queue.enqueue(turn.thread.id, turn.id))
            await asyncio.wait([enqueuing], timeout=ENQUEUE_SECONDS)
    if receipt.is_refused:
        full = (
            f"The limit of waiting requests in a thread is {most}, and this one has reached it. "
            "Send this one again when I have caught up, or start a new thread."
        )
        bot.background.start(bot.outbox.post(f"{turn.id}/refused", turn.thread, note(full)))
    elif receipt.ahead and isinstance(turn, Ask) and turn.is_spoken:
        bot.outbox.acknowledge(turn.thread, turn.at)
    return True


async def stop(bot: Bot, which: Stop | str, by: str) -> bool:
    """Whether anything was stopped. On another worker, a run sees it in the ledger."""
    stopped = await bot.ledger.stop(which, by, anyones=by in bot.settings.approvers)
    for id in stopped:
        if signal := bot.stops.get(id):
            signal.put_nowait(by)
    return bool(stopped)


async def relay_stops(bot: Bot) -> None:
    """Pass on the stops that other workers took."""
    if bot.stops:
        for record in await bot.ledger.stopped_among(list(bot.stops)):
            if signal := bot.stops.get(record.turn.id):
                signal.put_nowait(record.stopped_by)
