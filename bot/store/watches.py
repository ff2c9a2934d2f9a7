"""Questions that are researched again on a schedule. Each has a thread of its own."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.store.tables import turns, watches
from bot.store.turn_records import ACTIVE
from graphs.resources.database import insert_new

MOST_PER_PERSON = 20


@dataclass(frozen=True)
class Watch:
    thread: Thread
    owner: str
    question: str
    schedule: Schedule
    due_at: float | None  # None while paused


@dataclass(frozen=True)
class Watches:
    database: AsyncEngine

    async def add(self, watch: Watch) -> None:
        async with self.database.begin() as connection:
            await insert_new(
                connection,
                watches,
                thread=watch.thread.id,
                owner=watch.owner,
                question=watch.question,
                schedule=watch.schedule.stored(),
                due_at=watch.due_at,
            )

    async def get(self, thread: Thread) -> Watch | None:
        return next(iter(await self._where(watches.c.thread == thread.id)), None)

    async def of(self, owner: str) -> list[Watch]:
        found = await self._where(watches.c.owner == owner)
        return sorted(found, key=lambda watch: float(watch.thread.ts))

    async def due(self, now: float, limit: int | None = None) -> list[Watch]:
        """Return the watches that are due, those that have waited longest first."""
        return await self._where(watches.c.due_at <= now, limit)

    async def count_busy(self) -> int:
        """Count the watches whose thread has a turn queued or running."""
        query = select(func.count(turns.c.thread.distinct())).where(
            ACTIVE, turns.c.thread == watches.c.thread
        )
        async with self.database.connect() as connection:
            return await connection.scalar(query) or 0

    async def move(self, watch: Watch, due_at: float | None) -> None:
        """Set when a watch is next due, unless it was paused or moved since it was read."""
        same = (watches.c.thread == watch.thread.id, watches.c.due_at == watch.due_at)
        async with self.database.begin() as connection:
            await connection.execute(update(watches).where(*same).values(due_at=due_at))

    async def remove(self, thread: Thread) -> None:
        async with self.database.begin() as connection:
            await connection.execute(delete(watches).where(watches.c.thread == thread.id))

    async def _where(self, condition: Any, limit: int | None = None) -> list[Watch]:
        query = select(watches).where(condition).order_by(watches.c.due_at).limit(limit)
        async with self.database.connect() as connection:
            rows = await connection.execute(query)
        return [
            Watch(Thread.parse(r.thread), r.owner, r.question, Schedule(**r.schedule), r.due_at)
            for r in rows
        ]
