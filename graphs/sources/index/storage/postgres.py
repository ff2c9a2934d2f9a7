"""The index in a schema of its own on Postgres, where every worker searches the same one.

A lease is an advisory lock on the connection that writes, so a worker that has lost its lease can
write nothing more. The server closes that connection if the worker falls silent.
"""

import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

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
_TAKE_TURN_TO_WRITE = f"SELECT pg_advisory_xact_lock({_LOCKS}, 0)"  # no lease has the key 0
_MAX_INDEXED_DIMENSIONS = 2000  # pgvector's limit; longer vectors are compared one by one
_OF_DOCUMENTS = (
    f"JOIN unnest(?::bigint[]) AS document ON id >= document << {POSITION_BITS} "
    f"AND id < (document + 1) << {POSITION_BITS}"
)

Connection = psycopg.Connection[tuple[Any, ...]]
Purpose = Literal["read", "write"]


class PostgresDatabase(Database):
    """Opens two connections when they are first needed: one reads, and one writes."""

    is_shared = True

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        self._connections: dict[Purpose, Connection] = {}
        self._locks = {"read": threading.Lock(), "write": threading.Lock()}
        self._leases: set[str] = set()
        self._has_vectors = False
        self._closed = threading.Event()
        threading.Thread(target=self._keep_leases_alive, name="index-lease", daemon=True).start()

    async def scrub(self) -> None:
        """Leave it to Postgres's own vacuum."""

    async def why_no_vectors(self) -> str:
        if not self._connections:
            await self.read(lambda _: None)  # connecting finds out
        return "" if self._has_vectors else NO_EXTENSION

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Transaction]:
        purpose: Purpose = "write" if writes else "read"
        with self._connection(purpose) as connection, connection.transaction():
            if writes:
                connection.execute(_TAKE_TURN_TO_WRITE)
            yield _Transaction(connection, self._has_vectors)

    def _acquire(self, lease: str) -> bool:
        with self._connection("write") as connection:
            if _value(connection, f"SELECT pg_try_advisory_lock({_key(lease)})"):
                self._leases.add(lease)
        return lease in self._leases

    def _release(self, lease: str) -> None:
        if lease in self._leases:
            with self._locks["write"], suppress(psycopg.Error):  # it went with the connection
                self._leases.remove(lease)
                self._connections["write"].execute(f"SELECT pg_advisory_unlock({_key(lease)})")

    def _disconnect(self) -> None:
        self._closed.set()
        for purpose, connection in list(self._connections.items()):
            with self._locks[purpose]:
                connection.close()

    @contextmanager
    def _connection(self, purpose: Purpose) -> Iterator[Connection]:
        with self._locks[purpose]:
            try:
                if not _is_alive(self._connections.get(purpose)):
                    if purpose == "write" and self._leases:
                        raise Unusable("The connection to Postgres was lost during the sync.")
                    self._connections[purpose] = self._connect(purpose)
                yield self._connections[purpose]
            except psycopg.Error as error:
                cause = str(error).partition("\n")[0]
                raise Unusable(
                    f"The index of documents cannot be used ({cause}). Check DATABASE_URL."
                ) from error

    def _connect(self, purpose: Purpose) -> Connection:
        connection = psycopg.connect(
            self._url,
            autocommit=True,
            connect_timeout=10,
            application_name="footnote-index",
            prepare_threshold=None,  # the best plan depends on the words
        )
        try:
            self._has_vectors = _prepare_schema(connection)
            _configure(connection, purpose, self._has_vectors)
        except BaseException:
            connection.close()
            raise
        return connection

    def _keep_leases_alive(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 4):
            with self._locks["write"]:
                _is_alive(self._connections.get("write"))


def _prepare_schema(connection: Connection) -> bool:
    """Create and select the schema, and return whether the server has pgvector."""
    with connection.transaction():
        connection.execute(_TAKE_TURN_TO_WRITE)
        # It may not be installed, or this account may not add it.
        with suppress(psycopg.DatabaseError), connection.transaction():
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        vector_schema = _value(
            connection, "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname='vector'"
        )
        if not _value(connection, f"SELECT to_regnamespace('{SCHEMA}')"):
            connection.execute(_TABLES)
            for earlier in range(1, FORMAT):
                connection.execute(f"DROP SCHEMA IF EXISTS footnote_index_{earlier} CASCADE")
        connection.execute(f"SET search_path TO {SCHEMA}, {vector_schema or 'pg_catalog'}")
        if vector_schema and not _value(connection, f"SELECT to_regclass('{SCHEMA}.neighbours')"):
            connection.execute(_NEIGHBOURS)
    return bool(vector_schema)


def _configure(connection: Connection, purpose: Purpose, has_vectors: bool) -> None:
    if purpose == "write":
        names = ("idle_session_timeout", "idle_in_transaction_session_timeout")
        settings = dict.fromkeys(names, str(int(LEASE_SECONDS * 1000)))
    else:
        # With a LIMIT, the planner would hope to meet a rare word early in a scan.
        settings = {"jit": "off", "enable_seqscan": "off"}
        if has_vectors:
            connection.execute("SELECT '[1]'::vector")  # loads the library, with its settings
            settings |= {"hnsw.ef_search": "200", "hnsw.iterative_scan": "relaxed_order"}
    for name, setting in settings.items():  # older servers lack some
        connection.execute(
            "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s", (setting, name)
        )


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

    def request_scrub(self) -> None:
        """There is nothing to note, since Postgres is not scrubbed."""

    def postings(self, groups: Sequence[Sequence[str]], part: IndexPart, limit: int) -> list[Ids]:
        visible, numbers = _visible_rows("tokens", part)
        rows = self.run(
            f"WITH visible AS {visible} SELECT ("
            "  SELECT string_agg(id::text, ',') FROM ("
            "    SELECT id FROM visible WHERE tokens @@ query::tsquery LIMIT ?) AS found"
            ") FROM unnest(?::text[]) WITH ORDINALITY AS asked (query, place) ORDER BY place",
            numbers,
            limit,
            list(map(_tsquery, groups)),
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
            [
                (n, model, _vector_text(row))
                for n, row in enumerate(vectors, first + 1)
                if row.any()
            ],
        )

    def has_neighbours(self, document: int) -> bool:
        sql = "SELECT id FROM neighbours WHERE id BETWEEN ? AND ? LIMIT 1"
        return bool(self.run(sql, *passage_ids(document)))

    def nearest(self, vector: Floats, model: str, part: IndexPart, limit: int) -> Ids:
        size = len(vector)
        visible, numbers = _visible_rows("neighbours", part)
        ((listed,),) = self.run(
            f"WITH visible AS {visible} SELECT string_agg(id::text, ',') "
            f"FROM (SELECT id FROM visible WHERE vector_dims(embedding) = {size} AND model = ? "
            f"ORDER BY embedding::vector({size}) <=> ?::vector LIMIT ?) AS found",
            numbers,
            model,
            _vector_text(vector),
            limit,
        )
        return parse_ids(listed)


def _visible_rows(table: str, part: IndexPart) -> tuple[str, list[int]]:
    """Return the body of a `WITH` that selects a part of a table, and the list that it takes."""
    if part.documents is None:
        bits, numbers = POSITION_BITS + DOCUMENT_BITS, list(part.sources)
    else:
        bits, numbers = POSITION_BITS, list(part.documents)
    if part.is_few:
        return f"MATERIALIZED (SELECT {table}.* FROM {table} {_OF_DOCUMENTS})", numbers
    return f"NOT MATERIALIZED (SELECT * FROM {table} WHERE id >> {bits} IN ?)", numbers


def _tsquery(tokens: Sequence[str]) -> str:
    return " & ".join(f"'{token}':*" if is_prefix(token) else f"'{token}'" for token in tokens)


def _value(connection: Connection, sql: str) -> Any:
    row = connection.execute(sql).fetchone()
    return row[0] if row else None


def _translated(sql: str) -> bytes:
    return sql.replace("IN ?", "= ANY(?)").replace("?", "%s").encode()


def _vector_text(vector: Floats) -> str:
    return f"[{','.join(f'{value:.4f}' for value in vector.tolist())}]"


def _key(lease: str) -> str:
    """Return the two numbers of a lease's advisory lock, as SQL."""
    return f"{_LOCKS}, {zlib.crc32(lease.encode()) >> 1 or 1}"


def _is_alive(connection: Connection | None) -> bool:
    with suppress(psycopg.Error):
        return bool(connection and connection.execute("SELECT 1"))
    return False
