"""`ChatOpenAI`, made to carry what it drops. All use of its private methods is here.

tests/graphs/models/providers/test_services.py fails if the library stops calling one of them.
"""

from collections.abc import AsyncIterator
from typing import Any

import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.messages.ai import UsageMetadata, add_usage, subtract_usage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

from graphs.models.providers import passback


def _past_type_checks(payload: dict[str, Any]) -> dict[str, Any]:
    """Return the same request, with its long parts in `extra_body`.

    The SDK walks each ordinary argument beside its type hints, which is slow and changes nothing in
    plain JSON.
    """
    long_parts = {name: payload.pop(name) for name in ("messages", "tools") if name in payload}
    return payload | {"messages": [], "extra_body": payload.get("extra_body", {}) | long_parts}


class OpenAIChat(ChatOpenAI):
    """Takes three more call options: `send_passback`, `send_reasoning` and `sign_calls`."""

    def _get_request_payload(
        self,
        input_: LanguageModelInput,
        *,
        stop: list[str] | None = None,
        send_passback: bool = True,
        send_reasoning: bool = False,
        sign_calls: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        asking = {
            message.tool_calls[0]["id"]: message
            for message in self._convert_input(input_).to_messages()
            if isinstance(message, AIMessage) and message.tool_calls
        }
        if "messages" not in payload:
            return self._for_responses(payload, asking if send_passback else {})
        if "response_format" in payload:
            # Seeing this, the library would parse the reply itself and raise on what we can repair.
            wanted = {"response_format": payload.pop("response_format")}
            payload["extra_body"] = payload.get("extra_body", {}) | wanted
        for sent in (each for each in payload["messages"] if each.get("tool_calls")):
            message = asking.get(sent["tool_calls"][0]["id"]) or AIMessage("")
            if send_passback:
                passback.restore(sent, message, self.model_name)
            if send_reasoning:
                sent[passback.REASONING] = message.additional_kwargs.get(passback.REASONING, " ")
            if sign_calls:
                passback.sign(sent)
        return _past_type_checks(payload)

    def _for_responses(
        self, payload: dict[str, Any], asking: dict[str | None, AIMessage]
    ) -> dict[str, Any]:
        """Return a request to /responses with the reasoning that preceded each of its calls."""
        items: list[dict[str, Any]] = []
        for item in payload["input"]:
            if item.get("type") == "function_call" and (message := asking.get(item["call_id"])):
                before_its_text = len(items) - 1 if message.content else len(items)
                items[before_its_text:before_its_text] = passback.reasoning_items(
                    message, self.model_name
                )
            items.append(item)
        # Unlike chat completions, this API keeps each conversation unless it is told not to.
        unstored = {"store": False, "include": ["reasoning.encrypted_content"]}
        return payload | unstored | {"input": items}

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        """Turn running totals of usage, which some servers send, into amounts to add up."""
        counted: UsageMetadata | None = None
        async for chunk in super()._astream(*args, **kwargs):
            if isinstance(piece := chunk.message, AIMessage) and piece.usage_metadata:
                piece.usage_metadata = subtract_usage(piece.usage_metadata, counted)
                counted = add_usage(counted, piece.usage_metadata)
            yield chunk

    def _create_chat_result(
        self,
        response: dict[str, Any] | openai.BaseModel,
        generation_info: dict[str, Any] | None = None,
    ) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        choices = getattr(response, "choices", ())
        for generation, choice in zip(result.generations, choices, strict=False):
            received = choice.message.model_dump(warnings=False)
            generation.message.additional_kwargs |= passback.collect(received)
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
        if piece:
            delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
            piece.message.additional_kwargs.update(passback.collect(delta))
        return piece
