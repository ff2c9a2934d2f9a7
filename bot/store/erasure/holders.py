"""Finding the threads that may hold a message or a file. One too many does no harm."""

from collections.abc import Collection
from itertools import pairwise

from sqlalchemy import Select, Text, cast, exists, select, union
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import help_questions, offers, posts, threads, turns, voices
from bot.store.threads import in_channel, in_slack
from bot.store.turn_records import ACTIVE
from graphs.sources.channels.reads import channel_reads
from graphs.sources.files import files
from graphs.timeline.passage_saver import passages

BUSY = select(turns.c.thread).where(ACTIVE)


async def with_forks(database: AsyncEngine, ids: Collection[str]) -> set[str]:
    """Return those of these threads that are stored, and all others of their families."""
    families = select(threads.c.family).where(threads.c.id.in_(ids))
    related = select(threads.c.id).where(
        threads.c.id.in_(ids) | threads.c.family.in_(ids) | threads.c.family.in_(families)
    )
    async with database.connect() as connection:
        return set(await connection.scalars(related))


async def forks_of(database: AsyncEngine, thread: Thread) -> set[str]:
    """Return the threads that began as a copy of this one, or are about to."""
    begun = select(turns.c.thread).where(
        turns.c.kind == "begin",
        in_channel(turns.c.thread, thread),
        turns.c.request[("source", "ts")].as_string() == thread.ts,
    )
    async with database.connect() as connection:
        return set(await connection.scalars(begun))


async def terminal_forks_of(database: AsyncEngine, thread: Thread) -> set[str]:
    """Return the terminal's threads that may be forks of this one: those with a speaker of its."""
    speakers = select(voices.c.person).where(voices.c.thread == thread.id)
    forks = select(voices.c.thread).where(voices.c.person.in_(speakers), ~in_slack(voices.c.thread))
    async with database.connect() as connection:
        return set(await connection.scalars(forks))


async def threads_corrected_by(database: AsyncEngine, message: str) -> set[str]:
    """Return the threads in which a message corrected a question, which a DM can do anywhere."""
    taken = select(offers.c.thread).where(offers.c.message == message)
    async with database.connect() as connection:
        return set(await connection.scalars(taken.where(offers.c.correction.is_not(None))))


async def threads_quoting(database: AsyncEngine, channel: str, link: str) -> set[str]:
    """Return the threads that have read the message at this link, or may be reading it now."""
    reads = channel_reads.c
    quoted = exists().where(passages.c.thread == reads.thread, passages.c.json.contains(link))
    readers = select(reads.thread).where(
        reads.channel == channel, reads.author == "", quoted | reads.thread.in_(BUSY)
    )
    async with database.connect() as connection:
        return set(await connection.scalars(union(readers, _help_threads_citing(link))))


async def threads_with_source(database: AsyncEngine, url: str) -> set[str]:
    """Return the threads that were shown a passage of the source at this address."""
    shown = select(passages.c.thread).where(passages.c.json.contains(url, autoescape=True))
    async with database.connect() as connection:
        return set(await connection.scalars(union(shown, _help_threads_citing(url))))


def _help_threads_citing(url: str) -> Select[tuple[str]]:
    """Select the help threads that cite an address. Only the ledger holds their passages."""
    return select(turns.c.thread).where(
        turns.c.thread.in_(select(help_questions.c.thread)),
        cast(turns.c.ending, Text).contains(url, autoescape=True),
    )


async def threads_with_file(database: AsyncEngine, file: str) -> set[str]:
    """Return the threads that hold a Slack file, or have a waiting turn that brings it."""
    sent = select(turns.c.thread).where(ACTIVE, cast(turns.c.request, Text).contains(file))
    async with database.connect() as connection:
        return set(
            await connection.scalars(union(select(files.c.thread).where(files.c.id == file), sent))
        )


async def checks_of(database: AsyncEngine, thread: Thread, ts: str) -> list[str]:
    """Return the ids of the questions that "Check this" made of the message at `ts`."""
    checks = select(turns.c.id + "/question").where(
        turns.c.thread == thread.at("").id,
        turns.c.request["click"].as_string() == f"{thread.channel}/{ts}",
    )
    async with database.connect() as connection:
        posted = await connection.scalars(select(posts.c.ts).where(posts.c.key.in_(checks)))
        return [f"{thread.id}:{at}" for at in posted if at]


async def next_dm_threads(database: AsyncEngine, source: Thread) -> set[str]:
    """Return the DM threads that began right after a question in `source`, and their forks.

    Each starts with a copy of that exchange: see `bot.turns.earlier_messages`.
    """
    if not source.place.direct:
        return set()
    questions = select(turns.c.at, turns.c.thread).where(
        turns.c.kind == "ask", in_channel(turns.c.thread, source), turns.c.at >= float(source.ts)
    )
    families = select(threads.c.family).where(in_channel(threads.c.family, source))
    async with database.connect() as connection:
        asked = {row.at: row.thread for row in await connection.execute(questions)}
        for family in await connection.scalars(families):  # its first thread may be gone
            asked.setdefault(float(Thread.parse(family).ts), family)
    roots = [
        asked[later]
        for earlier, later in pairwise(sorted(asked))
        if asked[earlier] == source.id != asked[later]
        and later == float(Thread.parse(asked[later]).ts)
    ]
    return await with_forks(database, roots)
