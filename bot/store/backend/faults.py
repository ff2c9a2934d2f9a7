"""Storage faults, which pass, and the fence that raises one in a worker that has been replaced."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import exc


class LeaseExpired(ConnectionError):
    """This worker has not reached the database lately, so it may have been replaced."""


def is_storage_fault(error: BaseException) -> bool:
    """Return True for a full disk, a locked database or a lost connection, but not for a bug."""
    if isinstance(error, exc.DBAPIError):
        return error.orig is not None and is_storage_fault(error.orig)
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_ERROR  # that is bad SQL
    # By name, so that SQLite users need not import psycopg.
    is_postgres = any(kind.__name__ == "OperationalError" for kind in type(error).__mro__)
    return is_postgres or isinstance(error, LeaseExpired | exc.TimeoutError)


@dataclass(frozen=True)
class Fence:
    """Keeps a worker that has been replaced from writing.

    The worker that takes over ends every Postgres session called `name`, and `check` raises
    `LeaseExpired` for a new one.
    """

    name: str = "footnote"
    check: Callable[[], None] = lambda: None


UNFENCED = Fence()  # for SQLite, and for commands, which no other worker replaces
