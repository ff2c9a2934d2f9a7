"""Copying a SQLite installation to Postgres.

The queue is not copied: a worker that starts puts the ledger's unfinished turns back on it.
"""

from collections import Counter
from contextlib import AsyncExitStack

from langgraph.store.base import BaseStore
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.settings import Settings
from bot.store.backend.checkpoint_tables import stored_threads
from bot.store.backend.checkpoints import open_persistence
from bot.store.backend.database import open_database
from bot.store.backend.disk import LEDGER, sole_use
from bot.store.tables import cursors, listening
from graphs.errors import Failure
from graphs.plugins.registry import all_tables, plugin_tables
from graphs.text.unicode import storable
from graphs.timeline.checkpoints import backwards, put


async def move_to_postgres(settings: Settings) -> Counter[str]:
    """Copy everything, and return the counts by kind.

    The tables go last and in one transaction, so a copy that was cut short can be run again.
    """
    if not settings.database_url:
        raise Failure("Set DATABASE_URL to the Postgres database to copy into.")
    if not (settings.data_dir / LEDGER).exists():
        raise Failure(f"There is no SQLite installation in {settings.data_dir}. Check DATA_DIR.")
    local, counts = settings.model_copy(update={"database_url": None}), Counter[str]()
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_use(local))
        source, target = [
            await stack.enter_async_context(open_database(s, plugin_tables=plugin_tables()))
            for s in (local, settings)
        ]
        await _require_empty(target)
        old, new = [await stack.enter_async_context(open_persistence(s)) for s in (local, settings)]
        for thread in await stored_threads(old.saver()):
            async for saved in backwards(old.saver(), thread):
                # 0.1 let NUL into SQLite, and Postgres refuses it.
                clean = saved._replace(
                    checkpoint=storable(saved.checkpoint), metadata=storable(saved.metadata)
                )
                await put(new.saver(), clean, thread, with_writes=True)
                counts["checkpoints"] += 1
        counts["memories"] = await _copy_store(old.store, new.store)
        async with source.connect() as reading, target.begin() as writing:
            await writing.execute(listening.delete())
            await writing.execute(cursors.delete())
            for table in all_tables():
                rows = await reading.stream(select(table))
                async for batch in rows.mappings().partitions(200):
                    await writing.execute(table.insert(), [storable(dict(row)) for row in batch])
                    counts[table.name.replace("_", " ")] += len(batch)
    return counts


async def _require_empty(database: AsyncEngine) -> None:
    async with database.connect() as connection:
        for table in all_tables():
            if (
                table.name not in ("workers", "listening", "cursors")
                and (await connection.execute(select(table).limit(1))).first()
            ):
                raise Failure("The database at DATABASE_URL is already in use. Give an empty one.")


async def _copy_store(old: BaseStore, new: BaseStore) -> int:
    items = await old.asearch((), limit=10**9)
    for item in items:
        await new.aput(item.namespace, item.key, storable(item.value))
    return len(items)
