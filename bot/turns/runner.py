"""Runs a thread's turns, each to one visible ending. This is where errors become replies."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bot import logs
from bot.domain import kinds
from bot.domain.ending import Ending
from bot.domain.lifecycle import UNDER_WAY, Move
from bot.domain.turn import Turn
from bot.services import Bot, RunningTurn
from bot.store.backend.faults import is_storage_fault
from bot.store.turn_records import TurnRecord
from bot.turns.delivery import deliver, deliver_failure
from bot.turns.handlers import forks, new_threads, pauses, questions, retries, withdrawals
from bot.turns.helpdesk.answers import settle
from bot.turns.helpdesk.questions import close_question, deliver_quietly, report_failure
from bot.turns.helpdesk.rechecks import recheck_answer
from bot.turns.helpdesk.reports import send_report
from bot.turns.run import Postponed, Run
from bot.turns.stops import stopped_ending
from bot.views.blocks import note
from graphs.models.usage import Meter
from graphs.resources.priority import Priority, background

log = logging.getLogger(__name__)

MOST_CRASHES = 5
WAITER_POLL_SECONDS = 2
COSTLY_PAUSES = (3.0, 10.0)  # seconds before each further try that pays for a model call
UNSAVED = "I cannot save my work: the disk may be full. Retry once that is put right."
UNEXPECTED = "Something went wrong on my side. The log has the details for whoever runs Footnote."
GIVEN_UP = f"I was interrupted {MOST_CRASHES} times while working on this, so I have given it up."
DELAYED = "I cannot write to my database just now. I have your request and will keep trying."

HANDLERS: dict[type[Turn], Callable[[Run, Any], Awaitable[Ending]]] = {
    kinds.Ask: questions.ask,
    kinds.Retry: retries.retry,
    kinds.OpenThread: new_threads.open_thread,
    kinds.Decide: pauses.decide,
    kinds.Stop: pauses.dismiss,
    kinds.Withdraw: withdrawals.withdraw,
    kinds.Supersede: pauses.close_superseded_pause,
    kinds.Caution: pauses.caution,
    kinds.SetBreakpoints: pauses.set_breakpoints,
    kinds.Fork: forks.fork,
    kinds.Begin: forks.begin,
    kinds.CloseQuestion: close_question,
    kinds.SettleAnswer: settle,
    kinds.Recheck: recheck_answer,
    kinds.SendReport: send_report,
}


@dataclass
class StorageFaults:
    """The storage faults of one turn. One is costly if it threw away a model's reply."""

    meter: Meter = field(default_factory=Meter)
    count: int = 0
    costly: int = 0
    _calls: int = 0  # the meter's count at the last costly fault

    def next_pause(self) -> float:
        """Count one more fault, and return the seconds to wait before the next try."""
        self.count += 1
        if self.meter.model_calls == self._calls:
            return min(0.125 * 2.0 ** min(self.count, 6), 8)
        self._calls, self.costly = self.meter.model_calls, self.costly + 1
        return COSTLY_PAUSES[min(self.costly, len(COSTLY_PAUSES)) - 1]


class Runner:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._working: set[asyncio.Task[None]] = set()
        self._closing = False

    async def drain(self, thread: str) -> None:
        """Run a thread's turns until none is left. At a shutdown this never returns."""
        await self._bot.backpressure.admit()
        if not self._closing:
            # In a task of its own, which `close` can cancel without ending the caller's workflow.
            work = asyncio.create_task(self._work_through(thread))
            self._working.add(work)
            work.add_done_callback(self._working.discard)
            await asyncio.wait([work])
            if not work.cancelled():
                work.result()
        if self._closing:
            await asyncio.Future()  # leave the workflow unfinished, for the next worker

    async def close(self, seconds: float) -> None:
        """Start nothing more, give running turns `seconds` to end, and leave the rest to resume."""
        self._closing = True
        if self._working:
            _, late = await asyncio.wait(self._working, timeout=seconds)
            for work in late:
                work.cancel()
            if late:
                await asyncio.wait(late, timeout=2)

    async def _work_through(self, thread: str) -> None:
        """Run the thread's turns. After a storage fault, a turn goes on from its checkpoint."""
        ledger = self._bot.ledger
        record: TurnRecord | None = None
        faults = StorageFaults()
        while record or not self._closing:
            try:
                if record and faults.count:
                    record = await ledger.get(record.turn.id)
                    if record and record.stage not in UNDER_WAY:  # the fault hid a success
                        record, faults = None, StorageFaults()
                record = record or await ledger.take(thread)
                if record is None:
                    return
                with self._prioritised(record.turn):
                    record, faults = await self._perform(record, faults), StorageFaults()
                if record is None:
                    return
            except Exception as error:
                if not is_storage_fault(error):
                    raise
                log.warning("storage fault, will try again: %s", getattr(error, "orig", error))
                pause = faults.next_pause()
                if record and not record.turn.is_quiet and (pause >= 2 or faults.costly):
                    turn = record.turn
                    self._bot.outbox.whisper(
                        turn.thread, turn.user, note(DELAYED), f"{turn.id}/late"
                    )
                await asyncio.sleep(pause)

    @contextmanager
    def _prioritised(self, turn: Turn) -> Iterator[None]:
        """Run a scheduled turn as background work, until a person waits behind it in its thread."""
        if not turn.is_background:
            yield
            return
        with background() as priority:
            watching = self._bot.background.start(self._promote_when_awaited(turn, priority))
            try:
                yield
            finally:
                watching.cancel()

    async def _promote_when_awaited(self, turn: Turn, priority: Priority) -> None:
        while priority.is_background:
            await asyncio.sleep(WAITER_POLL_SECONDS)
            active = await self._bot.ledger.active_in(turn.thread)
            priority.is_background = all(record.turn.is_background for record in active)

    async def _perform(self, record: TurnRecord, faults: StorageFaults) -> TurnRecord | None:
        """Take a turn as far as it can go. Returns the thread's next turn, already started."""
        bot, turn, started = self._bot, record.turn, time.monotonic()
        logs.turn.set(turn.id)
        is_rerun = record.is_resumed or faults.count > 0
        run = await Run.of(bot, record, faults.meter, is_rerun=is_rerun)
        try:
            ending = record.ending
            if ending is None:
                is_too_costly = faults.costly > len(COSTLY_PAUSES)
                ending = Ending(failure=UNSAVED) if is_too_costly else await self._reach_ending(run)
                ending = await self._store_ending(run, ending)
            await run.progress.halt()
            if record.attempts <= 2 * MOST_CRASHES:  # past that, posting it is what crashes
                ending = await self._deliver(turn, ending)
                await pauses.supersede_older_pauses(bot, record, ending)
            await run.progress.close(ending)
        except Postponed as postponed:
            await bot.ledger.put_back(turn, postponed.move)
            return None if self._closing else await bot.ledger.take(turn.thread.id)
        except asyncio.CancelledError:
            await bot.ledger.move(turn, Move.SUSPEND)
            raise
        finally:
            run.progress.abandon()
        following = None
        if self._closing:
            await bot.ledger.move(turn, Move.FINISH)
        else:
            following = await bot.ledger.finish_and_take(turn)
        bot.metrics.count_turn(turn.kind, ending, run.meter, time.monotonic() - started)
        return following

    async def _store_ending(self, run: Run, ending: Ending) -> Ending:
        """Store the ending. If a late message corrects the question first, reach another."""
        while True:
            ending = ending.model_copy(update={"summary": run.progress.summary(ending)})
            read_ts, offers_read = run.backlog.read_ts, run.steering.offers_read
            if await self._bot.ledger.end(run.record.turn, ending, run.meter, read_ts, offers_read):
                return ending
            ending = await self._reach_ending(run, ending)

    async def _deliver(self, turn: Turn, ending: Ending) -> Ending:
        """Post the ending, and return it, or else the failure that was posted in its place."""
        is_quiet = turn.is_quiet and not ending.stopped_by
        try:
            await (deliver_quietly if is_quiet else deliver)(self._bot, turn, ending)
        except Exception as error:
            if is_storage_fault(error):
                raise
            log.exception("the turn's ending could not be delivered")
            ending = Ending(failure=UNEXPECTED)
            await (report_failure if is_quiet else deliver_failure)(self._bot, turn, UNEXPECTED)
        return ending

    async def _reach_ending(self, run: Run, refused: Ending | None = None) -> Ending:
        """Run the turn's handler until it ends or is stopped. See `Steering.run` for `refused`."""
        record, turn = run.record, run.record.turn
        if record.stopped_by:
            return await stopped_ending(self._bot, record, record.stopped_by)
        if record.attempts > MOST_CRASHES:
            return Ending(failure=GIVEN_UP)
        stopped_by = asyncio.Future[str]()
        self._bot.running[turn.id] = RunningTurn(stopped_by, run.steering.notify)
        handler = partial(HANDLERS[type(turn)], run, turn)
        work = asyncio.create_task(run.steering.run(handler, refused))
        either: list[asyncio.Future[Any]] = [work, stopped_by]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                return work.result()
        except Exception as error:
            if isinstance(error, Postponed) or is_storage_fault(error):
                raise
            log.exception("the turn failed")
            return Ending(failure=UNEXPECTED)
        finally:
            del self._bot.running[turn.id]
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        latest = await self._bot.ledger.get(turn.id)
        return await stopped_ending(self._bot, latest or record, stopped_by.result())
