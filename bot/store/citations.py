"""The indexed pages that recent answers rest on, and which of those answers are due a recheck.

`changed` and `checked` are numbers of the index's change feed, which are milliseconds by the clock.
"""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.domain.ending import Ending
from bot.domain.turn import Turn
from bot.store.tables import citations, turns
from graphs.events import Answer
from graphs.helpdesk.recheck import followed_urls
from graphs.resources.database import insert_missing

FOLLOWED_SECONDS = 30 * 86_400
URLS_AT_ONCE = 500


def change_number(moment: float) -> int:
    return int(moment * 1000)


async def note_citations(connection: AsyncConnection, turn: Turn, answer: Answer) -> None:
    """Follow the pages that a new answer cites. A watch reports their changes by itself."""
    if not turn.is_watch:
        await _follow(connection, turn.id, followed_urls(answer))


@dataclass(frozen=True)
class Citations:
    database: AsyncEngine

    async def mark(self, numbers: Mapping[str, int], moves: Mapping[str, str] = {}) -> None:
        """Note the number of each page's latest change, and follow the pages that have moved."""
        columns, urls = citations.c, sorted(numbers)
        async with self.database.begin() as connection:
            await connection.execute(delete(citations).where(columns.asked_at < _oldest()))
            for start in range(0, len(urls), URLS_AT_ONCE):
                named = columns.url.in_(urls[start : start + URLS_AT_ONCE])
                found = await connection.execute(select(citations).where(named))
                for row in found.all():
                    number = numbers[row.url]
                    if row.changed >= number:
                        continue
                    this = (columns.turn == row.turn, columns.url == row.url)
                    marking = update(citations).where(*this, columns.changed < number)
                    await connection.execute(marking.values(changed=number))
                    if row.url in moves:
                        await _follow(connection, row.turn, [moves[row.url]])

    async def due(self) -> list[tuple[str, int]]:
        """Return each answer's turn with the number of its last change, the newest answer first."""
        columns = citations.c
        query = (
            select(columns.turn, func.max(columns.changed))
            .where(columns.changed > columns.checked, columns.asked_at >= _oldest())
            .group_by(columns.turn)
            .order_by(func.max(columns.asked_at).desc())
        )
        async with self.database.connect() as connection:
            return [(turn, number) for turn, number in await connection.execute(query)]

    async def of(self, turn: str) -> dict[str, int]:
        """Return the addresses that are followed for an answer, each with its last change."""
        query = select(citations.c.url, citations.c.changed).where(citations.c.turn == turn)
        async with self.database.connect() as connection:
            return {row.url: row.changed for row in await connection.execute(query)}

    async def settle(self, turn: str, seen: Mapping[str, int]) -> None:
        """Note that these changes have been dealt with. One that came meanwhile stays due."""
        async with self.database.begin() as connection:
            for url, number in seen.items():
                this = (citations.c.turn == turn, citations.c.url == url)
                await connection.execute(update(citations).where(*this).values(checked=number))

    async def amend(self, turn: str, ending: Ending, urls: Collection[str] = ()) -> None:
        """Store what a recheck added to an ending, and follow further pages for it."""
        async with self.database.begin() as connection:
            amending = update(turns).where(turns.c.id == turn).values(ending=ending.stored())
            await connection.execute(amending)
            await _follow(connection, turn, urls)

    async def rechecks_today(self) -> int:
        midnight = time.time() // 86_400 * 86_400
        query = select(func.count()).where(turns.c.kind == "recheck", turns.c.at >= midnight)
        async with self.database.connect() as connection:
            return await connection.scalar(query) or 0


async def _follow(connection: AsyncConnection, turn: str, urls: Collection[str]) -> None:
    """Follow pages from when their turn was stored, since one may change while it is answered."""
    if not urls:
        return
    asked = select(turns.c.thread, turns.c.created_at).where(turns.c.id == turn)
    if row := (await connection.execute(asked)).first():
        since = change_number(row.created_at)
        shared = {"turn": turn, "thread": row.thread, "asked_at": row.created_at}
        rows = [{**shared, "url": url, "changed": since, "checked": since} for url in sorted(urls)]
        await insert_missing(connection, citations, rows)


def _oldest() -> float:
    return time.time() - FOLLOWED_SECONDS
