"""Calls that use only a share of Slack's rate limit, so that other turns do not wait for them."""

import asyncio
import time
from contextlib import suppress
from typing import Any, NamedTuple

from bot.slack.api import SlackApi, Unreachable
from bot.slack.rate_limit import POLL_SECONDS
from graphs.resources.priority import is_background

CALL_SECONDS = 10
PAGE_MESSAGES = 999  # the most that Slack allows

Json = dict[str, Any]


class Share(NamedTuple):
    """A call waits, for up to `seconds`, while its method has had `ceiling` calls in a minute.

    Slack allows 50. Everyone's calls count, so a lower ceiling gives way to a higher one.
    """

    ceiling: int
    seconds: float


class SpareCalls:
    """Makes the calls that read channels, of which one turn may need dozens."""

    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack

    async def call(self, method: str, share: Share, **arguments: Any) -> Json | None:
        """Return the reply, or None if there was none in time.

        Background work has its own share, and waits for room however long that takes.
        """
        if is_background():
            return await self._slack.call(method, **arguments)
        deadline, pace = time.monotonic() + share.seconds, self._slack.pace(method)
        while True:
            pause = POLL_SECONDS
            if pace.is_below(share.ceiling):
                pause = 1
                with suppress(Unreachable, TimeoutError):
                    async with asyncio.timeout(CALL_SECONDS):
                        return await self._slack.once(method, **arguments)
            if time.monotonic() + pause > deadline:
                return None
            await asyncio.sleep(pause)

    async def messages(
        self,
        method: str,
        share: Share,
        since: float = 0,
        until: float | None = None,
        **arguments: Any,
    ) -> Json | None:
        """Return a page of `conversations.history` or `conversations.replies`.

        Given `oldest` alone, Slack starts at the oldest end of a history, so `latest` is always
        sent. Without `until` it is well ahead, since Slack's clock may be.
        """
        latest = until or (time.time() // 86_400 + 2) * 86_400
        span = {"oldest": f"{since:.6f}" if since > 0 else None, "latest": f"{latest:.6f}"}
        return await self.call(method, share, limit=PAGE_MESSAGES, **span, **arguments)


def cursor_of(page: Json) -> str | None:
    """Return the cursor of the next page, if there is one."""
    return (page.get("response_metadata") or {}).get("next_cursor") or None
