"""Reading the ledger: a turn as it is stored, and the queries that find turns."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, or_, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.ending import Ending
from bot.domain.kinds import Stop, Turn, read_turn
from bot.domain.lifecycle import Stage
from bot.domain.thread import Thread
from bot.store.tables import offers, turns
from bot.store.threads import in_channel
from bot.store.transitions import State, in_state, stage_of
from graphs.events import Answer

ACTIVE = in_state("queued", "running")
UNFINISHED = in_state("queued", "running", "held")
WITHDRAWN = "withdrawn"  # in the column `stop`, in place of a stop word's id


@dataclass(frozen=True)
class TurnRecord:
    """A turn as the ledger has it."""

    turn: Turn
    state: State
    attempts: int
    is_committed: bool
    stopped_by: str
    ending: Ending | None
    created_at: float = 0
    is_withdrawn: bool = False  # it was stopped because its question was deleted
    is_resumed: bool = False  # `take` found it under way, so it may have posted already
    offers: int = 0  # the messages that it has been offered as corrections
    is_offered_away: bool = False  # it may itself correct a turn in another thread

    @property
    def stage(self) -> Stage:
        return stage_of(self.state, is_committed=self.is_committed, has_ending=bool(self.ending))


@dataclass(frozen=True)
class TurnQueries:
    """The half of `Ledger` that only reads."""

    database: AsyncEngine

    async def get(self, id: str) -> TurnRecord | None:
        return await self._latest(turns.c.id == id)

    async def with_key(self, once: str | None) -> TurnRecord | None:
        """The turn that has this `once`."""
        return await self._latest(turns.c.once == once) if once else None

    async def stopped_among(
        self, ids: Collection[str], *, or_offered: bool = False
    ) -> list[TurnRecord]:
        stopped = turns.c.stopped_by.is_not(None)
        wanted = or_(stopped, turns.c.offers > 0) if or_offered else stopped
        return await self._where(turns.c.id.in_(ids), wanted, limit=1000)

    async def stopped_by_word(self, word: Stop) -> bool:
        return bool(await self._where(turns.c.thread == word.thread.id, turns.c.stop == word.id))

    async def active_in(self, thread: Thread) -> list[TurnRecord]:
        return await self._where(turns.c.thread == thread.id, ACTIVE, limit=100)

    async def edits_of(self, question: Turn) -> list[TurnRecord]:
        """The turns that edits of this message have made."""
        is_edit = turns.c.request["edits"].as_string() == question.id
        return await self._where(turns.c.thread == question.thread.id, is_edit, limit=None)

    async def busy_in(self, place: Thread) -> Thread | None:
        """The latest thread in this channel that has a question under way."""
        here = in_channel(turns.c.thread, place)
        found = await self._latest(ACTIVE, turns.c.kind != "stop", turns.c.ending.is_(None), here)
        return found.turn.thread if found else None

    async def is_opening(self, place: Thread) -> bool:
        """Whether a turn is starting a thread in this channel."""
        here = in_channel(turns.c.thread, place)
        opens = turns.c.kind.in_(("open", "fork"))
        return bool(await self._where(in_state("running"), opens, here))

    async def question_before(self, turn: Turn, seconds: float) -> TurnRecord | None:
        """This person's previous question in the same channel."""
        at = float(turn.at)
        return await self._latest(
            turns.c.person == turn.asker,
            turns.c.at < at,
            turns.c.at > at - seconds,
            turns.c.kind == "ask",
            in_channel(turns.c.thread, turn.thread),
        )

    async def requests_before(self, record: TurnRecord, limit: int) -> list[TurnRecord]:
        """What the same person asked of this thread before, the last to be stored first."""
        return await self._where(
            turns.c.thread == record.turn.thread.id,
            turns.c.person == record.turn.asker,
            turns.c.created_at < record.created_at,
            turns.c.kind.in_(("ask", "retry", "fork", "begin")),
            limit=limit,
            by=turns.c.created_at,
        )

    async def since(self, record: TurnRecord) -> list[TurnRecord]:
        """This turn, and those that were stored in its thread after it."""
        later = turns.c.created_at >= record.created_at
        return await self._where(turns.c.thread == record.turn.thread.id, later, limit=None)

    async def latest_in(self, thread: Thread, limit: int) -> list[TurnRecord]:
        return await self._where(turns.c.thread == thread.id, limit=limit)

    async def latest_answer(self, thread: Thread, among: int) -> Answer | None:
        endings = (record.ending for record in await self.latest_in(thread, among))
        return next((ending.answer for ending in endings if ending and ending.answer), None)

    async def message_times(self, thread: Thread) -> set[float]:
        """When the messages were sent that the thread's graph has been given."""
        was_given = turns.c.request["is_overheard"].as_string().is_(None)
        corrections = select(offers.c.message).where(offers.c.correction.is_not(None))
        was_given &= turns.c.request["is_aside"].as_string().is_(None) | turns.c.id.in_(corrections)
        query = select(turns.c.at).where(turns.c.thread == thread.id, was_given)
        async with self.database.connect() as connection:
            return set(await connection.scalars(query))

    async def threads_with_work(self, older_than: float) -> set[str]:
        query = select(turns.c.thread).where(ACTIVE, turns.c.created_at <= older_than)
        async with self.database.connect() as connection:
            return set(await connection.scalars(query))

    async def _latest(self, *conditions: Any) -> TurnRecord | None:
        return next(iter(await self._where(*conditions)), None)

    async def _where(
        self, *conditions: Any, limit: int | None = 1, by: Any = turns.c.at
    ) -> list[TurnRecord]:
        query = select(turns).where(*conditions).order_by(by.desc()).limit(limit)
        async with self.database.connect() as connection:
            return [record_from(row) for row in await connection.execute(query)]


def record_from(row: Row[Any]) -> TurnRecord:
    return TurnRecord(
        read_turn(row.kind, row.request),
        row.state,
        row.attempts,
        row.marked,
        row.stopped_by or "",
        None if row.ending is None else Ending.model_validate(row.ending),
        row.created_at,
        is_withdrawn=row.stop == WITHDRAWN,
        offers=row.offers,
        is_offered_away=row.offered_away,
    )
