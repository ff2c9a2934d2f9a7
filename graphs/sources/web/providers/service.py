"""Calls a search service over HTTP, and words what goes wrong."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from graphs.errors import Failure

MAX_CONNECTIONS = 64
_MAX_REPLY_BYTES = 5_000_000
_PASSING = {429, 500, 502, 503, 504}
_RETRY_SECONDS, _MAX_RETRY_SECONDS = 0.3, 3


@dataclass
class Service:
    session: aiohttp.ClientSession
    name: str
    address_setting: str
    seconds: float
    advice: Mapping[int, str]  # for each status that has a known cause
    _slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_CONNECTIONS))

    async def call(self, method: str, url: str, **request: Any) -> dict[str, Any]:
        """The JSON reply. A passing fault is retried once. No message quotes the service."""
        try:
            # Waiting for a slot is our own delay, so the clock starts after it.
            async with self._slots, asyncio.timeout(self.seconds):
                status, body = await self._with_retry(method, url, request)
        except (aiohttp.ClientError, ValueError) as error:
            raise self._failure("could not be reached") from error
        except TimeoutError as error:
            raise Failure(
                f"{self.name} did not answer within {self.seconds:g} seconds. "
                "Try again, or raise SEARCH_TIMEOUT."
            ) from error
        if status in self.advice:
            raise Failure(f"{self.name} {self.advice[status]}")
        if status >= 500:
            raise Failure(f"{self.name} is having trouble (HTTP {status}). Try again shortly.")
        if status != 200:
            raise self._failure(f"refused the search (HTTP {status})")
        try:
            reply = json.loads(body)
        except ValueError:
            reply = None
        if not isinstance(reply, dict):
            raise self.malformed()
        return reply

    def malformed(self) -> Failure:
        return self._failure("sent something other than search results")

    def _failure(self, what: str) -> Failure:
        return Failure(f"{self.name} {what}. Check {self.address_setting} and the network.")

    async def _with_retry(
        self, method: str, url: str, request: dict[str, Any]
    ) -> tuple[int, bytes]:
        try:
            status, body, retry_after = await self._send(method, url, request)
            wait = int(retry_after) if retry_after.isdecimal() else _RETRY_SECONDS
            if status not in _PASSING or wait > _MAX_RETRY_SECONDS:
                return status, body
            await asyncio.sleep(wait)
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
            pass  # the service had closed an idle connection
        return (await self._send(method, url, request))[:2]

    async def _send(self, method: str, url: str, request: dict[str, Any]) -> tuple[int, bytes, str]:
        # A POST carries a key, which must not follow a redirect.
        async with self.session.request(
            method, url, allow_redirects=method == "GET", **request
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise self.malformed()
            return response.status, bytes(body), response.headers.get("Retry-After", "")
