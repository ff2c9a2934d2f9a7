"""Questions that are researched again on a schedule. Each has a thread of its own."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.store.tables import watches
from graphs.database import insert_new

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
        return await self._where(watches.c.owner == owner)

    async def due(self, now: float) -> list[Watch]:
        return await self._where(watches.c.due_at <= now)

    async def move(self, watch: Watch, due_at: float | None) -> None:
        """Does nothing if it has been paused or moved since it was read."""
        same = (watches.c.thread == watch.thread.id, watches.c.due_at == watch.due_at)
        async with self.database.begin() as connection:
            await connection.execute(update(watches).where(*same).values(due_at=due_at))

    async def remove(self, thread: Thread) -> None:
        async with self.database.begin() as connection:
            await connection.execute(delete(watches).where(watches.c.thread == thread.id))

    async def _where(self, condition: Any) -> list[Watch]:
        async with self.database.connect() as connection:
            rows = await connection.execute(select(watches).where(condition))
        found = [
            Watch(Thread.parse(r.thread), r.owner, r.question, Schedule(**r.schedule), r.due_at)
            for r in rows
        ]
        return sorted(found, key=lambda watch: float(watch.thread.ts))
