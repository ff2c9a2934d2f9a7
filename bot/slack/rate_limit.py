"""A rate limiter for Slack's methods."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from graphs.resources.priority import is_background

POLL_SECONDS = 0.25


class BackgroundShare(NamedTuple):
    """Background work may call while fewer than `ceiling` calls were made in the last `seconds`.

    However busy people are, it may make `floor` of its own in that time, so that it cannot starve.
    """

    seconds: float
    ceiling: int
    floor: int


HALF_OF_A_METHOD = BackgroundShare(60, ceiling=25, floor=10)  # Slack allows 50
PART_OF_A_CHANNEL = BackgroundShare(3, ceiling=2, floor=1)  # Slack allows a post a second


class RateLimiter:
    """A token bucket for one method.

    A call that must be made never waits for a token, but leaves fewer for those that can be left
    out. Background work takes no tokens, and waits for room in its `share`.
    """

    def __init__(
        self, per_minute: float, burst: float, share: BackgroundShare = HALF_OF_A_METHOD
    ) -> None:
        self._rate, self._burst = per_minute / 60, burst
        self._tokens, self._counted_at = burst, time.monotonic()
        self._closed_until = 0.0
        self._line = asyncio.Lock()
        self._in_line = self._reserved = 0
        self._made_at: deque[float] = deque(maxlen=1000)
        self._share = share
        self._made_in_background_at: deque[float] = deque(maxlen=share.floor)

    def reserve(self) -> bool:
        """Return True if there is room now for a call that can be left out, and keep its place."""
        has_room = self._has_share() if is_background() else self._refill() >= 1
        if not (self._is_open and has_room):
            return False
        if is_background():
            self._made_in_background_at.append(time.monotonic())
        else:
            self._tokens -= 1
        self._made_at.append(time.monotonic())
        self._reserved += 1
        return True

    async def give_way(self) -> None:
        """Hold up background work until people leave room for one call, and keep that place."""
        while is_background() and not self.reserve():  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    def is_below(self, calls: int) -> bool:
        """Return True if Slack is taking calls, and has had fewer than this many in a minute."""
        return self._is_open and _fewer_than(calls, self._made_at, 60)

    def spend(self) -> None:
        """Count a call that is being made, unless `reserve` has counted it."""
        if self._reserved:
            self._reserved -= 1
        else:
            self._made_at.append(time.monotonic())
            self._tokens = max(self._refill() - 1, -self._burst)

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Let a call go at once. After a 429, calls go one at a time until none is waiting."""
        await self.give_way()
        if self._is_open:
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

    @property
    def _is_open(self) -> bool:
        return not self._in_line and time.monotonic() >= self._closed_until

    def _has_share(self) -> bool:
        seconds, ceiling, floor = self._share
        is_quiet = _fewer_than(ceiling, self._made_at, seconds)
        return is_quiet or _fewer_than(floor, self._made_in_background_at, seconds)

    def _refill(self) -> float:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._rate)
        self._counted_at = now
        return self._tokens


def _fewer_than(count: int, moments: deque[float], seconds: float) -> bool:
    """Return True if fewer than `count` of these ordered moments lie in the last `seconds`."""
    return len(moments) < count or (count > 0 and moments[-count] <= time.monotonic() - seconds)
