"""How far each piece of recurring work has come, as a time."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.tables import cursors
from graphs.resources.database import overwrite, upsert


@dataclass(frozen=True)
class Cursors:
    database: AsyncEngine

    async def get(self, name: str) -> float:
        """Return 0 for work that has never been done."""
        async with self.database.connect() as connection:
            return await connection.scalar(select(cursors.c.at).where(cursors.c.name == name)) or 0

    async def set(self, name: str, at: float) -> None:
        async with self.database.begin() as connection:
            await upsert(connection, cursors, overwrite, name=name, at=at)
