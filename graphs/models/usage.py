"""Counts model calls and their tokens."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult

T = TypeVar("T")


def estimate_tokens(text: str) -> int:
    """Count a token for four ASCII characters, two Cyrillic or Greek ones, or one Chinese one."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


class _Sent(NamedTuple):
    """A call's input. It is only measured if the service reports no count."""

    messages: Sequence[BaseMessage] = ()
    tools: Any = None

    def estimate(self) -> int:
        offered = estimate_tokens(str(self.tools)) if self.tools else 0
        return offered + sum(map(_tokens_in, self.messages))


class Meter(BaseCallbackHandler):
    """Counts a run's model calls and tokens.

    Put it in a run's `callbacks`. `on_change()` is called after each model call is counted.
    """

    run_inline = True

    def __init__(self, on_change: Callable[[], object] | None = None) -> None:
        self.model_calls = 0
        self.input_tokens = 0
        self.output_tokens = 0
        self.on_change = on_change
        self._sent: dict[UUID, _Sent] = {}

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        **kwargs: Any,
    ) -> None:
        tools = (kwargs.get("invocation_params") or {}).get("tools")
        self._sent[run_id] = _Sent(messages[0], tools)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        self._count(self._sent.pop(run_id, _Sent()), _reply_in(response))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        """Count a call that was cut short, which is billed. A refused one is free."""
        sent = self._sent.pop(run_id, _Sent())
        partial = _reply_in(kwargs.get("response"))
        if partial.text or partial.tool_calls:
            self._count(sent, partial)

    def _count(self, sent: _Sent, reply: AIMessage) -> None:
        reported = reply.usage_metadata or {"input_tokens": 0, "output_tokens": 0}
        self.model_calls += 1
        self.input_tokens += reported["input_tokens"] or sent.estimate()
        self.output_tokens += reported["output_tokens"] or _tokens_in(reply)
        if self.on_change:
            self.on_change()


async def metered(work: Awaitable[T], meter: Meter) -> T:
    """Await work that runs outside a graph, and count its model calls."""
    from langchain_core.runnables import RunnableLambda  # slow to load

    async def run(_: None) -> T:
        return await work

    return await RunnableLambda[None, T](run).ainvoke(None, {"callbacks": [meter]})


def _reply_in(result: LLMResult | None) -> AIMessage:
    first = result.generations[0] if result and result.generations else []
    message = getattr(first[0], "message", None) if first else None
    return message if isinstance(message, AIMessage) else AIMessage("")


def _tokens_in(message: BaseMessage) -> int:
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    written = "".join(json.dumps([call["name"], call["args"]], default=str) for call in calls)
    return estimate_tokens(message.text + written)
