"""Slack's Web API, with its faults sorted into two kinds and its rate limits kept."""

import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_delay,
    wait_exponential,
)

from bot.slack.rate_limit import PART_OF_A_CHANNEL, RateLimiter
from graphs.resources.retries import retry_after
from graphs.text.unicode import storable

log = logging.getLogger(__name__)
T = TypeVar("T")

PATIENCE_SECONDS = 6 * 3600  # nobody can be waiting for us while Slack itself is down
PASSING_ERRORS = {
    "fatal_error",
    "internal_error",
    "org_login_required",
    "rate_limited",
    "ratelimited",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
    # These last until a restart with a new token.
    "invalid_auth",
    "token_expired",
    "token_revoked",
}
_BACKOFF = wait_exponential(0.25, max=15)
UPLOAD_BLOCKED = "upload_blocked"  # our own code, for when the bytes cannot get to the upload host


class SlackRefused(Exception):
    """Slack said no, and would again."""

    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"{method}: {code}")
        self.code = code


class Unreachable(Exception):
    """No clear reply. The call may have taken effect."""


class RateLimited(Unreachable):
    """Slack named a time to wait. The call had no effect."""


class SlackApi:
    def __init__(self, client: AsyncWebClient, may_act: Callable[[], None] = lambda: None) -> None:
        """`may_act` raises an OSError while this worker cannot be sure that it is in charge."""
        self.client, self._may_act = client, may_act
        self._paces: dict[str, RateLimiter] = {}

    def pace(self, method: str, channel: str = "") -> RateLimiter:
        """Posts are limited by channel, and all else by workspace."""
        posting = method == "chat.postMessage"
        key = f"{method} {channel}" if posting else method
        if key not in self._paces:
            self._paces[key] = (
                RateLimiter(55, 3, PART_OF_A_CHANNEL) if posting else RateLimiter(40, burst=10)
            )
        return self._paces[key]

    async def once(self, method: str, **arguments: Any) -> dict[str, Any]:
        pace = self.pace(method, arguments.get("channel", ""))
        async with pace.turn():
            try:
                self._may_act()
                response = await getattr(self.client, method.replace(".", "_"))(**arguments)
            except SlackApiError as error:
                raise _sort(method, error, pace) from None
            except (aiohttp.ClientError, SlackRequestError, OSError) as error:
                if method == "files.upload.v2" and _is_blocked(error):
                    raise SlackRefused(method, UPLOAD_BLOCKED) from None
                raise Unreachable(f"{method}: {type(error).__name__}") from None
        data: dict[str, Any] = storable(response.data)
        return data

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        """Retry until Slack answers. Only for calls that do no harm when repeated."""
        return await with_retries(lambda: self.once(method, **arguments))

    async def attempt(self, method: str, **arguments: Any) -> dict[str, Any] | None:
        """Try once, for what is not worth holding up or failing a turn."""
        try:
            return await self.once(method, **arguments)
        except (SlackRefused, Unreachable) as error:
            log.warning("left out %s", error)
            return None

    async def pages(self, method: str, key: str, most: int, **arguments: Any) -> list[Any]:
        """Up to about `most` items from a paged method."""
        items: list[Any] = []
        cursor = None
        while len(items) < most:
            page = await self.call(method, cursor=cursor, limit=min(most, 500), **arguments)
            items += page[key]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                break
        return items


async def with_retries(action: Callable[[], Awaitable[T]], seconds: float = PATIENCE_SECONDS) -> T:
    """Repeat `action` for up to `seconds` while Slack is unreachable."""
    attempts = AsyncRetrying(
        retry=retry_if_exception_type(Unreachable),
        stop=stop_after_delay(seconds),
        wait=_pause,
        reraise=True,
    )
    async for attempt in attempts:
        with attempt:
            result = await action()
    return result


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    if isinstance(error, RateLimited):
        return 0  # the rate limiter does the waiting
    log.warning("will retry %s", error)
    return _BACKOFF(state)


def _is_blocked(error: Exception) -> bool:
    """Whether a proxy or the upload host refused. The SDK gives the status only as text."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return error.status < 500
    return bool(re.search(r"\(status: (?!408|429)[34]\d\d", str(error)))


def _sort(method: str, error: SlackApiError, pace: RateLimiter) -> Exception:
    response = error.response
    status = getattr(response, "status_code", None) or getattr(response, "status", 500)
    if status == 429:
        pace.close_for(retry_after(response.headers) or 1)
        return RateLimited(f"{method}: ratelimited")
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    if status >= 500 or not code or code in PASSING_ERRORS:
        return Unreachable(f"{method}: {code or status}")
    return SlackRefused(method, code)
