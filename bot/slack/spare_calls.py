"""Calls that use only a share of Slack's rate limit, so that other turns do not wait for them."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

from bot.slack.api import SlackApi, Unreachable
from bot.slack.rate_limit import POLL_SECONDS, RateLimiter
from graphs.priority import is_background

PER_MINUTE, BURST = 20, 10  # at most 30 in any minute, of the 50 that Slack allows a method
CALL_SECONDS = 10


class SpareCalls:
    """Makes the calls that read channels, of which one turn may need dozens."""

    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._shares: defaultdict[str, RateLimiter] = defaultdict(
            lambda: RateLimiter(PER_MINUTE, BURST)
        )

    async def call(self, method: str, patience: float, **arguments: Any) -> dict[str, Any] | None:
        """The reply, or None if there was no room for the call within `patience` seconds.

        Background work waits for room however long that takes, and uses none of people's share.
        """
        if is_background():
            return await self._slack.call(method, **arguments)
        deadline, share = time.monotonic() + patience, self._shares[method]
        while await _reserve(share, deadline):
            share.spend()
            if not await _reserve(self._slack.pace(method), deadline):
                break
            with suppress(Unreachable, TimeoutError):
                async with asyncio.timeout(CALL_SECONDS):
                    return await self._slack.once(method, **arguments)
            if time.monotonic() + 1 > deadline:
                break
            await asyncio.sleep(1)
        return None


async def _reserve(pace: RateLimiter, deadline: float) -> bool:
    while not pace.reserve():
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(POLL_SECONDS)
    return True
