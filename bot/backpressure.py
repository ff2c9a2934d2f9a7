"""Backpressure for bursts. Slack gives an ack three seconds, so storing turns comes first."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

CROWD = 8  # turns that are being stored at once
BATCH = 8  # turns that start in one round of the event loop
MOST_SECONDS = 10


class Backpressure:
    """Holds back the start of turns, so that the event loop and the database stay free for acks."""

    def __init__(self) -> None:
        self._arriving = 0
        self._calm = asyncio.Event()
        self._calm.set()
        self._gate = asyncio.Semaphore(BATCH)

    @property
    def is_on(self) -> bool:
        return not self._calm.is_set()

    @contextmanager
    def arrival(self) -> Iterator[None]:
        """Mark that a turn is being stored. While many are, no turn starts."""
        self._arriving += 1
        if self._arriving > CROWD:
            self._calm.clear()
        try:
            yield
        finally:
            self._arriving -= 1
            if not self._arriving:
                self._calm.set()

    async def admit(self) -> None:
        """Wait until a turn may start.

        An ack takes several rounds of the event loop, and a round runs a step of every busy turn.
        Letting turns in a few at a time keeps the rounds short. One at a time would take a third
        more time for a burst.
        """
        if self.is_on:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._calm.wait(), MOST_SECONDS)
        async with self._gate:
            await asyncio.sleep(0)
