"""Gemini, through langchain-google-genai. All use of that library's private methods is here.

tests/graphs/models/providers/test_services.py fails if the library stops calling one of them.
"""

from typing import Any

from google.genai import types
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_google_genai import ChatGoogleGenerativeAI

from graphs.models.endpoints import Endpoint
from graphs.models.json_replies import json_schema
from graphs.models.providers.client import THINKING_ALLOWANCE, Bound, ContextWindow
from graphs.models.request import ModelRequest
from graphs.models.tools import Declaration


class GeminiChat(ChatGoogleGenerativeAI):
    """Sends each call's id with the call and its result: without it, replies come back empty."""

    def _prepare_request(
        self, messages: list[BaseMessage], *, send_call_ids: bool = True, **kwargs: Any
    ) -> dict[str, Any]:
        request = super()._prepare_request(messages, **kwargs)
        if not send_call_ids:
            return request
        # The library keeps both in order, and `well_formed` has given each call one result.
        calls = (call["id"] for m in messages if isinstance(m, AIMessage) for call in m.tool_calls)
        results = (m.tool_call_id for m in messages if isinstance(m, ToolMessage))
        for part in (part for turn in request["contents"] for part in turn.parts):
            if part.function_call:
                part.function_call.id = next(calls, None)
            elif part.function_response:
                part.function_response.id = next(results, None)
        return request


class GeminiClient:
    """Asks Gemini for JSON and sends calls' ids, unless a refusal shows that it may not."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._chats: dict[str, GeminiChat] = {}
        self._without_json_mode: set[str] = set()
        self._sends_call_ids = True

    async def bind(self, model: str, request: ModelRequest) -> Bound:
        options: dict[str, Any] = {"send_call_ids": self._sends_call_ids}
        if request.max_tokens:
            options["max_output_tokens"] = request.max_tokens + THINKING_ALLOWANCE
        if request.schema and model not in self._without_json_mode:
            options["response_mime_type"] = "application/json"
            options["response_json_schema"] = json_schema(request.schema)
        if request.tools:
            options["tools"] = [types.Tool(function_declarations=[*map(_function, request.tools)])]
        return self._chat(model).bind(**options)

    def adapt(self, model: str, request: ModelRequest, refusal: str) -> bool:
        if request.schema and ("json" in refusal.lower() or "schema" in refusal.lower()):
            self._without_json_mode.add(model)
            return True
        if 'Unknown name "id"' in refusal:  # Vertex AI, behind a proxy
            self._sends_call_ids = False
            return True
        return False

    async def context_window(self, model: str) -> ContextWindow | None:
        return None  # Every model holds more than Footnote sends.

    async def close(self) -> None:
        for chat in self._chats.values():
            await chat.aclose()

    def _chat(self, model: str) -> GeminiChat:
        if model not in self._chats:
            self._chats[model] = GeminiChat(
                model=model,
                api_key=self.endpoint.key,
                base_url=self.endpoint.url,
                vertexai=False,
                use_interactions_api=False,
                require_finish_signal=True,
                max_retries=1,  # This library counts tries, so 1 means no retry.
            )
        return self._chats[model]


def _function(tool: Declaration) -> types.FunctionDeclaration:
    """Declare a tool with its JSON Schema whole. `bind_tools` loses or fails on parts of one."""
    function = tool["function"]
    return types.FunctionDeclaration(
        name=function["name"],
        description=function.get("description"),
        parameters_json_schema=function.get("parameters"),
    )
