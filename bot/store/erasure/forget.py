"""Removing a thread or a person from every store."""

import logging
import time
from contextlib import suppress

from sqlalchemy import delete, select, union, update

from bot.domain.thread import Thread
from bot.engine import Engine
from bot.store import tables
from bot.store.erasure.authors import threads_holding, threads_reading
from bot.store.erasure.clicks import threads_with_clicks, unsign_clicks
from bot.store.erasure.copies import forget_copies
from bot.store.turn_records import ACTIVE
from graphs.context import Person
from graphs.errors import Failure
from graphs.plugins.registry import all_plugins, all_tables
from graphs.sources.channels.reads import channel_reads
from graphs.sources.memory import ROOT

log = logging.getLogger(__name__)

_BUSY = select(tables.turns.c.thread).where(ACTIVE)


async def forget_thread(engine: Engine, thread: str) -> bool:
    """Whether there was such a thread. Its messages stay in Slack, and its forks are their own."""
    await _require_idle(engine, {thread})
    await forget_copies(engine, thread)
    found = await _remove(engine, thread)
    await engine.persistence.purger.purge()
    return found


async def forget_person(engine: Engine, person: str) -> tuple[int, int]:
    """Returns how many threads and memories went.

    A thread's state cannot be unpicked, so each one that holds their words goes whole.
    """
    database, threads = engine.context.database, tables.threads
    # An id that ends in a colon is a channel, whose commands are other people's too.
    theirs = {thread for thread in await threads_holding(engine, person) if thread[-1] != ":"}
    reading = await threads_reading(engine, person) - theirs
    clicked_in = await threads_with_clicks(engine, person) - theirs - reading
    await _require_idle(engine, theirs | reading | clicked_in)
    await unsign_clicks(engine, person, clicked_in)
    # Forks go first: they are found through the threads that they left.
    forgotten = [await _remove(engine, thread) for thread in sorted(theirs, reverse=True)]
    forgotten += [await _remove(engine, thread, keeps_watch=True) for thread in reading]
    async with database.begin() as connection:
        for table in (tables.inbox, tables.turns, tables.voices, tables.votes, tables.usage):
            await connection.execute(delete(table).where(table.c.person == person))
        await connection.execute(delete(tables.watches).where(tables.watches.c.owner == person))
        await connection.execute(update(threads).where(threads.c.owner == person).values(owner=""))
    faults = await _erase_in_plugins(engine, person)

    store, memories = engine.persistence.store, 0
    while items := await store.asearch((ROOT,), filter={"by": person}, limit=100):
        for item in items:
            await store.adelete(item.namespace, item.key)
        memories += len(items)
    await engine.persistence.purger.purge()
    if faults:
        raise Failure(f"{' '.join(faults)} All else is forgotten. Run this again to finish.")
    return sum(forgotten), memories


async def forget_direct_threads(engine: Engine, person: str) -> None:
    """A person's DM threads, except those of watches. The caller purges afterwards."""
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
        await _remove(engine, thread)


async def expire(engine: Engine, days: float) -> None:
    """Forget threads that nobody has asked anything in for that long.

    A watch keeps its thread, unless that holds channel messages as old. Then it starts afresh.
    """
    threads, turns, cutoff = tables.threads.c, tables.turns.c, time.time() - days * 86_400
    lately = select(turns.thread).where(turns.created_at >= cutoff)
    in_use = union(_BUSY, lately, select(tables.watches.c.thread))
    idle = select(threads.id).where(threads.updated_at < cutoff, threads.id.not_in(in_use))
    reads, watched = channel_reads.c, select(tables.watches.c.thread)
    stale = select(reads.thread).where(reads.read_at < cutoff, reads.thread.in_(watched))
    async with engine.context.database.connect() as connection:
        expired = list(await connection.scalars(idle.limit(200)))
        expired += await connection.scalars(stale.distinct().limit(200))
    for thread in expired:
        with suppress(Failure):  # someone has just spoken there
            await _require_idle(engine, {thread})
            await _remove(engine, thread, keeps_watch=True)
    removed = 0
    async with engine.context.database.begin() as connection:
        for table in (tables.turns, tables.posts):  # commands and what they posted have no thread
            loose = table.c.thread.not_in(union(select(threads.id), _BUSY))
            old = delete(table).where(table.c.created_at < cutoff, loose)
            removed += (await connection.execute(old)).rowcount
    purger = engine.persistence.purger
    purger.is_owed |= bool(expired or removed)
    try:
        await purger.purge_if_owed()
    except Failure as failure:
        log.warning("retention will try again: %s", failure)


async def _erase_in_plugins(engine: Engine, person: str) -> list[str]:
    """Returns what went wrong. A plugin that is off may hold data from when it was on."""
    faults = []
    for plugin in all_plugins():
        try:
            if plugin.erase:
                await plugin.erase(engine.context_for(Person(person)))
        except Exception as error:
            cause = error if isinstance(error, Failure) else f"{type(error).__name__}: {error}."
            faults.append(f"The plugin {plugin.name} could not erase their data. {cause}")
    return faults


async def _require_idle(engine: Engine, threads: set[str]) -> None:
    async with engine.context.database.connect() as connection:
        for thread in threads.intersection(await connection.scalars(_BUSY)):
            raise Failure(f"A turn is under way in {thread}. Stop it or let it end, and try again.")


async def _remove(engine: Engine, thread: str, *, keeps_watch: bool = False) -> bool:
    """Delete its checkpoints, and its rows in every table that has a `thread` column."""
    database, saver = engine.context.database, engine.persistence.saver()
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
        for table in all_tables():
            if "thread" in table.c and not (keeps_watch and table is tables.watches):
                await connection.execute(delete(table).where(table.c.thread == thread))
        removed = await connection.execute(
            delete(tables.threads).where(tables.threads.c.id == thread)
        )
    return found or bool(removed.rowcount)
