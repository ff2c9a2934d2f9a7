"""The queue, which says when a thread's turns run: one at a time in a thread, threads side by side.

It holds no turns. It only has `drain(thread)` called, which works through that thread's turns in
the ledger, so a call too many does no harm. A process has one queue: a `LocalQueue` on SQLite,
and a `DbosQueue` on Postgres.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Protocol

from bot.settings import Settings
from bot.store.fence import Fence
from bot.turns.local_queue import open_local_queue

Work = Callable[..., Coroutine[Any, Any, None]]


class Queue(Protocol):
    async def enqueue(self, thread: str, turn: str) -> None: ...

    async def sweep(self, threads: set[str]) -> None: ...

    async def take_over(self, worker: str) -> None: ...

    async def prune(self) -> None: ...


class _Running:
    queue: Queue


@asynccontextmanager
async def running(settings: Settings, fence: Fence, drain: Work, tick: Work) -> AsyncIterator[None]:
    """Calls `drain(thread)` for each turn, and `tick()` once a minute on one of the workers."""
    opening: AbstractAsyncContextManager[Queue]
    if settings.database_url:
        from bot.turns.dbos_queue import open_dbos_queue

        opening = open_dbos_queue(settings, fence, drain, tick)
    else:
        opening = open_local_queue(settings.max_running_turns, drain, tick)
    async with opening as _Running.queue:
        yield


async def enqueue(thread: str, turn: str = "") -> None:
    """Have the thread drained. If that fails, the ledger has the turn and `sweep` will find it."""
    await _Running.queue.enqueue(thread, turn)


async def sweep(threads_with_work: Callable[[], Awaitable[set[str]]]) -> None:
    """Enqueue the threads whose turns a restart or a storage fault left with nobody to run them."""
    await _Running.queue.sweep(await threads_with_work())


async def take_over(worker: str) -> None:
    """Run what a dead worker was running."""
    await _Running.queue.take_over(worker)


async def prune() -> None:
    """Delete the queue's records of finished work."""
    await _Running.queue.prune()
