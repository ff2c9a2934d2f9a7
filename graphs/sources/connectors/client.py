"""HTTP for connectors: paced, patient with rate limits, and with faults worded for the operator."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

import aiohttp

from graphs.reading.documents import MAX_BYTES
from graphs.resources.http import HttpReply, Json, send
from graphs.resources.retries import PassingFault, retry_after, retrying
from graphs.sources.connectors.contract import Gone, Unavailable

PAUSES = (0.5, 1, 2, 4)  # in seconds, besides any wait that the service asks for
_LONGEST_WAIT_SECONDS = 300  # past this, the next sync tries again
_TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=15, sock_read=60)


class ServiceClient:
    """Requests to one service. A wait that the service asks of one request holds them all."""

    def __init__(
        self,
        service: str,
        *,
        per_second: float,
        headers: Mapping[str, str] | None = None,
        refused: str = "",
        is_throttled: Callable[[HttpReply], bool] = lambda _: False,
    ) -> None:
        """`refused` says what to do about refused credentials. 429 always counts as throttled."""
        self.gap_seconds = 1 / per_second
        self._service, self._refused = service, refused
        self._headers = headers or {}  # not the session's, which aiohttp also sends to a proxy
        self._is_throttled = is_throttled
        self._turn = asyncio.Lock()
        self._not_before = 0.0
        self._session = aiohttp.ClientSession(
            timeout=_TIMEOUT, trust_env=True, cookie_jar=aiohttp.DummyCookieJar()
        )

    async def close(self) -> None:
        await self._session.close()

    async def json(self, method: str, url: str, **request: Any) -> Json:
        """Return a successful reply in JSON. Raises `Unavailable` or `Gone`."""
        reply = await self.send(method, url, **request)
        self.require_success(reply)
        if not (parsed := reply.json()):
            raise Unavailable(f"{self._service} sent something other than JSON. Check its address.")
        return parsed

    def require_success(self, reply: HttpReply) -> None:
        """Raise `Gone` for 404 and 410, which alone tell of the document, or `Unavailable`."""
        if reply.status in (404, 410):
            raise Gone(f"{self._service} does not show this to Footnote.")
        if reply.status != 200:
            fix = self._refused if reply.status in (400, 401, 403) else ""
            raise Unavailable(f"{self._service} refused (HTTP {reply.status}). {fix}".strip())

    async def send(self, method: str, url: str, **request: Any) -> HttpReply:
        """Return any reply but a passing fault, which is retried and then is `Unavailable`."""
        try:
            return await retrying(PAUSES, 0)(self._send_once, method, url, **request)
        except PassingFault as fault:
            raise Unavailable(f"{self._service} {fault}") from fault

    async def _send_once(self, method: str, url: str, **request: Any) -> HttpReply:
        await self._wait_for_turn()
        request["headers"] = {**self._headers, **request.get("headers", {})}
        try:
            reply = await send(self._session, method, url, MAX_BYTES, **request)
        except aiohttp.ClientSSLError as error:
            raise Unavailable(f"The certificate of {self._service} is not trusted.") from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise PassingFault("could not be reached. Check its address.") from error
        if reply.status == 429 or reply.status >= 500 or self._is_throttled(reply):
            asked = time.monotonic() + (retry_after(reply.headers) or 0)
            self._not_before = max(self._not_before, asked)
            state = "is having trouble" if reply.status >= 500 else "is limiting requests"
            raise PassingFault(f"{state} (HTTP {reply.status}). The next sync tries again.")
        return reply

    async def _wait_for_turn(self) -> None:
        async with self._turn:
            while (wait := self._not_before - time.monotonic()) > 0:
                if wait > _LONGEST_WAIT_SECONDS:
                    raise Unavailable(f"{self._service} asks for a wait of {wait / 60:.0f} min.")
                await asyncio.sleep(wait)
            self._not_before = time.monotonic() + self.gap_seconds
