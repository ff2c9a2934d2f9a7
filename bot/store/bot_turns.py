"""Counts of what workflows and other bots have asked, for ending a loop between bots."""

from itertools import takewhile

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread, is_bot_id
from bot.store.tables import turns


async def asked_in_a_row(database: AsyncEngine, thread: Thread, before: float, most: int) -> int:
    """How many of the thread's latest turns, up to `most`, came from bots."""
    query = select(turns.c.person).where(turns.c.thread == thread.id, turns.c.at < before)
    async with database.connect() as connection:
        latest = await connection.scalars(query.order_by(turns.c.at.desc()).limit(most))
    return len(list(takewhile(is_bot_id, latest)))


async def asked_since(database: AsyncEngine, sender: str, since: float, before: float) -> int:
    query = select(func.count()).where(
        turns.c.person == sender, turns.c.at > since, turns.c.at < before
    )
    async with database.connect() as connection:
        return await connection.scalar(query) or 0
