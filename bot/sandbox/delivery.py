"""Carries events, commands and clicks to the app, over Socket Mode or signed HTTP."""

import asyncio
import hashlib
import hmac
import json
import random
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import aiohttp
from aiohttp import web

from bot.sandbox.wire import APP_ID, SIGNING_SECRET, ApiError, Json

MOST_SOCKETS = 10
TICKET_SECONDS = 30
# Slack retries at once, after a minute and after five. Here a retry goes as soon as a short pause
# is over and the app can be reached, and waits for that no longer than Slack would have.
RETRIES = ((0.0, 3.0), (1.0, 60.0), (5.0, 300.0))


@dataclass(frozen=True)
class Attempt:
    kind: str
    payload: Json
    retry: int
    ack_seconds: float | None  # None when no ack came in time


class Delivery:
    def __init__(self) -> None:
        self.ack_seconds = 3.0
        self.refuse_sockets = False
        self.request_url: str | None = None
        self.sockets: list[web.WebSocketResponse] = []
        self.attempts: list[Attempt] = []
        self._acks: dict[str, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._tickets: dict[str, float] = {}
        self._chance = random.Random(0)
        self._http: aiohttp.ClientSession | None = None

    async def event(self, body: Json, retry: int = 0) -> None:
        """Send an event, and return after the first attempt. Retries follow in the background."""
        if await self._attempt("events_api", body, retry, self.ack_seconds) is None:
            self.in_background(self._retry(body, retry))

    async def request(self, kind: str, payload: Json) -> Json:
        """Send a command or interaction once, and return what its ack carried."""
        ack = await self._attempt(kind, payload, 0, self.ack_seconds)
        if ack is None:
            raise ApiError("operation_timeout", "The app did not respond in time.")
        return ack

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def ticket(self) -> str:
        """Return a ticket for one socket handshake. A refused handshake uses it up too."""
        self._tickets[ticket := str(uuid4())] = time.monotonic()
        return ticket

    async def give_up(self) -> None:
        """Drop the events that wait for a retry, as Slack does after the third."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def serve_socket(self, request: web.Request) -> web.StreamResponse:
        issued = self._tickets.pop(request.query.get("ticket", ""), None)
        if issued is None or time.monotonic() - issued > TICKET_SECONDS:
            raise web.HTTPUnauthorized
        if self.refuse_sockets or len(self.sockets) >= MOST_SOCKETS:
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        hello = {"num_connections": len(self.sockets) + 1, "connection_info": {"app_id": APP_ID}}
        await socket.send_json({"type": "hello", **hello})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    ack = frame.json()
                    waiting = self._acks.get(ack.get("envelope_id"))
                    if waiting and not waiting.done():
                        waiting.set_result(ack.get("payload") or {})
        finally:
            with suppress(ValueError):
                self.sockets.remove(socket)
        return socket

    async def drop_sockets(self) -> None:
        dropped, self.sockets = self.sockets, []
        await asyncio.gather(*(socket.close() for socket in dropped))

    async def close(self) -> None:
        self.refuse_sockets = True
        await self.give_up()
        await self.drop_sockets()
        if self._http:
            await self._http.close()

    async def _retry(self, body: Json, made: int) -> None:
        for retry, (pause, patience) in enumerate(RETRIES[made:], start=made + 1):
            await asyncio.sleep(pause)
            if await self._attempt("events_api", body, retry, patience) is not None:
                return

    async def _attempt(self, kind: str, payload: Json, retry: int, patience: float) -> Json | None:
        """Wait up to `patience` for the app to be reachable, then `ack_seconds` for its ack."""
        give_up = time.monotonic() + patience
        ack = None
        while (started := time.monotonic()) < give_up:
            try:
                async with asyncio.timeout(self.ack_seconds):
                    send = self._by_http if self.request_url else self._by_socket
                    ack = await send(kind, payload, retry)
            except (ConnectionError, aiohttp.ClientConnectorError):
                await asyncio.sleep(0.05)
                continue
            except (TimeoutError, aiohttp.ClientError):
                pass
            break
        took = None if ack is None else time.monotonic() - started
        self.attempts.append(Attempt(kind, payload, retry, took))
        return ack

    async def _by_socket(self, kind: str, payload: Json, retry: int) -> Json:
        if not self.sockets:
            raise ConnectionError
        id = str(uuid4())
        envelope: Json = {"envelope_id": id, "type": kind, "payload": payload}
        envelope["accepts_response_payload"] = kind != "events_api"
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        self._acks[id] = asyncio.get_running_loop().create_future()
        try:
            await self._chance.choice(self.sockets).send_json(envelope)
            return await self._acks[id]
        finally:
            del self._acks[id]

    async def _by_http(self, kind: str, payload: Json, retry: int) -> Json:
        body, content_type = json.dumps(payload), "application/json"
        if kind != "events_api":
            body = urlencode(payload if kind == "slash_commands" else {"payload": body})
            content_type = "application/x-www-form-urlencoded"
        headers = {"Content-Type": content_type, **signed(body)}
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        self._http = self._http or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        async with self._http.post(str(self.request_url), data=body, headers=headers) as reply:
            reply.raise_for_status()
            text = await reply.text()
        if text and reply.content_type == "application/json":
            return dict(json.loads(text))
        return {"text": text} if text else {}


def signed(body: str, at: float | None = None) -> dict[str, str]:
    """Return the headers by which an app knows that a request came from Slack."""
    stamp = str(int(time.time() if at is None else at))
    digest = hmac.new(SIGNING_SECRET.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256)
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest.hexdigest()}"}
