"""A folder of documents, kept indexed and searched off the event loop."""

import asyncio
import logging
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.search.findings import Findings
from graphs.search.index import Contents, Index
from graphs.search.lookup import look_up, whole_document
from graphs.search.words import terms

log = logging.getLogger(__name__)

_QUICK_SCAN_SECONDS = 0.03  # a folder this quick to scan is checked before every search
_SMALL_FOLDER = 500  # and so is one with this many documents, however busy the machine
_WATCH_SECONDS = 15
_PATIENCE_SECONDS = 30
_NAMED_FILES = 3
_STILL_INDEXING = "The documents are still being indexed, so some were not searched."


class Shelf:
    def __init__(self, folder: Path, data_dir: Path) -> None:
        self._index = Index(folder, data_dir)
        self._threads = ThreadPoolExecutor(3, "documents")
        self._refreshing: asyncio.Task[Contents | Failure] | None = None
        self._watching: asyncio.Task[None] | None = None
        self._contents: Contents | None = None
        self._scan_seconds = float("inf")
        self._damaged = False

    def watch(self) -> None:
        """Starts indexing now, and keeps up with changes."""
        self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        self._index.stopping.set()
        tasks = [task for task in (self._watching, self._refreshing) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def contents(self) -> Contents:
        """Brings the index up to date. Raises `Failure`."""
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._refresh())
        outcome = await asyncio.shield(self._refreshing)
        if isinstance(outcome, Failure):
            raise outcome
        return outcome

    async def search(self, query: str, *, min_share: float) -> Findings:
        try:
            try:
                return await self._search(query, min_share)
            except sqlite3.DatabaseError as error:  # it is only a cache, so build it again
                self._contents, self._damaged = None, _is_damage(error)
                return await self._search(query, min_share)
        except sqlite3.DatabaseError as error:
            return Findings(problems=[str(_unusable(error))], failed=True)
        except Failure as failure:
            return Findings(problems=[str(failure)], failed=True)

    async def open(self, name: str) -> list[Passage]:
        """Every passage of the indexed file `name`."""
        with suppress(Failure, TimeoutError):
            await asyncio.wait_for(self.contents(), _PATIENCE_SECONDS)
        with suppress(sqlite3.Error), self._index.connect() as db:
            return whole_document(db, name)
        return []

    async def titles(self) -> list[str]:
        with suppress(Failure, TimeoutError):
            await asyncio.wait_for(self.contents(), 1)
        with suppress(sqlite3.Error), self._index.connect() as db:
            rows = db.execute("SELECT title, name FROM files WHERE problem = '' LIMIT 40")
            return [f"- {title} (doc:{name})" for title, name in rows]
        return []

    async def _search(self, query: str, min_share: float) -> Findings:
        problems = []
        known = self._contents
        if not known or known.documents < _SMALL_FOLDER or self._scan_seconds < _QUICK_SCAN_SECONDS:
            try:
                await asyncio.wait_for(self.contents(), _PATIENCE_SECONDS)
            except TimeoutError:
                problems.append(_STILL_INDEXING)
        passages = await asyncio.wrap_future(self._threads.submit(self._look_up, query, min_share))
        return Findings(passages, problems=problems + self._skipped(query, bool(passages)))

    def _look_up(self, query: str, min_share: float) -> list[Passage]:
        with self._index.connect() as db:
            return look_up(db, query, min_share=min_share)

    def _skipped(self, query: str, found: bool) -> list[str]:
        """The skipped files that may hold the answer: those named like it, or any if need be."""
        skipped = self._contents.skipped if self._contents else {}
        wanted = set(terms(query))
        names = [name for name in skipped if wanted.intersection(terms(PurePosixPath(name).stem))]
        if not names and not found and self._contents and not self._contents.documents:
            names = list(skipped)
        return [f"Not searched: {skipped[name]}" for name in names[:_NAMED_FILES]]

    async def _watch(self) -> None:
        while True:
            with suppress(Failure):  # the next search reports it
                await self.contents()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _refresh(self) -> Contents | Failure:
        started = time.monotonic()
        try:
            contents = await asyncio.wrap_future(self._threads.submit(self._update))
        except (Failure, OSError, sqlite3.Error) as error:
            self._contents = None
            return error if isinstance(error, Failure) else _unusable(error)
        self._scan_seconds = time.monotonic() - started
        for name, reason in contents.skipped.items():
            if not self._contents or name not in self._contents.skipped:
                log.warning("Skipped: %s", reason)
        self._contents = contents
        return contents

    def _update(self) -> Contents:
        rebuild, self._damaged = self._damaged, False
        try:
            return self._index.refresh(rebuild=rebuild)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            return self._index.refresh(rebuild=True)


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _unusable(error: Exception) -> Failure:
    reason = getattr(error, "strerror", None) or error
    return Failure(
        f"The index of documents cannot be used ({reason}). "
        "Check that DATA_DIR is writable and has free space."
    )
