"""When the bot last heard Slack, and the span that it has still to catch up on."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import case, func, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.tables import listening
from graphs.resources.database import insert_new

SHORTEST_SECONDS = 60  # Slack's own retries cover anything shorter
CLAIM_SECONDS = 60

_ROW = listening.c


class Outage(NamedTuple):
    start: float
    end: float


@dataclass(frozen=True)
class Outages:
    """All workers share one row, so it is an outage only while none of them is connected."""

    database: AsyncEngine

    async def note_listening(self, now: float) -> None:
        """Record that a worker is connected. A silence before it joins any unfinished outage."""
        was_silent = _ROW.heard_at < now - SHORTEST_SECONDS
        start = func.coalesce(_ROW.outage_start, _ROW.heard_at)
        heard = update(listening).values(
            heard_at=now,
            outage_start=case((was_silent, start), else_=_ROW.outage_start),
            outage_end=case((was_silent, now), else_=_ROW.outage_end),
        )
        async with self.database.begin() as connection:
            if not (await connection.execute(heard)).rowcount:
                await insert_new(connection, listening, id=1, heard_at=now, claimed_at=0)

    async def claim(self, now: float) -> Outage | None:
        """Take the outage for this worker, unless another has renewed its claim lately."""
        is_free = _ROW.outage_start.is_not(None) & (_ROW.claimed_at < now - CLAIM_SECONDS)
        taking = update(listening).where(is_free).values(claimed_at=now)
        async with self.database.begin() as connection:
            rows = await connection.execute(taking.returning(_ROW.outage_start, _ROW.outage_end))
            return next(map(Outage._make, rows), None)

    async def renew(self, now: float) -> None:
        async with self.database.begin() as connection:
            await connection.execute(update(listening).values(claimed_at=now))

    async def finish(self, outage: Outage) -> None:
        """Forget the outage, unless a later one has joined it meanwhile."""
        start = case((_ROW.outage_end == outage.end, None), else_=_ROW.outage_start)
        async with self.database.begin() as connection:
            await connection.execute(update(listening).values(outage_start=start, claimed_at=0))
