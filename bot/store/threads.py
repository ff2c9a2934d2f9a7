"""The threads that the bot is in, and who has spoken there."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, case, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import posts, threads, voices
from graphs.resources.database import insert_new, upsert
from graphs.timeline.breakpoints import Breakpoints

SET_THREAD = update(threads).where(threads.c.id == bindparam("which"))
_GET = select(threads).where(threads.c.id == bindparam("which"))


@dataclass(frozen=True)
class ThreadRecord:
    thread: Thread
    owner: str = ""
    title: str = ""
    read_ts: str = ""
    unheard_ts: str = ""
    family: str = ""
    breakpoints: Breakpoints = Breakpoints()  # noqa: RUF009
    branch: int = 0  # its number among the forks of its family


@dataclass(frozen=True)
class Threads:
    database: AsyncEngine

    async def get(self, thread: Thread) -> ThreadRecord | None:
        async with self.database.connect() as connection:
            return next(
                map(_record_from, await connection.execute(_GET, {"which": thread.id})), None
            )

    async def set(self, thread: Thread, **values: Any) -> None:
        async with self.database.begin() as connection:
            await connection.execute(SET_THREAD, {"which": thread.id, **values})

    async def join(self, thread: Thread, person: str, ts: str) -> None:
        """Record that the bot is in a thread, before anything is asked there."""
        async with self.database.begin() as connection:
            await note_thread(connection, thread.id, person, "")
            await note_voice(connection, thread, person, float(ts), addressed_bot=True)

    async def recent(self, person: str, limit: int) -> list[ThreadRecord]:
        """Return the threads in which a person has spoken to the bot, the latest first."""
        spoken_in = select(voices.c.thread).where(voices.c.person == person, voices.c.addressed_bot)
        return await self._where(threads.c.id.in_(spoken_in), limit)

    async def active_since(self, moment: float) -> list[ThreadRecord]:
        """Return the Slack threads that have had a turn since then, the latest first."""
        return await self._where(in_slack(threads.c.id) & (threads.c.updated_at >= moment), 5000)

    async def latest_in(self, place: Thread) -> Thread | None:
        """Return the thread of this channel that had a turn last."""
        found = await self._where(in_channel(threads.c.id, place))
        return found[0].thread if found else None

    async def stepping_in(self, place: Thread) -> list[Thread]:
        """Return the threads in this channel that have a breakpoint."""
        was_set = in_channel(threads.c.id, place) & threads.c.breakpoints.is_not(None)
        return [each.thread for each in await self._where(was_set, 1000) if each.breakpoints]

    async def branches(self, thread: Thread) -> list[ThreadRecord]:
        """Return the thread's whole family: the original and its forks, oldest first."""
        record = await self.get(thread)
        root = (record and record.family) or thread.id
        found = await self._where(or_(threads.c.id == root, threads.c.family == root), 1000)
        return sorted(found, key=lambda each: (each.branch, float(each.thread.ts)))

    async def note_fork(self, thread: Thread, source: Thread) -> None:
        """Give a fork its family, its number, and the people whose words it may have copied."""
        origin = await self.get(source)
        family = (origin and origin.family) or source.id
        others = threads.alias()
        last = select(func.coalesce(func.max(others.c.branch), 0)).where(others.c.family == family)
        number = func.coalesce(threads.c.branch, last.scalar_subquery() + 1)
        async with self.database.begin() as connection:
            await connection.execute(
                update(threads)
                .where(threads.c.id == thread.id)
                .values(family=family, branch=number)
            )
            await copy_speakers(connection, source.id, thread.id)

    async def has_the_floor(self, thread: Thread, person: str, *, anyway: bool = False) -> bool:
        """Return True if a person's message needs no mention.

        They must have spoken to the bot here and, unless `anyway`, nobody else may have spoken
        since the bot last did.
        """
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
        """Note a message that was not for the bot. `person` is empty if another bot sent it."""
        async with self.database.begin() as connection:
            ours = await connection.execute(SET_THREAD, {"which": thread.id, "unheard_ts": ts})
            if ours.rowcount and person:
                await note_voice(connection, thread, person, float(ts), addressed_bot=False)

    async def note_speakers(self, thread: Thread, people: Collection[str]) -> None:
        """Note whose earlier words the thread may hold. It changes nobody's need for a mention."""
        if people:
            async with self.database.begin() as connection:
                for person in sorted(set(people)):
                    await note_voice(connection, thread, person, 0, addressed_bot=False)

    async def _where(self, condition: Any, limit: int = 1) -> list[ThreadRecord]:
        query = select(threads).where(condition).order_by(threads.c.updated_at.desc()).limit(limit)
        async with self.database.connect() as connection:
            return [_record_from(row) for row in await connection.execute(query)]


def in_slack(column: ColumnElement[str]) -> ColumnElement[bool]:
    """Select the rows whose thread id, in `column`, is Slack's and not a terminal's."""
    return column.like("%:%:%")


def in_channel(column: ColumnElement[str], thread: Thread) -> ColumnElement[bool]:
    """Select the rows whose thread id, in `column`, is in the same channel as `thread`."""
    return column.startswith(f"{thread.place.id}:", autoescape=True)


async def note_thread(connection: AsyncConnection, thread: str, owner: str, title: str) -> None:
    await upsert(
        connection, threads, _touched, id=thread, owner=owner, title=title, updated_at=time.time()
    )


async def note_voice(
    connection: AsyncConnection, thread: Thread, person: str, at: float, *, addressed_bot: bool
) -> None:
    await upsert(
        connection,
        voices,
        _heard,
        thread=thread.id,
        person=person,
        addressed_bot=addressed_bot,
        last_at=at,
    )


async def copy_speakers(connection: AsyncConnection, source: str, fork: str) -> None:
    """Give a fork its source's speakers, so that forgetting one finds it after the source goes."""
    for person in await connection.scalars(
        select(voices.c.person).where(voices.c.thread == source)
    ):
        await insert_new(
            connection, voices, thread=fork, person=person, addressed_bot=False, last_at=0
        )


def _touched(old: Any, new: Any) -> dict[str, Any]:
    return {
        "updated_at": new.updated_at,
        "title": case((old.title == "", new.title), else_=old.title),
    }


def _heard(old: Any, new: Any) -> dict[str, Any]:
    return {
        "addressed_bot": old.addressed_bot | new.addressed_bot,
        "last_at": case((old.last_at < new.last_at, new.last_at), else_=old.last_at),
    }


def _record_from(row: Row[Any]) -> ThreadRecord:
    return ThreadRecord(
        Thread.parse(row.id),
        row.owner,
        row.title,
        row.read_ts or "",
        row.unheard_ts or "",
        row.family or "",
        Breakpoints.model_validate(row.breakpoints or {}),
        row.branch or 0,
    )
