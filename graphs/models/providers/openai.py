"""OpenAI and the servers that speak its protocol, each in its own way."""

import re
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qsl

import openai

from graphs.models.endpoints import OPENAI_URL, Endpoint
from graphs.models.failures import ModelError
from graphs.models.json_replies import json_schema
from graphs.models.providers import discovery
from graphs.models.providers.client import THINKING_ALLOWANCE, Bound, ContextWindow
from graphs.models.providers.openai_chat import OpenAIChat
from graphs.models.request import ModelRequest

_LOCAL_REPLY_TOKENS = 1024
_LOOK_UP_SECONDS = 10

# What a server may object to, and the words of a refusal that give each away.
_OBJECTIONS = {
    "chat_completions": r"v1/responses|responses API|function tools with",
    "unsigned_calls": r"missing.{0,20}thought.signature",
    "passback": r"reasoning_details|extra_content|signature|encrypted.content",
    "no_reasoning": r"reasoning_content",
    "thinking": r"thinking",
    "stream_options": r"stream_options",
    "max_tokens": r"max_tokens",
    "store": r"\bstore\b",  # from another server at OPENAI_BASE_URL
}


class OpenAIClient:
    """Starts from what the server is known to want, and learns the rest from its refusals."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # The library's default pool is global, and would outlive this event loop.
        self._http = openai.DefaultAsyncHttpxClient()
        self._chats: dict[tuple[str, bool], OpenAIChat] = {}
        self._objections: dict[str, set[str]] = defaultdict(set)

    async def bind(self, model: str, request: ModelRequest) -> Bound:
        if not model:
            raise await self._no_model_named()
        objections = self._objections[model]
        uses_responses = "chat_completions" in objections
        is_deepseek = "deepseek" in f"{self.endpoint.host} {model}".lower()
        options: dict[str, Any] = {}
        extra = self.endpoint.routing
        if self.endpoint.kind == "openai" and "store" not in objections:
            options["store"] = False  # or OpenAI keeps the conversation
        if request.tools:
            options["tools"] = list(request.tools)
        if is_deepseek and "thinking" not in objections:
            extra["thinking"] = {"type": "disabled"}
        if is_deepseek or "no_reasoning" in objections:
            options["send_reasoning"] = True
        if "passback" in objections:
            options["send_passback"] = False
        if "unsigned_calls" in objections:
            options["sign_calls"] = True
        if "stream_options" in objections and not uses_responses:
            options["stream_usage"] = False
        if request.schema and "response_format" not in objections:
            schema = {"name": request.schema.__name__, "schema": json_schema(request.schema)}
            options["response_format"] = (
                {"type": "json_object"}
                if is_deepseek or "json_schema" in objections
                else {"type": "json_schema", "json_schema": schema | {"strict": False}}
            )
        if self.endpoint.kind == "local":
            # A small model that starts repeating itself would otherwise run for many minutes.
            extra["max_tokens"] = request.max_tokens or _LOCAL_REPLY_TOKENS
        elif request.max_tokens and (
            self.endpoint.kind == "openai" or uses_responses or "max_tokens" in objections
        ):
            options["max_tokens"] = request.max_tokens + THINKING_ALLOWANCE
        elif request.max_tokens:
            extra["max_tokens"] = request.max_tokens  # As an option it would be renamed.
        return self._chat(model, uses_responses).bind(extra_body=extra, **options)

    def adapt(self, model: str, request: ModelRequest, refusal: str) -> bool:
        objections = self._objections[model]
        for objection, words in _OBJECTIONS.items():
            if re.search(words, refusal, re.IGNORECASE):
                objections.add(objection)
                return True
        if request.schema and re.search("format|json|schema|grammar", refusal, re.IGNORECASE):
            # First ask for any JSON in place of the schema, and then for no format at all.
            objections.add("response_format" if "json_schema" in objections else "json_schema")
            return True
        return False

    async def context_window(self, model: str) -> ContextWindow | None:
        if not model or self.endpoint.url == OPENAI_URL or self.endpoint.is_azure:
            return None
        try:
            return await discovery.context_window(self._fetch, self.endpoint.url, model)
        except Exception:  # If the server is down, the next call says so.
            return None

    async def close(self) -> None:
        await self._http.aclose()

    async def _no_model_named(self) -> ModelError:
        """Return the error that asks for a name. Even a server of one model may be a gateway."""
        names = discovery.chat_models(await discovery.listed_models(self._fetch, self.endpoint.url))
        offered = f", such as {' or '.join(names[:2])}" if names else ""
        return ModelError(
            "Footnote does not choose who gets your data. "
            f"Set LLM_MODEL to a model that the server offers{offered}."
        )

    async def _key(self) -> str:
        return self.endpoint.key.get_secret_value() if self.endpoint.key else "none"

    def _azure_headers(self) -> dict[str, str]:
        key = self.endpoint.key
        return {"api-key": key.get_secret_value()} if key and self.endpoint.is_azure else {}

    async def _fetch(self, url: str, body: dict[str, Any] | None) -> Any:
        response = await self._http.request(
            "POST" if body else "GET",
            url,
            params=self.endpoint.query,
            headers={"Authorization": f"Bearer {await self._key()}", **self._azure_headers()},
            json=body,
            timeout=_LOOK_UP_SECONDS,
        )
        try:
            return response.json() if response.is_success else None
        except ValueError:
            return None

    def _chat(self, model: str, uses_responses: bool) -> OpenAIChat:
        if (model, uses_responses) not in self._chats:
            url = self.endpoint.url
            # The library knows some of the models that need /responses, which few servers have.
            library_decides = url == OPENAI_URL and not uses_responses
            self._chats[model, uses_responses] = OpenAIChat(
                model=model,
                # Azure serves /responses beside its deployments, and not under each.
                base_url=re.sub(r"/deployments/[^/]+$", "", url) if uses_responses else url,
                api_key=self._key,  # Given a coroutine, the library builds no blocking client.
                default_headers=self._azure_headers(),
                default_query=dict(parse_qsl(self.endpoint.query)),
                http_async_client=self._http,
                openai_proxy=None,
                use_responses_api=None if library_decides else uses_responses,
                stream_usage=True,
                stream_chunk_timeout=None,
                require_finish_signal=True,
                max_retries=0,
            )
        return self._chats[model, uses_responses]
