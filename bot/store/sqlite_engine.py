"""The SQLAlchemy engine for SQLite: one connection that stays open, lent to one task at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Engine
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from bot.store import sqlite


class SharedConnectionEngine(AsyncEngine):
    """Writers queue fairly for the connection, where SQLite's own lock would make them poll.

    A pool of one would do that too, but a checkout costs as much as a statement, and giving the
    connection back waits for a whole round of a busy event loop.
    """

    def __init__(self, sync_engine: Engine) -> None:
        super().__init__(sync_engine)
        self._lock = asyncio.Lock()
        self._connection: AsyncConnection | None = None

    @classmethod
    def for_file(cls, path: Path) -> Self:
        pooled = create_async_engine(
            URL.create("sqlite+aiosqlite", database=str(path)),
            async_creator=lambda: sqlite.connect(path),
            hide_parameters=True,
        )
        return cls(pooled.sync_engine)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[AsyncConnection]:  # type: ignore[override]
        async with self._lock:
            connection = self._connection = self._connection or await super().connect()
            try:
                yield connection
            finally:
                if connection.sync_connection and connection.sync_connection.get_transaction():
                    await connection.rollback()

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[AsyncConnection]:
        async with self.connect() as connection:
            yield connection
            await connection.commit()

    async def dispose(self, close: bool = True) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.close()
        await super().dispose(close)
