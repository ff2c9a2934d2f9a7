"""The threads that the bot is in, and who has spoken there."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, case, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.slack.address import Thread
from bot.store.tables import posts, threads, voices
from graphs.database import insert
from graphs.timeline.breakpoints import Breakpoints


@dataclass(frozen=True)
class Known:
    thread: Thread
    owner: str = ""
    title: str = ""
    read_ts: str = ""
    unheard_ts: str = ""
    family: str = ""
    breakpoints: Breakpoints = Breakpoints()  # noqa: RUF009


@dataclass(frozen=True)
class Threads:
    database: AsyncEngine

    async def get(self, thread: Thread) -> Known | None:
        return next(iter(await self._where(threads.c.id == thread.id)), None)

    async def set(self, thread: Thread, **values: Any) -> None:
        async with self.database.begin() as connection:
            await connection.execute(
                update(threads).where(threads.c.id == thread.id).values(values)
            )

    async def join(self, thread: Thread, person: str, ts: str) -> None:
        """Be in a thread before anything is asked there."""
        async with self.database.begin() as connection:
            await note_thread(connection, thread.id, person, "")
            await note_voice(connection, thread, person, float(ts), addressed_bot=True)

    async def recent(self, person: str, limit: int) -> list[Known]:
        spoken_in = select(voices.c.thread).where(voices.c.person == person, voices.c.addressed_bot)
        return await self._where(threads.c.id.in_(spoken_in), limit)

    async def latest_in(self, place: Thread) -> Thread | None:
        found = await self._where(threads.c.id.startswith(f"{place.place.id}:", autoescape=True))
        return found[0].thread if found else None

    async def branches(self, thread: Thread) -> list[Known]:
        """The original and its latest forks, oldest first."""
        known = await self.get(thread)
        root = (known and known.family) or thread.id
        found = await self._where(or_(threads.c.id == root, threads.c.family == root), 20)
        return sorted(found, key=lambda each: float(each.thread.ts))

    async def has_the_floor(self, thread: Thread, person: str, *, anyway: bool = False) -> bool:
        """Whether they are talking with the bot, and nobody else has spoken since it last did."""
        async with self.database.connect() as connection:
            rows = (
                await connection.execute(select(voices).where(voices.c.thread == thread.id))
            ).all()
            if not any(row.person == person and row.addressed_bot for row in rows):
                return False
            others = [float(row.last_at) for row in rows if row.person != person]
            if anyway or not others:
                return True
            said = await connection.scalars(select(posts.c.ts).where(posts.c.thread == thread.id))
        return max(others) < max((float(ts) for ts in said if ts), default=0)

    async def overhear(self, thread: Thread, person: str, ts: str) -> None:
        """Note a message that was not for the bot. Another bot's has no `person`."""
        async with self.database.begin() as connection:
            ours = update(threads).where(threads.c.id == thread.id).values(unheard_ts=ts)
            if (await connection.execute(ours)).rowcount and person:
                await note_voice(connection, thread, person, float(ts), addressed_bot=False)

    async def _where(self, condition: Any, limit: int = 1) -> list[Known]:
        query = select(threads).where(condition).order_by(threads.c.updated_at.desc()).limit(limit)
        async with self.database.connect() as connection:
            return [_known(row) for row in await connection.execute(query)]


async def note_thread(connection: AsyncConnection, thread: str, owner: str, title: str) -> None:
    now = time.time()
    row = insert(connection, threads).values(id=thread, owner=owner, title=title, updated_at=now)
    changes = {
        "updated_at": now,
        "title": case((threads.c.title == "", title), else_=threads.c.title),
    }
    await connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=changes))


async def note_voice(
    connection: AsyncConnection, thread: Thread, person: str, at: float, *, addressed_bot: bool
) -> None:
    row = insert(connection, voices).values(
        thread=thread.id, person=person, addressed_bot=addressed_bot, last_at=at
    )
    changes: dict[str, Any] = {"last_at": case((voices.c.last_at < at, at), else_=voices.c.last_at)}
    if addressed_bot:
        changes["addressed_bot"] = True
    await connection.execute(
        row.on_conflict_do_update(index_elements=["thread", "person"], set_=changes)
    )


def _known(row: Row[Any]) -> Known:
    return Known(
        Thread.parse(row.id),
        row.owner,
        row.title,
        row.read_ts or "",
        row.unheard_ts or "",
        row.family or "",
        Breakpoints.model_validate(row.breakpoints or {}),
    )
