"""Several workers on Postgres: each proves that it lives, and the others take over when it stops.

A takeover ends the dead worker's database sessions. If it was only frozen, it finds its lease
lapsed when it wakes, so it can open no new session and post nothing, and then it exits.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

import psycopg
from sqlalchemy import delete, text
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.backend.faults import Fence, LeaseExpired, is_storage_fault
from bot.store.tables import workers

log = logging.getLogger(__name__)

LEASE_SECONDS = 6
RENEW_SECONDS = 1
REPLACED = 75  # the exit status, which tells a supervisor to start it again

_NOW = "extract(epoch FROM clock_timestamp())"
_CONDEMN = text(
    f"UPDATE workers SET dead = true WHERE dead OR seen_at = 0"
    f" OR (:may_judge AND seen_at < {_NOW} - {LEASE_SECONDS}) RETURNING id"
)
_DISCONNECT = text(
    "SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity WHERE application_name = :name"
)


class Lease:
    def __init__(self, url: str) -> None:
        self.fence = Fence(f"footnote-{uuid4().hex[:12]}", self.check)
        self._url = url
        self._good_until = float("inf")  # nobody can replace a worker that has not joined
        self._unbroken_since = time.monotonic()
        self._leaving = threading.Event()

    def check(self) -> None:
        """Raise `LeaseExpired` if this worker may have been replaced."""
        if time.monotonic() > self._good_until:
            raise LeaseExpired("this worker's lease has lapsed")

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Join the workers, and renew the lease for as long as the context is open."""
        await asyncio.to_thread(self._write, f"INSERT INTO workers VALUES (%s, {_NOW}, false)")
        self._extend(time.monotonic())
        # A thread of its own, so that a busy event loop is not taken for a dead worker.
        renewing = threading.Thread(target=self._renew, name="lease", daemon=True)
        renewing.start()
        try:
            yield
        finally:
            self._leaving.set()
            await asyncio.to_thread(renewing.join, 3)
            with suppress(psycopg.OperationalError):  # then the lease runs out instead
                await asyncio.to_thread(self._write, "UPDATE workers SET seen_at = 0 WHERE id = %s")

    async def watch_peers(
        self, database: AsyncEngine, take_over: Callable[[str], Awaitable[None]]
    ) -> None:
        """For ever, end the sessions of each worker whose lease ran out, and take over its work."""
        while True:
            try:
                # After an outage everyone looks dead, so first give them time to renew.
                may_judge = time.monotonic() - self._unbroken_since > 3 * RENEW_SECONDS
                self.check()
                async with database.begin() as connection:
                    dead = list(await connection.scalars(_CONDEMN, {"may_judge": may_judge}))
                for worker in dead:
                    log.info("taking over from %s", worker)
                    async with database.begin() as connection:
                        await connection.execute(_DISCONNECT, {"name": worker})
                    await take_over(worker)
                    async with database.begin() as connection:
                        await connection.execute(delete(workers).where(workers.c.id == worker))
            except Exception as error:
                log.warning("could not check on peers", exc_info=not is_storage_fault(error))
            await asyncio.sleep(RENEW_SECONDS / 2)

    def _renew(self) -> None:
        renewal = f"UPDATE workers SET seen_at = {_NOW} WHERE id = %s AND NOT dead"
        while not self._leaving.is_set():
            try:
                with self._connect() as connection:
                    while not self._leaving.is_set():
                        started = time.monotonic()
                        if not connection.execute(renewal, [self.fence.name]).rowcount:
                            log.critical("another worker has taken over this one's turns; exiting")
                            os._exit(REPLACED)
                        self._extend(started)
                        self._leaving.wait(RENEW_SECONDS)
            except psycopg.Error:
                self._unbroken_since = time.monotonic()
                self._leaving.wait(RENEW_SECONDS / 4)

    def _extend(self, renewed_at: float) -> None:
        if renewed_at > self._good_until:
            self._unbroken_since = renewed_at
        self._good_until = renewed_at + LEASE_SECONDS - 1  # it lapses here before it does for peers

    def _connect(self) -> psycopg.Connection:
        return psycopg.connect(self._url, autocommit=True, connect_timeout=3, tcp_user_timeout=3000)

    def _write(self, statement: str) -> None:
        with self._connect() as connection:
            connection.execute(statement, [self.fence.name])
