"""What LangGraph's savers have no call for: listing threads, and changing stored values.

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


async def stored_threads(saver: Any) -> list[str]:
    """Every thread in a SQLite saver, which has no call for that."""
    rows = await saver.conn.execute_fetchall("SELECT DISTINCT thread_id FROM checkpoints")
    return [thread for (thread,) in rows]


async def rewrite_checkpoints(
    saver: Any, database: AsyncEngine, thread: str, change: Change
) -> None:
    """Put each stored value through `change`, all in one transaction."""

    def changed(kind: str, blob: bytes | None) -> bytes | None:
        """None if it stays as it is."""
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
        for row, checkpoint in await rows("checkpoint", "checkpoints"):  # these hold plain strings
            if (plain := change(checkpoint)) != checkpoint:
                await put("checkpoints", "checkpoint = CAST(:new AS jsonb)", row, json.dumps(plain))
