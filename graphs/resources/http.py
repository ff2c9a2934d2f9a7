"""Requests to the services that the operator names: for search, embeddings and sources."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp
from yarl import URL

from graphs.errors import Failure
from graphs.resources.retries import PASSING_STATUSES, PassingFault, retry_after, retrying

Json = dict[str, Any]

_MAX_JSON_BYTES = 20_000_000


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Json | None:
        """Return the body if it is a JSON object."""
        try:
            parsed = json.loads(self.body)
        except ValueError:
            return None
        return parsed if isinstance(parsed, dict) else None


class ReplyTooLarge(Failure):
    """A reply's body passed the limit, and the rest of it was not read."""


async def send(
    session: aiohttp.ClientSession, method: str, url: str | URL, max_bytes: int, **request: Any
) -> HttpReply:
    """Make one request. Raises `ReplyTooLarge`, `TimeoutError` and aiohttp's errors."""
    async with session.request(method, url, **request) as response:
        body = bytearray()
        async for chunk in response.content.iter_any():  # already decompressed
            body += chunk
            if len(body) > max_bytes:
                raise ReplyTooLarge(
                    f"It is larger than {max_bytes // 10**6} MB. Split it into parts."
                )
        return HttpReply(response.status, response.headers, bytes(body))


@dataclass(frozen=True)
class JsonApi:
    """A service that answers in JSON. Its faults are worded for the operator, and never quoted."""

    session: aiohttp.ClientSession
    name: str
    address_setting: str
    advice: Mapping[int, str]  # what follows `name`, for each status that has a known cause
    pauses: Sequence[float]  # before each retry
    longest_wait: float  # if the service asks for a longer one, the call fails at once

    async def call(self, method: str, url: str | URL, **request: Any) -> Json:
        """Return the reply, after retrying a passing fault. Raises `Failure`."""
        try:
            attempts = retrying(self.pauses, self.longest_wait)
            reply: HttpReply = await attempts(self._send_once, method, url, request)
        except PassingFault as fault:
            raise Failure(str(fault)) from fault
        except ReplyTooLarge as error:
            raise self.malformed() from error
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Failure(self._problem("could not be reached")) from error
        if (parsed := reply.json()) is None:
            raise self.malformed()
        return parsed

    def malformed(self) -> Failure:
        return Failure(self._problem("sent a reply that is not in its usual form"))

    def _problem(self, what: str) -> str:
        return f"{self.name} {what}. Check {self.address_setting} and the network."

    async def _send_once(self, method: str, url: str | URL, request: Json) -> HttpReply:
        # A POST carries a key, which must not follow a redirect.
        request = {**request, "allow_redirects": method == "GET"}
        try:
            reply = await send(self.session, method, url, _MAX_JSON_BYTES, **request)
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
            # The service may only have closed an idle connection.
            raise PassingFault(self._problem("could not be reached"), wait=0) from error
        if reply.status == 200:
            return reply
        if reply.status in self.advice:
            problem = f"{self.name} {self.advice[reply.status]}"
        elif reply.status >= 500:
            problem = f"{self.name} is having trouble (HTTP {reply.status}). Try again shortly."
        else:
            problem = self._problem(f"refused the request (HTTP {reply.status})")
        wait = retry_after(reply.headers)
        if reply.status in PASSING_STATUSES and (wait or 0) <= self.longest_wait:
            raise PassingFault(problem, wait)
        raise Failure(problem)
