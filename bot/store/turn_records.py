"""A turn as it is stored: its stage, the UPDATE for each move, and the queries that find turns."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, Update, and_, func, literal_column, or_, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.ending import Ending
from bot.domain.kinds import Stop, read_turn
from bot.domain.lifecycle import TRANSITIONS, Move, Stage
from bot.domain.thread import Thread, is_bot_id
from bot.domain.turn import Turn
from bot.store.tables import offers, turns
from bot.store.threads import in_channel
from graphs.events import Answer

StoredState = Literal["queued", "held", "running", "done"]
"""The column `state`. The columns `marked` and `ending` tell the stages of "running" apart."""


def in_state(*states: StoredState) -> ColumnElement[bool]:
    """Select turns by state. It is written out, as a bound list is expanded at each execution."""
    return turns.c.state.in_([literal_column(f"'{state}'") for state in states])


_NO_ENDING = turns.c.ending.is_(None)
_CONDITIONS = {
    Stage.QUEUED: in_state("queued"),
    Stage.HELD: in_state("held"),
    Stage.RUNNING: and_(in_state("running"), _NO_ENDING, ~turns.c.marked),
    Stage.COMMITTED: and_(in_state("running"), _NO_ENDING, turns.c.marked),
    Stage.ENDED: and_(in_state("running"), ~_NO_ENDING),
    Stage.DONE: in_state("done"),
}
_COLUMNS: dict[Stage | None, dict[str, Any]] = {
    Stage.QUEUED: {"state": "queued"},
    Stage.HELD: {"state": "held"},
    Stage.RUNNING: {"state": "running"},
    Stage.COMMITTED: {"marked": True},
    Stage.ENDED: {"state": "running"},  # the caller gives the `ending`
    Stage.DONE: {"state": "done"},
    None: {},
}
# `attempts` counts the runs that may have crashed, so a run that steps back takes its count back.
_ATTEMPTS = {Move.START: 1, Move.RESUME: 1, Move.SUSPEND: -1, Move.REQUEUE: -1, Move.HOLD: -1}


def stage_of(state: StoredState, *, is_committed: bool, has_ending: bool) -> Stage:
    if state != "running":
        return Stage[state.upper()]
    if has_ending:
        return Stage.ENDED
    return Stage.COMMITTED if is_committed else Stage.RUNNING


def updating(move: Move) -> Update:
    """Return an UPDATE of the turns that may make this move. The caller adds which of them."""
    transition, values = TRANSITIONS[move], {}
    if move in _ATTEMPTS:
        values["attempts"] = turns.c.attempts + _ATTEMPTS[move]
    if move is Move.OFFER:
        values["offers"] = turns.c.offers + 1
    allowed = or_(*(_CONDITIONS[stage] for stage in Stage if stage in transition.sources))
    return update(turns).where(allowed).values(**_COLUMNS[transition.target], **values)


ACTIVE = in_state("queued", "running")
UNFINISHED = in_state("queued", "running", "held")
WITHDRAWN = "withdrawn"  # in the column `stop`, in place of a stop word's id


@dataclass(frozen=True)
class TurnRecord:
    """A turn as the ledger has it."""

    turn: Turn
    state: StoredState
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
        """Return the turn that has this `once` key."""
        return await self._latest(turns.c.once == once) if once else None

    async def stopped_or_offered(self, ids: Collection[str]) -> list[TurnRecord]:
        """Return those of these turns that have been stopped, or offered a correction."""
        is_wanted = or_(turns.c.stopped_by.is_not(None), turns.c.offers > 0)
        return await self._where(turns.c.id.in_(ids), is_wanted, limit=None)

    async def stopped_by_word(self, word: Stop) -> bool:
        """Return True if this stop word has stopped any turn."""
        return bool(await self._where(turns.c.thread == word.thread.id, turns.c.stop == word.id))

    async def active_in(self, thread: Thread) -> list[TurnRecord]:
        """Return the thread's queued and running turns, the latest first."""
        return await self._where(turns.c.thread == thread.id, ACTIVE, limit=100)

    async def edits_of(self, question: Turn) -> list[TurnRecord]:
        """Return the turns that edits of this message have made."""
        is_edit = turns.c.request["edits"].as_string() == question.id
        return await self._where(turns.c.thread == question.thread.id, is_edit, limit=None)

    async def busy_in(self, place: Thread) -> Thread | None:
        """Return the latest thread in this channel that has a question under way."""
        here = in_channel(turns.c.thread, place)
        found = await self._latest(ACTIVE, turns.c.kind != "stop", turns.c.ending.is_(None), here)
        return found.turn.thread if found else None

    async def is_opening(self, place: Thread) -> bool:
        """Return True while a turn is starting a thread in this channel."""
        here = in_channel(turns.c.thread, place)
        opens = turns.c.kind.in_(("open", "fork"))
        return bool(await self._where(in_state("running"), opens, here))

    async def question_before(self, turn: Turn, seconds: float) -> TurnRecord | None:
        """Return the same person's previous question in this channel, if it is that recent."""
        at = float(turn.at)
        return await self._latest(
            turns.c.person == turn.asker,
            turns.c.at < at,
            turns.c.at > at - seconds,
            turns.c.kind == "ask",
            in_channel(turns.c.thread, turn.thread),
        )

    async def requests_before(self, record: TurnRecord, limit: int) -> list[TurnRecord]:
        """Return what the same person asked of this thread before, the last to be stored first."""
        return await self._where(
            turns.c.thread == record.turn.thread.id,
            turns.c.person == record.turn.asker,
            turns.c.created_at < record.created_at,
            turns.c.kind.in_(("ask", "retry", "fork", "begin")),
            limit=limit,
            by=turns.c.created_at,
        )

    async def since(self, record: TurnRecord) -> list[TurnRecord]:
        """Return this turn, and those that were stored in its thread after it."""
        later = turns.c.created_at >= record.created_at
        return await self._where(turns.c.thread == record.turn.thread.id, later, limit=None)

    async def latest_in(self, thread: Thread, limit: int) -> list[TurnRecord]:
        return await self._where(turns.c.thread == thread.id, limit=limit)

    async def latest_answer(self, thread: Thread, among: int) -> Answer | None:
        """Return the last answer among the thread's latest `among` turns."""
        endings = (record.ending for record in await self.latest_in(thread, among))
        return next((ending.answer for ending in endings if ending and ending.answer), None)

    async def message_times(self, thread: Thread) -> set[float]:
        """Return the times of the messages that the thread's graph has been given as turns."""
        # A turn stores only the fields that differ from their defaults.
        was_given = turns.c.request["is_overheard"].as_string().is_(None)
        corrections = select(offers.c.message).where(offers.c.correction.is_not(None))
        was_given &= turns.c.request["is_aside"].as_string().is_(None) | turns.c.id.in_(corrections)
        query = select(turns.c.at).where(turns.c.thread == thread.id, was_given)
        async with self.database.connect() as connection:
            return set(await connection.scalars(query))

    async def asked_by_bots_in_a_row(self, thread: Thread, before: float, most: int) -> int:
        """Count how many of the thread's latest turns, up to `most`, came from bots."""
        query = select(turns.c.person).where(turns.c.thread == thread.id, turns.c.at < before)
        async with self.database.connect() as connection:
            latest = await connection.scalars(query.order_by(turns.c.at.desc()).limit(most))
        return len(list(takewhile(is_bot_id, latest)))

    async def asked_between(self, sender: str, since: float, before: float) -> int:
        """Count a sender's turns between two moments, in all threads."""
        query = select(func.count()).where(
            turns.c.person == sender, turns.c.at > since, turns.c.at < before
        )
        async with self.database.connect() as connection:
            return await connection.scalar(query) or 0

    async def threads_with_work(self, older_than: float) -> set[str]:
        """Return the threads with a queued or running turn that was stored by that moment."""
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
