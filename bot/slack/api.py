"""Slack's Web API, with its faults sorted into two kinds and its rate limits kept."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_delay,
    stop_before_delay,
    wait_exponential,
)

from bot.slack.rate_limit import PART_OF_A_CHANNEL, POLL_SECONDS, RateLimiter
from graphs.resources.priority import is_background
from graphs.resources.retries import retry_after
from graphs.text.unicode import storable

log = logging.getLogger(__name__)
T = TypeVar("T")
Json = dict[str, Any]

PATIENCE_SECONDS = 6 * 3600  # nobody can be waiting for us while Slack itself is down
SHARED_CALL_SECONDS = 10
PAGE_MESSAGES = 999  # the most that Slack allows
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
THREAD_GONE = "thread_not_found"
UPLOAD_BLOCKED = "upload_blocked"  # our own code, for when the bytes cannot get to the upload host
_BACKOFF = wait_exponential(0.25, max=15)


class SlackRefused(Exception):
    """Slack said no, and would again."""

    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"{method}: {code}")
        self.code = code


class Unreachable(Exception):
    """Slack gave no clear reply. The call may have taken effect."""


class RateLimited(Unreachable):
    """The call has to wait for a rate limit. It had no effect."""


class Share(NamedTuple):
    """A call waits, for up to `seconds`, while its method has had `ceiling` calls in a minute.

    Slack allows 50. Everyone's calls count, so a lower ceiling gives way to a higher one.
    """

    ceiling: int
    seconds: float


class SlackApi:
    """Calls Slack's methods. The ways to call differ in how long they keep trying."""

    def __init__(self, client: AsyncWebClient, may_act: Callable[[], None] = lambda: None) -> None:
        """`may_act` raises an OSError while this worker cannot be sure that it is in charge."""
        self.client, self._may_act = client, may_act
        self._paces: dict[str, RateLimiter] = {}

    def pace(self, method: str, channel: str = "") -> RateLimiter:
        """Return a method's rate limiter. Posts are limited by channel, all else by workspace."""
        is_post = method == "chat.postMessage"
        key = f"{method} {channel}" if is_post else method
        if key not in self._paces:
            self._paces[key] = (
                RateLimiter(55, 3, PART_OF_A_CHANNEL) if is_post else RateLimiter(40, burst=10)
            )
        return self._paces[key]

    async def once(self, method: str, **arguments: Any) -> Json:
        """Try once. Raises `SlackRefused` or `Unreachable`."""
        pace = self.pace(method, arguments.get("channel", ""))
        async with pace.turn():
            try:
                self._may_act()
                response = await getattr(self.client, method.replace(".", "_"))(**arguments)
            except SlackApiError as error:
                raise _fault(method, error, pace) from None
            except (aiohttp.ClientError, SlackRequestError, OSError) as error:
                if method == "files.upload.v2" and _is_blocked(error):
                    raise SlackRefused(method, UPLOAD_BLOCKED) from None
                raise Unreachable(f"{method}: {type(error).__name__}") from None
        data: Json = storable(response.data)
        return data

    async def attempt(self, method: str, **arguments: Any) -> Json | None:
        """Try once and log any fault, for what is not worth holding up or failing a turn."""
        try:
            return await self.once(method, **arguments)
        except (SlackRefused, Unreachable) as error:
            log.warning("left out %s", error)
            return None

    async def call(self, method: str, **arguments: Any) -> Json:
        """Retry until Slack answers. Only for calls that do no harm when repeated."""
        return await with_retries(lambda: self.once(method, **arguments))

    async def call_within(self, share: Share, method: str, **arguments: Any) -> Json | None:
        """Call within a share of the rate limit. Return None if there is no reply in its time.

        Reading a channel may take dozens of calls, for which other turns must not have to wait.
        Background work has its own share, and waits for room however long that takes.
        """
        if is_background():
            return await self.call(method, **arguments)

        async def try_once() -> Json:
            if not self.pace(method).is_below(share.ceiling):
                raise RateLimited(f"{method}: its share is used")
            async with asyncio.timeout(SHARED_CALL_SECONDS):
                return await self.once(method, **arguments)

        return await AsyncRetrying(
            retry=retry_if_exception_type((Unreachable, TimeoutError)),
            stop=stop_before_delay(share.seconds),
            wait=lambda state: POLL_SECONDS if isinstance(_error_of(state), RateLimited) else 1,
            retry_error_callback=lambda _: None,
        )(try_once)

    async def pages(self, method: str, key: str, most: int, **arguments: Any) -> list[Any]:
        """Return up to about `most` of the items that a paged method lists under `key`."""
        items: list[Any] = []
        cursor = None
        while len(items) < most:
            page = await self.call(method, cursor=cursor, limit=min(most, 500), **arguments)
            items += page[key]
            if not (cursor := cursor_of(page)):
                break
        return items


def cursor_of(page: Json) -> str | None:
    """Return the cursor of the next page, if there is one."""
    return (page.get("response_metadata") or {}).get("next_cursor") or None


def message_span(since: float = 0, until: float | None = None) -> Json:
    """Return the arguments that ask `conversations.history` or `.replies` for a span of time.

    Given `oldest` alone, Slack starts at the oldest end of a history, so `latest` is always sent.
    Without `until` it is well ahead, since Slack's clock may be.
    """
    latest = until or (time.time() // 86_400 + 2) * 86_400
    oldest = f"{since:.6f}" if since > 0 else None
    return {"oldest": oldest, "latest": f"{latest:.6f}", "limit": PAGE_MESSAGES}


def code_of(error: SlackApiError) -> str | None:
    """Return Slack's name for an error, such as `not_in_channel`, if its reply has one."""
    data = getattr(error.response, "data", None)
    return data.get("error") if isinstance(data, dict) else None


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
    if isinstance(error := _error_of(state), RateLimited):
        return 0  # the rate limiter does the waiting
    log.warning("will retry %s", error)
    return _BACKOFF(state)


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _is_blocked(error: Exception) -> bool:
    """Return True if a proxy or the upload host refused. The SDK gives the status only as text."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return error.status < 500
    return bool(re.search(r"\(status: (?!408|429)[34]\d\d", str(error)))


def _fault(method: str, error: SlackApiError, pace: RateLimiter) -> Exception:
    """Return our exception for the SDK's. A 429 also closes `pace` for as long as Slack says."""
    response, code = error.response, code_of(error)
    status = getattr(response, "status_code", None) or getattr(response, "status", 500)
    if status == 429:
        pace.close_for(retry_after(response.headers) or 1)
        return RateLimited(f"{method}: ratelimited")
    if status >= 500 or not code or code in PASSING_ERRORS:
        return Unreachable(f"{method}: {code or status}")
    return SlackRefused(method, code)
