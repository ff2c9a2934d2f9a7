"""What people have used, by UTC day, and what they thought of it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.slack.address import Thread
from bot.store.tables import usage, votes
from graphs.database import insert
from graphs.models.usage import Meter


@dataclass(frozen=True)
class Use:
    turns: int = 0
    model_calls: int = 0
    tokens: int = 0


@dataclass(frozen=True)
class Report:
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
        """By this person, and by everyone."""
        columns = (usage.c.turns, usage.c.model_calls, usage.c.tokens)
        mine = [func.sum(column).filter(usage.c.person == person) for column in columns]
        query = select(*mine, *map(func.sum, columns)).where(usage.c.day >= _day(days - 1))
        async with self.database.connect() as connection:
            sums = [int(total or 0) for total in (await connection.execute(query)).one()]
        return Use(*sums[:3]), Use(*sums[3:])

    async def report(self, person: str) -> Report:
        query = select(votes.c.helpful, func.count()).group_by(votes.c.helpful)
        async with self.database.connect() as connection:
            counts = {row[0]: row[1] for row in await connection.execute(query)}
        today, month = await self.used(person), await self.used(person, days=30)
        return Report(*today, *month, counts.get(True, 0), counts.get(False, 0))

    async def vote(self, turn: str, person: str, *, helpful: bool) -> None:
        async with self.database.begin() as connection:
            row = insert(connection, votes).values(
                turn=turn, person=person, thread=Thread.parse(turn).id, helpful=helpful
            )
            await connection.execute(
                row.on_conflict_do_update(
                    index_elements=["turn", "person"], set_={"helpful": helpful}
                )
            )


async def note_use(connection: AsyncConnection, person: str, meter: Meter) -> None:
    tokens = meter.input_tokens + meter.output_tokens
    added = {"turns": 1, "model_calls": meter.model_calls, "tokens": tokens}
    row = insert(connection, usage).values(day=_day(0), person=person, **added)
    sums = {name: usage.c[name] + amount for name, amount in added.items()}
    await connection.execute(row.on_conflict_do_update(index_elements=["day", "person"], set_=sums))


def _day(days_ago: int) -> str:
    return (datetime.now(UTC).date() - timedelta(days_ago)).isoformat()
