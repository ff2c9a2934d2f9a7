"""Uses the index's database from the event loop."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar

from graphs.sources.index.storage.database import Database, Transaction

T = TypeVar("T")
P = ParamSpec("P")

_LEASE_POLL_SECONDS = 0.2


class AsyncDatabase:
    """Runs functions of a `Transaction` in threads. No search waits for a thread behind a write."""

    def __init__(self, database: Database) -> None:
        self.is_shared, self._database = database.is_shared, database
        self._readers = ThreadPoolExecutor(3, "index-read")
        self._writer = ThreadPoolExecutor(1, "index-write")
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def read(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        job = _in(self._database.read, lambda db: function(db, *args, **kwargs))
        return await asyncio.wrap_future(self._readers.submit(job))

    async def write(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        job = _in(self._database.write, lambda db: function(db, *args, **kwargs))
        return await asyncio.wrap_future(self._writer.submit(job))

    async def scrub(self) -> None:
        """Clear lost terms off the disk, in steps between which other writes get their turn."""
        while await asyncio.wrap_future(self._writer.submit(self._database.scrub)):
            pass

    async def why_no_vectors(self) -> str:
        return await asyncio.wrap_future(self._readers.submit(self._database.why_no_vectors))

    @asynccontextmanager
    async def lease(self, name: str, *, wait: bool = True) -> AsyncIterator[bool]:
        """Hold the lease, and give True. Without `wait`, give False if another process has it."""
        is_held = False

        def acquire() -> bool:
            nonlocal is_held
            is_held = self._database.acquire(name)
            return is_held

        def release() -> None:
            if is_held:
                self._database.release(name)

        async with self._turns[name]:
            try:
                while not await asyncio.wrap_future(self._writer.submit(acquire)) and wait:  # noqa: ASYNC110
                    await asyncio.sleep(_LEASE_POLL_SECONDS)
                yield is_held
            finally:  # in the writer's thread, so after any write that was cancelled too late
                await asyncio.shield(asyncio.wrap_future(self._writer.submit(release)))

    async def close(self) -> None:
        def close() -> None:
            self._readers.shutdown(cancel_futures=True)
            self._writer.shutdown()
            self._database.close()

        await asyncio.to_thread(close)


def _in(
    transaction: Callable[[], AbstractContextManager[Transaction]],
    function: Callable[[Transaction], T],
) -> Callable[[], T]:
    def job() -> T:
        with transaction() as db:
            return function(db)

    return job
