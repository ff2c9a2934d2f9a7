"""What LangGraph's savers have no call for: listing threads, cutting one, and changing its values.

All knowledge of their tables is here.
"""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncEngine

Change = Callable[[Any], Any]

_SQLITE_BLOBS = {"checkpoints": "checkpoint", "writes": "value"}
_POSTGRES_BLOBS = ("checkpoint_blobs", "checkpoint_writes")
_DELETE_UNUSED_BLOBS = """
    DELETE FROM checkpoint_blobs b WHERE thread_id = :id AND NOT EXISTS (
        SELECT FROM checkpoints c
        WHERE c.thread_id = b.thread_id AND c.checkpoint_ns = b.checkpoint_ns
        AND c.checkpoint -> 'channel_versions' ->> b.channel = b.version
    )
"""


async def stored_threads(saver: Any) -> list[str]:
    """Return the id of every thread in a SQLite saver."""
    rows = await saver.conn.execute_fetchall("SELECT DISTINCT thread_id FROM checkpoints")
    return [thread for (thread,) in rows]


async def delete_checkpoints(saver: Any, database: AsyncEngine, thread: str, since: str) -> None:
    """Delete the checkpoint with this id and all later ones, in every namespace."""
    values = {"id": thread, "since": since}
    later = "WHERE thread_id = :id AND checkpoint_id >= :since"
    if database.dialect.name == "postgresql":
        async with database.begin() as connection:
            for table in ("checkpoints", "checkpoint_writes"):
                await connection.execute(text(f"DELETE FROM {table} {later}"), values)
            await connection.execute(text(_DELETE_UNUSED_BLOBS), values)
        return
    async with saver.lock:
        for table in _SQLITE_BLOBS:
            await saver.conn.execute(f"DELETE FROM {table} {later}", values)
        await saver.conn.commit()


async def rewrite_checkpoints(
    saver: Any, database: AsyncEngine, thread: str, change: Change
) -> None:
    """Put each stored value through `change`, all in one transaction."""

    def changed(kind: str, blob: bytes | None) -> bytes | None:
        """Return the changed blob, or None if it stays as it is."""
        if not blob:
            return None
        new = change(old := saver.serde.loads_typed((kind, bytes(blob))))
        return None if new == old else saver.serde.dumps_typed(new)[1]

    if database.dialect.name == "postgresql":
        await _on_postgres(database, thread, change, changed)
        return
    async with saver.lock:
        updates = []
        for table, column in _SQLITE_BLOBS.items():
            query = f"SELECT rowid, type, {column} FROM {table} WHERE thread_id = ?"
            for row, kind, blob in await saver.conn.execute_fetchall(query, (thread,)):
                if new := changed(kind, blob):
                    updates.append((f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, row)))
        query = "SELECT rowid, metadata FROM checkpoints WHERE thread_id = ?"
        for row, stored in await saver.conn.execute_fetchall(query, (thread,)):
            if (stamp := change(old := json.loads(stored))) != old:
                statement = "UPDATE checkpoints SET metadata = ? WHERE rowid = ?"
                updates.append((statement, (json.dumps(stamp).encode(), row)))
        for statement, values in updates:
            await saver.conn.execute(statement, values)
        await saver.conn.commit()


async def _on_postgres(
    database: AsyncEngine,
    thread: str,
    change: Change,
    changed: Callable[[str, bytes], bytes | None],
) -> None:
    async with database.begin() as connection:

        async def rows(columns: str, table: str) -> Any:
            query = f"SELECT ctid::text, {columns} FROM {table} WHERE thread_id = :id FOR UPDATE"
            return (await connection.execute(text(query), {"id": thread})).all()

        async def put(table: str, assignment: str, row: str, value: Any) -> None:
            statement = f"UPDATE {table} SET {assignment} WHERE ctid = CAST(:row AS tid)"
            await connection.execute(text(statement), {"row": row, "new": value})

        for table in _POSTGRES_BLOBS:
            for row, kind, blob in await rows("type, blob", table):
                if new := changed(kind, blob):
                    await put(table, "blob = :new", row, new)
        for column in ("checkpoint", "metadata"):  # these hold plain strings
            for row, old in await rows(column, "checkpoints"):
                if (plain := change(old)) != old:
                    assignment = f"{column} = CAST(:new AS jsonb)"
                    await put("checkpoints", assignment, row, json.dumps(plain))
