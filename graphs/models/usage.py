"""Counting what model calls use."""

import json
from collections.abc import Callable
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, two Cyrillic or Greek ones, or one Chinese one."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


class Meter(BaseCallbackHandler):
    """Put it in a run's `callbacks`. `on_change()` is called after each model call is counted."""

    run_inline = True

    def __init__(self, on_change: Callable[[], object] | None = None) -> None:
        self.model_calls = 0
        self.input_tokens = 0
        self.output_tokens = 0
        self.on_change = on_change
        self._prompt_tokens: dict[UUID, int] = {}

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
        tokens = sum(_tokens_in(message) for message in messages[0])
        self._prompt_tokens[run_id] = tokens + (estimate_tokens(str(tools)) if tools else 0)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        self._count(self._prompt_tokens.pop(run_id, 0), _reply_in(response))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        """A refused call is free, but one that was cut short is billed."""
        prompt_tokens = self._prompt_tokens.pop(run_id, 0)
        partial = _reply_in(kwargs.get("response"))
        if partial.text or partial.tool_calls:
            self._count(prompt_tokens, partial)

    def _count(self, prompt_tokens: int, reply: AIMessage) -> None:
        reported = reply.usage_metadata
        self.model_calls += 1
        self.input_tokens += (reported and reported["input_tokens"]) or prompt_tokens
        self.output_tokens += (reported and reported["output_tokens"]) or _tokens_in(reply)
        if self.on_change:
            self.on_change()


def _reply_in(result: LLMResult | None) -> AIMessage:
    first = result.generations[0] if result and result.generations else []
    message = getattr(first[0], "message", None) if first else None
    return message if isinstance(message, AIMessage) else AIMessage("")


def _tokens_in(message: BaseMessage) -> int:
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    written = "".join(json.dumps([call["name"], call["args"]], default=str) for call in calls)
    return estimate_tokens(message.text + written)
