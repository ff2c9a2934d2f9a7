"""Messages whose sender only `users.info` can vouch for.

If Slack is slow to say, the event goes into the inbox before its ack. It cannot be a turn yet,
since a turn gives its asker a voice in the thread and a place in its queue.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from bot.domain.thread import Thread
from bot.listeners.interaction import Json
from bot.services import Bot
from bot.store.backend.faults import is_storage_fault

log = logging.getLogger(__name__)

LOOKUP_SECONDS = 0.8

Serve = Callable[[Bot, Thread, Json], Awaitable[None]]
"""It may be given one event twice."""


async def serve_after_lookup(bot: Bot, thread: Thread, event: Json, serve: Serve) -> None:
    """When this returns, the event has been served, or will be even if this process dies."""
    lookup = bot.background.start(bot.people.account(event["user"]))
    if (await asyncio.wait([lookup], timeout=LOOKUP_SECONDS))[0] and lookup.result():
        await serve(bot, thread, event)
        return
    await bot.inbox.add(thread, event)
    bot.background.start(_serve_stored(bot, thread, event, serve))


async def resume_inbox(bot: Bot, age: float, serve: Serve) -> None:
    """Take up the events that a crash or a storage fault left, once they are `age` seconds old."""
    for thread, event in await bot.inbox.older_than(time.time() - age):
        bot.background.start(_serve_stored(bot, thread, event, serve))


async def _serve_stored(bot: Bot, thread: Thread, event: Json, serve: Serve) -> None:
    try:
        await bot.people.account(event["user"])
        if current := await bot.inbox.current(thread, event):
            await serve(bot, thread, current)
    except Exception as error:
        if is_storage_fault(error):
            raise
        log.exception("a message from the inbox could not be served")
    await bot.inbox.remove(thread, event)
