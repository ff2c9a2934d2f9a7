"""Keeps track of how much context the server gives the models in use."""

import asyncio
import time
from contextlib import suppress

from graphs.models.calling import Model
from graphs.models.client import ContextWindow

_ASKING_SECONDS = 3
_FRESH_SECONDS = 600


class ContextWindows:
    """A server is asked at the start, and again after a call, since it may have been restarted."""

    def __init__(self) -> None:
        self._known: dict[str, ContextWindow] = {}
        self._due: dict[str, float] = {}

    @property
    def smallest(self) -> ContextWindow | None:
        """One budget serves every model. A guess counts only while nothing is known."""
        return min(self._known.values(), key=lambda w: (w.is_guess, w.tokens), default=None)

    async def ask(self, model: Model) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ASKING_SECONDS):
                if window := await model.client.context_window(model.name):
                    self._known[model.setting] = window

    async def refresh(self, model: Model) -> None:
        """Call after a reply, when the server is up and Ollama has the model loaded."""
        if time.monotonic() >= self._due.get(model.setting, 0):
            self._due[model.setting] = time.monotonic() + _FRESH_SECONDS
            await self.ask(model)
