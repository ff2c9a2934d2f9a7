"""What people have used, by UTC day, and their votes on answers."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import usage, votes
from graphs.models.usage import Meter
from graphs.resources.database import upsert

_MEASURES = ("turns", "model_calls", "tokens")
_SUMS = select(
    *(func.sum(usage.c[name]).filter(usage.c.person == bindparam("who")) for name in _MEASURES),
    *(func.sum(usage.c[name]) for name in _MEASURES),
).where(usage.c.day >= bindparam("since"))


@dataclass(frozen=True)
class Use:
    turns: int = 0
    model_calls: int = 0
    tokens: int = 0


@dataclass(frozen=True)
class UsageReport:
    mine: Use
    everyone: Use
    mine_in_30_days: Use
    everyone_in_30_days: Use
    helpful: int
    unhelpful: int


@dataclass(frozen=True)
class Usage:
    database: AsyncEngine

    async def used(self, person: str, days: int = 1) -> tuple[Use, Use]:
        """Return what this person and what everyone has used in the last `days` days."""
        async with self.database.connect() as connection:
            found = await connection.execute(_SUMS, {"who": person, "since": _day(days - 1)})
        sums = [int(total or 0) for total in found.one()]
        return Use(*sums[:3]), Use(*sums[3:])

    async def report(self, person: str) -> UsageReport:
        query = select(votes.c.helpful, func.count()).group_by(votes.c.helpful)
        async with self.database.connect() as connection:
            counts = {row[0]: row[1] for row in await connection.execute(query)}
        today, month = await self.used(person), await self.used(person, days=30)
        return UsageReport(*today, *month, counts.get(True, 0), counts.get(False, 0))

    async def add(self, person: str, meter: Meter) -> None:
        """Count model calls that were made outside any turn."""
        async with self.database.begin() as connection:
            await note_use(connection, person, meter, turns=0)

    async def vote(self, turn: str, person: str, *, helpful: bool, reason: str = "") -> None:
        """Store a 👍 or 👎. A reason that is given in a DM is not kept."""
        thread = Thread.parse(turn)
        async with self.database.begin() as connection:
            await upsert(
                connection,
                votes,
                _revoted,
                turn=turn,
                person=person,
                thread=thread.id,
                helpful=helpful,
                reason=None if thread.place.direct else reason or None,
                voted_at=time.time(),
            )


async def note_use(connection: AsyncConnection, person: str, meter: Meter, turns: int = 1) -> None:
    used = {"model_calls": meter.model_calls, "tokens": meter.tokens}
    await upsert(connection, usage, _added, day=_day(0), person=person, turns=turns, **used)


def _added(old: Any, new: Any) -> dict[str, Any]:
    return {name: old[name] + new[name] for name in _MEASURES}


def _revoted(old: Any, new: Any) -> dict[str, Any]:
    reason = func.coalesce(new.reason, old.reason)
    return {"helpful": new.helpful, "reason": reason, "voted_at": new.voted_at}


def _day(days_ago: int) -> str:
    return (datetime.now(UTC).date() - timedelta(days_ago)).isoformat()
