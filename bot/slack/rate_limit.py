"""A rate limiter for Slack's methods."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from graphs.priority import is_background

POLL_SECONDS = 0.25


class RateLimiter:
    """A token bucket. Calls that matter never wait for it, but they leave less for the rest.

    Background work waits for it, and leaves half of the burst to people.
    """

    def __init__(self, per_minute: float, burst: float) -> None:
        self._rate, self._burst = per_minute / 60, burst
        self._tokens, self._counted_at = burst, time.monotonic()
        self._closed_until = 0.0
        self._line = asyncio.Lock()
        self._in_line = self._reserved = 0
        self._made_at: deque[float] = deque(maxlen=1000)

    def reserve(self) -> bool:
        """Whether a call that can be left out may be made now. If so, its place is kept for it."""
        needed = 1 + self._burst / 2 if is_background() else 1
        if self._refill() < needed or self._in_line or time.monotonic() < self._closed_until:
            return False
        self._tokens -= 1
        self._reserved += 1
        return True

    async def give_way(self) -> None:
        """Hold up background work until people leave room for one call, and keep that place."""
        while is_background() and not self.reserve():  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    def is_below(self, calls: int) -> bool:
        """Whether Slack is taking calls, and fewer than this many were made in the last minute."""
        now = time.monotonic()
        while self._made_at and self._made_at[0] <= now - 60:
            self._made_at.popleft()
        return len(self._made_at) < calls and not self._in_line and now >= self._closed_until

    def spend(self) -> None:
        self._made_at.append(time.monotonic())
        if self._reserved:
            self._reserved -= 1
        else:
            self._tokens = max(self._refill() - 1, -self._burst)

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Go at once, or one at a time after a 429, until the backlog is gone."""
        await self.give_way()
        if not self._in_line and time.monotonic() >= self._closed_until:
            self.spend()
            yield
            return
        self._in_line += 1
        try:
            async with self._line:
                await asyncio.sleep(max(0, self._closed_until - time.monotonic()))
                self.spend()
                yield
        finally:
            self._in_line -= 1

    def _refill(self) -> float:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._rate)
        self._counted_at = now
        return self._tokens
