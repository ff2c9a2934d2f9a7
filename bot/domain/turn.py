"""`Turn`, the base of everything that changes a thread. The kinds of turn are in `kinds`."""

import time
from typing import Any, ClassVar

from pydantic import Field

from bot.domain.thread import Thread
from graphs.events import Value


def now() -> str:
    """Return the time in the form of Slack's `ts`."""
    return f"{time.time():.6f}"


class Turn(Value):
    """One thing to do in a thread. `user` is who caused it."""

    kind: ClassVar[str]
    may_be_refused: ClassVar[bool] = True  # when the thread's queue is full

    thread: Thread
    user: str
    at: str = Field(default_factory=now)  # Slack's `ts`, where there is one

    @property
    def id(self) -> str:
        """The turn's id, which is the same for a message, its twin event and their retries."""
        return f"{self.thread.id}:{self.at}"

    @property
    def asker(self) -> str:
        """The person whom the graph runs for."""
        return self.user

    @property
    def once(self) -> str | None:
        """A key for turns that mean the same, such as two clicks. Only the first is accepted."""
        return None

    @property
    def is_message(self) -> bool:
        """True if a message made the turn, so that `at` is by Slack's clock and not by ours."""
        return False

    @property
    def is_steerable(self) -> bool:
        """True if the turn runs the graph on a question that its asker may correct."""
        return self.kind in ("decide", "retry", "begin")

    @property
    def is_watch(self) -> bool:
        """True for a run of a watch, the first included."""
        return False

    @property
    def is_background(self) -> bool:
        """True if a schedule made the turn, so that nobody is waiting for it."""
        return self.kind in ("recheck", "report")

    @property
    def is_quiet(self) -> bool:
        """True for the help desk's turns, which show no progress, refusal or failure."""
        return self.kind in ("close", "settle", "recheck", "report")

    @property
    def description(self) -> str:
        """What a note calls the turn, in plain text."""
        return "the request"

    def stored(self) -> dict[str, Any]:
        """Return the stored form, which always has `at`, since its default changes."""
        return {**super().stored(), "at": self.at}
