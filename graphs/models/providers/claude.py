"""Claude, through langchain-anthropic. All use of that library's private methods is here.

tests/graphs/models/providers/test_claude.py fails if the library stops calling one of them.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import anthropic
from langchain_anthropic import ChatAnthropic
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from graphs.models.cutoffs import MAX_REPLY_TOKENS
from graphs.models.endpoints import Endpoint
from graphs.models.json_replies import json_schema
from graphs.models.providers import passback
from graphs.models.providers.client import THINKING_ALLOWANCE, Bound, ContextWindow
from graphs.models.request import ModelRequest
from graphs.models.tools import Declaration

Json = dict[str, Any]

_CACHED = {"cache_control": {"type": "ephemeral"}}


class ClaudeChat(ChatAnthropic):
    """Sends Claude's thinking back within a tool loop, and marks what is worth caching."""

    def _get_request_payload(
        self,
        input_: LanguageModelInput,
        *,
        stop: list[str] | None = None,
        send_thinking: bool = True,
        **kwargs: Any,
    ) -> Json:
        messages = _in_claudes_order(self._convert_input(input_).to_messages())
        if send_thinking:
            messages = _with_thinking(messages, self.model)
        payload = super()._get_request_payload(messages, stop=stop, **kwargs)
        if payload.get("system"):
            payload["system"] = _cached(payload["system"])
        if payload.get("tools"):
            # Writing to the cache costs extra, and only a tool loop sends its messages again.
            payload["tools"], last = _cached(payload["tools"]), payload["messages"][-1]
            last["content"] = _cached(last["content"])
        return payload


class ClaudeClient:
    """Has Claude keep to a reply's schema, and learns from its refusals when it cannot."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._api = anthropic.AsyncAnthropic(
            api_key=endpoint.key.get_secret_value() if endpoint.key else "none",
            base_url=endpoint.url,
            max_retries=0,
            timeout=None,
        )
        self._chats: dict[str, ClaudeChat] = {}
        self._refused_schemas: set[tuple[str, type[BaseModel]]] = set()
        self._refusing_thinking: set[str] = set()

    async def bind(self, model: str, request: ModelRequest) -> Bound:
        options: Json = {
            "max_tokens": (request.max_tokens or MAX_REPLY_TOKENS) + THINKING_ALLOWANCE,
            "send_thinking": model not in self._refusing_thinking,
        }
        if request.tools:
            options["tools"] = [*map(_tool, request.tools)]
        is_enforced = request.schema and (model, request.schema) not in self._refused_schemas
        if is_enforced and (schema := _closed_schema(request.schema)):
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if model not in self._chats:
            self._chats[model] = ClaudeChat(
                model=model, async_client=self._api, require_finish_signal=True
            )
        return self._chats[model].bind(**options)

    def adapt(self, model: str, request: ModelRequest, refusal: str) -> bool:
        if request.schema and re.search("schema|grammar|output.(config|format)", refusal, re.I):
            self._refused_schemas.add((model, request.schema))
            return True
        if "thinking" in refusal:  # a signature holds only while all before it stays the same
            self._refusing_thinking.add(model)
            return True
        return False

    async def context_window(self, model: str) -> ContextWindow | None:
        try:
            described = await self._api.models.retrieve(model)
        except anthropic.APIError:  # The next call says what is wrong.
            return None
        tokens = getattr(described, "max_input_tokens", None)  # a proxy may answer with anything
        return ContextWindow(tokens) if tokens else None

    async def close(self) -> None:
        await self._api.close()


def _tool(tool: Declaration) -> Json:
    function = tool["function"]
    described = {"description": function["description"]} if function.get("description") else {}
    return {"name": function["name"], **described, "input_schema": function["parameters"]}


@cache
def _closed_schema(schema: type[BaseModel]) -> Json | None:
    """Return the schema as Claude enforces it, or None if that would empty a free-form field."""
    if _has_open_object(whole := json_schema(schema)):
        return None
    try:
        return anthropic.transform_schema(whole)
    except ValueError:  # a field of any type
        return None


def _has_open_object(node: Any) -> bool:
    if isinstance(node, dict):
        return bool(node.get("additionalProperties")) or _has_open_object([*node.values()])
    return isinstance(node, list) and any(map(_has_open_object, node))


def _in_claudes_order(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Return the system messages first, and then a conversation that a person opens."""
    system = [message for message in messages if isinstance(message, SystemMessage)]
    turns = [message for message in messages if not isinstance(message, SystemMessage)]
    if not turns or not isinstance(turns[0], HumanMessage):
        turns.insert(0, HumanMessage("(The conversation so far follows.)"))
    return [*system, *turns]


def _with_thinking(messages: list[BaseMessage], model: str) -> list[BaseMessage]:
    """Return the messages with Claude's thinking since the last question put back.

    Earlier thinking was signed under another system prompt, and would be refused.
    """
    asked = max(at for at, message in enumerate(messages) if isinstance(message, HumanMessage))

    def restored(message: BaseMessage) -> BaseMessage:
        if isinstance(message, AIMessage) and (blocks := passback.thinking(message, model)):
            said = {"type": "text", "text": str(message.text)}
            return message.model_copy(update={"content": [*blocks, said]})
        return message

    return [*messages[:asked], *map(restored, messages[asked:])]


def _cached(content: str | list[Json]) -> list[Json]:
    """Return the blocks, marked so that Claude caches the prompt up to their end."""
    *first, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*first, last | _CACHED]
