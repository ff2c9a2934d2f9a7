"""Every turn and how it ended. The queue only says when to look here."""

import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row, bindparam, case, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Begin, Stop, Turn, read_turn
from bot.slack.address import Thread
from bot.store.pauses import note_pause
from bot.store.tables import turns
from bot.store.threads import SET_THREAD, in_channel, note_thread, note_voice
from bot.store.usage import note_use
from graphs.database import insert_new
from graphs.events import Answer
from graphs.models.usage import Meter

ACTIVE = turns.c.state.in_(("queued", "running"))
UNFINISHED = turns.c.state.in_(("queued", "running", "held"))

_IN_THREAD = turns.c.thread == bindparam("within")
# What others have waiting behind a pause must not keep its asker out.
_COUNT_WAITING = select(func.count()).where(
    _IN_THREAD, UNFINISHED, or_(ACTIVE, turns.c.person == bindparam("who"))
)
_FIRST = select(turns.c.id).where(_IN_THREAD, ACTIVE).order_by(turns.c.state.desc(), turns.c.at)
_TAKE = (
    update(turns)
    .where(turns.c.id == _FIRST.limit(1).scalar_subquery())
    .values(state="running", attempts=turns.c.attempts + 1)
    .returning(turns)
)
_SET = update(turns).where(turns.c.id == bindparam("which"))


@dataclass(frozen=True)
class Record:
    turn: Turn
    state: str
    attempts: int
    marked: bool  # it has passed the point after which it must not start over
    stopped_by: str
    ending: Ending | None


@dataclass(frozen=True)
class Receipt:
    is_new: bool
    is_refused: bool  # the thread's queue was full
    ahead: int


@dataclass(frozen=True)
class Ledger:
    database: AsyncEngine
    # Every mention comes twice, and this spares the second a transaction.
    _lately: deque[str] = field(default_factory=lambda: deque(maxlen=2000))

    async def add(self, turn: Turn, most_waiting: int) -> Receipt:
        if turn.id in self._lately:
            return Receipt(is_new=False, is_refused=False, ahead=0)
        async with self.database.begin() as connection:
            ahead = (
                await connection.scalar(
                    _COUNT_WAITING, {"within": turn.thread.id, "who": turn.asker}
                )
                or 0
            )
            is_refused = ahead > most_waiting and turn.may_be_refused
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
        self._lately.append(turn.id)
        return Receipt(is_new, is_refused, ahead)

    async def take(self, thread: str) -> Record | None:
        """The thread's next turn, by Slack's clock. One that was cut short goes first."""
        async with self.database.begin() as connection:
            taken = await connection.execute(_TAKE, {"within": thread})
            return next(map(_record, taken.all()), None)

    async def put_back(self, turn: Turn, state: str) -> None:
        """Without counting the attempt as a crash."""
        async with self.database.begin() as connection:
            undone = _SET.values(state=state, attempts=turns.c.attempts - 1)
            await connection.execute(undone, {"which": turn.id})

    async def mark(self, turn: Turn) -> None:
        await self._set(turn.id, marked=True)

    async def end(self, turn: Turn, ending: Ending, meter: Meter, read_ts: str = "") -> None:
        """From here on a restart only delivers."""
        async with self.database.begin() as connection:
            await connection.execute(_SET, {"which": turn.id, "ending": ending.stored()})
            if ending.waiting:
                await note_pause(connection, turn.id, turn.asker, ending.waiting)
            if ending.answer or ending.waiting or meter.model_calls:
                await note_use(connection, turn.asker, meter)
            if read_ts:
                await connection.execute(SET_THREAD, {"which": turn.thread.id, "read_ts": read_ts})

    async def finish(self, turn: Turn) -> None:
        await self._set(turn.id, state="done")

    async def stop(self, which: Stop | str, by: str, *, anyones: bool) -> list[str]:
        """Stop one turn by its id, or all that came before a stop word. Returns their ids."""
        if isinstance(which, Stop):
            earlier = or_(turns.c.kind != "ask", turns.c.at < float(which.at))
            chosen = [turns.c.thread == which.thread.id, turns.c.kind != "stop", earlier]
        else:
            chosen = [turns.c.id == which]
        whose = [] if anyones else [turns.c.person == by]
        stopping = update(turns).where(UNFINISHED, turns.c.ending.is_(None), *chosen, *whose)
        stopping = stopping.values(
            stopped_by=by,
            stop=which.id if isinstance(which, Stop) else None,
            state=case((turns.c.state == "held", "queued"), else_=turns.c.state),
        )
        async with self.database.begin() as connection:
            return list(await connection.scalars(stopping.returning(turns.c.id)))

    async def get(self, id: str) -> Record | None:
        return next(iter(await self._where(turns.c.id == id)), None)

    async def stopped_among(self, ids: Collection[str]) -> list[Record]:
        return await self._where(turns.c.id.in_(ids), turns.c.stopped_by.is_not(None), limit=1000)

    async def stopped_by_word(self, word: Stop) -> bool:
        return bool(await self._where(turns.c.thread == word.thread.id, turns.c.stop == word.id))

    async def active_in(self, thread: Thread) -> list[Record]:
        return await self._where(turns.c.thread == thread.id, ACTIVE, limit=100)

    async def busy_in(self, place: Thread) -> Thread | None:
        """The latest thread in this channel that has a question under way."""
        here = in_channel(turns.c.thread, place)
        found = await self._where(ACTIVE, turns.c.kind != "stop", turns.c.ending.is_(None), here)
        return found[0].turn.thread if found else None

    async def is_opening(self, place: Thread) -> bool:
        """Whether a turn is starting a thread in this channel."""
        here = in_channel(turns.c.thread, place)
        opens = turns.c.kind.in_(("open", "fork"))
        return bool(await self._where(turns.c.state == "running", opens, here))

    async def question_before(self, turn: Turn, seconds: float) -> Record | None:
        """This person's previous question in the same channel."""
        at = float(turn.at)
        found = await self._where(
            turns.c.person == turn.asker,
            turns.c.at < at,
            turns.c.at > at - seconds,
            turns.c.kind == "ask",
            in_channel(turns.c.thread, turn.thread),
        )
        return found[0] if found else None

    async def latest_in(self, thread: Thread, limit: int) -> list[Record]:
        return await self._where(turns.c.thread == thread.id, limit=limit)

    async def latest_answer(self, thread: Thread, among: int) -> Answer | None:
        endings = (record.ending for record in await self.latest_in(thread, among))
        return next((ending.answer for ending in endings if ending and ending.answer), None)

    async def message_times(self, thread: Thread) -> set[float]:
        query = select(turns.c.at).where(turns.c.thread == thread.id)
        async with self.database.connect() as connection:
            return set(await connection.scalars(query))

    async def threads_with_work(self, older_than: float) -> set[str]:
        query = select(turns.c.thread).where(ACTIVE, turns.c.created_at <= older_than)
        async with self.database.connect() as connection:
            return set(await connection.scalars(query))

    async def _set(self, id: str, **values: Any) -> None:
        async with self.database.begin() as connection:
            await connection.execute(_SET, {"which": id, **values})

    async def _where(self, *conditions: Any, limit: int = 1) -> list[Record]:
        query = select(turns).where(*conditions).order_by(turns.c.at.desc()).limit(limit)
        async with self.database.connect() as connection:
            return [_record(row) for row in await connection.execute(query)]


def _record(row: Row[Any]) -> Record:
    ending = None if row.ending is None else Ending.model_validate(row.ending)
    turn = read_turn(row.kind, row.request)
    return Record(turn, row.state, row.attempts, row.marked, row.stopped_by or "", ending)
