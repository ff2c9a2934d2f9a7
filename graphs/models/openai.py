"""OpenAI and the servers that speak its protocol, each in its own way."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Any

import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

from graphs.models.client import THINKING_ALLOWANCE, Bound, Request
from graphs.models.endpoints import OPENAI_URL, Endpoint
from graphs.models.structure import json_schema

_REASONING = "reasoning_content"
_LOCAL_REPLY_TOKENS = 1024


class OpenAIClient:
    """Starts from what the server is known to want, and learns the rest from its refusals."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # The library's default pool is global, and would outlive this event loop.
        self._http = openai.DefaultAsyncHttpxClient()
        self._chats: dict[str, _Chat] = {}
        self._objections: dict[str, set[str]] = defaultdict(set)

    def bind(self, model: str, request: Request) -> Bound:
        objections = self._objections[model]
        deepseek = "deepseek" in f"{self.endpoint.host} {model}".lower()
        options: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        if request.tools:
            options["tools"] = list(request.tools)
        if deepseek and "thinking" not in objections:
            extra["thinking"] = {"type": "disabled"}
        if deepseek or _REASONING in objections:
            options["send_reasoning"] = True
        if "stream_options" in objections:
            options["stream_usage"] = False
        if request.schema and "response_format" not in objections:
            schema = {"name": request.schema.__name__, "schema": json_schema(request.schema)}
            options["response_format"] = (
                {"type": "json_object"}
                if deepseek or "json_schema" in objections
                else {"type": "json_schema", "json_schema": schema | {"strict": False}}
            )
        if self.endpoint.kind == "local":
            # A small model that starts repeating itself would otherwise run for many minutes.
            extra["max_tokens"] = request.max_tokens or _LOCAL_REPLY_TOKENS
        elif request.max_tokens and (self.endpoint.kind == "openai" or "max_tokens" in objections):
            options["max_tokens"] = request.max_tokens + THINKING_ALLOWANCE
        elif request.max_tokens:
            extra["max_tokens"] = request.max_tokens  # As an option it would be renamed.
        return self._chat(model).bind(extra_body=extra, **options)

    def adapt(self, model: str, request: Request, refusal: str) -> bool:
        objections = self._objections[model]
        words = (_REASONING, "thinking", "stream_options", "max_tokens")
        named = next((word for word in words if word in refusal), None)
        if request.schema and not named:
            named = "response_format" if "json_schema" in objections else "json_schema"
            if not any(word in refusal.lower() for word in ("format", "json", "schema", "grammar")):
                return False
        if named:
            objections.add(named)
        return bool(named)

    async def default_model(self) -> str:
        """The first chat model that the server lists. A server with one model takes any name."""
        with suppress(openai.APIStatusError, AttributeError, TypeError):
            async with asyncio.timeout(10):
                listed = await self._chat("default").root_async_client.models.list()
            return next((str(m.id) for m in listed.data if "embed" not in m.id.lower()), "default")
        return "default"

    async def close(self) -> None:
        await self._http.aclose()

    async def _key(self) -> str:
        return self.endpoint.key.get_secret_value() if self.endpoint.key else "none"

    def _chat(self, model: str) -> "_Chat":
        if model not in self._chats:
            self._chats[model] = _Chat(
                model=model,
                base_url=self.endpoint.url,
                api_key=self._key,  # Given a coroutine, the library builds no blocking client.
                http_async_client=self._http,
                openai_proxy=None,
                # Some of OpenAI's models need /responses, which few other servers have.
                use_responses_api=None if self.endpoint.url == OPENAI_URL else False,
                stream_usage=True,
                stream_chunk_timeout=None,
                require_finish_signal=True,
                max_retries=0,
            )
        return self._chats[model]


class _Chat(ChatOpenAI):
    """Carries `reasoning_content` both ways: thinking models refuse a tool loop without it."""

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        send_reasoning = kwargs.pop("send_reasoning", False)
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if "messages" not in payload:
            return payload
        if "response_format" in payload:
            # Seeing this, the library would parse the reply itself and raise on what we can repair.
            wanted = {"response_format": payload.pop("response_format")}
            payload["extra_body"] = payload.get("extra_body", {}) | wanted
        if send_reasoning:
            messages = self._convert_input(input_).to_messages()
            for message, sent in zip(messages, payload["messages"], strict=True):
                if isinstance(message, AIMessage) and message.tool_calls:
                    sent[_REASONING] = message.additional_kwargs.get(_REASONING, " ")
        return payload

    def _create_chat_result(
        self,
        response: dict[str, Any] | openai.BaseModel,
        generation_info: dict[str, Any] | None = None,
    ) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        choices = getattr(response, "choices", ())
        for generation, choice in zip(result.generations, choices, strict=False):
            if reasoning := getattr(choice.message, _REASONING, None):
                generation.message.additional_kwargs[_REASONING] = reasoning
        return result

    def _convert_chunk_to_generation_chunk(
        self,
        chunk: dict[str, Any],
        default_chunk_class: type,
        base_generation_info: dict[str, Any] | None,
    ) -> ChatGenerationChunk | None:
        piece = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if piece and delta.get(_REASONING):
            piece.message.additional_kwargs[_REASONING] = delta[_REASONING]
        return piece
