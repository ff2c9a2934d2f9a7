"""Brings the index up to date with one source, of any type.

Each document is stored as soon as it has been read, even while a slow listing goes on, so it can be
searched early and a sync that is killed goes on from there.
Only a fault of the document's own bytes is stored with it. After any other, the version that the
index has stays, and the next sync tries again.
"""

import asyncio
import hashlib
import logging
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import NamedTuple

from graphs.errors import Failure
from graphs.reading.documents import MAX_BYTES, too_large
from graphs.reading.formats import is_document
from graphs.reading.workers import SLOTS, OutOfMemory, TimedOut, WorkerDied, in_worker
from graphs.sources.connectors.contract import Entry, Gone, Unavailable
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index.analysis import Analysis, analyse, unreadable
from graphs.sources.index.storage import writes
from graphs.sources.index.storage.database import Database, Unusable
from graphs.sources.index.storage.reads import SourceStatus
from graphs.sources.index.storage.writes import DocumentUpdate, KnownDocument
from graphs.text.phrases import counted

log = logging.getLogger(__name__)

_FETCHES = 6  # at once, for each source
_BATCH_SECONDS = 2  # a listing that takes longer is read in parts as it arrives
_PARSE_SECONDS = 600  # for one file
_REST_SECONDS = 10  # before a file that cost its worker is tried again; it grows each time
_FAULTS_IN_A_ROW = 20  # after these, the source is taken to be down
_WAITING_UPDATES = 32
_REMOVED_AT_ONCE = 100
_EMPTY = (
    "The folder is empty, so I kept its {}. Mount it again, or, if they are meant to go, put any "
    "document in it."
)


Progress = Callable[[int, int], None]
"""A function that is told how many things are done, and how many there are."""


def no_progress(done: int, total: int) -> None:
    """Show nothing."""


class _Rest(NamedTuple):
    """The pause for a file that has cost its worker."""

    until: float = 0
    faults: int = 0
    reason: str = ""


class Parser:
    """Reads files in worker processes, one for each core, which all sources share."""

    def __init__(self) -> None:
        # One of the workers' places for large jobs stays free for people's attachments.
        self._slots = asyncio.Semaphore(min(os.cpu_count() or 1, SLOTS, 3))
        self._rests: dict[str, _Rest] = {}  # by stamp

    async def parse(self, source: str, entry: Entry, data: bytes) -> Analysis:
        """Return a file's rows, or its own problem. A fault of this machine is `Unavailable`."""
        rest = self._rests.get(_stamp(entry), _Rest())
        if time.monotonic() < rest.until:
            raise Unavailable(rest.reason)
        try:
            async with self._slots:
                given = source, entry.path, entry.suffix, entry.title, data
                return await in_worker(analyse, *given, seconds=_PARSE_SECONDS, name=entry.path)
        except (WorkerDied, TimedOut, OutOfMemory) as error:
            until = time.monotonic() + _REST_SECONDS * (4 ** min(rest.faults, 6) - 1)
            self._rests[_stamp(entry)] = _Rest(until, rest.faults + 1, str(error))
            raise Unavailable(str(error)) from error
        except (OSError, ImportError) as error:
            raise Unavailable(
                f"{entry.path} could not be read on this machine ({error})."
            ) from error
        except Failure as failure:
            problem = str(failure)
        except Exception:  # one strange file must not cost the rest
            log.exception("Could not parse %s", entry.path)
            problem = f"{entry.path} could not be parsed. Save it again, or in another format."
        return _skipped(source, entry, problem)


class Sync:
    """One sync of one source. The caller holds the source's lease."""

    def __init__(
        self,
        database: Database,
        parser: Parser,
        source: TeamSource,
        status: SourceStatus,
        fault_times: dict[str, float],
    ) -> None:
        """`fault_times` says when each entry last failed to be fetched, and outlasts the sync."""
        self._database, self._parser, self._source, self._status = database, parser, source, status
        self._fault_times = fault_times
        self._name, self._connector = source.name, source.connect()
        self._known: dict[str, KnownDocument] = {}
        self._faults: list[str] = []
        self._faults_in_a_row = 0
        self._has_changed = False

    async def run(self, progress: Progress) -> None:
        """Sync to the end, and record the outcome in the source's status. Raises `Unusable`."""
        try:
            self._connector.cache.mkdir(parents=True, exist_ok=True)
            # Taken first, so that what an event adds during the listing is not pruned.
            self._known = await self._database.read(writes.known_documents, self._name)
            async with self._connector, aclosing(self._listing()) as batches:
                await self._update(batches, progress)
            failure = self._describe_faults()
        except Unusable:
            raise
        except Failure as error:
            failure = str(error)
        except Exception as error:
            log.exception("Could not sync %s", self._name)
            failure = f"Its connector failed with {type(error).__name__}. The log has the details."
        if failure and failure != self._status.failure:
            log.warning("Could not sync %s. %s", self._name, failure)
        # A small folder is looked at before each search, which should not cost a write each time.
        is_recent = time.time() < self._status.tried + self._connector.sync_seconds
        if self._has_changed or failure != self._status.failure or not is_recent:
            await self._database.write(writes.note_end, self._name, failure)

    async def put(self, entry: Entry, data: bytes) -> None:
        """Store one document. It needs no lease. Raises `Failure`."""
        self._known = await self._database.read(writes.known_documents, self._name, entry.id)
        await self._database.write(writes.save_one, self._name, await self._parsed(entry, data))

    @property
    def _is_down(self) -> bool:
        return self._faults_in_a_row >= _FAULTS_IN_A_ROW

    async def _listing(self) -> AsyncGenerator[list[Entry], None]:
        """Yield the entries in batches. Only a listing that comes to its end prunes."""
        entries: dict[str, Entry] = {}
        batch: list[Entry] = []
        identity, began = self._source.identity, time.monotonic()
        # What other options left under this name is hidden until it has been pruned.
        is_visible = self._status.identity == identity
        async with aclosing(self._connector.entries()) as listing:
            async for entry in listing:
                if entry.id in entries:
                    continue
                entries[entry.id] = entry
                batch.append(entry)
                if time.monotonic() < began + _BATCH_SECONDS:
                    continue
                if not (is_visible or self._known):  # nothing was left
                    await self._database.write(writes.note_listing, self._name, identity, [])
                    is_visible = True
                if is_visible:
                    yield batch
                    batch, began = [], time.monotonic()
        await self._prune(entries)
        yield batch

    async def _prune(self, entries: dict[str, Entry]) -> None:
        """Remove the documents that a complete listing did not name."""
        status, problems = self._status, self._connector.problems
        is_same = status.identity == self._source.identity
        if self._connector.is_local and is_same and status.documents > 1 and not entries:
            raise Unavailable(_EMPTY.format(counted(status.documents, "document")))
        stale = [
            known.id
            for key, known in self._known.items()
            # What another source left under this name goes before the name is searched again.
            if key not in entries or not (is_same or _is_same_version(known, entries[key]))
        ]
        for at in range(0, len(stale), _REMOVED_AT_ONCE):
            await self._database.write(writes.remove, self._name, stale[at : at + _REMOVED_AT_ONCE])
        removed = set(stale)
        self._known = {key: known for key, known in self._known.items() if known.id not in removed}
        if stale or not is_same or problems != list(status.left_out):
            self._has_changed = True
            identity = self._source.identity
            await self._database.write(writes.note_listing, self._name, identity, problems)

    async def _update(self, batches: AsyncIterator[list[Entry]], progress: Progress) -> None:
        """Fetch and parse the changed entries side by side, and store them as they come."""
        pending: asyncio.Queue[Entry] = asyncio.Queue()
        ready: asyncio.Queue[DocumentUpdate | None] = asyncio.Queue(_WAITING_UPDATES)
        failed_before: list[Entry] = []
        done = total = 0

        async def read() -> None:
            while True:
                entry = await pending.get()
                await ready.put(None if self._is_down else await self._read(entry))

        async def write() -> None:
            nonlocal done
            while True:
                batch = [await ready.get()]
                while not ready.empty():
                    batch.append(ready.get_nowait())
                if updates := [update for update in batch if update]:
                    await self._database.write(writes.save, self._name, updates)
                done += len(batch)
                progress(done, total)
                for _ in batch:
                    pending.task_done()

        try:
            async with asyncio.TaskGroup() as tasks:
                jobs = [tasks.create_task(read()) for _ in range(_FETCHES)]
                jobs.append(tasks.create_task(write()))
                async for listed in batches:
                    for entry in await asyncio.to_thread(self._changed, listed):
                        if entry.id in self._fault_times:
                            failed_before.append(entry)
                        else:
                            pending.put_nowait(entry)
                        total += 1
                        self._has_changed = True
                    progress(done, total)
                # Last and in turn, or a run of them would end every sync at the same place.
                for entry in sorted(failed_before, key=lambda each: self._fault_times[each.id]):
                    pending.put_nowait(entry)
                await pending.join()
                for running in jobs:
                    running.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    def _changed(self, entries: list[Entry]) -> list[Entry]:
        return [
            entry
            for entry in entries
            if entry.id not in self._known or self._known[entry.id].stamp != _stamp(entry)
        ]

    async def _read(self, entry: Entry) -> DocumentUpdate | None:
        """Fetch and parse an entry. Return None if there is nothing to store."""
        try:
            data = await self._fetch(entry)
        except Gone:
            if known := self._known.get(entry.id):
                await self._database.write(writes.remove, self._name, [known.id])
            return None
        except Unavailable as fault:
            self._faults.append(str(fault))
            self._faults_in_a_row += 1
            self._fault_times[entry.id] = time.monotonic()
            return None
        except Failure as failure:
            analysis = _skipped(self._name, entry, str(failure))
            return DocumentUpdate(entry, _stamp(entry), "", analysis, self._connector.is_local)
        self._faults_in_a_row = 0
        self._fault_times.pop(entry.id, None)
        try:
            return await self._parsed(entry, data)
        except Unavailable as fault:
            self._faults.append(str(fault))
            return None

    async def _fetch(self, entry: Entry) -> bytes:
        if not is_document(entry.path + entry.suffix):
            raise Failure(
                f"{entry.path} is not a kind of file that I read. "
                "Save it as PDF, docx, HTML or text."
            )
        if (entry.size or 0) > MAX_BYTES:
            raise too_large(entry.path)
        return await self._connector.fetch(entry)

    async def _parsed(self, entry: Entry, data: bytes) -> DocumentUpdate:
        """Return what to store. Bytes that the index has already are not parsed again."""
        stamp, known = _stamp(entry), self._known.get(entry.id)
        fingerprint = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()[:32]
        same = (fingerprint, entry.path, entry.title)
        analysis = None
        if not known or (known.fingerprint, known.path, known.listed_title) != same:
            analysis = await self._parser.parse(self._name, entry, data)
        return DocumentUpdate(entry, stamp, fingerprint, analysis, self._connector.is_local)

    def _describe_faults(self) -> str:
        if not self._faults:
            return ""
        which = "Some documents" if self._is_down else counted(len(self._faults), "document")
        return f"{which} could not be read, and will be tried again. {self._faults[0]}"


def _skipped(source: str, entry: Entry, problem: str) -> Analysis:
    log.warning("Skipped: %s", problem)
    return unreadable(source, entry.path, entry.title, problem)


def _stamp(entry: Entry) -> str:
    """Return a hash of the entry's version, a space, and a hash of all that it says.

    Stamps are stored, so a change to `Entry`'s fields has every document fetched again.
    """
    parts = (entry.version.encode(errors="replace"), repr(entry).encode(errors="replace"))
    return " ".join(hashlib.blake2b(part, digest_size=8).hexdigest() for part in parts)


def _is_same_version(known: KnownDocument, entry: Entry) -> bool:
    return known.stamp.partition(" ")[0] == _stamp(entry).partition(" ")[0]
