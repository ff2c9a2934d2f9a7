"""`Models`, through which graphs make every call to a model."""

import asyncio
import copy
import logging
import math
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cachetools import TTLCache
from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from langchain_core.messages.utils import MessageLikeRepresentation
from langchain_core.tools import BaseTool

from graphs.models.calls import Model, OnText
from graphs.models.endpoints import Endpoint, fallback_endpoint, hosted_endpoint
from graphs.models.failures import ModelError
from graphs.models.json_replies import MalformedReply, Schema, json_instruction, read_json
from graphs.models.providers.client import Client, ContextWindow
from graphs.models.request import ModelRequest, well_formed, with_instruction
from graphs.models.tools import Declaration, declaration
from graphs.resources.priority import Slots
from graphs.settings.models import ModelSettings

if TYPE_CHECKING:
    from graphs.models.local.controller import LocalModel

log = logging.getLogger(__name__)

Messages = Sequence[MessageLikeRepresentation]

_REST_SECONDS = 60
"""How long the fallback goes first after the first model has failed."""

_BLIND_SECONDS = 600
"""How long a refusal of images is believed. The server may be given another model."""

_BACKGROUND_CALLS = 8
"""How many calls background work makes at once. A small model's server gets one."""

_HOSTED = "set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or LLM_BASE_URL"
_SMALL_CONTEXT = 4096
_UNKNOWN_CONTEXT = 32_000
_LARGE_CONTEXT = 128_000
"""The most that is used unasked, since budgets, and so costs, grow with the context."""

_ASKING_SECONDS = 3  # for a server to tell its context size
_FRESH_SECONDS = 600  # before it is asked again


class ContextWindows:
    """The context sizes that the server gives the models in use.

    It is asked at the start, and again after a call, since it may have been restarted.
    """

    def __init__(self) -> None:
        self._known: dict[str, ContextWindow] = {}
        self._asked: TTLCache[str, bool] = TTLCache(math.inf, _FRESH_SECONDS)

    @property
    def smallest(self) -> ContextWindow | None:
        """The size for every model's prompts. A guess counts only while nothing is known."""
        return min(self._known.values(), key=lambda w: (w.is_guess, w.tokens), default=None)

    async def ask(self, model: Model) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ASKING_SECONDS):
                if window := await model.client.context_window(model.name):
                    self._known[model.setting] = window

    async def refresh(self, model: Model) -> None:
        """Ask again if that is due. Call it after a reply, when Ollama has the model loaded."""
        if model.setting not in self._asked:
            self._asked[model.setting] = True
            await self.ask(model)


class Models:
    """The configured models: main, fast, judge, vision and fallback.

    Use as `async with Models(settings, folder) as models`. Failed calls raise `ModelError`.
    """

    def __init__(self, settings: ModelSettings, models_dir: Path) -> None:
        self._settings = settings
        self._endpoint = hosted_endpoint(settings)
        self._exits = AsyncExitStack()
        self._clients: dict[Endpoint, Client] = {}
        self._main: Model | None = None
        self._fast: Model | None = None
        self._check: Model | None = None
        self._vision: Model | None = None
        self._fallback: Model | None = None
        self._refusals: TTLCache[str, str] = TTLCache(1, _BLIND_SECONDS)  # copies share this
        self._windows = ContextWindows()
        self._unreadable_tools: dict[str, str] = {}
        self.local: LocalModel | None = None
        if not self._endpoint and settings.llm_provider != "none":
            from graphs.models.local import controller

            context = settings.llm_context_tokens or _SMALL_CONTEXT
            self.local = controller.LocalModel(settings, models_dir, context)
        self._slots = Slots(math.inf, 1 if self.local or self.small else _BACKGROUND_CALLS)

    async def __aenter__(self) -> Self:
        if self._endpoint:
            main, fast = self._endpoint.default_models
            if self._settings.llm_model:
                main = fast = self._settings.llm_model
            self._use(self._endpoint, main, self._settings.llm_fast_model or fast)
            in_use = {each.setting: each for each in (self._main, self._fast, self._check) if each}
            await asyncio.gather(*map(self._windows.ask, in_use.values()))
        elif self.local:
            self._exits.push_async_callback(self.local.close)
            if self.local.downloaded or self._settings.llm_provider == "local":
                self.local.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def available(self) -> bool:
        return self.local.usable if self.local else self._main is not None

    @property
    def missing(self) -> str:
        """Why there is no model and how to add one; empty if there is one."""
        if self.available:
            return ""
        if not self.local:
            return (
                f"LLM_PROVIDER is none, so there is no model. To add one, unset it and {_HOSTED}."
            )
        status = self.local.status
        if status.busy:
            return f"The embedded model is still {status}."
        if status.state == "failed" or self._settings.llm_provider == "local":
            return f"{status.error} For a hosted model instead, {_HOSTED}."
        if self._settings.llm_api_key:
            return "LLM_API_KEY is set, but not the server that it is for. Set LLM_BASE_URL too."
        embedded = " Or set LLM_PROVIDER=local to run a small one on this machine."
        return f"No model is set up. To add one, {_HOSTED}.{'' if status.error else embedded}"

    @property
    def small(self) -> bool:
        """Whether prompts must be short and tools few. Graphs ask `context.profile` instead."""
        chosen = self._settings.llm_small
        return bool(self.local and self.local.usable) if chosen is None else chosen

    @property
    def why_blind(self) -> str:
        """Why images cannot be read and what to change; empty if they are worth sending."""
        if self._settings.llm_vision is False:
            return "LLM_VISION is off."
        if not self.available:
            return f"That takes a model that can see. To add one, {_HOSTED}."
        if self.local:
            return f"The embedded model reads only text. For one that can see, {_HOSTED}."
        if self._settings.llm_vision:
            return ""
        if self.small and not self._vision:
            return "A small model is not sent images. If this one can see, set LLM_VISION=on."
        return self._refusals.get("images", "")

    @property
    def context_tokens(self) -> int:
        """The context that prompts are sized for: the setting, or else what the server says."""
        if self._settings.llm_context_tokens:
            return self._settings.llm_context_tokens
        most = _SMALL_CONTEXT if self.small else _LARGE_CONTEXT
        if window := self.context_window:
            return min(window.tokens, most)
        is_hosted = self._endpoint and self._endpoint.kind != "compatible"
        return most if is_hosted else min(_UNKNOWN_CONTEXT, most)

    @property
    def context_window(self) -> ContextWindow | None:
        """What the server says about its context size, if it can."""
        return self._windows.smallest

    @property
    def left_out_tools(self) -> dict[str, str]:
        """The tools that could not be sent to the model, each with the reason."""
        return self._unreadable_tools | (self._main.tool_refusals.left_out if self._main else {})

    def describe(self) -> str:
        if self.local and (self.local.usable or self.local.status.busy):
            return f"{self.local.name}, embedded"
        if not self._main:
            return "no model"
        return f"{self._main.name or 'the default model'} on {self._main.client.endpoint.title}"

    def for_checking(self) -> Self:
        """Return a copy whose calls go to `LLM_CHECK_MODEL`, if that is set."""
        return self._led_by(self._check)

    def for_images(self) -> Self:
        """Return a copy whose calls go to `LLM_VISION_MODEL`, if that is set."""
        return self._led_by(self._vision)

    def _led_by(self, model: Model | None) -> Self:
        if not model:
            return self
        twin = copy.copy(self)
        twin._main = model
        return twin

    async def chat(
        self,
        messages: Messages,
        *,
        tools: Sequence[BaseTool | dict[str, Any]] = (),
        fast: bool = False,
        on_text: OnText | None = None,
        max_tokens: int | None = None,
    ) -> AIMessage:
        """Return a reply with plain text, tool calls or both. With `on_text`, it is streamed."""
        request = ModelRequest(
            well_formed(convert_to_messages(messages)),
            tools=self._declarations(tools),
            max_tokens=max_tokens,
        )
        return await self._call(request, fast, on_text)

    async def structured(
        self, schema: type[Schema], messages: Messages, *, fast: bool = False
    ) -> Schema | None:
        """Return the reply as `schema`, or None if two tries give nothing that fits it."""
        asked = well_formed(convert_to_messages(messages))
        asked = with_instruction(asked, json_instruction(schema))
        for _ in range(2):
            reply = await self._call(ModelRequest(asked, schema=schema), fast)
            try:
                return read_json(schema, reply.text)
            except MalformedReply as problem:
                asked = [
                    *asked,
                    AIMessage(reply.text[:1000] or "(nothing)"),
                    HumanMessage(f"That could not be used: {problem}. Send only the JSON object."),
                ]
        return None

    def _declarations(self, tools: Sequence[BaseTool | dict[str, Any]]) -> list[Declaration]:
        """Return the tools as a provider takes them, less those whose schemas are faulty."""
        declared = []
        for tool in tools:
            try:
                declared.append(declaration(tool))
            except Exception as error:  # An outside schema can be malformed in any way.
                if not isinstance(tool, BaseTool):
                    raise
                if tool.name not in self._unreadable_tools:
                    log.warning("The tool %s is left out: its schema is faulty.", tool.name)
                self._unreadable_tools[tool.name] = f"Its schema is faulty: {error}"
        return declared

    async def _call(
        self, request: ModelRequest, fast: bool, on_text: OnText | None = None
    ) -> AIMessage:
        if self.local and self.local.usable:
            # Its address changes each time that it is loaded.
            endpoint = await self.local.ready()
            if endpoint not in self._clients:
                self._use(endpoint, self.local.name, self.local.name)
        first = self._fast if fast else self._main
        if not first:
            raise ModelError(self.missing)
        try:
            async with self._slots.hold():
                reply = await self._call_with_fallback(first, request, on_text)
        except ModelError as error:
            if error.cause == "no_images":
                self._refusals["images"] = str(error)
            raise
        if self._endpoint and first.failed_at is None and first is not self._vision:
            await self._windows.refresh(first)
        return reply

    async def _call_with_fallback(
        self, first: Model, request: ModelRequest, on_text: OnText | None
    ) -> AIMessage:
        retries = self._settings.llm_retries
        if not self._fallback:
            return await first.call(request, on_text, retries)
        is_resting = first.failed_at and time.monotonic() - first.failed_at < _REST_SECONDS
        one, other = (self._fallback, first) if is_resting else (first, self._fallback)
        try:
            return await one.call(request, on_text, retries=0)
        except ModelError as error:
            try:
                return await other.call(request, on_text, retries)
            except ModelError as also:
                main, spare = (also, error) if is_resting else (error, also)
                raise _both_failed(main, spare) from None

    def _use(self, endpoint: Endpoint, main: str, fast: str) -> None:
        """Set up each configured model at this endpoint."""
        self._main = self._model(endpoint, main, "LLM_MODEL")
        self._fast = self._main if fast == main else self._model(endpoint, fast, "LLM_FAST_MODEL")
        if (check := self._settings.llm_check_model) and not self.local:
            self._check = self._model(endpoint, check, "LLM_CHECK_MODEL")
        if (vision := self._settings.llm_vision_model) and not self.local:
            self._vision = self._model(endpoint, vision, "LLM_VISION_MODEL")
        if fallback := fallback_endpoint(self._settings):
            elsewhere, name = fallback
            self._fallback = self._model(elsewhere or endpoint, name, "LLM_FALLBACK_MODEL")

    def _model(self, endpoint: Endpoint, name: str, setting: str) -> Model:
        if endpoint not in self._clients:
            self._clients[endpoint] = _connect(endpoint)
            self._exits.push_async_callback(self._clients[endpoint].close)
        timeout = self._settings.llm_timeout or (600 if self.small or self.local else 90)
        return Model(self._clients[endpoint], name, setting, timeout)


def _connect(endpoint: Endpoint) -> Client:
    """Return the endpoint's client. Only its library is imported, as each takes a second."""
    if endpoint.kind == "gemini":
        from graphs.models.providers.gemini import GeminiClient

        return GeminiClient(endpoint)
    if endpoint.kind == "anthropic":
        from graphs.models.providers.claude import ClaudeClient

        return ClaudeClient(endpoint)
    from graphs.models.providers.openai import OpenAIClient

    return OpenAIClient(endpoint)


def _both_failed(main: ModelError, spare: ModelError) -> ModelError:
    reason = "" if str(spare) == str(main) else f" {spare}"
    return ModelError(f"{main} The fallback model failed too.{reason}", main.cause, main.detail)
