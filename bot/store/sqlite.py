"""SQLite connections for the event loop."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import aiosqlite

# With WAL, NORMAL loses nothing when a process dies; a power cut can lose the last moments.
PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
BUSY_SECONDS = 1  # the loop waits this long for another process's write; after that, turns retry


class Inline(aiosqlite.Connection):
    """Runs each call at once, on the loop.

    A statement takes microseconds, but a hop to aiosqlite's thread and back waits for a whole
    round of a busy loop, with every other user of the connection queued behind it.
    """

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return fn(*args, **kwargs)


def connect(path: Path, **options: Any) -> aiosqlite.Connection:
    def opened() -> sqlite3.Connection:
        connection: sqlite3.Connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, check_same_thread=False, **options
        )
        connection.executescript(PRAGMAS)
        return connection

    return Inline(opened, iter_chunk_size=64)
