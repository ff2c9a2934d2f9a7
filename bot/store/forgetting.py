"""Removing a thread or a person from every store."""

import time

from sqlalchemy import delete, select, union

from bot.engine import Engine
from bot.slack.address import Thread
from bot.store import tables
from bot.store.ledger import ACTIVE
from graphs.coach.export import erase
from graphs.coach.records import Records
from graphs.errors import Failure
from graphs.files import files
from graphs.memory import ROOT

_BY_THREAD = (
    tables.voices,
    tables.turns,
    tables.pauses,
    tables.posts,
    tables.votes,
    tables.watches,
)
_BUSY = select(tables.turns.c.thread).where(ACTIVE)


async def forget_thread(engine: Engine, thread: str) -> bool:
    """Whether there was such a thread. Its messages stay in Slack, and its forks are their own."""
    database, saver = engine.context.database, engine.persistence.saver()
    async with database.connect() as connection:
        if await connection.scalar(_BUSY.where(tables.turns.c.thread == thread)):
            raise Failure(f"A turn is under way in {thread}. Stop it or let it end, and try again.")
    found = await saver.aget_tuple({"configurable": {"thread_id": thread}}) is not None
    await saver.adelete_thread(thread)
    async with database.begin() as connection:
        # The command that opened the thread, and so its question, is filed under the channel.
        channel, _, ts = thread.rpartition(":")
        posts = tables.posts.c
        openings = delete(tables.posts).where(posts.thread == f"{channel}:", posts.ts == ts)
        for key in (await connection.scalars(openings.returning(posts.key))).all():
            await connection.execute(
                delete(tables.turns).where(tables.turns.c.id == key.rpartition("/")[0])
            )
        for table in (*_BY_THREAD, files):
            await connection.execute(delete(table).where(table.c.thread == thread))
        removed = await connection.execute(
            delete(tables.threads).where(tables.threads.c.id == thread)
        )
    return found or bool(removed.rowcount)


async def forget_person(engine: Engine, person: str) -> tuple[int, int]:
    """Returns how many threads and memories went.

    A thread's state cannot be unpicked, so each one that they spoke in goes whole, with its forks.
    """
    database, threads = engine.context.database, tables.threads.c
    spoken_in = union(
        select(tables.voices.c.thread).where(tables.voices.c.person == person),
        select(tables.turns.c.thread).where(tables.turns.c.person == person),
    )
    async with database.connect() as connection:
        theirs = set(await connection.scalars(spoken_in))
        theirs |= set(await connection.scalars(select(threads.id).where(threads.owner == person)))
        families = select(threads.family).where(threads.id.in_(spoken_in))
        forks = select(threads.id).where(
            threads.family.in_(spoken_in) | threads.family.in_(families)
        )
        theirs |= set(await connection.scalars(forks))
    # An id that ends in a colon is a channel, whose commands are other people's too.
    forgotten = [await forget_thread(engine, thread) for thread in theirs if thread[-1] != ":"]
    async with database.begin() as connection:
        for table in (tables.turns, tables.votes, tables.usage):
            await connection.execute(delete(table).where(table.c.person == person))
        await connection.execute(delete(tables.watches).where(tables.watches.c.owner == person))
    await erase(engine.context.settings, Records(database, person))

    store, memories = engine.persistence.store, 0
    while items := await store.asearch((ROOT,), filter={"by": person}, limit=100):
        for item in items:
            await store.adelete(item.namespace, item.key)
        memories += len(items)
    return sum(forgotten), memories


async def forget_coaching(engine: Engine, person: str) -> str:
    """The tables, and the person's DM threads, since any of those may repeat what the coach said.

    Returns a warning, if there is one.
    """
    database, threads = engine.context.database, tables.threads.c
    async with database.connect() as connection:
        owned = list(await connection.scalars(select(threads.id).where(threads.owner == person)))
        direct = {thread for thread in owned if Thread.parse(thread).place.direct}
        if direct.intersection(await connection.scalars(_BUSY)):
            raise Failure(
                "Nothing is deleted yet, as I am still working in our DM. Stop that first."
            )
        watched = set(await connection.scalars(select(tables.watches.c.thread)))
    for thread in direct - watched:
        await forget_thread(engine, thread)
    return await erase(engine.context.settings, Records(database, person))


async def expire(engine: Engine, days: float) -> None:
    """Forget threads that nobody has asked anything in for that long. A watch keeps its thread."""
    threads, turns, cutoff = tables.threads.c, tables.turns.c, time.time() - days * 86_400
    lately = select(turns.thread).where(turns.created_at >= cutoff)
    in_use = union(_BUSY, lately, select(tables.watches.c.thread))
    idle = select(threads.id).where(threads.updated_at < cutoff, threads.id.not_in(in_use))
    async with engine.context.database.connect() as connection:
        expired = list(await connection.scalars(idle.limit(200)))
    for thread in expired:
        await forget_thread(engine, thread)
    async with engine.context.database.begin() as connection:
        for table in (tables.turns, tables.posts):  # commands and what they posted have no thread
            loose = table.c.thread.not_in(union(select(threads.id), _BUSY))
            await connection.execute(delete(table).where(table.c.created_at < cutoff, loose))
