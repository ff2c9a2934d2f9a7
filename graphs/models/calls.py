"""One model, called with a time-out and bounded retries."""

import asyncio
import inspect
import logging
import math
import random
import re
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.messages.ai import add_ai_message_chunks, add_usage

from graphs.events import Working, emit
from graphs.models.cutoffs import MAX_REPLY_CHARS, asking_for_the_rest, cutoff_of, marked, spliced
from graphs.models.failures import BadReply, ModelError, explain
from graphs.models.providers.client import Bound, Client
from graphs.models.reasoning import has_marker, may_start_in_thought, unopened_thought
from graphs.models.replies import tidy, visible
from graphs.models.request import ModelRequest
from graphs.models.tools import Declaration, ToolRefusals, name_of
from graphs.resources.priority import is_background

log = logging.getLogger(__name__)

OnText = Callable[[str], object]
"""Takes the text so far, and may be a coroutine function. A retry starts the text afresh."""

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 20.0
_MAX_ADAPTATIONS = 4
_MAX_CONTINUATIONS = 2
_RESCAN_GROWTH = 1 + 1 / 64
"""A stream is read again once it has grown this much, which keeps the work linear."""
_STREAM_TIMEOUTS = 5
"""A stream that keeps trickling is given up after this many time-outs' worth of seconds."""
LONG_WAIT = 5.0
"""A wait of this many seconds is shown to the asker, and uses up no retry."""
_LONGEST_WAIT = 120.0
_MOST_WAITING = 300.0
_BACKGROUND_WAITING = 3600.0
"""How long background work waits out a rate limit, which uses up none of its retries."""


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
    tool_refusals: ToolRefusals = field(default_factory=ToolRefusals)
    starts_in_thought: bool | None = None
    """Whether its replies open with reasoning that has no opening marker. None until one came."""
    limited_until: float = 0
    """After a rate limit, background work stays away until then, so that people go first."""

    async def call(self, request: ModelRequest, on_text: OnText | None, retries: int) -> AIMessage:
        """The reply. Text that the service cut off is continued, or else marked."""
        reply = await self._call_with_retries(request, on_text, retries)
        if request.schema:
            return reply
        # A cap is there on purpose: the caller's own, or the one that stops a small model's loops.
        is_capped = request.max_tokens or self.client.endpoint.kind == "local"
        for _ in range(0 if is_capped else _MAX_CONTINUATIONS):
            if cutoff_of(reply) != "length" or len(reply.text) > MAX_REPLY_CHARS:
                break
            if not (longer := await self._continued(request, reply, on_text, retries)):
                break
            reply = longer
        if len(reply.text) > MAX_REPLY_CHARS:
            whole_words = re.sub(r"\s\S{0,40}$", "", reply.text[:MAX_REPLY_CHARS])
            reply.content = marked(whole_words, "length")
        elif cutoff := cutoff_of(reply):
            reply.content = marked(reply.text, cutoff)
        return reply

    async def _continued(
        self, request: ModelRequest, reply: AIMessage, on_text: OnText | None, retries: int
    ) -> AIMessage | None:
        text = str(reply.text)
        request = replace(request, messages=[*request.messages, *asking_for_the_rest(text)])
        on_rest = (lambda rest: on_text(spliced(text, rest))) if on_text else None
        try:
            rest = await self._call_with_retries(request, on_rest, retries)
        except ModelError:
            return None
        if rest.tool_calls or (whole := spliced(text, rest.text)) == text:
            return None
        usage = add_usage(reply.usage_metadata, rest.usage_metadata)
        return rest.model_copy(update={"content": whole, "usage_metadata": usage})

    async def _call_with_retries(
        self, request: ModelRequest, on_text: OnText | None, allowed: int
    ) -> AIMessage:
        retries, adaptations = Retries(allowed), 0
        while True:
            await self._give_way()
            sent = self.tool_refusals.applied(request)
            try:
                reply = await self._try(sent, on_text)
            except _ListenerFailed as failed:
                raise failed.args[0] from None
            except Exception as raised:
                error = self._explain(raised)
            else:
                self.failed_at = None
                return reply
            log.warning("Model %s failed (%s): %s", self.name, error.cause, error.detail)
            if await self.tool_refusals.learn(sent.tools, error, self._refuses):
                continue
            if adaptations < _MAX_ADAPTATIONS and self._adapt(sent, error):
                adaptations += 1
                continue
            if error.cause == "no_images":  # it is up, so text need not go to the fallback
                raise error
            if error.cause == "rate_limit" and error.passing:
                wait = min(error.wait or FIRST_PAUSE, _LONGEST_WAIT)
                self.limited_until = max(self.limited_until, time.monotonic() + wait + FIRST_PAUSE)
            if not retries.take(error):
                self.failed_at = time.monotonic()
                raise error
            if error.cause in ("junk", "cut_off"):
                # Reasoning may have used up the cap before any text came.
                request = replace(request, max_tokens=None)
            else:
                await self._pause(error, retries.used + min(retries.limits, 5))

    async def _give_way(self) -> None:
        while is_background() and time.monotonic() < self.limited_until:  # noqa: ASYNC110
            await asyncio.sleep(FIRST_PAUSE)

    def _explain(self, raised: Exception) -> ModelError:
        return explain(raised, self.client.endpoint, self.name or "", self.setting)

    def _adapt(self, request: ModelRequest, error: ModelError) -> bool:
        refused = error.cause == "refused"
        return refused and self.client.adapt(self.name or "", request, error.reason)

    async def _refuses(self, tools: Sequence[Declaration]) -> bool:
        """Whether the smallest request that offers these tools is refused."""
        try:
            await self._try(ModelRequest([HumanMessage("Say OK.")], tools, max_tokens=8), None)
        except Exception as raised:
            return self._explain(raised).cause == "refused"
        return False

    async def _pause(self, error: ModelError, tries: int) -> None:
        usual = min(FIRST_PAUSE * 3 ** (tries - 1), _LONGEST_PAUSE) * random.uniform(0.75, 1.25)
        seconds = usual if error.wait is None else error.wait
        if seconds < LONG_WAIT:
            await asyncio.sleep(seconds)
            return
        state = "is at its rate limit" if error.cause == "rate_limit" else "is not answering"
        service = self.client.endpoint.capital_title
        _show("Waiting", f"{service} {state}. Trying again in {math.ceil(seconds)} s.")
        await asyncio.sleep(seconds)
        _show("Trying again")

    async def _try(self, request: ModelRequest, on_text: OnText | None) -> AIMessage:
        self.name = self.name or await self.client.default_model()
        bound = self.client.bind(self.name, request)
        if on_text:
            raw = await self._stream(bound, request, on_text)
        else:
            async with asyncio.timeout(self.timeout):
                raw = await bound.ainvoke(request.messages)
        try:
            self._note_reasoning(raw, request)
            return tidy(raw, [name_of(tool) for tool in request.tools], self.name)
        except BadReply:
            if request.schema:  # `structured` has its own second try, and a way to say "nothing".
                return AIMessage("")
            raise

    def _note_reasoning(self, raw: AIMessage, request: ModelRequest) -> None:
        text = str(raw.text)
        if unopened_thought(text):
            self.starts_in_thought = True
        elif self.starts_in_thought and cutoff_of(raw) and not has_marker(text):
            raise BadReply("cut_off")  # It never got past its reasoning.
        elif self.starts_in_thought is None and text and not request.schema:
            self.starts_in_thought = False

    def _visible(self) -> Callable[[str], str]:
        held = self.starts_in_thought
        if held is None:
            is_foreign = self.client.endpoint.kind != "local"
            held = is_foreign and may_start_in_thought(self.name or "")
        return partial(visible, starts_in_thought=held)

    async def _stream(self, bound: Bound, request: ModelRequest, on_text: OnText) -> AIMessage:
        clock, readable = asyncio.get_running_loop().time, self._visible()
        end = clock() + self.timeout * _STREAM_TIMEOUTS
        chunks: list[AIMessageChunk] = []
        pieces: list[str] = []
        length, scanned, shown = 0, 0, ""

        async def show() -> None:
            nonlocal scanned, shown
            scanned = length
            if (now := readable("".join(pieces))) != shown:
                await _tell(on_text, shown := now)

        stream = cast(AsyncGenerator[AIMessageChunk], bound.astream(request.messages))
        async with asyncio.timeout(self.timeout) as silence, aclosing(stream):
            async for chunk in stream:
                silence.reschedule(min(clock() + self.timeout, end))
                chunks.append(chunk)
                pieces.append(chunk.text)
                if (length := length + len(pieces[-1])) > scanned * _RESCAN_GROWTH:
                    await show()
                if len(shown) > MAX_REPLY_CHARS:
                    chunk.response_metadata["finish_reason"] = "length"
                    break
        await show()
        return add_ai_message_chunks(*chunks)


async def _tell(on_text: OnText, text: str) -> None:
    try:
        if inspect.isawaitable(result := on_text(text)):
            await result
    except Exception as error:
        raise _ListenerFailed(error) from error


def _show(label: str, detail: str = "") -> None:
    with suppress(RuntimeError, KeyError):  # Outside a graph, nobody is listening.
        emit(Working(label=label, detail=detail))


@dataclass
class Retries:
    """What one call has left. A per-minute limit may take several waits when calls queue up."""

    allowed: int
    used: int = 0
    waited: float = 0.0
    limits: int = 0  # the rate limits that it has waited out as background work

    def take(self, error: ModelError) -> bool:
        """Whether to try again after `error`."""
        if not error.passing or not self.allowed:
            return False
        if error.cause == "rate_limit" and is_background():
            self.limits += 1
            self.waited += error.wait or _LONGEST_PAUSE
            return self.waited <= _BACKGROUND_WAITING
        if error.wait is not None and error.wait >= LONG_WAIT:
            self.waited += error.wait
            return error.wait <= _LONGEST_WAIT and self.waited <= _MOST_WAITING
        self.used += 1
        return self.used <= (1 if error.cause in ("timeout", "cut_off") else self.allowed)
