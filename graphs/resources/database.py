"""What all tables share, on SQLite and on Postgres.

Building a statement costs several times as much as running it, so those that every turn uses are
built once and take their values as parameters.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Insert, MetaData, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

metadata = MetaData()

Merge = Callable[[Any, Any], Mapping[str, Any]]
"""From the columns of the stored row and of the new one, the values to set."""


def insert(
    connection: AsyncConnection | AsyncEngine, table: Table
) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return _insert(connection.dialect.name, table)


async def insert_new(connection: AsyncConnection, table: Table, **row: Any) -> bool:
    """Insert a row. Return False, and change nothing, if a key is taken."""
    inserted = await connection.execute(_merging(connection.dialect.name, table, None), row)
    return inserted.first() is not None


async def insert_missing(
    connection: AsyncConnection, table: Table, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Insert the rows whose keys are free."""
    await connection.execute(_ignoring(connection.dialect.name, table), rows)


async def upsert(connection: AsyncConnection, table: Table, merge: Merge, **row: Any) -> None:
    """Insert a row, or `merge` it into the one with its key.

    `merge` must be a function at the top of a module, since it is a key in a cache.
    """
    await connection.execute(_merging(connection.dialect.name, table, merge), row)


def overwrite(old: Any, new: Any) -> dict[str, Any]:
    """Merge two rows so that the new one wins."""
    return {column.name: new[column.name] for column in old if not column.primary_key}


def _insert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)


@cache
def _ignoring(dialect: str, table: Table) -> Insert:
    return _insert(dialect, table).on_conflict_do_nothing()


@cache
def _merging(dialect: str, table: Table, merge: Merge | None) -> Insert:
    statement, key = _insert(dialect, table), list(table.primary_key)
    if merge is None:
        return statement.on_conflict_do_nothing().returning(*key)
    return statement.on_conflict_do_update(
        index_elements=key, set_=merge(table.c, statement.excluded)
    )
