"""Everything that can change a thread. Turns are stored, so kinds and fields keep their names."""

import time
from typing import Any, ClassVar

from pydantic import Field

from bot.domain.schedule import Schedule
from bot.slack.address import Thread
from bot.slack.incoming import plain_text
from graphs.conversation import Waiting
from graphs.events import Decision, Value
from graphs.timeline.breakpoints import Breakpoints
from graphs.timeline.history import Departure

TITLE_CHARS = 120


def now() -> str:
    return f"{time.time():.6f}"


class Turn(Value):
    kind: ClassVar[str]
    may_be_refused: ClassVar[bool] = True  # when the thread's queue is full

    thread: Thread
    user: str
    at: str = Field(default_factory=now)  # Slack's `ts`, where there is one

    @property
    def id(self) -> str:
        """The same for a message, its twin event and their retries."""
        return f"{self.thread.id}:{self.at}"

    @property
    def asker(self) -> str:
        """Whom the graph runs for."""
        return self.user

    @property
    def once(self) -> str | None:
        """Of the turns that share this key, only the first is accepted."""
        return None

    def stored(self) -> dict[str, Any]:
        return {**super().stored(), "at": self.at}


class Ask(Turn):
    kind = "ask"

    text: str  # as Slack sent it, less the mention of the bot
    files: list[dict[str, Any]] = []
    handoff: dict[str, Any] = {}  # see `graphs.assistant.state.question`
    is_spoken: bool = True  # False when a button or a watch asks
    is_early: bool = False  # it came while its thread was being opened
    deepens: str = ""  # the turn whose answer it digs into

    @property
    def title(self) -> str:
        named = ", ".join(str(file.get("name", "")) for file in self.files)
        return " ".join(plain_text(self.text).split())[:TITLE_CHARS] or named

    @property
    def once(self) -> str | None:
        return f"deeper/{self.deepens}" if self.deepens else None

    @property
    def is_watch(self) -> bool:
        return bool(self.handoff.get("brief", {}).get("watch"))


class Open(Turn):
    """Posts a question that came by command or shortcut, and asks it under that post."""

    kind = "open"
    may_be_refused = False

    text: str
    effort: str = ""
    schedule: Schedule | None = None
    under: str = ""  # the thread of a message to check
    response_url: str = ""


class Decide(Turn):
    kind = "decide"
    may_be_refused = False

    pause: str
    for_asker: str
    decision: Decision

    @property
    def asker(self) -> str:
        return self.for_asker

    @property
    def once(self) -> str:
        return f"decide/{self.pause}"


class Stop(Turn):
    """The word. Runs have been told already; this closes a pause, or says that nothing ran."""

    kind = "stop"
    may_be_refused = False


class Retry(Turn):
    kind = "retry"

    failed: str = ""  # the turn whose button it was; empty for the word

    @property
    def once(self) -> str | None:
        return f"retry/{self.failed}" if self.failed else None


class SetBreakpoints(Turn):
    kind = "breakpoints"

    breakpoints: Breakpoints


class Fork(Turn):
    kind = "fork"

    departure: Departure | None = None  # None branches from the present
    view: str = ""  # the state of the modal that asked for it, which a double click shares

    @property
    def once(self) -> str | None:
        return f"fork/{self.view}" if self.view else None


class Begin(Turn):
    """The first turn of a fork."""

    kind = "begin"
    may_be_refused = False
    is_spoken: ClassVar[bool] = True

    source: Thread
    departure: Departure
    title: str
    runs: bool
    standing: Waiting | None = None  # a pause between two steps, to show again


KINDS = {kind.kind: kind for kind in Turn.__subclasses__()}


def read_turn(kind: str, stored: dict[str, Any]) -> Turn:
    return KINDS[kind].model_validate(stored)
