"""The record of whose messages a thread has read, and where. It holds none of their words.

It is written before the messages reach a model or a checkpoint. Later checks of access,
forgetting and retention all go by it.
"""

import time
from collections.abc import Iterable

from sqlalchemy import Column, Double, Table, Text, bindparam, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.resources.database import insert_missing, metadata

channel_reads = Table(
    "channel_reads",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("author", Text, primary_key=True),  # empty in the row for the channel itself
    Column("read_at", Double, nullable=False),  # for the first time
)
_CHANNELS = select(channel_reads.c.channel).where(
    channel_reads.c.thread == bindparam("within"), channel_reads.c.author == ""
)


async def note(database: AsyncEngine, thread: str, channel: str, authors: Iterable[str]) -> None:
    """Record that a thread has read these people's messages in a channel."""
    read = {"thread": thread, "channel": channel, "read_at": time.time()}
    async with database.begin() as connection:
        rows = [{**read, "author": author} for author in sorted({"", *authors})]
        await insert_missing(connection, channel_reads, rows)


async def channels_read(database: AsyncEngine, thread: str) -> list[str]:
    async with database.connect() as connection:
        return list(await connection.scalars(_CHANNELS, {"within": thread}))


async def share(database: AsyncEngine, source: str, target: str) -> None:
    """Note that `target` may hold whatever `source` has read, as a fork does."""
    async with database.begin() as connection:
        held = await connection.execute(
            select(channel_reads).where(channel_reads.c.thread == source)
        )
        if rows := [{**row, "thread": target} for row in held.mappings()]:
            await insert_missing(connection, channel_reads, rows)
