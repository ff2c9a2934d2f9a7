"""Runs a thread's turns, each to one visible ending. This is where errors become replies."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from bot import logs
from bot.services import Bot
from bot.store.faults import is_storage_fault
from bot.store.ledger import Record
from bot.turns import asking, deciding, forking, kinds, opening
from bot.turns.delivery import deliver
from bot.turns.ending import Ending
from bot.turns.progress import Progress
from bot.turns.run import Postponed, Run
from bot.views.blocks import note
from graphs.errors import Failure

log = logging.getLogger(__name__)

MOST_CRASHES = 5
UNEXPECTED = "Something went wrong on my side. The log has the details for whoever runs Footnote."
GIVEN_UP = f"I was interrupted {MOST_CRASHES} times while working on this, so I have given it up."
DELAYED = "I cannot write to my database just now. I have your request and will keep trying."

HANDLERS: dict[type[kinds.Turn], Callable[[Run, Any], Awaitable[Ending]]] = {
    kinds.Ask: asking.ask,
    kinds.Retry: asking.retry,
    kinds.Open: opening.open_thread,
    kinds.Decide: deciding.decide,
    kinds.Stop: deciding.dismiss,
    kinds.SetBreakpoints: deciding.set_breakpoints,
    kinds.Fork: forking.fork,
    kinds.Begin: forking.begin,
}


class Runner:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._working: set[asyncio.Task[None]] = set()
        self._closing = False

    async def drain(self, thread: str) -> None:
        await self._bot.rush.over()
        if not self._closing:
            work = asyncio.create_task(self._work_through(thread))
            self._working.add(work)
            work.add_done_callback(self._working.discard)
            await asyncio.wait([work])
            if not work.cancelled():
                work.result()
        if self._closing:
            await asyncio.Future()  # leave the workflow unfinished, for the next worker

    async def close(self, seconds: float) -> None:
        """Start nothing more, wait that long, and leave the rest to resume."""
        self._closing = True
        if self._working:
            _, late = await asyncio.wait(self._working, timeout=seconds)
            for work in late:
                work.cancel()
            if late:
                await asyncio.wait(late, timeout=2)

    async def _work_through(self, thread: str) -> None:
        """A storage fault only delays: the same turn goes on from its last checkpoint."""
        ledger, pause = self._bot.ledger, 0.25
        record: Record | None = None
        while not self._closing:
            try:
                is_rerun = record is not None
                record = await (ledger.get(record.turn.id) if record else ledger.take(thread))
                if record is None:
                    return
                await self._perform(record, is_rerun=is_rerun or record.attempts > 1)
                record, pause = None, 0.25
            except Exception as error:
                if not is_storage_fault(error):
                    raise
                log.warning("storage fault, will try again: %s", getattr(error, "orig", error))
                if record and pause >= 2:
                    turn = record.turn
                    self._bot.outbox.whisper(
                        turn.thread, turn.user, note(DELAYED), f"{turn.id}/late"
                    )
                await asyncio.sleep(pause)
                pause = min(pause * 2, 8)

    async def _perform(self, record: Record, *, is_rerun: bool) -> None:
        bot, turn, started = self._bot, record.turn, time.monotonic()
        logs.turn.set(turn.id)
        run = Run(bot, record, Progress(bot, turn, is_rerun=is_rerun))
        try:
            ending = record.ending
            if ending is None:
                ending = await self._reach_ending(run)
                ending = ending.model_copy(update={"summary": run.progress.summary(ending)})
                await bot.ledger.end(turn, ending, run.meter, run.read_ts)
            await run.progress.halt()
            if record.attempts <= 2 * MOST_CRASHES:  # past that, posting it is what crashes
                await deliver(bot, turn, ending)
            await run.progress.close(ending)
        except Postponed as postponed:
            await bot.ledger.put_back(turn, postponed.state)
            return
        except asyncio.CancelledError:
            await bot.ledger.put_back(turn, "running")
            raise
        except Exception as error:
            if is_storage_fault(error):
                raise
            log.exception("the turn's ending could not be delivered")
            ending = Ending(failure=UNEXPECTED)
            await bot.slack.attempt(
                "chat.postMessage",
                channel=turn.thread.channel,
                thread_ts=turn.thread.ts,
                text=UNEXPECTED,
            )
        finally:
            run.progress.abandon()
        await bot.ledger.finish(turn)
        bot.metrics.count_turn(turn.kind, ending, run.meter, time.monotonic() - started)

    async def _reach_ending(self, run: Run) -> Ending:
        record, turn = run.record, run.record.turn
        if record.stopped_by:
            return Ending(stopped_by=record.stopped_by)
        if record.attempts > MOST_CRASHES:
            return Ending(failure=GIVEN_UP)
        signal = self._bot.stops[turn.id] = asyncio.Queue[str]()
        work = asyncio.ensure_future(HANDLERS[type(turn)](run, turn))
        stop = asyncio.create_task(signal.get())
        try:
            await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
            return work.result() if work.done() else Ending(stopped_by=stop.result())
        except Failure as failure:
            return Ending(failure=str(failure))
        except Exception as error:
            if isinstance(error, Postponed) or is_storage_fault(error):
                raise
            log.exception("the turn failed")
            return Ending(failure=UNEXPECTED)
        finally:
            del self._bot.stops[turn.id]
            work.cancel()
            stop.cancel()
            await asyncio.gather(work, stop, return_exceptions=True)
