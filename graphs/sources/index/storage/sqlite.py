"""The index in one SQLite file, with FTS5.

FTS5 keeps no counts or positions here: it only lists the passages that have a token. Neighbours are
found in memory, among the signs of the vectors, which take 48 bytes a passage with the default
model.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray

from graphs.sources.index.embeddings.encoder import Floats
from graphs.sources.index.storage.database import (
    DOCUMENT_BITS,
    FORMAT,
    POSITION_BITS,
    TABLES,
    Damaged,
    Database,
    Ids,
    IndexPart,
    Transaction,
    Unusable,
    is_prefix,
    parse_ids,
    passage_ids,
    with_checksum,
    without_checksum,
)

_SCHEMA = f"""
{TABLES.format(integer="INTEGER", bytes="BLOB", clustered=" WITHOUT ROWID")}
CREATE VIRTUAL TABLE tokens USING fts5 (
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
CREATE TABLE signs (document INTEGER PRIMARY KEY, model TEXT NOT NULL, bits BLOB NOT NULL);
PRAGMA user_version = {FORMAT}
"""
_SHORTLIST = 1500  # the nearest by signs alone, which are then compared with the query's values
_VACUUM_BYTES = 32_000_000  # a larger file would keep deletions waiting too long
_SCRUB_PAGES = 500  # of the full-text index, in one transaction
_RELOAD_SHARE = 1 / 20  # of the time, at most, goes on reading signs that keep changing


@dataclass(frozen=True)
class _Signs:
    """The signs of one source's vectors, a bit for each dimension."""

    ids: Ids
    bits: NDArray[np.uint64]  # a column for each passage
    revision: int
    kept_until: float  # before this time, they serve even if the revision has moved on


class SqliteDatabase(Database):
    is_shared = False

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.path = folder / f"sources-{FORMAT}.sqlite"
        self._signs: dict[tuple[int, str], _Signs] = {}
        self._leases: dict[str, BaseFileLock] = {}

    async def scrub(self) -> None:
        """Merge FTS5's segments, since it only marks a token as deleted until then."""
        while await self._in_writer(self._scrub_some):  # other writes get a turn in between
            pass

    async def why_no_vectors(self) -> str:
        return ""

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Transaction]:
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield _Transaction(connection, self._signs)
            connection.execute("COMMIT")

    def _acquire(self, lease: str) -> bool:
        lock = FileLock(self.path.with_name(f"{quote(lease, safe='')}.lease"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise _unusable(error) from error
        self._leases[lease] = lock
        return True

    def _release(self, lease: str) -> None:
        if lock := self._leases.pop(lease, None):
            lock.release()

    def _disconnect(self) -> None:
        for lease in list(self._leases):
            self._release(lease)

    def _scrub_some(self) -> bool:
        """Take one short step of a scrub that was requested, and return whether more remain."""
        with self._transaction(writes=False) as db:
            if not db.run("SELECT 1 FROM sqlite_master WHERE name = 'scrub_owed'"):
                return False
        with self._transaction(writes=True) as db:
            ((before,),) = db.run("SELECT total_changes()")
            db.run("INSERT INTO tokens (tokens, rank) VALUES ('merge', ?)", -_SCRUB_PAGES)
            ((after,),) = db.run("SELECT total_changes()")
            if after - before >= 2:  # FTS5's sign that it found something to merge
                return True
            db.run("DROP TABLE IF EXISTS scrub_owed")
        if self.path.stat().st_size <= _VACUUM_BYTES:
            with self._connection() as connection:
                connection.execute("VACUUM")  # rearranging a page can leave a stray copy in it
        return False

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute("PRAGMA secure_delete = ON")
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    self._create(db)
                yield db
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORR", "SQLITE_NOTADB")):
                self._delete(f"{self.path.name}*")
                raise Damaged("The index was damaged, and is being built again.") from error
            raise _unusable(error) from error

    def _create(self, db: sqlite3.Connection) -> None:
        """Make the tables, and delete the files of earlier formats."""
        with FileLock(self.path.with_name("creation.lease")):
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_SCHEMA}; COMMIT")
                self._signs.clear()
                self._delete(f"{'[0-9a-f]' * 12}-[0-9].*")  # one for each folder, before 0.2
                for earlier in range(1, FORMAT):
                    self._delete(f"sources-{earlier}.*")

    def _delete(self, pattern: str) -> None:
        for file in self.path.parent.glob(pattern):
            file.unlink(missing_ok=True)


class _Transaction(Transaction):
    def __init__(self, db: sqlite3.Connection, signs: dict[tuple[int, str], _Signs]) -> None:
        self._db, self._signs = db, signs

    def run(self, sql: str, *values: Any) -> list[Any]:
        sql = sql.replace("IN ?", "IN (SELECT value FROM json_each(?))")
        given = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return self._db.execute(sql, given).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._db.executemany(sql, rows)

    def add_tokens(self, rows: Sequence[tuple[int, str]]) -> None:
        self.run_many("INSERT INTO tokens (rowid, terms) VALUES (?, ?)", rows)

    def forget(self, document: int, rows: Sequence[tuple[int, str]]) -> None:
        self.run_many("INSERT INTO tokens (tokens, rowid, terms) VALUES ('delete', ?, ?)", rows)
        self.run("DELETE FROM signs WHERE document = ?", document)

    def request_scrub(self) -> None:
        self.run("CREATE TABLE IF NOT EXISTS scrub_owed (unused)")  # its presence is the note

    def postings(self, groups: Sequence[Sequence[str]], part: IndexPart, limit: int) -> list[Ids]:
        scopes: list[tuple[str, Sequence[Any]]]
        if part.documents is None:
            scopes = [(f"rowid >> {POSITION_BITS + DOCUMENT_BITS} IN ?", [list(part.sources)])]
        elif part.is_few:
            scopes = [("rowid BETWEEN ? AND ?", passage_ids(each)) for each in part.documents]
        else:
            scopes = [(f"rowid >> {POSITION_BITS} IN ?", [list(part.documents)])]

        found = []
        for group in groups:
            # Quoted, so that no word is an operator.
            match = " ".join(f'"{token}"*' if is_prefix(token) else f'"{token}"' for token in group)
            lists = [self._matching(match, scope, values, limit) for scope, values in scopes]
            found.append(parse_ids(",".join(filter(None, lists))))
        return found

    def add_neighbours(self, document: int, model: str, vectors: Floats) -> None:
        bits = with_checksum(_signs_of(vectors).tobytes())
        self.run("INSERT OR REPLACE INTO signs VALUES (?, ?, ?)", document, model, bits)

    def has_neighbours(self, document: int) -> bool:
        rows = self.run("SELECT bits FROM signs WHERE document = ?", document)
        return any(without_checksum(bits) for (bits,) in rows)

    def nearest(self, vector: Floats, model: str, part: IndexPart, limit: int) -> Ids:
        (wanted,) = _signs_of(vector[None])
        lists = []
        for source in part.sources:
            signs = self._signs_in(source, model, len(wanted))
            ids, bits = signs.ids, signs.bits
            if part.documents is not None:
                rows = _rows_of(ids, part.documents)
                ids, bits = ids[rows], bits[:, rows]
            rows = _least_different(bits, wanted)
            lists.append((ids[rows], bits[:, rows].T))
        ids, bits = (np.concatenate(parts) for parts in zip(*lists, strict=True))
        # The query's values against each passage's signs say more than signs against signs.
        ones = np.unpackbits(np.ascontiguousarray(bits).view(np.uint8), axis=1, count=len(vector))
        return ids[np.argsort(-(ones.astype(np.float32) @ vector))[:limit]]

    def _matching(self, match: str, scope: str, values: Sequence[Any], limit: int) -> str:
        """Return the ids that FTS5 finds under the condition `scope`, joined by commas."""
        found = f"SELECT rowid AS id FROM tokens WHERE tokens MATCH ? AND {scope} LIMIT ?"
        ((ids,),) = self.run(f"SELECT group_concat(id) FROM ({found})", match, *values, limit)
        return str(ids or "")

    def _signs_in(self, source: int, model: str, width: int) -> _Signs:
        """Return a source's signs, read again if they have changed. Damaged ones are left out."""
        ((revision,),) = self.run("SELECT revision FROM sources WHERE number = ?", source)
        known, began = self._signs.get((source, model)), time.monotonic()
        if known and (known.revision == revision or began < known.kept_until):
            return known
        rows = self.run(
            "SELECT document, bits FROM signs WHERE document BETWEEN ? AND ? AND model = ?",
            source << DOCUMENT_BITS,
            ((source + 1) << DOCUMENT_BITS) - 1,
            model,
        )
        whole = {document: bits for document, stored in rows if (bits := without_checksum(stored))}
        counts = np.array([len(bits) // (8 * width) for bits in whole.values()], dtype=np.int64)
        firsts = (np.array(list(whole), dtype=np.int64) << POSITION_BITS) + 1
        columns = np.frombuffer(b"".join(whole.values()), dtype=np.uint64).reshape(-1, width).T
        spent = time.monotonic() - began
        kept_until = began + spent / _RELOAD_SHARE if counts.sum() > 10 * _SHORTLIST else 0
        signs = _Signs(_runs(firsts, counts), columns.copy(), revision, kept_until)
        self._signs[source, model] = signs
        return signs


def _signs_of(vectors: Floats) -> NDArray[np.uint64]:
    """Return a row of 64-bit words for each vector, with a 1 for each positive value."""
    padded = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    return np.packbits(padded, axis=1).view(np.uint64)


def _least_different(bits: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Return the columns of `bits` that differ from `wanted` in the fewest signs."""
    if bits.shape[1] <= _SHORTLIST:
        return np.arange(bits.shape[1])
    differences = np.zeros(bits.shape[1], dtype=np.uint16)
    for row, word in zip(bits, wanted, strict=True):
        differences += np.bitwise_count(row ^ word)
    most = np.partition(differences, _SHORTLIST)[_SHORTLIST]
    rows = np.flatnonzero(differences <= most)
    return rows[np.argsort(differences[rows], kind="stable")[:_SHORTLIST]]


def _rows_of(ids: Ids, documents: Sequence[int]) -> Ids:
    """Return where these documents' passages stand in `ids`, which are in rising order."""
    numbers = np.array(documents, dtype=np.int64)
    starts, ends = (np.searchsorted(ids, n << POSITION_BITS) for n in (numbers, numbers + 1))
    return _runs(starts, ends - starts)


def _runs(firsts: Ids, counts: Ids) -> Ids:
    """Return `counts[n]` consecutive numbers from each `firsts[n]`."""
    runs: Ids = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return runs


def _unusable(error: Exception) -> Unusable:
    reason = getattr(error, "strerror", None) or error
    return Unusable(
        f"The index of documents cannot be used ({reason}). "
        "Check that DATA_DIR is writable and has free space."
    )
