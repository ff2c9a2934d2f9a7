"""Start-up and shutdown: opens everything in order, connects to Slack, and closes in reverse."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from bot import listeners
from bot.engine import open_engine
from bot.listeners.messages.events import resume_inbox
from bot.listeners.messages.indexed_channels import drop_unnamed, withdraw_losses
from bot.listeners.transport import connection
from bot.queue.contract import Queue
from bot.queue.local import LocalQueue
from bot.services import Bot
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.identity import identify, slack_client
from bot.store.backend.disk import Purger, require_lasting_disk, sole_use
from bot.store.backend.faults import UNFENCED, is_storage_fault
from bot.store.erasure.forget import expire
from bot.turns import intake
from bot.turns.handlers.new_threads import run_due_watches
from bot.turns.helpdesk.answers import look_after_answers
from bot.turns.helpdesk.rechecks import start_rechecks
from bot.turns.helpdesk.reports import start_weekly_reports
from bot.turns.runner import Runner

log = logging.getLogger(__name__)

SLACK_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=15)
SWEEP_SECONDS = 20
ANSWER_POLL_SECONDS = 2  # for another worker's first team answer to an audience
STOP_POLL_SECONDS = 0.25
LOCAL_STOP_POLL_SECONDS = 2  # with one process, only a stop in the instant of a start needs it


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[Bot]:
    """Run the bot. On leaving, turns get `drain_seconds` to end, and the rest resume later."""

    # The queue calls these only once it is running, and by then all that they name exists.
    async def drain(thread: str) -> None:
        await runner.drain(thread)

    async def tick() -> None:
        await do_scheduled_work(bot)

    async def sweep(age: float = SWEEP_SECONDS) -> None:
        """Take up the work of this age that a crash or a storage fault has left behind."""
        await queue.sweep(await bot.ledger.threads_with_work(time.time() - age))
        await resume_inbox(bot, age)
        await bolt.resume(age)

    async def take_over(worker: str) -> None:
        await shared_queue.take_over(worker)
        await sweep(0)
        await bot.outbox.resume()

    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        queue: Queue
        if settings.database_url:
            from bot.queue.dbos import DbosQueue
            from bot.queue.lease import Lease

            lease = Lease(settings.database_url.get_secret_value())
            fence = lease.fence
            queue = shared_queue = DbosQueue(settings, fence, drain, tick)
        else:
            require_lasting_disk(settings)
            stack.push_async_callback(Purger(settings.data_dir).catch_up)  # once the lock is free
            stack.enter_context(sole_use(settings))
            lease, fence = None, UNFENCED
            queue = LocalQueue(settings.max_running_turns, drain, tick)

        client = slack_client(settings, await enter(aiohttp.ClientSession(timeout=SLACK_TIMEOUT)))
        me = await identify(client)
        slack = SlackApi(client, fence.check)
        engine = await enter(open_engine(settings, fence, slack))
        bot = Bot(settings, engine, slack, me, queue)
        if lease:
            await enter(lease.held())

        await drop_unnamed(bot)
        bolt, runner = listeners.build(bot), Runner(bot)
        await enter(queue.running())
        stack.push_async_callback(bot.background.close)
        stack.push_async_callback(runner.close, settings.drain_seconds)
        await sweep(0)
        await bot.outbox.resume()
        bot.background.repeat(_every(SWEEP_SECONDS, sweep))
        stop_poll = STOP_POLL_SECONDS if lease else LOCAL_STOP_POLL_SECONDS
        bot.background.repeat(_every(stop_poll, lambda: intake.relay_stops(bot)))
        if lease:
            answers = engine.context.library.answers
            bot.background.repeat(_every(ANSWER_POLL_SECONDS, answers.refresh))
            bot.background.repeat(lease.watch_peers(bot.database, take_over))

        await enter(connection.connected(bot, bolt))
        yield bot


async def do_scheduled_work(bot: Bot) -> None:
    """Do each minute's chores. One that keeps failing must not hold up those that follow it."""
    await _attempt(run_due_watches(bot, time.time()))
    await _attempt(look_after_answers(bot, time.time()))
    await _attempt(withdraw_losses(bot))
    await _attempt(bot.engine.persistence.purger.catch_up())
    if days := bot.settings.thread_retention_days:
        await _attempt(expire(bot.engine, days))
    await _attempt(start_weekly_reports(bot, time.time()))
    await _attempt(start_rechecks(bot, time.time()))


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        await _attempt(chore())


async def _attempt(chore: Awaitable[None]) -> None:
    try:
        await chore
    except Exception as error:
        log.warning("upkeep failed", exc_info=not is_storage_fault(error))
