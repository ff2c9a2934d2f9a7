"""Slack gives an ack three seconds, so in a burst taking turns in comes before running them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

CROWD = 8
MOST_SECONDS = 10


class Backpressure:
    """Counts the turns that are being stored, so that runs can wait for a burst to pass."""

    def __init__(self) -> None:
        self._arriving = 0
        self._calm = asyncio.Event()
        self._calm.set()

    @property
    def is_on(self) -> bool:
        return not self._calm.is_set()

    @contextmanager
    def arrival(self) -> Iterator[None]:
        self._arriving += 1
        if self._arriving > CROWD:
            self._calm.clear()
        try:
            yield
        finally:
            self._arriving -= 1
            if not self._arriving:
                self._calm.set()

    async def over(self) -> None:
        if self.is_on:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._calm.wait(), MOST_SECONDS)
