"""The index's tables, and what SQLite and Postgres must each provide.

A database only stores rows and proposes candidates. Words are split and passages ranked in Python,
so that both give the same results. Neither database's own ranking is used.

A passage's id is made of its source's number, its document's number and its position. So a source
or a document is a range of ids, and a search is held to them inside the full-text query. A document
that changes gets a new id. Position 0 holds no text, only the words of the document's name.
"""

import asyncio
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from graphs.errors import Failure
from graphs.sources.index.embeddings.encoder import Floats

T = TypeVar("T")
P = ParamSpec("P")

FORMAT = 1
"""Raise it when the tables, the readers or the words change. The index is then built afresh."""

POSITION_BITS, DOCUMENT_BITS = 20, 32
_FEW_DOCUMENTS = 16  # so few are searched one by one, however common the words
_LEASE_POLL_SECONDS = 0.2

# `terms.holders` counts the passages that have a term. `documents.embedded` names the model that
# has embedded all of a document. A row of `changes` gets its number when it is published.
TABLES = """
CREATE TABLE sources (
    name TEXT PRIMARY KEY, number BIGINT NOT NULL UNIQUE, last_document BIGINT NOT NULL DEFAULT 0,
    identity TEXT, tried BIGINT NOT NULL DEFAULT 0, synced BIGINT NOT NULL DEFAULT 0,
    failure TEXT NOT NULL DEFAULT '', left_out TEXT NOT NULL DEFAULT '[]',
    documents BIGINT NOT NULL DEFAULT 0, passages BIGINT NOT NULL DEFAULT 0,
    words BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE documents (
    id BIGINT PRIMARY KEY, source TEXT NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL,
    fingerprint TEXT NOT NULL, path TEXT NOT NULL, location TEXT NOT NULL, url TEXT NOT NULL,
    title TEXT NOT NULL, listed_title TEXT NOT NULL, author TEXT NOT NULL, own_author TEXT NOT NULL,
    modified TEXT NOT NULL, own_modified TEXT NOT NULL, notice TEXT NOT NULL,
    problem TEXT NOT NULL, embedded TEXT NOT NULL DEFAULT '', UNIQUE (source, key)
);
CREATE INDEX documents_by_url ON documents (url);
CREATE INDEX documents_by_path ON documents (source, path);
CREATE INDEX documents_by_fingerprint ON documents (fingerprint);
CREATE INDEX documents_with_problems ON documents (source) WHERE problem != '';
CREATE TABLE passages (
    id {integer} PRIMARY KEY, digest BIGINT NOT NULL, section TEXT NOT NULL, place TEXT NOT NULL,
    anchor TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, words TEXT NOT NULL
);
CREATE TABLE terms (
    term TEXT NOT NULL, source BIGINT NOT NULL, holders BIGINT NOT NULL, PRIMARY KEY (term, source)
){clustered};
CREATE TABLE vectors (
    digest BIGINT NOT NULL, model TEXT NOT NULL, vector {bytes} NOT NULL,
    PRIMARY KEY (digest, model)
);
CREATE TABLE changes (
    number BIGINT, source TEXT NOT NULL, key TEXT NOT NULL, path TEXT NOT NULL, url TEXT NOT NULL,
    fingerprint TEXT NOT NULL, kind TEXT NOT NULL
);
CREATE INDEX changes_by_number ON changes (number);
CREATE INDEX changes_by_url ON changes (url);
"""

Ids = NDArray[np.int64]


class Unusable(Failure):
    """The index's own database failed."""


class Damaged(Unusable):
    """The index was corrupt, and has been deleted."""


retry_if_damaged = retry(
    retry=retry_if_exception_type(Damaged), stop=stop_after_attempt(2), reraise=True
)
"""Decorates work that can start again on an empty index, which is only a cache."""


@dataclass(frozen=True)
class IndexPart:
    """The part of the index that a search may see, by the numbers of its sources and documents."""

    sources: Sequence[int]
    documents: Sequence[int] | None = None  # None stands for all of those sources' documents

    @property
    def is_few(self) -> bool:
        return self.documents is not None and len(self.documents) <= _FEW_DOCUMENTS


def passage_ids(document: int) -> tuple[int, int]:
    """Return the first and the last id that a document's rows can have."""
    return document << POSITION_BITS, ((document + 1) << POSITION_BITS) - 1


def parse_ids(listed: str | None) -> Ids:
    """Read ids that are joined by commas, which is far quicker than fetching a row for each."""
    return np.fromstring(listed or "", dtype=np.int64, sep=",")


def is_prefix(term: str) -> bool:
    """Return True for a lone Chinese character, which matches every pair that starts with it."""
    return len(term) == 1 and term >= "\u3400"


def with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data, 1).to_bytes(4)


def without_checksum(stored: object) -> bytes:
    """Return the data that `with_checksum` was given, or nothing if it is damaged."""
    if isinstance(stored, bytes) and with_checksum(stored[:-4]) == stored:
        return stored[:-4]
    return b""


class Transaction(ABC):
    """One transaction, whose methods block. In its SQL, `?` is a value and `IN ?` a list."""

    @abstractmethod
    def run(self, sql: str, *values: Any) -> list[Any]:
        """Run a statement, and return its rows if it has any."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def add_tokens(self, rows: Sequence[tuple[int, str]]) -> None:
        """Put each passage's id in the full-text index, under tokens that are joined by spaces."""

    @abstractmethod
    def forget(self, document: int, rows: Sequence[tuple[int, str]]) -> None:
        """Undo `add_tokens` and `add_neighbours` for a document."""

    @abstractmethod
    def request_scrub(self) -> None:
        """Note that some words are in no passage any more, so that `Database.scrub` clears them."""

    @abstractmethod
    def postings(self, groups: Sequence[Sequence[str]], part: IndexPart, limit: int) -> list[Ids]:
        """Return, for each group, the ids of up to `limit` passages that have all of its tokens."""

    @abstractmethod
    def add_neighbours(self, document: int, model: str, vectors: Floats) -> None:
        """Let `nearest` find a document's passages. A passage with no vector has a row of zeros."""

    @abstractmethod
    def has_neighbours(self, document: int) -> bool:
        """Return whether what `add_neighbours` stored is there and undamaged."""

    @abstractmethod
    def nearest(self, vector: Floats, model: str, part: IndexPart, limit: int) -> Ids:
        """Return the ids of the passages that are probably the nearest, in any order."""


class Database(ABC):
    """Runs functions of a `Transaction` in threads. Its methods raise `Unusable`.

    Writes have one thread of their own, so they take turns and no search waits behind them.
    """

    is_shared: bool  # by the workers of several machines

    def __init__(self) -> None:
        self._readers = ThreadPoolExecutor(3, "index-read")
        self._writer = ThreadPoolExecutor(1, "index-write")
        self._lease_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def read(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def job() -> T:
            with self._transaction(writes=False) as db:
                return function(db, *args, **kwargs)

        return await asyncio.wrap_future(self._readers.submit(job))

    async def write(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def job() -> T:
            with self._transaction(writes=True) as db:
                return function(db, *args, **kwargs)

        return await self._in_writer(job)

    @asynccontextmanager
    async def lease(self, name: str, *, wait: bool = True) -> AsyncIterator[bool]:
        """Keep other tasks and processes out of a job. A lease ends if its process dies.

        It yields True, or without `wait`, False if somebody else has the lease.
        """
        if not wait and self._lease_locks[name].locked():
            yield False
            return
        async with self._lease_locks[name]:
            try:
                is_held = await self._in_writer(self._acquire, name)
                while wait and not is_held:
                    await asyncio.sleep(_LEASE_POLL_SECONDS)
                    is_held = await self._in_writer(self._acquire, name)
                yield is_held
            finally:  # in the writer's thread, so after any write that was cancelled too late
                await asyncio.shield(self._in_writer(self._release, name))

    async def close(self) -> None:
        def close() -> None:
            self._readers.shutdown(cancel_futures=True)
            self._writer.shutdown()
            self._disconnect()

        await asyncio.to_thread(close)

    @abstractmethod
    async def scrub(self) -> None:
        """Clear the words of deleted text off the disk."""

    @abstractmethod
    async def why_no_vectors(self) -> str:
        """Return what keeps this database from searching by meaning, and the fix, or ""."""

    @abstractmethod
    def _transaction(self, *, writes: bool) -> AbstractContextManager[Transaction]: ...

    @abstractmethod
    def _acquire(self, lease: str) -> bool:
        """Take a lease and return True, unless another process has it."""

    @abstractmethod
    def _release(self, lease: str) -> None:
        """Give up a lease, if this process has it."""

    @abstractmethod
    def _disconnect(self) -> None: ...

    def _in_writer(self, function: Callable[..., T], *args: object) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._writer.submit(function, *args))
