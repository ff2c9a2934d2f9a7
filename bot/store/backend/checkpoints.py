"""LangGraph's checkpointer and store, on SQLite or Postgres."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from bot.settings import Settings
from bot.store.backend import sqlite
from bot.store.backend.database import MIGRATION_LOCK, pool_sizes
from bot.store.backend.disk import CHECKPOINTS, LEDGER, MEMORY, Purger, Syncer
from bot.store.backend.faults import UNFENCED, Fence


@dataclass(frozen=True)
class Persistence:
    """LangGraph's checkpointer and store, with what syncs and purges SQLite's files."""

    saver: Callable[[], BaseCheckpointSaver[Any]]  # call it once for each run
    store: BaseStore
    purger: Purger = field(default_factory=Purger)
    syncer: Syncer = field(default_factory=Syncer)


def open_persistence(
    settings: Settings, fence: Fence = UNFENCED
) -> AbstractAsyncContextManager[Persistence]:
    if settings.database_url:
        return _on_postgres(
            settings.database_url.get_secret_value(), fence, pool_sizes(settings).checkpoints
        )
    return _on_sqlite(settings.data_dir)


@asynccontextmanager
async def _on_sqlite(folder: Path) -> AsyncIterator[Persistence]:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.store.sqlite.aio import AsyncSqliteStore

    async with (
        sqlite.connect(folder / CHECKPOINTS) as checkpoints,
        sqlite.connect(folder / MEMORY, isolation_level=None) as memory,
    ):
        saver, store = AsyncSqliteSaver(checkpoints), AsyncSqliteStore(memory)
        await saver.setup()
        await store.setup()
        # An approval needs the checkpoint of its pause, as well as the ledger.
        logs = tuple(folder / f"{name}-wal" for name in (CHECKPOINTS, LEDGER))
        yield Persistence(lambda: saver, store, Purger(folder), Syncer(logs))


@asynccontextmanager
async def _on_postgres(url: str, fence: Fence, connections: int) -> AsyncIterator[Persistence]:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from langgraph.store.postgres.aio import AsyncPostgresStore
    from psycopg.rows import dict_row
    from psycopg_pool import AsyncConnectionPool

    async def admit(connection: Any) -> None:
        fence.check()

    options = {"autocommit": True, "row_factory": dict_row, "application_name": fence.name}
    pool: AsyncConnectionPool[Any] = AsyncConnectionPool(
        url,
        kwargs=options,
        configure=admit,
        check=AsyncConnectionPool.check_connection,
        min_size=2,
        max_size=connections,
        timeout=300,
        open=False,
    )
    async with pool:
        store = AsyncPostgresStore(pool)
        async with pool.connection() as lock:
            # Poll: a session that waits for the lock would block CREATE INDEX CONCURRENTLY.
            attempt = f"SELECT 1 WHERE pg_try_advisory_lock({MIGRATION_LOCK + 1})"
            while not await (await lock.execute(attempt)).fetchone():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            await AsyncPostgresSaver(pool).setup()
            await store.setup()
            await lock.execute("SELECT pg_advisory_unlock_all()")
        # A saver holds one lock even over a pool, so runs do not share one.
        yield Persistence(lambda: AsyncPostgresSaver(pool), store)
