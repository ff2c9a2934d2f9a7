"""What the bot needs of a queue."""

from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

Drain = Callable[[str], Coroutine[Any, Any, None]]
"""Runs the waiting turns of the thread with this id."""
Tick = Callable[[], Coroutine[Any, Any, None]]
"""Does the scheduled work. It is called once a minute, on one of the workers."""


class Queue(Protocol):
    def running(self) -> AbstractAsyncContextManager[None]:
        """Drain threads and tick for as long as the context is open."""

    async def enqueue(self, thread: str, turn: str) -> None:
        """Have a thread drained. If that fails, the ledger has the turn and a sweep finds it."""

    async def sweep(self, threads: set[str]) -> None:
        """Enqueue those of these threads that nobody is draining, as after a restart."""
