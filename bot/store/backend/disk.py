"""DATA_DIR: its permissions, its lock, and syncing and purging SQLite's files."""

import asyncio
import logging
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from bot.settings import Settings
from graphs.errors import Failure
from graphs.settings import GraphSettings

log = logging.getLogger(__name__)

LEDGER, CHECKPOINTS, MEMORY = DATABASES = ("footnote.db", "checkpoints.db", "memory.db")
OTHERS = 0o077  # the permissions of the group and of everyone else
QUICK_VACUUM_BYTES = 8_000_000
# Variables that hosts with a throw-away disk set.
EPHEMERAL_HOSTS = (
    "DYNO",
    "RENDER",
    "RAILWAY_ENVIRONMENT",
    "K_SERVICE",
    "FLY_APP_NAME",
    "KOYEB_APP_ID",
)

_syncing = ThreadPoolExecutor(1, "sync")  # its own, so that an ack never queues behind a search


def make_data_dir(settings: Settings) -> None:
    """Create DATA_DIR, and let only its owner read it and all that this process writes."""
    os.umask(OTHERS)
    try:
        settings.data_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure(
            f"Cannot create {settings.data_dir}: {error.strerror}. "
            "Set DATA_DIR to a writable folder."
        ) from error
    folder = settings.data_dir.resolve()
    for path in (folder, *folder.rglob("*")):
        try:
            if not path.is_symlink() and (mode := path.stat().st_mode) & OTHERS:
                path.chmod(mode & ~OTHERS)
        except FileNotFoundError:
            pass  # a running bot has just removed it
        except OSError as error:  # such as a volume whose top belongs to root
            log.warning("Other accounts can read %s: %s.", path, error.strerror)


def saved_files(settings: GraphSettings, thread: str) -> Path:
    """Return the folder in which the terminal saves the files of a thread's answers."""
    return settings.data_dir / "files" / re.sub(r"[:/\\]|^\.+", "-", thread)


def require_lasting_disk(settings: Settings) -> None:
    """Refuse to keep data in SQLite on a host that is known to discard its disk."""
    signs = [name for name in EPHEMERAL_HOSTS if name in os.environ]
    if signs and not (settings.database_url or settings.data_dir_persists):
        raise Failure(
            f"This host ({signs[0]} is set) discards its disk at each deploy, and threads, "
            "approvals and memories with it. Set DATABASE_URL to a Postgres database, or put "
            "DATA_DIR on a volume and set DATA_DIR_PERSISTS=on."
        )


@contextmanager
def sole_use(settings: Settings) -> Iterator[None]:
    """Hold the lock that makes this process the only one to run turns from DATA_DIR."""
    make_data_dir(settings)
    try:
        held = _lock(settings.data_dir).acquire(timeout=1)
    except Timeout:
        raise Failure(
            f"Another Footnote is already using {settings.data_dir}. Stop it, set another "
            "DATA_DIR, or set DATABASE_URL to run several on Postgres."
        ) from None
    with held:
        yield


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "footnote.lock", thread_local=False)


@dataclass
class Syncer:
    """Group commit: one sync of SQLite's logs serves everyone who was waiting when it began.

    SQLite's own `synchronous=FULL` would sync at every commit, on the event loop. There are no
    `logs` on Postgres, which syncs a commit itself.
    """

    logs: tuple[Path, ...] = ()
    _running: asyncio.Task[None] | None = None
    _next: asyncio.Task[None] | None = None

    async def sync(self) -> None:
        """Return once all that was committed before the call would outlast a power cut."""
        if self.logs:
            self._next = self._next or asyncio.create_task(self._sync_in_turn())
            await asyncio.shield(self._next)

    async def _sync_in_turn(self) -> None:
        if self._running and not self._running.done():
            await asyncio.wait([self._running])
        self._running, self._next = self._next, None
        await asyncio.get_running_loop().run_in_executor(_syncing, self._sync_logs)

    def _sync_logs(self) -> None:
        # Only the logs: closing a database file would drop SQLite's locks on it.
        for path in self.logs:
            with suppress(FileNotFoundError), path.open("r+b") as file:
                os.fsync(file.fileno())


@dataclass(frozen=True)
class Purger:
    """Clears deleted text out of SQLite's files. It has no `folder` on Postgres.

    `secure_delete` zeroes a deleted row, but the write-ahead log keeps it until it is emptied.
    SQLite may also have left a stray copy when it rearranged a page, which only VACUUM removes.
    That holds writers up, so a large file waits for it until no bot is running.
    """

    folder: Path | None = None

    async def purge(self, patience: float = 20) -> None:
        """Clear the files. Raises `Failure` if a reader keeps a log busy for `patience` seconds."""
        if self.folder:
            await asyncio.to_thread(_purge, self.folder, time.monotonic() + patience)

    async def try_purge(self) -> None:
        """Purge, and leave it to `catch_up` if that is not possible within a second."""
        try:
            await self.purge(patience=1)
        except Failure as failure:
            log.warning("will purge again: %s", failure)

    async def catch_up(self) -> None:
        """Finish a purge that was cut short, or that left a large file for later."""
        if self.folder and _owed(self.folder).exists():
            await self.try_purge()


def _owed(folder: Path) -> Path:
    """Return the path of the marker file that says that a purge is unfinished."""
    return folder / "purge-owed"


def _purge(folder: Path, deadline: float) -> None:
    _owed(folder).touch()
    with ExitStack() as stack:
        paths = [folder / name for name in DATABASES if (folder / name).exists()]
        large = [path for path in paths if path.stat().st_size > QUICK_VACUUM_BYTES]
        if large:
            with suppress(Timeout):
                stack.enter_context(_lock(folder).acquire(blocking=False))
                large = []
        for path in paths:
            _clear(path, deadline, vacuums=path not in large)
    if not large:
        _owed(folder).unlink(missing_ok=True)


def _clear(path: Path, deadline: float, *, vacuums: bool) -> None:
    """Vacuum one file and empty its log.

    This polls, because a wait inside SQLite would hold the write lock meanwhile.
    """
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
        while True:
            try:
                if vacuums:
                    database.execute("VACUUM")
                    vacuums = False
                database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()  # it blocks nobody
                if not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                cause, is_passing = "a reader is keeping its log in use", True
            except sqlite3.OperationalError as error:
                cause, is_passing = str(error), error.sqlite_errorname.startswith("SQLITE_BUSY")
            if not is_passing or time.monotonic() > deadline:
                raise Failure(
                    f"It is deleted, but {path.name} may hold traces of it: {cause}. "
                    "A running Footnote clears them once that is put right."
                )
            time.sleep(0.005)
