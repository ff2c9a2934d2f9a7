"""Gemini, through langchain-google-genai."""

from typing import Any

from langchain_google_genai import ChatGoogleGenerativeAI

from graphs.models.client import THINKING_ALLOWANCE, Bound, Request
from graphs.models.endpoints import Endpoint
from graphs.models.structure import json_schema


class GeminiClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._chats: dict[str, ChatGoogleGenerativeAI] = {}
        self._without_json_mode: set[str] = set()

    def bind(self, model: str, request: Request) -> Bound:
        options: dict[str, Any] = {}
        if request.max_tokens:
            options["max_output_tokens"] = request.max_tokens + THINKING_ALLOWANCE
        if request.schema and model not in self._without_json_mode:
            options["response_mime_type"] = "application/json"
            options["response_json_schema"] = json_schema(request.schema)
        chat = self._chat(model)
        return chat.bind_tools(request.tools, **options) if request.tools else chat.bind(**options)

    def adapt(self, model: str, request: Request, refusal: str) -> bool:
        if request.schema and ("json" in refusal.lower() or "schema" in refusal.lower()):
            self._without_json_mode.add(model)
            return True
        return False

    async def default_model(self) -> str:
        return "gemini-flash-latest"

    async def close(self) -> None:
        for chat in self._chats.values():
            await chat.aclose()

    def _chat(self, model: str) -> ChatGoogleGenerativeAI:
        if model not in self._chats:
            self._chats[model] = ChatGoogleGenerativeAI(
                model=model,
                api_key=self.endpoint.key,
                base_url=self.endpoint.url,
                vertexai=False,
                use_interactions_api=False,
                require_finish_signal=True,
                max_retries=1,  # This library counts tries, so 1 means no retry.
            )
        return self._chats[model]
