"""What each provider's module offers to the rest of the package."""

from dataclasses import dataclass
from typing import Protocol

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

from graphs.models.endpoints import Endpoint
from graphs.models.request import ModelRequest

Bound = Runnable[LanguageModelInput, AIMessage]

THINKING_ALLOWANCE = 4096
"""Hosted services count hidden reasoning against the cap on a reply's length."""


@dataclass(frozen=True)
class ContextWindow:
    """How many tokens a server says that it gives a model."""

    tokens: int
    is_ollama: bool = False
    """Ollama drops what does not fit, where other servers refuse it."""
    is_guess: bool = False


class Client(Protocol):
    endpoint: Endpoint

    async def bind(self, model: str, request: ModelRequest) -> Bound:
        """Return the model, set up for this request, with no retries or time-out of its own."""

    def adapt(self, model: str, request: ModelRequest, refusal: str) -> bool:
        """Learn from a refusal. Return True if the request is worth sending again."""

    async def context_window(self, model: str) -> ContextWindow | None:
        """Return the model's context size, or None if the service cannot say."""

    async def close(self) -> None: ...
