"""A scripted model behind a real HTTP server, which refuses what the real service refuses.

    async with ModelServer() as server:
        server.script(Call("add", a=2, b=3), "It is 5.")
        settings = GraphSettings(**server.settings)

A reply is a str, a dict (sent as JSON text), a `Call` or a list of them, or one of the wrappers
below. When the script is used up, `respond(request)` answers.
"""

import asyncio
import inspect
import json
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aiohttp import web

from tests.servers.model_claude import Claude
from tests.servers.model_compatible import VLLM, Azure, Gateway, LlamaCpp, Ollama, OpenRouter
from tests.servers.model_dialects import KEY, Call, DeepSeek, OpenAI, Refuse, Request
from tests.servers.model_gemini import Gemini
from tests.servers.model_responses import Responses

__all__ = [
    "KEY",
    "BreakOff",
    "Call",
    "Cut",
    "Hold",
    "ModelServer",
    "Raw",
    "Refuse",
    "Request",
    "Slow",
]

DIALECTS = {
    dialect.__name__.lower(): dialect
    for dialect in (
        OpenAI,
        DeepSeek,
        Gemini,
        Claude,
        OpenRouter,
        Gateway,
        Ollama,
        LlamaCpp,
        VLLM,
        Azure,
    )
}


@dataclass
class Cut:
    """A reply that the service ends early, for `length`, a `filter` or `recitation`."""

    reply: Any
    reason: str = "length"


@dataclass
class Slow:
    """Takes `seconds` in all. A streamed reply spreads them over its words."""

    reply: Any
    seconds: float


@dataclass
class Hold:
    """Sets `reached` when the request arrives, and answers only after `release()`."""

    reply: Any = "Done."
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        self.released.set()


@dataclass
class BreakOff:
    """Sends `text`, then drops the connection, or with `cleanly` just ends the stream."""

    text: str = ""
    cleanly: bool = False


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: str | dict
    content_type: str = "application/json"


class ModelServer:
    def __init__(self, dialect="openai", *, models=None, tools=True, usage=True, context=None):
        """`models` limits the names served; `tools` and `usage` can be turned off."""
        self.dialect = DIALECTS[dialect](models, tools, usage, context)
        self.requests: list[Request] = []
        self.refused: list[Refuse] = []
        """What the service's own rules turned away. These use up no scripted reply."""
        self.respond = lambda request: Refuse(400, "The test's script has no reply left.")
        self.asides = {}
        """Fixed replies by schema. Such a request uses up no scripted reply, and is not listed."""
        self._script = deque()

    def script(self, *replies):
        self._script.extend(replies)

    @property
    def settings(self):
        return self.dialect.settings(self.url)

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post(self.dialect.path, partial(self._complete, self.dialect))
        if type(self.dialect) is OpenAI:
            app.router.add_post(
                Responses.path, partial(self._complete, Responses(**vars(self.dialect)))
            )
        routes = {"GET /v1/models": lambda _: self.dialect.listing()} | self.dialect.other_routes()
        for route, answer in routes.items():
            app.router.add_route(*route.split(), partial(_answer_with, answer))
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _complete(self, dialect, http):
        request = dialect.read(http, await http.json())
        if refusal := dialect.check(http, request) or dialect.image_rules(request):
            self.refused.append(refusal)
            return self._refuse(refusal)
        if (reply := self.asides.get(request.schema)) is None:
            self.requests.append(request)
            reply = self._script.popleft() if self._script else self.respond(request)
        if inspect.isawaitable(reply):
            reply = await reply
        seconds = 0
        while isinstance(reply, Hold | Slow | Cut):
            if isinstance(reply, Hold):
                reply.reached.set()
                await reply.released.wait()
            elif isinstance(reply, Cut):
                request.ending = reply.reason
            else:
                seconds += reply.seconds
            reply = reply.reply
        if request.stream and not isinstance(reply, Refuse | Raw):
            return await self._stream(dialect, http, request, reply, seconds)
        await asyncio.sleep(seconds)
        return self._answer(dialect, http, request, reply)

    def _refuse(self, refusal):
        headers = {} if refusal.retry_after is None else {"Retry-After": str(refusal.retry_after)}
        body = self.dialect.error(refusal)
        return web.json_response(body, status=refusal.status, headers=headers)

    def _answer(self, dialect, http, request, reply):
        match reply:
            case Refuse():
                return self._refuse(reply)
            case Raw(body, content_type):
                text = body if isinstance(body, str) else json.dumps(body)
                return web.Response(text=text, content_type=content_type)
            case BreakOff():
                http.transport.close()
                return web.Response()
        return web.json_response(dialect.whole(request, *_text_and_calls(reply)))

    async def _stream(self, dialect, http, request, reply, seconds):
        broken = isinstance(reply, BreakOff)
        text, calls = _text_and_calls(reply.text if broken else reply)
        pieces, ending = dialect.streamed(request, text, calls)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        for piece in pieces:
            await asyncio.sleep(seconds / len(pieces))
            await response.write(dialect.event(piece))
        if not broken:
            await response.write(b"".join(map(dialect.event, ending)))
        elif not reply.cleanly:
            http.transport.close()
        return response


async def _answer_with(answer, http):
    return web.json_response(answer(await http.json() if http.can_read_body else None))


def _text_and_calls(reply):
    if isinstance(reply, dict):
        return json.dumps(reply, ensure_ascii=False), []
    parts = reply if isinstance(reply, list) else [reply]
    text = "".join(part for part in parts if isinstance(part, str))
    return text, [part for part in parts if isinstance(part, Call)]
