"""Keeps the index in step with its sources: when each is synced, embedded and cleared away."""

import asyncio
import logging
import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from graphs.resources.priority import background
from graphs.settings.search import MANUAL
from graphs.sources.connectors.contract import Connector, Entry
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index.embeddings.embedder import Embedder
from graphs.sources.index.storage import reads, writes
from graphs.sources.index.storage.database import Database, Unusable, retry_if_damaged
from graphs.sources.index.storage.reads import SourceStatus
from graphs.sources.index.sync import Parser, Progress, Sync, no_progress
from graphs.sources.index.vectors import Vectors

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30  # how long a search waits for a sync, from when the sync began

_SMALL_FOLDER = 500  # with fewer documents, it is checked for changes before every search
_WATCH_SECONDS = 5
_SCRUB_SHARE = 1 / 50  # of the time, at most, since a scrub rewrites the whole full-text index
_RETRY_SECONDS = 120  # after a sync that failed, unless the source is synced more often anyway
_ORPHAN_SECONDS = 7 * 86_400  # after which a source that is no longer named leaves the index


class _StartedSync(NamedTuple):
    task: asyncio.Task[Unusable | None]
    began: float


class Indexer:
    """The half of `DocumentIndex` that writes. Its methods raise `Unusable`."""

    def __init__(
        self, sources: Sequence[TeamSource], database: Database, embedder: Embedder | None
    ) -> None:
        self.sources: dict[str, TeamSource] = {}
        self._connectors: dict[str, Connector[Any]] = {}  # never opened: for links and intervals
        self._database, self._parser = database, Parser()
        self._vectors = Vectors(database, embedder) if embedder else None
        self._syncs: dict[str, _StartedSync] = {}  # the latest of each source
        self._fault_times: defaultdict[str, dict[str, float]] = defaultdict(dict)  # by source
        self._watching: asyncio.Task[None] | None = None
        self._next_scrub = 0.0
        for source in sources:
            self.add(source)

    def add(self, source: TeamSource) -> None:
        """Sync and search one more source from now on."""
        self.sources[source.name] = source
        self._connectors[source.name] = source.connect()

    def watch(self) -> None:
        """Start to sync in the background, and keep up with changes."""
        with background():
            self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        syncing = [sync.task for sync in self._syncs.values()]
        tasks = [*syncing, self._watching] if self._watching else syncing
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._vectors:
            await self._vectors.close()
        await self._database.close()

    async def sync(self, name: str, progress: Progress = no_progress) -> SourceStatus:
        """Sync a source to the end, after any sync that is under way."""
        await self._sync(name, progress)
        return (await self.statuses([name]))[0]

    async def embed(self, progress: Progress = no_progress) -> None:
        """Embed all that has been synced, as fast as the machine can. Raises `Failure`."""
        if self._vectors:
            await self._vectors.complete(list(self.sources), progress)

    async def put(self, name: str, entry: Entry, data: bytes) -> None:
        """Add or replace one document at once, as its source would list it. Raises `Failure`."""
        await self._new_sync(SourceStatus(name)).put(entry, data)

    async def remove(self, name: str, entry_id: str) -> None:
        """Take one document out at once."""
        await self._database.write(writes.remove_one, name, entry_id)

    async def drop(self, name: str) -> None:
        """Delete all that a source left, once it is no longer named."""
        await self._database.write(writes.drop_source, name)
        caches = self._connectors[MANUAL].cache.parent  # the source has no connector left to ask
        await asyncio.to_thread(shutil.rmtree, caches / name, ignore_errors=True)

    async def scrub(self) -> None:
        """Clear the words of deleted text off the disk."""
        await self._database.scrub()

    async def why_no_vectors(self) -> str:
        """Return what keeps the database from searching by meaning, and the fix, or ""."""
        return await self._database.why_no_vectors()

    @retry_if_damaged
    async def statuses(self, sources: Sequence[str]) -> list[SourceStatus]:
        known = await self._database.read(reads.statuses)
        return [known.get(name) or SourceStatus(name) for name in sources]

    async def skipped(self, status: SourceStatus) -> list[str]:
        """Return a sentence on each thing that a source's last sync left out."""
        return [*status.left_out, *await self._database.read(reads.skipped, status.name)]

    async def orphans(self) -> list[SourceStatus]:
        """Return the sources that the index holds, but the settings no longer name."""
        known = (await self._database.read(reads.statuses)).values()
        return [s for s in known if s.name not in self.sources and s.identity is not None]

    async def current(
        self, sources: Sequence[str], patience: float = PATIENCE_SECONDS
    ) -> list[SourceStatus]:
        """Return the sources that can be searched, after a sync of those that are new or small."""
        statuses = await self.statuses(sources)
        started = [self._start(s.name) for s in statuses if self._must_sync_before_search(s)]
        if started:
            left = max(sync.began for sync in started) + patience - time.monotonic()
            done, _ = await asyncio.wait([sync.task for sync in started], timeout=max(left, 0))
            for task in done:
                if error := task.result():
                    raise error
            statuses = await self.statuses(sources)
        return [status for status in statuses if self._is_current(status)]

    def _is_current(self, status: SourceStatus) -> bool:
        """Return False if what is stored under a source's name came from other options."""
        return status.identity == self.sources[status.name].identity

    def _must_sync_before_search(self, status: SourceStatus) -> bool:
        if not status.tried:
            return True
        is_first_use = status.name not in self._syncs
        if self._connectors[status.name].is_local and status.documents < _SMALL_FOLDER:
            return is_first_use or not self._database.is_shared
        return is_first_use and not self._is_current(status)

    def _is_due(self, status: SourceStatus) -> bool:
        interval = self._connectors[status.name].sync_seconds
        if status.failure:
            interval = min(interval, _RETRY_SECONDS)
        is_new = status.name not in self._syncs and not self._is_current(status)
        return is_new or time.time() >= status.tried + interval

    def _start(self, name: str, *, if_due: bool = False) -> _StartedSync:
        """Return the source's running sync, which is started if there is none."""

        async def sync() -> Unusable | None:
            try:
                await self._sync(name, if_due=if_due)
            except Unusable as error:
                log.warning("Could not sync %s. %s", name, error)
                return error  # not raised, since nobody may be waiting for it
            return None

        if name not in self._syncs or self._syncs[name].task.done():
            # A search waits for a folder. It only starts the first sync of a service.
            with nullcontext() if self._connectors[name].is_local else background():
                self._syncs[name] = _StartedSync(asyncio.create_task(sync()), time.monotonic())
        return self._syncs[name]

    @retry_if_damaged
    async def _sync(
        self, name: str, progress: Progress = no_progress, *, if_due: bool = False
    ) -> None:
        async with self._database.lease(f"source-{name}"):
            (status,) = await self.statuses([name])
            # Another worker may have synced it while this one waited for the lease.
            if not if_due or self._is_due(status) or not self._is_current(status):
                await self._new_sync(status).run(progress)

    def _new_sync(self, status: SourceStatus) -> Sync:
        source, fault_times = self.sources[status.name], self._fault_times[status.name]
        return Sync(self._database, self._parser, source, status, fault_times)

    async def _watch(self) -> None:
        if self.sources.keys() == {MANUAL}:
            await asyncio.sleep(_WATCH_SECONDS)  # so that a short command need not open the index
        while True:
            with suppress(Unusable):  # the next search reports it
                await self._catch_up()
                await self._clear_away()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _catch_up(self) -> None:
        """Start the syncs that are due, and the embedding. The manual waits for a search."""
        statuses = await self.statuses([name for name in self.sources if name != MANUAL])
        for status in filter(self._is_due, statuses):
            self._start(status.name, if_due=True)
        if self._vectors:
            self._vectors.follow(statuses)

    async def _clear_away(self) -> None:
        """Delete unused vectors, sources that have long been unnamed, and deleted text's words."""
        # In mid-sync, a document that has moved is in neither place, and needs its vectors.
        if self._vectors and all(sync.task.done() for sync in self._syncs.values()):
            await self._vectors.tidy()
        for status in await self.orphans():
            if 0 < status.tried < time.time() - _ORPHAN_SECONDS:
                await self.drop(status.name)
        if (began := time.monotonic()) > self._next_scrub:
            await self.scrub()
            self._next_scrub = began + (time.monotonic() - began) / _SCRUB_SHARE
