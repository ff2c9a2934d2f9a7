"""What a run works with. Nodes read it from `runtime.context`; none of it is checkpointed."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from langchain_core.tools import BaseTool
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.evidence import EVERYONE, PUBLIC
from graphs.models import Models
from graphs.models.profile import Profile, profile_of
from graphs.settings import GraphSettings
from graphs.sources.channels.source import Channels
from graphs.sources.library import Library

OPERATOR = "local"
"""The id of whoever is at the terminal."""

AccessRule = Callable[[str], Awaitable[bool]]
"""Whether one turn's asker may see an audience's sources in its place. It remembers its answers."""


@dataclass(frozen=True)
class Person:
    id: str = OPERATOR
    name: str = ""
    timezone: str = "UTC"


@dataclass(frozen=True)
class Place:
    """Where the conversation is. `direct` means that only the asker can read it."""

    id: str = "local"
    direct: bool = True


@dataclass(frozen=True)
class Context:
    settings: GraphSettings
    models: Models
    library: Library
    database: AsyncEngine
    tools: Sequence[BaseTool] = ()
    # Identity lives here and not in state, so no edit or model output can change it.
    asker: Person = Person()
    place: Place = Place()
    thread: str = ""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    # An approval counts only in the run that holds its ticket, never in a rerun after a crash.
    ticket: str = ""
    # In a replay, fork, retry or rerun after a crash, the request may have been carried out
    # before, so a node asks before it deletes anything. It keeps its value across a pause.
    repeats_work: bool = False
    channels: Channels | None = None  # None in a terminal, or if reading them is turned off
    access: AccessRule | None = None  # without one, only the operator sees private sources

    async def visible(self, audiences: Iterable[str]) -> set[str]:
        """Return those of `audiences` that this asker may see in this place."""
        wanted = set(audiences)
        private = sorted(wanted - {PUBLIC, EVERYONE})
        if self.access is None:
            return wanted if self.asker.id == OPERATOR else wanted.difference(private)
        allowed = await asyncio.gather(*map(self.access, private))
        return wanted - {each for each, ok in zip(private, allowed, strict=True) if not ok}

    @property
    def profile(self) -> Profile:
        return profile_of(self.models, check_with_model=self.settings.check_with_model)

    @property
    def today(self) -> date:
        return self.now.astimezone(ZoneInfo(self.asker.timezone)).date()
