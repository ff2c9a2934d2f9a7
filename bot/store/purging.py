"""Clearing deleted text out of SQLite's files.

A deleted row stays in the write-ahead log. `secure_delete` zeroes it in the database, but misses
copies that were left behind when a page was rearranged. Only VACUUM removes those.
"""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from graphs.errors import Failure

WAIT_SECONDS = 10  # for the bot's own reads and writes
REST_FACTOR = 200  # retention holds writers up for at most half a percent of the time


@dataclass
class Purger:
    """Rewrites SQLite's files without their deleted text.

    It has no files on Postgres, which reclaims space by itself.
    """

    files: Sequence[Path] = ()
    is_owed: bool = False
    _rests_until: float = 0

    async def purge(self) -> None:
        """Rewrite the files and empty their logs. Writers wait meanwhile."""
        started = time.monotonic()
        for path in self.files:
            await asyncio.to_thread(_clear, path, rewrites=True)
        ended = time.monotonic()
        self.is_owed, self._rests_until = False, ended + (ended - started) * REST_FACTOR

    async def purge_if_owed(self) -> None:
        """For regular deletions: the larger the files, the longer the rest between purges.

        During a rest it still empties the logs, which takes no longer for a larger file.
        """
        if self.is_owed and time.monotonic() >= self._rests_until:
            await self.purge()
        elif self.is_owed:
            for path in self.files:
                await asyncio.to_thread(_clear, path, rewrites=False)


def _clear(path: Path, *, rewrites: bool) -> None:
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)) as database:
            if rewrites:
                database.execute("VACUUM")
            is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_busy:
                raise sqlite3.OperationalError("another program is reading it")
    except sqlite3.OperationalError as error:
        raise Failure(
            f"It is deleted, but {path.name} may hold traces of it: {error}. "
            "Put that right, and do this again."
        ) from error
