"""Telling a storage fault, which passes, from a bug."""

import sqlite3

from sqlalchemy import exc


class LeaseExpired(ConnectionError):
    """This worker has not reached the database lately, so it may have been replaced."""


def is_storage_fault(error: BaseException) -> bool:
    """A full disk, a locked database or a lost connection."""
    if isinstance(error, exc.DBAPIError):
        return error.orig is not None and is_storage_fault(error.orig)
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_ERROR  # that is bad SQL
    # By name, so that SQLite users need not import psycopg.
    is_postgres = any(kind.__name__ == "OperationalError" for kind in type(error).__mro__)
    return is_postgres or isinstance(error, LeaseExpired | exc.TimeoutError)
