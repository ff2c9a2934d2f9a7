"""SQLite connections for the event loop."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import aiosqlite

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
