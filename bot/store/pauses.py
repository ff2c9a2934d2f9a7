"""Questions that wait for a person. A thread has at most one open."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, Select, bindparam, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.domain.lifecycle import Move
from bot.domain.thread import Thread
from bot.store.tables import pauses, turns
from bot.store.turn_records import updating
from graphs.assistant.conversation import PausedRun
from graphs.resources.database import insert_new

_LATEST = select(pauses).order_by(pauses.c.created_at.desc()).limit(50)
_OPEN_IN = _LATEST.where(
    pauses.c.thread == bindparam("within"),
    or_(pauses.c.closed_by.is_(None), pauses.c.closed_by == bindparam("turn")),
)
_RELEASE = updating(Move.RELEASE).where(turns.c.thread == bindparam("within"))


@dataclass(frozen=True)
class PauseRecord:
    """A `PausedRun` as the store has it, with its asker. Its id is that of the turn that paused."""

    id: str
    asker: str
    waiting: PausedRun
    is_open: bool
    created_at: float = 0

    @property
    def thread(self) -> Thread:
        return Thread.parse(self.id)


@dataclass(frozen=True)
class Pauses:
    database: AsyncEngine

    async def get(self, id: str) -> PauseRecord | None:
        return next(iter(await self._find(_LATEST.where(pauses.c.id == id))), None)

    async def open_in(self, thread: Thread, turn: str = "") -> PauseRecord | None:
        """Return the thread's open pause, or the one that `turn` closed before it was cut short."""
        return next(iter(await self._find(_OPEN_IN, within=thread.id, turn=turn)), None)

    async def closer_of(self, id: str) -> str:
        """Return the id of the turn that decided or overtook a pause, or the empty string."""
        async with self.database.connect() as connection:
            closer = await connection.scalar(select(pauses.c.closed_by).where(pauses.c.id == id))
        return str(closer or "")

    async def open_for(self, asker: str | None) -> list[PauseRecord]:
        """Return the latest open pauses of one asker, or of everyone if `asker` is None."""
        whose = [pauses.c.asker == asker] if asker else []
        return await self._find(_LATEST.where(pauses.c.closed_by.is_(None), *whose))

    async def in_threads(self, threads: Iterable[Thread]) -> list[PauseRecord]:
        """Return the latest pauses of these threads, open or closed."""
        return await self._find(_LATEST.where(pauses.c.thread.in_([each.id for each in threads])))

    async def close(self, pending: PauseRecord, turn: str) -> None:
        """Close a pause, and put the turns that waited for it back on the queue."""
        async with self.database.begin() as connection:
            await connection.execute(
                update(pauses).where(pauses.c.id == pending.id).values(closed_by=turn)
            )
            await connection.execute(_RELEASE, {"within": pending.thread.id})

    async def _find(self, query: Select[*tuple[Any, ...]], **values: str) -> list[PauseRecord]:
        async with self.database.connect() as connection:
            return [_record_from(row) for row in await connection.execute(query, values)]


def _record_from(row: Row[Any]) -> PauseRecord:
    waiting = PausedRun.model_validate(row.waiting)
    return PauseRecord(row.id, row.asker, waiting, not row.closed_by, row.created_at)


async def note_pause(
    connection: AsyncConnection, turn: str, asker: str, waiting: PausedRun
) -> None:
    await insert_new(
        connection,
        pauses,
        id=turn,
        thread=Thread.parse(turn).id,
        asker=asker,
        waiting=waiting.stored(),
        created_at=time.time(),
    )
