"""The ledger: every turn, its stage and how it ended. The queue only says when to look here."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import ColumnElement, bindparam, exists, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Begin, Stop, read_turn
from bot.domain.lifecycle import UNDER_WAY, Move
from bot.domain.turn import Turn
from bot.store.citations import note_citations
from bot.store.offers import offer, within_reach
from bot.store.pauses import note_pause
from bot.store.tables import turns
from bot.store.threads import SET_THREAD, note_thread, note_voice
from bot.store.turn_records import (
    ACTIVE,
    UNFINISHED,
    WITHDRAWN,
    TurnQueries,
    TurnRecord,
    record_from,
    updating,
)
from bot.store.usage import note_use
from graphs.models.usage import Meter
from graphs.resources.database import insert_new

_IN_THREAD = turns.c.thread == bindparam("within")
# What others have waiting behind a pause must not keep its asker out.
_COUNT_WAITING = select(func.count(), func.count().filter(ACTIVE, turns.c.ending.is_(None))).where(
    _IN_THREAD, UNFINISHED, or_(ACTIVE, turns.c.person == bindparam("who"))
)
_IN_ORDER = (turns.c.state.desc(), turns.c.at, turns.c.created_at)
_NEXT = select(turns).where(_IN_THREAD, ACTIVE).order_by(*_IN_ORDER).limit(1)
_MOVES = {move: updating(move).where(turns.c.id == bindparam("which")) for move in Move}
_MOVES[Move.HOLD] = _MOVES[Move.HOLD].where(turns.c.stopped_by.is_(None))
_END_IF_READ = _MOVES[Move.END].where(turns.c.offers == bindparam("offers_read"))

MayStop = Callable[[str], bool]
"""Whether the person who is stopping may stop a turn of this asker."""


@dataclass(frozen=True)
class Receipt:
    """What came of storing a turn."""

    is_new: bool
    is_refused: bool  # the thread's queue was full
    ahead: int  # the turns that must run before it
    stopped: tuple[str, ...] = ()  # the turns that a stop word stopped
    offered: Mapping[str, int] = field(default_factory=dict)  # see `bot.store.offers.offer`


@dataclass(frozen=True)
class Ledger(TurnQueries):
    """Stores turns and moves them from stage to stage."""

    # The ids of the turns stored last. It spares an event that comes twice a transaction.
    _lately: deque[str] = field(default_factory=lambda: deque(maxlen=2000))

    async def add(
        self,
        turn: Turn,
        most_waiting: int,
        *,
        may_stop: MayStop | None = None,
        may_steer: bool = False,
    ) -> Receipt:
        """Store a turn. A stop word takes effect, and a message is offered, in one transaction."""
        if turn.id in self._lately:
            return Receipt(is_new=False, is_refused=False, ahead=0)
        stopped: list[str] = []
        offered: dict[str, int] = {}
        message = turn if may_steer and isinstance(turn, Ask) else None
        async with self.database.begin() as connection:
            whose, counting = {"within": turn.thread.id, "who": turn.asker}, _COUNT_WAITING
            if message and message.is_unthreaded:
                # In the same statement, so that a plain turn pays nothing for steering.
                counting = counting.add_columns(exists().where(within_reach(message)).correlate())
            counts = (await connection.execute(counting, whose)).one()
            waiting, ahead = counts[:2]
            is_refused = waiting > most_waiting and turn.may_be_refused
            is_new = await insert_new(
                connection,
                turns,
                id=turn.id,
                thread=turn.thread.id,
                person=turn.asker,
                kind=turn.kind,
                at=float(turn.at),
                once=None if is_refused else turn.once,
                request=turn.stored(),
                state="done" if is_refused else "queued",
                marked=False,
                created_at=time.time(),
            )
            if is_new and isinstance(turn, Ask | Begin):
                await note_thread(connection, turn.thread.id, turn.user, turn.title)
                if turn.is_spoken:
                    await note_voice(
                        connection, turn.thread, turn.user, float(turn.at), addressed_bot=True
                    )
            has_other_turns = any(counts)  # in its thread, or else within its reach in a DM
            if is_new and message and not is_refused and has_other_turns:
                offered = await offer(connection, message)
            if is_new and isinstance(turn, Stop):
                here = turns.c.thread == turn.thread.id
                may_stop = may_stop or (lambda asker: asker == turn.user)
                stopped = await _request_stop(connection, here, turn.user, may_stop, turn)
        self._lately.append(turn.id)
        return Receipt(is_new, is_refused, ahead, tuple(stopped), offered)

    async def move(self, turn: Turn, move: Move) -> bool:
        """Make one move of the state machine. Returns False if the turn's stage forbids it."""
        async with self.database.begin() as connection:
            return await _move(connection, turn.id, move)

    async def take(self, thread: str) -> TurnRecord | None:
        """Start the thread's next turn, by Slack's clock. One that was cut short goes first."""
        async with self.database.begin() as connection:
            return await _take(connection, thread)

    async def put_back(self, turn: Turn, move: Literal[Move.REQUEUE, Move.HOLD]) -> None:
        """Give up a run without counting it as a crash. A turn that was stopped is not held."""
        if not await self.move(turn, move) and move is Move.HOLD:
            await self.move(turn, Move.REQUEUE)

    async def end(
        self,
        turn: Turn,
        ending: Ending,
        meter: Meter,
        read_ts: str = "",
        offers_read: int | None = None,
    ) -> bool:
        """Store the ending with its pause and its cost. From here on a restart only delivers.

        Returns False, and stores nothing, if the turn has had more offers than `offers_read`.
        """
        statement = _MOVES[Move.END]
        values: dict[str, Any] = {"which": turn.id, "ending": ending.stored()}
        if offers_read is not None:
            statement, values["offers_read"] = _END_IF_READ, offers_read
        async with self.database.begin() as connection:
            if not (await connection.execute(statement, values)).rowcount:
                unended = select(turns.c.id).where(turns.c.id == turn.id, UNFINISHED)
                return not await connection.scalar(unended.where(turns.c.ending.is_(None)))
            if ending.waiting:
                await note_pause(connection, turn.id, turn.asker, ending.waiting)
            if ending.answer:
                await note_citations(connection, turn, ending.answer)
            if ending.answer or ending.waiting or ending.failure or meter.model_calls:
                await note_use(connection, turn.asker, meter)
            if read_ts:
                await connection.execute(SET_THREAD, {"which": turn.thread.id, "read_ts": read_ts})
        return True

    async def finish_and_take(self, turn: Turn) -> TurnRecord | None:
        """Finish a turn and start its thread's next one, in one transaction."""
        async with self.database.begin() as connection:
            await _move(connection, turn.id, Move.FINISH)
            return await _take(connection, turn.thread.id)

    async def stop(self, id: str, by: str, may_stop: MayStop) -> list[str]:
        """Stop one turn. Return its id in a list, which is empty if it was not stopped."""
        async with self.database.begin() as connection:
            return await _request_stop(connection, turns.c.id == id, by, may_stop)

    async def withdraw(self, turn: Turn) -> bool:
        """Stop a turn so that it ends without a word. Return False if it had ended already."""
        async with self.database.begin() as connection:
            return await _stop_one(connection, turn.id, turn.asker, WITHDRAWN)

    async def free_key(self, turn: Turn) -> None:
        """Release the turn's `once` key, so that another turn with that key is accepted."""
        async with self.database.begin() as connection:
            await connection.execute(update(turns).where(turns.c.id == turn.id).values(once=None))


async def _move(connection: AsyncConnection, id: str, move: Move, **values: Any) -> bool:
    return bool((await connection.execute(_MOVES[move], {"which": id, **values})).rowcount)


async def _take(connection: AsyncConnection, thread: str) -> TurnRecord | None:
    while row := (await connection.execute(_NEXT, {"within": thread})).first():
        record = record_from(row)
        is_resumed = record.stage in UNDER_WAY
        if await _move(connection, row.id, Move.RESUME if is_resumed else Move.START):
            return replace(
                record, state="running", attempts=record.attempts + 1, is_resumed=is_resumed
            )
    return None


async def _request_stop(
    connection: AsyncConnection,
    which: ColumnElement[bool],
    by: str,
    may_stop: MayStop,
    word: Stop | None = None,
) -> list[str]:
    """Stop those of these turns that `by` may stop and `word` covers, and return their ids."""
    stopped = []
    for row in (await connection.execute(select(turns).where(UNFINISHED, which))).all():
        turn = read_turn(row.kind, row.request)
        is_meant = may_stop(turn.asker) and (word is None or word.covers(turn))
        if is_meant and await _stop_one(connection, turn.id, by, word.id if word else None):
            stopped.append(turn.id)
    return stopped


async def _stop_one(connection: AsyncConnection, id: str, by: str, cause: str | None) -> bool:
    """Request one turn's stop. `cause` is a stop word's id, `WITHDRAWN`, or None for a click."""
    if is_stopped := await _move(connection, id, Move.REQUEST_STOP, stopped_by=by, stop=cause):
        await _move(connection, id, Move.RELEASE)  # only a turn that runs can end
    return is_stopped
