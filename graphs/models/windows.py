"""Keeps track of how much context the server gives the models in use."""

import asyncio
import math
from contextlib import suppress

from cachetools import TTLCache

from graphs.models.calls import Model
from graphs.models.client import ContextWindow

_ASKING_SECONDS = 3
_FRESH_SECONDS = 600


class ContextWindows:
    """A server is asked at the start, and again after a call, since it may have been restarted."""

    def __init__(self) -> None:
        self._known: dict[str, ContextWindow] = {}
        self._asked: TTLCache[str, bool] = TTLCache(math.inf, _FRESH_SECONDS)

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
        if model.setting not in self._asked:
            self._asked[model.setting] = True
            await self.ask(model)
