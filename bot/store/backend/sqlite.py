"""SQLite on the event loop: its connections, and the SQLAlchemy engine over one of them."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import aiosqlite
from sqlalchemy import URL, Engine
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

# With WAL, NORMAL loses nothing when a process dies; `Syncer` provides for a power cut.
PRAGMAS = (
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
    " PRAGMA busy_timeout=0;"
)
BUSY_SECONDS = 2  # to wait for another process's write; after that, turns retry


class InlineConnection(aiosqlite.Connection):
    """Runs each call at once, on the loop.

    A statement takes microseconds, but a hop to aiosqlite's thread and back waits for a whole
    round of a busy loop, with every other user of the connection queued behind it.
    """

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return fn(*args, **kwargs)
            except sqlite3.OperationalError as error:
                if (
                    getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY
                    or time.monotonic() > deadline
                ):
                    # Left open, the transaction would hold a stale snapshot and never write again.
                    self._conn.rollback()
                    raise
            await asyncio.sleep(0.01)  # SQLite's own wait would stop the loop


def connect(path: Path, **options: Any) -> aiosqlite.Connection:
    def opened() -> sqlite3.Connection:
        connection: sqlite3.Connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, check_same_thread=False, **options
        )
        connection.executescript(PRAGMAS)
        return connection

    return InlineConnection(opened, iter_chunk_size=64)


class SharedConnectionEngine(AsyncEngine):
    """An engine with one connection that stays open, and is lent to one task at a time.

    Writers so queue fairly, where SQLite's own lock would make them poll. A pool of one would do
    that too, but a checkout costs as much as a statement, and giving the connection back waits for
    a whole round of a busy event loop.
    """

    def __init__(self, sync_engine: Engine) -> None:
        super().__init__(sync_engine)
        self._lock = asyncio.Lock()
        self._connection: AsyncConnection | None = None

    @classmethod
    def for_file(cls, path: Path) -> Self:
        pooled = create_async_engine(
            URL.create("sqlite+aiosqlite", database=str(path)),
            async_creator=lambda: connect(path),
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
