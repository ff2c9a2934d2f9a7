"""One model, called with a time-out and bounded retries."""

import asyncio
import inspect
import logging
import random
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import cast

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from graphs.models.client import Bound, Client, Request
from graphs.models.failures import BadReply, ModelError, explain
from graphs.models.replies import tidy, visible

log = logging.getLogger(__name__)

OnText = Callable[[str], object]
"""Takes the text so far, and may be a coroutine function. A retry starts the text afresh."""

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 20.0
_MAX_ADAPTATIONS = 4
_STREAM_TIMEOUTS = 5
"""A stream that keeps trickling is given up after this many time-outs' worth of seconds."""


class _ListenerFailed(Exception):
    """Carries an error in `on_text` past the handling of the model's own errors."""


@dataclass
class Model:
    client: Client
    name: str | None
    """None until the server has been asked what it serves."""
    setting: str
    timeout: float
    failed_at: float | None = None

    async def call(self, request: Request, on_text: OnText | None, retries: int) -> AIMessage:
        tries = adaptations = 0
        while True:
            try:
                reply = await self._try(request, on_text)
            except _ListenerFailed as failed:
                raise failed.args[0] from None
            except Exception as raised:
                error = explain(raised, self.client.endpoint, self.name or "", self.setting)
            else:
                self.failed_at = None
                return reply
            log.warning("Model %s failed (%s): %s", self.name, error.cause, error.detail)
            if adaptations < _MAX_ADAPTATIONS and self._adapt(request, error):
                adaptations += 1
                continue
            if not _worth_retrying(error, tries, retries):
                self.failed_at = time.monotonic()
                raise error
            if error.cause == "junk":
                # Reasoning may have used up the cap before any text came.
                request = replace(request, max_tokens=None)
            else:
                await asyncio.sleep(_pause(error, tries))
            tries += 1

    def _adapt(self, request: Request, error: ModelError) -> bool:
        refused = error.cause == "refused"
        return refused and self.client.adapt(self.name or "", request, error.detail)

    async def _try(self, request: Request, on_text: OnText | None) -> AIMessage:
        self.name = self.name or await self.client.default_model()
        bound = self.client.bind(self.name, request)
        if on_text:
            raw = await self._stream(bound, request, on_text)
        else:
            async with asyncio.timeout(self.timeout):
                raw = await bound.ainvoke(request.messages)
        try:
            return tidy(raw, [tool["function"]["name"] for tool in request.tools])
        except BadReply:
            if request.schema:  # `structured` has its own second try, and a way to say "nothing".
                return AIMessage("")
            raise

    async def _stream(self, bound: Bound, request: Request, on_text: OnText) -> AIMessage:
        clock = asyncio.get_running_loop().time
        end = clock() + self.timeout * _STREAM_TIMEOUTS
        chunks: list[AIMessageChunk] = []
        text = shown = ""
        stream = cast(AsyncGenerator[AIMessageChunk], bound.astream(request.messages))
        async with asyncio.timeout(self.timeout) as silence, aclosing(stream):
            async for chunk in stream:
                silence.reschedule(min(clock() + self.timeout, end))
                chunks.append(chunk)
                text += chunk.text
                if (now := visible(text)) != shown:
                    await _tell(on_text, shown := now)
        return add_ai_message_chunks(*chunks)


async def _tell(on_text: OnText, text: str) -> None:
    try:
        if inspect.isawaitable(result := on_text(text)):
            await result
    except Exception as error:
        raise _ListenerFailed(error) from error


def _worth_retrying(error: ModelError, tries: int, retries: int) -> bool:
    allowed = min(retries, 1) if error.cause == "timeout" else retries
    return error.passing and tries < allowed and (error.wait or 0) <= _LONGEST_PAUSE


def _pause(error: ModelError, tries: int) -> float:
    if error.wait is not None:
        return error.wait
    return float(min(FIRST_PAUSE * 3**tries, _LONGEST_PAUSE) * random.uniform(0.75, 1.25))
