"""The queue of a process that owns its data: one task for each thread that has work."""

import asyncio
import contextvars
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from bot.store.faults import is_storage_fault

log = logging.getLogger(__name__)

TICK_SECONDS = 60


class LocalQueue:
    def __init__(self, most_running: int, drain: Callable[[str], Awaitable[None]]) -> None:
        self._drain = drain
        self._slots = asyncio.Semaphore(most_running)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._due: set[str] = set()  # threads that were enqueued since their last drain began

    async def enqueue(self, thread: str, turn: str = "") -> None:
        self._due.add(thread)
        if thread not in self._tasks:
            self._tasks[thread] = asyncio.create_task(
                self._serve(thread), context=contextvars.Context()
            )

    async def sweep(self, threads: set[str]) -> None:
        for thread in sorted(threads - self._tasks.keys()):
            await self.enqueue(thread)

    async def take_over(self, worker: str) -> None:
        """There is no other worker."""

    async def prune(self) -> None:
        """It keeps no records."""

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, thread: str) -> None:
        try:
            while thread in self._due:
                async with self._slots:
                    self._due.discard(thread)
                    await self._drain(thread)
        except Exception:
            log.exception("a thread's turns could not be run; the next sweep tries again")
        finally:
            del self._tasks[thread]


@asynccontextmanager
async def open_local_queue(
    most_running: int,
    drain: Callable[[str], Awaitable[None]],
    tick: Callable[[], Awaitable[None]],
) -> AsyncIterator[LocalQueue]:
    queue, ticking = LocalQueue(most_running, drain), asyncio.create_task(_on_the_minute(tick))
    try:
        yield queue
    finally:
        ticking.cancel()
        await asyncio.wait([ticking])
        await queue.close()


async def _on_the_minute(tick: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(TICK_SECONDS - time.time() % TICK_SECONDS)
        try:
            await tick()
        except Exception as error:
            log.warning("scheduled work failed", exc_info=not is_storage_fault(error))
