"""Calls a search service over HTTP, and words what goes wrong."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from graphs.errors import Failure
from graphs.resources.priority import Slots
from graphs.resources.retries import PASSING_STATUSES, PassingFault, retry_after, retrying

MAX_CONNECTIONS = 64
_MAX_REPLY_BYTES = 5_000_000
_PAUSES, _LONGEST_PAUSE = (0.3,), 3


@dataclass
class Service:
    session: aiohttp.ClientSession
    name: str
    address_setting: str
    seconds: float
    advice: Mapping[int, str]  # for each status that has a known cause
    _slots: Slots = field(default_factory=lambda: Slots(MAX_CONNECTIONS, MAX_CONNECTIONS // 4))

    async def call(self, method: str, url: str, **request: Any) -> dict[str, Any]:
        """The JSON reply. A passing fault is retried once. No message quotes the service."""
        try:
            # Waiting for a slot is our own delay, so the clock starts after it.
            async with self._slots.hold(), asyncio.timeout(self.seconds):
                send = retrying(_PAUSES, _LONGEST_PAUSE).wraps(self._send)
                body = await send(method, url, request)
        except PassingFault as fault:
            raise Failure(str(fault)) from fault
        except (aiohttp.ClientError, ValueError) as error:
            raise self._failure("could not be reached") from error
        except TimeoutError as error:
            raise Failure(
                f"{self.name} did not answer within {self.seconds:g} seconds. "
                "Try again, or raise SEARCH_TIMEOUT."
            ) from error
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

    async def _send(self, method: str, url: str, request: dict[str, Any]) -> bytes:
        try:
            # A POST carries a key, which must not follow a redirect.
            async with self.session.request(
                method, url, allow_redirects=method == "GET", **request
            ) as response:
                self._require_success(response)
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        raise self.malformed()
                return bytes(body)
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
            # The service may only have closed an idle connection.
            raise PassingFault(str(self._failure("could not be reached")), wait=0) from error

    def _require_success(self, response: aiohttp.ClientResponse) -> None:
        if (status := response.status) == 200:
            return
        if status in self.advice:
            problem = f"{self.name} {self.advice[status]}"
        elif status >= 500:
            problem = f"{self.name} is having trouble (HTTP {status}). Try again shortly."
        else:
            problem = str(self._failure(f"refused the search (HTTP {status})"))
        wait = retry_after(response.headers)
        if status in PASSING_STATUSES and (wait or 0) <= _LONGEST_PAUSE:
            raise PassingFault(problem, wait)
        raise Failure(problem)
