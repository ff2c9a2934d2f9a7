"""The connection to the bot's own tables, migrated on opening."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, event, inspect, make_url
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlalchemy.schema import sort_tables

from bot.settings import Settings
from bot.store.backend.disk import LEDGER, make_data_dir
from bot.store.backend.faults import UNFENCED, Fence
from bot.store.backend.sqlite import SharedConnectionEngine
from graphs.errors import Failure

MIGRATION_LOCK = 0x666E6F74
_MIGRATIONS = Path(__file__).parent.with_name("migrations")


@dataclass(frozen=True)
class PoolSizes:
    """How a process shares out its Postgres connections, less the one that renews its lease."""

    queue: int
    tables: int
    checkpoints: int


def pool_sizes(settings: Settings) -> PoolSizes:
    shared = settings.database_connections - 1
    # DBOS and the checkpointer each hold two connections at once while they migrate.
    queue, tables = max(2, shared // 4), shared // 3
    return PoolSizes(queue, tables, checkpoints=shared - queue - tables)


def engine_options(url: str, connections: int, fence: Fence) -> dict[str, Any]:
    """Return the arguments for a SQLAlchemy engine on Postgres, with a pool of fixed size."""
    return {
        "url": make_url(url).set(drivername="postgresql+psycopg"),
        "pool_size": connections,
        "max_overflow": 0,
        "pool_timeout": 300,
        "pool_pre_ping": True,
        "hide_parameters": True,
        "connect_args": {"application_name": fence.name, "connect_timeout": 10},
    }


@asynccontextmanager
async def open_database(
    settings: Settings, fence: Fence = UNFENCED, plugin_tables: Sequence[Table] = ()
) -> AsyncIterator[AsyncEngine]:
    """Open and migrate the database, and create those of `plugin_tables` that are missing."""
    make_data_dir(settings)
    database = _create_engine(settings, fence)
    try:
        await _upgrade(database, settings, plugin_tables)
        yield database
    finally:
        await database.dispose()


def _create_engine(settings: Settings, fence: Fence) -> AsyncEngine:
    if settings.database_url:
        url = settings.database_url.get_secret_value()
        database = create_async_engine(**engine_options(url, pool_sizes(settings).tables, fence))
        event.listen(database.sync_engine, "connect", lambda *_: fence.check())
        return database
    return SharedConnectionEngine.for_file(settings.data_dir / LEDGER)


async def _upgrade(database: AsyncEngine, settings: Settings, added: Sequence[Table]) -> None:
    try:
        async with database.begin() as connection:
            await connection.run_sync(_migrate, added)
    except DBAPIError as error:
        setting = "DATABASE_URL" if settings.database_url else f"DATA_DIR ({settings.data_dir})"
        cause = str(error.orig).splitlines()[0]
        raise Failure(f"Cannot open the database: {cause}. Check {setting}.") from error


def _migrate(connection: Connection, added: Sequence[Table] = ()) -> None:
    """Migrate in one transaction, under a lock that keeps other processes out."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    else:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    if not _is_current(connection):
        _run_migrations(connection)
    for table in sort_tables(added):
        table.create(connection, checkfirst=True)


def _is_current(connection: Connection) -> bool:
    """Return True if no migration is due, without loading Alembic, which is slow to import.

    The name of a migration's file starts with its revision.
    """
    if not inspect(connection).has_table("alembic_version"):
        return False
    newest = max(path.name for path in _MIGRATIONS.glob("versions/[0-9]*.py")).partition("_")[0]
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest


def _run_migrations(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise Failure("This data was written by a newer Footnote. Upgrade to open it.") from error
