"""What the index needs of a database. Everything here blocks.

A database only stores rows and proposes candidates. Words are split and passages ranked in Python,
so that SQLite and Postgres give the same results.

A passage's id is made of its source's number, its document's number and its position. So a source
or a document is a range of ids, and a search is held to them inside the full-text query. A document
that changes gets a new id. Position 0 holds no text, only the words of the document's name.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.errors import Failure
from graphs.sources.index.embeddings.encoder import Floats

FORMAT = 1
"""Raise it when the tables, the readers or the words change. The index is then built afresh."""

POSITION_BITS, DOCUMENT_BITS = 20, 32
FEW_DOCUMENTS = 16  # these are gone through one by one, however common the words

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
    """The index was corrupt and has been deleted. It is only a cache, so the caller tries again."""


@dataclass(frozen=True)
class IndexPart:
    """The part of the index that a search may see."""

    sources: Sequence[int]
    documents: Sequence[int] | None = None  # if it is given, only these of those sources

    @property
    def is_few(self) -> bool:
        return self.documents is not None and len(self.documents) <= FEW_DOCUMENTS


def passage_ids(document: int) -> tuple[int, int]:
    """Return the first and the last id that a document's rows can have."""
    return document << POSITION_BITS, ((document + 1) << POSITION_BITS) - 1


def parse_ids(listed: str | None) -> Ids:
    return np.fromstring(listed or "", dtype=np.int64, sep=",")


def is_prefix(term: str) -> bool:
    """Return whether it is a lone Chinese character, which matches the pairs that it opens."""
    return len(term) == 1 and term >= "\u3400"


class Transaction(ABC):
    """One transaction. In its SQL, `?` stands for a value and `IN ?` for a list."""

    @abstractmethod
    def run(self, sql: str, *values: Any) -> list[Any]:
        """Return the statement's rows, if it has any."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def add_tokens(self, rows: Sequence[tuple[int, str]]) -> None:
        """Put each passage's id in the full-text index, under tokens that are joined by spaces."""

    @abstractmethod
    def forget(self, document: int, rows: Sequence[tuple[int, str]]) -> None:
        """Undo `add_tokens` and `add_neighbours` for a document."""

    @abstractmethod
    def note_lost_terms(self) -> None:
        """Note that some tokens no longer stand in any passage of their source."""

    @abstractmethod
    def holders(self, groups: Sequence[Sequence[str]], reach: IndexPart, limit: int) -> list[Ids]:
        """Return, for each group, up to `limit` passages that have all of its tokens."""

    @abstractmethod
    def add_neighbours(self, document: int, model: str, vectors: Floats) -> None:
        """Let `nearest` find a document's passages. One that has no vector has a row of zeros."""

    @abstractmethod
    def has_neighbours(self, document: int) -> bool:
        """Return whether what `add_neighbours` stored is there and undamaged."""

    @abstractmethod
    def nearest(self, vector: Floats, model: str, reach: IndexPart, limit: int) -> Ids:
        """Return passages that are probably the nearest, in any order."""


class Database(ABC):
    is_shared: bool  # by the workers of several machines

    @abstractmethod
    def read(self) -> AbstractContextManager[Transaction]:
        """Raises `Unusable`."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Transaction]:
        """Writers take turns. Raises `Unusable`."""

    @abstractmethod
    def acquire(self, lease: str) -> bool:
        """Take a lease unless another process has it. It ends if this process dies."""

    @abstractmethod
    def release(self, lease: str) -> None: ...

    @abstractmethod
    def scrub(self) -> bool:
        """Take one short step in clearing lost terms off the disk. Return whether more remain."""

    @abstractmethod
    def why_no_vectors(self) -> str:
        """Return what keeps this database from searching by meaning, and the fix, or ""."""

    @abstractmethod
    def close(self) -> None: ...
