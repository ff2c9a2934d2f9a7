"""The queue of a process that owns its data: one task for each thread that has work."""

import asyncio
import contextvars
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.queue.contract import Drain, Tick

log = logging.getLogger(__name__)

TICK_SECONDS = 60


class LocalQueue:
    def __init__(self, most_running: int, drain: Drain, tick: Tick) -> None:
        self._drain, self._tick = drain, tick
        self._slots = asyncio.Semaphore(most_running)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._due: set[str] = set()  # threads that were enqueued since their last drain began

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        ticking = asyncio.create_task(self._tick_each_minute())
        try:
            yield
        finally:
            ticking.cancel()
            await asyncio.wait([ticking])  # first, since a tick may enqueue
            tasks = list(self._tasks.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def enqueue(self, thread: str, turn: str = "") -> None:
        self._due.add(thread)
        if thread not in self._tasks:
            self._tasks[thread] = asyncio.create_task(
                self._serve(thread), context=contextvars.Context()
            )

    async def sweep(self, threads: set[str]) -> None:
        for thread in sorted(threads - self._tasks.keys()):
            await self.enqueue(thread)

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

    async def _tick_each_minute(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS - time.time() % TICK_SECONDS)
            try:
                await self._tick()
            except Exception:
                log.exception("scheduled work failed")
