"""The index in a schema of its own on Postgres, where every worker searches the same one.

A lease is an advisory lock on the connection that writes, so a worker that has lost its lease can
write nothing more. The server closes that connection if the worker falls silent.
"""

import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from graphs.sources.index.embeddings.encoder import Floats
from graphs.sources.index.storage.database import (
    DOCUMENT_BITS,
    FORMAT,
    POSITION_BITS,
    TABLES,
    Database,
    Ids,
    IndexPart,
    Transaction,
    Unusable,
    is_prefix,
    parse_ids,
    passage_ids,
)

SCHEMA = f"footnote_index_{FORMAT}"
LEASE_SECONDS = 60.0
NO_EXTENSION = (
    "Postgres lacks the pgvector extension. Install it on the server (on Debian, the package "
    "postgresql-VERSION-pgvector), have an administrator run `CREATE EXTENSION vector` in this "
    "database, and restart Footnote."
)

_TABLES = f"""
CREATE SCHEMA {SCHEMA};
SET LOCAL search_path TO {SCHEMA};
{TABLES.format(integer="BIGINT", bytes="BYTEA", clustered="")}
CREATE TABLE tokens (id BIGINT PRIMARY KEY, tokens TSVECTOR NOT NULL);
CREATE INDEX ON tokens USING gin (tokens) WITH (gin_pending_list_limit = 256)
"""
_NEIGHBOURS = """
CREATE TABLE neighbours (id BIGINT PRIMARY KEY, model TEXT NOT NULL, embedding VECTOR NOT NULL)
"""
_LOCKS = 0x666E6978  # the first half of each lock's key
_WRITING = 0  # the second half, where it is no lease
_MAX_INDEXED_DIMENSIONS = 2000  # pgvector's limit; longer vectors are compared one by one
_OF_DOCUMENTS = (
    f"JOIN unnest(?::bigint[]) AS document ON id >= document << {POSITION_BITS} "
    f"AND id < (document + 1) << {POSITION_BITS}"
)

Connection = psycopg.Connection[tuple[Any, ...]]


class PostgresDatabase(Database):
    """Opens two connections when they are first needed: one reads, and one writes."""

    is_shared = True

    def __init__(self, url: str) -> None:
        self._url = url
        self._connections: dict[str, Connection] = {}
        self._turns = {"read": threading.Lock(), "write": threading.Lock()}
        self._leases: set[str] = set()
        self._has_vectors = False
        self._closed = threading.Event()
        threading.Thread(target=self._renew, name="index-lease", daemon=True).start()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connection("read") as connection, connection.transaction():
            yield _Transaction(connection, self._has_vectors)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._connection("write") as connection, connection.transaction():
            connection.execute(f"SELECT pg_advisory_xact_lock({_LOCKS}, {_WRITING})")
            yield _Transaction(connection, self._has_vectors)

    def acquire(self, lease: str) -> bool:
        with self._connection("write") as connection:
            taken = connection.execute(f"SELECT pg_try_advisory_lock({_key(lease)})").fetchall()
            if taken[0][0]:
                self._leases.add(lease)
        return bool(taken[0][0])

    def release(self, lease: str) -> None:
        with self._turns["write"], suppress(psycopg.Error):  # it went with the connection
            self._leases.discard(lease)
            self._connections["write"].execute(f"SELECT pg_advisory_unlock({_key(lease)})")

    def scrub(self) -> bool:
        return False  # left to Postgres's own vacuum

    def why_no_vectors(self) -> str:
        if not self._connections:
            with self._connection("read"):
                pass
        return "" if self._has_vectors else NO_EXTENSION

    def close(self) -> None:
        self._closed.set()
        for role, connection in list(self._connections.items()):
            with self._turns[role]:
                connection.close()

    @contextmanager
    def _connection(self, role: str) -> Iterator[Connection]:
        with self._turns[role]:
            try:
                if not _is_alive(self._connections.get(role)):
                    if role == "write" and self._leases:
                        raise Unusable("The connection to Postgres was lost during the sync.")
                    self._connections[role] = self._connect(role)
                yield self._connections[role]
            except psycopg.Error as error:
                cause = str(error).partition("\n")[0]
                raise Unusable(
                    f"The index of documents cannot be used ({cause}). Check DATABASE_URL."
                ) from error

    def _connect(self, role: str) -> Connection:
        connection = psycopg.connect(
            self._url,
            autocommit=True,
            connect_timeout=10,
            application_name="footnote-index",
            prepare_threshold=None,  # the best plan depends on the words
        )
        try:
            self._prepare(connection, role)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: Connection, role: str) -> None:
        def value(sql: str) -> Any:
            return (connection.execute(sql).fetchone() or [None])[0]

        with connection.transaction():
            connection.execute(f"SELECT pg_advisory_xact_lock({_LOCKS}, {_WRITING})")
            # It may not be installed, or this role may not add it.
            with suppress(psycopg.DatabaseError), connection.transaction():
                connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
            home = value(
                "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname='vector'"
            )
            if not value(f"SELECT to_regnamespace('{SCHEMA}')"):
                connection.execute(_TABLES)
                for earlier in range(1, FORMAT):
                    connection.execute(f"DROP SCHEMA IF EXISTS footnote_index_{earlier} CASCADE")
            connection.execute(f"SET search_path TO {SCHEMA}, {home or 'pg_catalog'}")
            if home and not value(f"SELECT to_regclass('{SCHEMA}.neighbours')"):
                connection.execute(_NEIGHBOURS)
        self._has_vectors = bool(home)
        # With a LIMIT, the planner would hope to meet a rare word early in a scan.
        settings = {"jit": "off", "enable_seqscan": "off"} if role == "read" else {}
        if role == "write":
            names = ("idle_session_timeout", "idle_in_transaction_session_timeout")
            settings = dict.fromkeys(names, str(int(LEASE_SECONDS * 1000)))
        elif home:
            connection.execute("SELECT '[1]'::vector")  # loads the library, with its settings
            settings |= {"hnsw.ef_search": "200", "hnsw.iterative_scan": "relaxed_order"}
        for name, setting in settings.items():  # older servers lack some
            connection.execute(
                "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s",
                (setting, name),
            )

    def _renew(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 4):
            with self._turns["write"]:
                _is_alive(self._connections.get("write"))


class _Transaction(Transaction):
    def __init__(self, connection: Connection, has_vectors: bool) -> None:
        self._connection, self._has_vectors = connection, has_vectors

    def run(self, sql: str, *values: Any) -> list[Any]:
        cursor = self._connection.execute(_translated(sql), values)
        return cursor.fetchall() if cursor.description else []

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.cursor().executemany(_translated(sql), rows)

    def add_tokens(self, rows: Sequence[tuple[int, str]]) -> None:
        sql = "INSERT INTO tokens VALUES (?, array_to_tsvector(string_to_array(?, ' ')))"
        self.run_many(sql, rows)

    def forget(self, document: int, rows: Sequence[tuple[int, str]]) -> None:
        self.run("DELETE FROM tokens WHERE id BETWEEN ? AND ?", *passage_ids(document))
        if self._has_vectors:
            self.run("DELETE FROM neighbours WHERE id BETWEEN ? AND ?", *passage_ids(document))

    def note_lost_terms(self) -> None:
        pass

    def holders(self, groups: Sequence[Sequence[str]], reach: IndexPart, limit: int) -> list[Ids]:
        queries = [" & ".join(f"'{t}':*" if is_prefix(t) else f"'{t}'" for t in g) for g in groups]
        rows = self.run(
            f"WITH reached AS {_reached('tokens', reach)} SELECT ("
            "  SELECT string_agg(id::text, ',') FROM ("
            "    SELECT id FROM reached WHERE tokens @@ query::tsquery LIMIT ?) AS found"
            ") FROM unnest(?::text[]) WITH ORDINALITY AS asked (query, place) ORDER BY place",
            list(reach.sources if reach.documents is None else reach.documents),
            limit,
            queries,
        )
        return [parse_ids(listed) for (listed,) in rows]

    def add_neighbours(self, document: int, model: str, vectors: Floats) -> None:
        size, (first, last) = vectors.shape[1], passage_ids(document)
        index = f"neighbours_{size}"
        if size <= _MAX_INDEXED_DIMENSIONS and not self.run("SELECT to_regclass(?)", index)[0][0]:
            self.run(
                f"CREATE INDEX {index} ON neighbours USING hnsw ((embedding::vector({size})) "
                f"vector_cosine_ops) WHERE vector_dims(embedding) = {size}"
            )
        self.run("DELETE FROM neighbours WHERE id BETWEEN ? AND ?", first, last)
        self.run_many(
            "INSERT INTO neighbours VALUES (?, ?, ?::vector)",
            [(n, model, _literal(row)) for n, row in enumerate(vectors, first + 1) if row.any()],
        )

    def has_neighbours(self, document: int) -> bool:
        sql = "SELECT id FROM neighbours WHERE id BETWEEN ? AND ? LIMIT 1"
        return bool(self.run(sql, *passage_ids(document)))

    def nearest(self, vector: Floats, model: str, reach: IndexPart, limit: int) -> Ids:
        size = len(vector)
        ((listed,),) = self.run(
            f"WITH reached AS {_reached('neighbours', reach)} SELECT string_agg(id::text, ',') "
            f"FROM (SELECT id FROM reached WHERE vector_dims(embedding) = {size} AND model = ? "
            f"ORDER BY embedding::vector({size}) <=> ?::vector LIMIT ?) AS found",
            list(reach.sources if reach.documents is None else reach.documents),
            model,
            _literal(vector),
            limit,
        )
        return parse_ids(listed)


def _reached(table: str, reach: IndexPart) -> str:
    """Return the rows that a search may see, as the body of a `WITH` that takes one list."""
    if reach.is_few:
        return f"MATERIALIZED (SELECT {table}.* FROM {table} {_OF_DOCUMENTS})"
    bits = POSITION_BITS + DOCUMENT_BITS * (reach.documents is None)
    return f"NOT MATERIALIZED (SELECT * FROM {table} WHERE id >> {bits} IN ?)"


def _translated(sql: str) -> bytes:
    return sql.replace("IN ?", "= ANY(?)").replace("?", "%s").encode()


def _literal(vector: Floats) -> str:
    return f"[{','.join(f'{value:.4f}' for value in vector.tolist())}]"


def _key(lease: str) -> str:
    return f"{_LOCKS}, {zlib.crc32(lease.encode()) >> 1 or 1}"


def _is_alive(connection: Connection | None) -> bool:
    with suppress(psycopg.Error):
        return bool(connection and connection.execute("SELECT 1"))
    return False
