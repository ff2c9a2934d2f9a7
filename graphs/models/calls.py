"""Calls one model, with a time-out and bounded retries.

From the outside in: `call` continues a reply that was cut off, `_with_retries` waits out passing
faults, `_with_adaptations` changes what the service refuses, and `_once` sends the request.
"""

import asyncio
import logging
import math
import random
import re
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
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
from graphs.models.tools import Declaration, ToolRefusals
from graphs.resources.priority import is_background

log = logging.getLogger(__name__)

OnText = Callable[[str], object]
"""Takes a reply's text so far. A retry starts the text afresh."""

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 20.0
_MAX_ADAPTATIONS = 4
_MAX_CONTINUATIONS = 2
_RESCAN_GROWTH = 1 + 1 / 64
"""A stream is read again once it has grown this much, which keeps the work linear."""
_STREAM_TIMEOUTS = 5
"""A stream that keeps trickling is given up after this many time-outs' worth of seconds."""
_LONG_WAIT = 5.0
"""A wait of this many seconds is shown to the asker, and uses up no retry."""
_LONGEST_WAIT = 120.0
_MOST_WAITING = 300.0
_BACKGROUND_WAITING = 3600.0
"""How long background work waits out a rate limit, which uses up none of its retries."""


class _ListenerFailed(Exception):
    """Carries an error in `on_text` past the handling of the model's own errors."""


@dataclass
class _RetryBudget:
    """What one call has left. A per-minute limit may take several waits when calls queue up."""

    allowed: int
    used: int = 0
    waited: float = 0.0
    limits: int = 0  # the rate limits that it has waited out as background work

    def take(self, error: ModelError) -> bool:
        """Count `error` against the budget. Return True if the call may be tried again."""
        if not error.passing or not self.allowed:
            return False
        if error.cause == "rate_limit" and is_background():
            self.limits += 1
            self.waited += error.wait or _LONGEST_PAUSE
            return self.waited <= _BACKGROUND_WAITING
        if error.wait is not None and error.wait >= _LONG_WAIT:
            self.waited += error.wait
            return error.wait <= _LONGEST_WAIT and self.waited <= _MOST_WAITING
        self.used += 1
        return self.used <= (1 if error.cause in ("timeout", "cut_off") else self.allowed)

    def backoff(self) -> float:
        """Return the seconds before the next try, for a service that names none."""
        tries = self.used + min(self.limits, 5)
        return min(FIRST_PAUSE * 3.0 ** (tries - 1), _LONGEST_PAUSE) * random.uniform(0.75, 1.25)


@dataclass
class Model:
    """One model at one service, with what its calls have shown about it."""

    client: Client
    name: str
    """Empty if the server has no default and `LLM_MODEL` is unset. Each call then says so."""
    setting: str
    """The setting that names it, for messages."""
    timeout: float
    failed_at: float | None = None
    tool_refusals: ToolRefusals = field(default_factory=ToolRefusals)
    starts_in_thought: bool | None = None
    """Whether its replies open with reasoning that has no opening marker. None until one came."""
    limited_until: float = 0
    """After a rate limit, background work stays away until then, so that people go first."""

    async def call(self, request: ModelRequest, on_text: OnText | None, retries: int) -> AIMessage:
        """Return the reply. Text that the service cut off is continued, or else marked."""
        reply = await self._with_retries(request, on_text, retries)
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
        """Return the reply with its continuation, or None if the model adds nothing."""
        text = str(reply.text)
        request = replace(request, messages=[*request.messages, *asking_for_the_rest(text)])
        on_rest = (lambda rest: on_text(spliced(text, rest))) if on_text else None
        try:
            rest = await self._with_retries(request, on_rest, retries)
        except ModelError:
            return None
        whole = spliced(text, rest.text)
        if rest.tool_calls or whole == text:
            return None
        usage = add_usage(reply.usage_metadata, rest.usage_metadata)
        return rest.model_copy(update={"content": whole, "usage_metadata": usage})

    async def _with_retries(
        self, request: ModelRequest, on_text: OnText | None, retries: int
    ) -> AIMessage:
        # Not `resources.retries`, whose pauses are fixed: here the fault decides which allowance
        # pays for a try, and may change the request.
        budget = _RetryBudget(retries)
        while True:
            while is_background() and time.monotonic() < self.limited_until:  # noqa: ASYNC110
                await asyncio.sleep(FIRST_PAUSE)
            try:
                reply = await self._with_adaptations(request, on_text)
            except ModelError as error:
                if error.cause == "rate_limit":
                    wait = min(error.wait or FIRST_PAUSE, _LONGEST_WAIT) + FIRST_PAUSE
                    self.limited_until = max(self.limited_until, time.monotonic() + wait)
                if not budget.take(error):
                    if error.cause != "no_images":  # it is up, so text need not go to the fallback
                        self.failed_at = time.monotonic()
                    raise
                if error.cause in ("junk", "cut_off"):
                    # Reasoning may have used up the cap before any text came.
                    request = replace(request, max_tokens=None)
                else:
                    await self._pause(budget.backoff() if error.wait is None else error.wait, error)
            else:
                self.failed_at = None
                return reply

    async def _pause(self, seconds: float, error: ModelError) -> None:
        """Wait before a retry, and tell the asker if the wait is long."""
        if seconds < _LONG_WAIT:
            await asyncio.sleep(seconds)
            return
        state = "is at its rate limit" if error.cause == "rate_limit" else "is not answering"
        service = self.client.endpoint.capital_title
        _show_progress("Waiting", f"{service} {state}. Trying again in {math.ceil(seconds)} s.")
        await asyncio.sleep(seconds)
        _show_progress("Trying again")

    async def _with_adaptations(self, request: ModelRequest, on_text: OnText | None) -> AIMessage:
        """Send the request, and again without each tool or option that the service refuses."""
        adaptations = 0
        while True:
            sent = self.tool_refusals.applied(request)
            try:
                return await self._once(sent, on_text)
            except _ListenerFailed as failed:
                raise failed.args[0] from None
            except Exception as raised:
                error = self._explain(raised)
            log.warning("Model %s failed (%s): %s", self.name, error.cause, error.detail)
            if error.cause != "refused":
                raise error
            if await self.tool_refusals.learn(sent.tools, error, self._refuses):
                continue
            may_adapt = adaptations < _MAX_ADAPTATIONS
            if not (may_adapt and self.client.adapt(self.name, sent, error.reason)):
                raise error
            adaptations += 1

    def _explain(self, raised: Exception) -> ModelError:
        return explain(raised, self.client.endpoint, self.name, self.setting)

    async def _refuses(self, tools: Sequence[Declaration]) -> bool:
        """Return True if the smallest request that offers these tools is refused."""
        try:
            await self._once(ModelRequest([HumanMessage("Say OK.")], tools, max_tokens=8), None)
        except Exception as raised:
            return self._explain(raised).cause == "refused"
        return False

    async def _once(self, request: ModelRequest, on_text: OnText | None) -> AIMessage:
        bound = await self.client.bind(self.name, request)
        if on_text:
            raw = await self._stream(bound, request, on_text)
        else:
            async with asyncio.timeout(self.timeout):
                raw = await bound.ainvoke(request.messages)
        try:
            self._note_reasoning(raw, request)
            return tidy(raw, self.name, has_tools=bool(request.tools))
        except BadReply:
            if request.schema:  # `structured` has its own second try, and a way to say "nothing".
                return AIMessage("")
            raise

    def _note_reasoning(self, raw: AIMessage, request: ModelRequest) -> None:
        """Learn `starts_in_thought`. Raises `BadReply` if the reply ended amid its reasoning."""
        text = str(raw.text)
        if unopened_thought(text):
            self.starts_in_thought = True
        elif self.starts_in_thought and cutoff_of(raw) and not has_marker(text):
            raise BadReply("cut_off")
        elif self.starts_in_thought is None and text and not request.schema:
            self.starts_in_thought = False

    def _may_start_in_thought(self) -> bool:
        if self.starts_in_thought is not None:
            return self.starts_in_thought
        return self.client.endpoint.kind != "local" and may_start_in_thought(self.name)

    async def _stream(self, bound: Bound, request: ModelRequest, on_text: OnText) -> AIMessage:
        """Return the whole reply, and give `on_text` what may be shown of it on the way."""
        clock, starts_in_thought = asyncio.get_running_loop().time, self._may_start_in_thought()
        deadline = clock() + self.timeout * _STREAM_TIMEOUTS
        chunks: list[AIMessageChunk] = []
        pieces: list[str] = []
        length, scanned, shown = 0, 0, ""

        def show() -> None:
            nonlocal scanned, shown
            text = visible("".join(pieces), starts_in_thought=starts_in_thought)
            if text != shown:
                try:
                    on_text(text)
                except Exception as error:
                    raise _ListenerFailed(error) from error
            scanned, shown = length, text

        stream = cast(AsyncGenerator[AIMessageChunk], bound.astream(request.messages))
        async with asyncio.timeout(self.timeout) as silence, aclosing(stream):
            async for chunk in stream:
                silence.reschedule(min(clock() + self.timeout, deadline))
                chunks.append(chunk)
                pieces.append(chunk.text)
                length += len(pieces[-1])
                if length > scanned * _RESCAN_GROWTH:
                    show()
                if len(shown) > MAX_REPLY_CHARS:
                    chunk.response_metadata["finish_reason"] = "length"
                    break
        show()
        return add_ai_message_chunks(*chunks)


def _show_progress(label: str, detail: str = "") -> None:
    with suppress(RuntimeError, KeyError):  # Outside a graph, nobody is listening.
        emit(Working(label=label, detail=detail))
