"""What a run works with. Nodes read it from `runtime.context`; none of it is checkpointed."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from langchain_core.tools import BaseTool
from pydantic import Field
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.errors import Failure
from graphs.events import Pause, Value
from graphs.evidence import EVERYONE, PUBLIC, Passage
from graphs.models import Models
from graphs.models.profile import Profile, profile_of
from graphs.settings import GraphSettings
from graphs.sources.library import Library

OPERATOR = "local"
"""The id of whoever is at the terminal."""

HERE = "here"
"""In place of a channel's name, the channel that the question was asked in."""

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
class Channel:
    id: str
    name: str  # as people write it: "#launch"
    topic: str = ""


@dataclass(frozen=True)
class ChannelMessage:
    """A message in a channel. Times are seconds since the epoch."""

    id: str
    at: float
    author: str  # an id
    name: str  # the author's
    text: str  # empty if it is only there because it starts a thread
    url: str
    parent: str = ""  # the id of the message that it replies to
    last_reply_at: float = 0  # 0 if it has no replies
    replies: int = 0
    edited_at: float = 0


@dataclass(frozen=True)
class MessagePage:
    """Messages, oldest first."""

    messages: list[ChannelMessage] = field(default_factory=list)
    cut_at: float = 0  # if there were more than could be fetched, the time at which it stopped
    is_limited: bool = False  # the workspace's plan hides older messages
    threads_from: float = 0  # threads that began before this were too far back to look for


class Channels(Protocol):
    """The channels that one asker may have read in one thread, as the front end provides them.

    The front end decides access. Whatever it will not read raises a `Failure` that is fit to show.
    """

    async def readable(self) -> list[Channel]: ...

    async def find(self, name: str) -> Channel:
        """Return the channel with this name, id or link, or for `HERE`."""

    async def history(self, channel: Channel, since: float, until: float | None) -> MessagePage:
        """Return the span's messages that are no replies, and older ones with replies in it.

        If they are too many, it returns the newest.
        """

    async def replies(self, channel: Channel, parent: str, since: float = 0) -> MessagePage | None:
        """Return a thread's first message and its replies after `since`. None if Slack is busy."""

    async def linked(self, url: str) -> tuple[Channel, MessagePage]:
        """Return the message at a link, amid its thread."""

    def is_link(self, url: str) -> bool:
        """Return True if `linked` is the way to open the address."""

    async def is_channel(self, name: str) -> bool:
        """Return True if "#name" in a question means a channel, readable or not."""


@dataclass(frozen=True)
class Provenance:
    """Where the words that a run's models have seen came from. By default none may go out."""

    is_private: bool = True  # they have seen something that must stay off the web
    is_incidental: bool = False  # but only what comes with any question, such as the overview
    typed: Sequence[str] = ()  # the asker's own messages, oldest first
    is_own_question: bool = False  # the last of those is what the run is answering
    links: Sequence[str] = ()  # that any person typed
    passages: Sequence[Passage] = ()  # that the thread holds, public or not, oldest first


class Permit(Value):
    """What one request has been allowed so far. States store it, so never rename a field."""

    tools: tuple[str, ...] = ()  # of `APPROVE_TOOLS`, those that a person has approved
    # For each query, what goes to the web in its place, if anything.
    web: dict[str, str] = Field(default_factory=dict)
    is_web_refused: bool = False  # nothing more goes out, and nobody is asked again

    def with_tools(self, *names: str) -> "Permit":
        return self.model_copy(update={"tools": tuple(sorted({*self.tools, *names}))})

    def with_web(self, outgoing: dict[str, str]) -> "Permit":
        return self.model_copy(update={"web": self.web | outgoing})


async def _unknown() -> Provenance:
    return Provenance()


async def _unlimited(calls: int) -> None:
    pass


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
    is_attended: bool = True  # the asker is there to answer a card, as they are not in a watch
    answered: Pause | None = None  # the pause whose decision this run starts with
    provenance: Callable[[], Awaitable[Provenance]] = _unknown  # as of the last checkpoint
    permit: Permit = field(default_factory=Permit)
    # These three are for a long job, such as a questionnaire.
    require_allowance: Callable[[int], Awaitable[None]] = _unlimited  # for so many more calls today
    lift_caps: Callable[[], None] = lambda: None  # the turn's, since a person approved its cost
    is_stopped: bool = False  # hand back what is done, and start nothing; see `wrap_up`

    def with_permit(self, permit: Permit | Mapping[str, Any] | None) -> "Context":
        """Return the context with a permit, which may be as a state stores it."""
        return replace(self, permit=Permit.model_validate(permit or {}))

    def require_approval(self, tool: str) -> None:
        """Raise if APPROVE_TOOLS names the tool whose work this is, and nobody has approved it."""
        if tool in self.settings.approve_tools and tool not in self.permit.tools:
            raise Failure(f"That is the work of {tool}, which needs approval here.")

    async def visible(self, audiences: Iterable[str]) -> set[str]:
        """Return those of `audiences` that this asker may see in this place."""
        wanted = set(audiences)
        private = sorted(wanted - {PUBLIC, EVERYONE})
        if self.access is None:
            return wanted if self.asker.id == OPERATOR else wanted.difference(private)
        allowed = await asyncio.gather(*map(self.access, private))
        return wanted - {each for each, ok in zip(private, allowed, strict=True) if not ok}

    async def source_audiences(self) -> set[str]:
        """Return the audiences of the library's sources that this asker may see in this place."""
        return await self.visible(self.library.audiences)

    @property
    def profile(self) -> Profile:
        return profile_of(self.models, check_with_model=self.settings.check_with_model)

    @property
    def today(self) -> date:
        return self.now.astimezone(ZoneInfo(self.asker.timezone)).date()
