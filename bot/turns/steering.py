"""Steering: a turn reads what its asker sends while it runs, and changes course for a correction.

A correction has the graph stop between two steps. The turn's handler then starts over, as it
would after a crash, and this time the graph is given the corrected question.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from langgraph.runtime import RunControl

from bot.domain.ending import Ending
from bot.domain.kinds import Ask
from bot.services import Bot
from bot.store.backend.faults import is_storage_fault
from bot.store.offers import Offer
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import CorrectionReader
from bot.views.progress import CHANGING_COURSE
from graphs.assistant.conversation import STEERED, Conversation
from graphs.assistant.corrections import Correction
from graphs.errors import Failure
from graphs.events import Working

log = logging.getLogger(__name__)

VERDICT_SECONDS = 30  # how long a DM waits to hear whether it corrected another thread's turn
VERDICT_POLL_SECONDS = 0.1


class Steering:
    """The steering of one attempt at a turn. Until a message is offered, it touches no store."""

    def __init__(self, bot: Bot, record: TurnRecord) -> None:
        self._bot, self._record = bot, record
        self._corrections: list[Correction] = []
        self._inherited: list[Correction] = []
        self._offered, self._read = record.offers, 0
        self._is_outdated = False  # a correction has come since the graph was last started
        self._is_settled = False
        self._conversation: Conversation | None = None
        self._control: RunControl | None = None
        self._lock = asyncio.Lock()
        self._is_waiting = asyncio.Event()  # the turn stands still until its messages are read
        self._reading: asyncio.Task[None] | None = None

    @property
    def offers_read(self) -> int | None:
        """The count of offers that `Ledger.end` must still find, or None if none can matter."""
        return self._read if self._is_settled and self._conversation else None

    def inherit(self, correction: Correction) -> None:
        """Start from a correction that an earlier turn of the request took but never ran."""
        self._inherited = [correction]

    def notify(self, offers: int) -> None:
        """Learn how many messages the turn has been offered. They are read while it runs on."""
        self._offered = max(self._offered, offers)
        is_idle = self._reading is None or self._reading.done()
        if self._conversation and is_idle and self._read < self._offered:
            self._reading = asyncio.create_task(self._read_meanwhile())

    async def follow(self, conversation: Conversation, control: RunControl) -> Sequence[Correction]:
        """Return the corrections so far to a run of the graph. A further one drains `control`."""
        is_first, self._conversation = self._conversation is None, conversation
        await self._await_reading(is_backlog=is_first)
        self._control, self._is_outdated = control, False
        return list(self._corrections or self._inherited)

    async def run(
        self, handler: Callable[[], Awaitable[Ending]], ending: Ending | None = None
    ) -> Ending:
        """Run the handler until no correction outdates its ending.

        `ending` is one that the ledger refused, because a message came just before it.
        """
        self._is_settled = False
        try:
            if ending:
                latest = await self._bot.ledger.get(self._record.turn.id)
                self._offered = latest.offers if latest else self._offered
            elif self._record.is_offered_away and (taken := await self._await_verdict()):
                return taken
            while True:
                if ending is None or self._is_outdated:
                    self._is_outdated = False
                    ending = await _ending_of(handler)
                await self._await_reading()
                if not self._is_outdated:
                    self._is_settled = True
                    return ending
        finally:
            if self._reading:
                self._reading.cancel()
                await asyncio.wait([self._reading])

    async def _await_verdict(self) -> Ending | None:
        """Wait for a turn in another thread to read this message. Return its ending if taken."""
        bot, message = self._bot, self._record.turn
        assert isinstance(message, Ask)
        for _ in range(round(VERDICT_SECONDS / VERDICT_POLL_SECONDS)):
            if not await bot.offers.is_open(message):
                break
            await asyncio.sleep(VERDICT_POLL_SECONDS)
        await bot.offers.decline(message)
        latest = await bot.ledger.get(message.id)
        return latest.ending if latest else None

    async def _await_reading(self, *, is_backlog: bool = False) -> None:
        self._is_waiting.set()
        try:
            await self._catch_up(is_backlog=is_backlog)
        finally:
            self._is_waiting.clear()

    async def _read_meanwhile(self) -> None:
        try:
            await self._catch_up()
        except Exception as error:  # they are read again before the turn ends
            log.warning("could not read a message", exc_info=not is_storage_fault(error))

    async def _catch_up(self, *, is_backlog: bool = False) -> None:
        async with self._lock:
            while self._conversation and self._read < (offered := self._offered):
                offers = await self._bot.offers.to(self._record.turn)
                await self._read_offers(offers, self._conversation, is_backlog=is_backlog)
                self._read, is_backlog = offered, False

    async def _read_offers(
        self, offers: list[Offer], conversation: Conversation, *, is_backlog: bool
    ) -> None:
        """Read each unread offer, and change course for those that are corrections.

        In a backlog, what follows a new question is left for that question's turn to read.
        """
        bot, turn = self._bot, self._record.turn
        for taker, correction in await bot.offers.corrections_in(turn):
            if taker == turn.id and correction not in [*self._corrections, *self._inherited]:
                # An earlier attempt took it.
                self._change_course(correction, conversation)
        reader = CorrectionReader(bot, self._record, conversation, self._is_waiting)
        waiting: list[Ask] = []
        for offer in offers:
            if not offer.is_live:
                continue
            message, found = offer.message, None
            if not offer.is_read and (message.edits or not (is_backlog and waiting)):
                found = await reader.read(message, waiting)
            if found and await bot.offers.accept(turn, message, found):
                self._change_course(found, conversation)
                continue
            waiting.append(message)
            if not offer.is_read:
                await bot.offers.decline(message, turn)

    def _change_course(self, correction: Correction, conversation: Conversation) -> None:
        self._corrections.append(correction)
        self._is_outdated = True
        conversation.listen(Working(label=CHANGING_COURSE, detail=correction.question))
        if self._control:
            self._control.request_drain(STEERED)


async def _ending_of(handler: Callable[[], Awaitable[Ending]]) -> Ending:
    """Make a `Failure` an ending, so that a correction can replace it as it would an answer."""
    try:
        return await handler()
    except Failure as failure:
        return Ending(failure=str(failure))
