"""Removing a thread or a person from every store."""

import asyncio
import shutil
import time
from contextlib import suppress

from sqlalchemy import delete, select, union, update

from bot.domain.kinds import Withdraw
from bot.domain.thread import Thread, is_slack_thread
from bot.store import tables
from bot.store.backend.disk import saved_files
from bot.store.erasure.authors import (
    threads_holding,
    threads_reading,
    unsign_decisions,
    unsign_turns,
)
from bot.store.erasure.holders import BUSY, next_dm_threads, with_forks
from bot.store.erasure.hooks import Erased, Stores, run_hooks
from bot.store.erasure.rewind import Rewind, clear_command
from bot.store.erasure.traces import COPY_MARK
from graphs.context import Person
from graphs.errors import Failure
from graphs.plugins.registry import all_plugins, all_tables
from graphs.sources.channels.reads import channel_reads
from graphs.sources.files import files
from graphs.sources.memory import ROOT

MOST_EXPIRED = 200  # in one round


async def forget_thread(stores: Stores, thread: str) -> bool:
    """Erase a thread, and return False if there was none. Its forks and Slack's messages stay."""
    await _require_idle(stores, {thread})
    if is_slack_thread(thread):
        await _forget_copies(stores, Thread.parse(thread))
    found = await _remove(stores, thread)
    await stores.persistence.purger.purge()
    return found


async def forget_person(stores: Stores, person: str) -> tuple[int, int]:
    """Erase a person's data, and return how many threads and memories went.

    A thread's state cannot be unpicked, so each one that holds their words goes whole.
    """
    database, threads = stores.context.database, tables.threads
    # An id that ends in a colon is a channel, whose commands are other people's too.
    theirs = {thread for thread in await threads_holding(stores, person) if thread[-1] != ":"}
    reading = await threads_reading(stores, person) - theirs
    await _require_idle(stores, theirs | reading)
    await unsign_decisions(stores, tables.turns.c.request["user"].as_string() == person)
    await unsign_turns(stores, person)  # last, so that a second try finds the same threads
    # Forks go first: they are found through the threads that they left.
    forgotten = [await _remove(stores, thread) for thread in sorted(theirs, reverse=True)]
    forgotten += [await _remove(stores, thread, is_expiry=True) for thread in reading]
    async with database.begin() as connection:
        for table in (tables.inbox, tables.turns, tables.voices, tables.votes, tables.usage):
            await connection.execute(delete(table).where(table.c.person == person))
        await connection.execute(delete(tables.watches).where(tables.watches.c.owner == person))
        await connection.execute(update(threads).where(threads.c.owner == person).values(owner=""))
    await run_hooks(stores.context, Erased(person=person))
    faults = await _erase_in_plugins(stores, person)

    store, memories = stores.persistence.store, 0
    while items := await store.asearch((ROOT,), filter={"by": person}, limit=100):
        for item in items:
            await store.adelete(item.namespace, item.key)
        memories += len(items)
    await stores.persistence.purger.purge()
    if faults:
        raise Failure(f"{' '.join(faults)} All else is forgotten. Run this again to finish.")
    return sum(forgotten), memories


async def forget_direct_threads(stores: Stores, person: str) -> None:
    """Erase a person's DM threads, except those of watches. The caller purges afterwards."""
    database, threads = stores.context.database, tables.threads.c
    async with database.connect() as connection:
        owned = list(await connection.scalars(select(threads.id).where(threads.owner == person)))
        direct = {thread for thread in owned if Thread.parse(thread).place.direct}
        if direct.intersection(await connection.scalars(BUSY)):
            raise Failure(
                "Nothing is deleted yet, as I am still working in our DM. Stop that first."
            )
        watched = set(await connection.scalars(select(tables.watches.c.thread)))
    for thread in direct - watched:
        await _remove(stores, thread)


async def expire(stores: Stores, days: float) -> None:
    """Forget threads that nobody has asked anything in for that long.

    A watch keeps its thread, unless that holds channel messages as old. Then it starts afresh.
    """
    threads, turns, cutoff = tables.threads.c, tables.turns.c, time.time() - days * 86_400
    lately = select(turns.thread).where(turns.created_at >= cutoff, turns.kind != "recheck")
    in_use = union(BUSY, lately, select(tables.watches.c.thread))
    idle = select(threads.id).where(threads.updated_at < cutoff, threads.id.not_in(in_use))
    reads, watched = channel_reads.c, select(tables.watches.c.thread)
    stale = select(reads.thread).where(reads.read_at < cutoff, reads.thread.in_(watched))
    async with stores.context.database.connect() as connection:
        expired = list(await connection.scalars(idle.limit(MOST_EXPIRED)))
        expired += await connection.scalars(stale.distinct().limit(MOST_EXPIRED))
    for thread in expired:
        await asyncio.sleep(0.01)  # SQLite runs on the event loop, which acks need too
        with suppress(Failure):  # someone has just spoken there
            await _require_idle(stores, {thread})
            await _remove(stores, thread, is_expiry=True)
    removed = 0
    async with stores.context.database.begin() as connection:
        for table in (tables.turns, tables.posts):  # commands and what they posted have no thread
            loose = table.c.thread.not_in(union(select(threads.id), BUSY))
            old = delete(table).where(table.c.created_at < cutoff, loose)
            removed += (await connection.execute(old)).rowcount
    if expired or removed:
        await stores.persistence.purger.try_purge()


async def _forget_copies(stores: Stores, source: Thread) -> None:
    """Take a DM thread's words and files out of the threads that came next."""
    database = stores.context.database
    async with database.connect() as connection:
        sent = await connection.scalars(select(files.c.id).where(files.c.thread == source.id))
    marks, later = [COPY_MARK, *sent], await next_dm_threads(database, source)
    withdrawals = [Withdraw.of(Thread.parse(thread), marks=marks) for thread in later]
    while withdrawals:
        await _require_idle(stores, {withdrawals[-1].thread.id})
        rewind = await Rewind.prepare(stores, withdrawals.pop())
        withdrawals += await rewind.copies()
        await rewind.apply()


async def _erase_in_plugins(stores: Stores, person: str) -> list[str]:
    """Call each plugin's `erase`, even if the plugin is off now. Return what went wrong."""
    faults = []
    for plugin in all_plugins():
        try:
            if plugin.erase:
                await plugin.erase(stores.context_for(Person(person)))
        except Exception as error:
            cause = error if isinstance(error, Failure) else f"{type(error).__name__}: {error}."
            faults.append(f"The plugin {plugin.name} could not erase their data. {cause}")
    return faults


async def _require_idle(stores: Stores, threads: set[str]) -> None:
    async with stores.context.database.connect() as connection:
        busy = threads.intersection(await connection.scalars(BUSY))
    if busy:
        raise Failure(f"A turn is under way in {min(busy)}. Stop it or let it end, and try again.")


async def _remove(stores: Stores, thread: str, *, is_expiry: bool = False) -> bool:
    """Delete a thread's checkpoints, files and rows. Return False if there was no such thread.

    Every table with a `thread` column is cleared, except that an expiry spares the watch.
    """
    database, saver = stores.context.database, stores.persistence.saver()
    found = await saver.aget_tuple({"configurable": {"thread_id": thread}}) is not None
    await run_hooks(stores.context, Erased(thread=thread, is_expiry=is_expiry))
    if await with_forks(database, [thread]) - {thread}:
        # Only this thread's turns say whose decisions its forks have copied.
        await unsign_decisions(stores, tables.turns.c.thread == thread)
    await saver.adelete_thread(thread)
    async with database.begin() as connection:
        channel, _, ts = thread.rpartition(":")
        if is_slack_thread(thread):
            await clear_command(connection, f"{thread}:{ts}")
        posts = tables.posts.c
        await connection.execute(
            delete(tables.posts).where(posts.thread == f"{channel}:", posts.ts == ts)
        )
        for table in all_tables():
            if "thread" in table.c and not (is_expiry and table is tables.watches):
                await connection.execute(delete(table).where(table.c.thread == thread))
        removed = await connection.execute(
            delete(tables.threads).where(tables.threads.c.id == thread)
        )
    if not (found or removed.rowcount):
        return False
    saved = saved_files(stores.context.settings, thread)
    await asyncio.to_thread(shutil.rmtree, saved, ignore_errors=True)
    return True
