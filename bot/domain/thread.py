"""The address of a Slack thread or channel."""

from typing import Self

from graphs.context import Place
from graphs.events import Value


def is_bot_id(id: str) -> bool:
    """Return True for the id of a workflow or another bot. People's ids start with U or W."""
    return id.startswith("B")


class Thread(Value):
    """A Slack thread, which is also a LangGraph thread. Without `ts` it is the channel itself."""

    team: str  # the installation's, never the author's
    channel: str
    ts: str = ""

    @classmethod
    def parse(cls, thread_or_turn_id: str) -> Self:
        team, channel, ts, *_ = thread_or_turn_id.split(":")
        return cls(team=team, channel=channel, ts=ts)

    def at(self, ts: str) -> Self:
        """Return the thread at `ts` in the same channel, or the channel itself if `ts` is empty."""
        return self.model_copy(update={"ts": ts})

    @property
    def id(self) -> str:
        return f"{self.team}:{self.channel}:{self.ts}"

    @property
    def place(self) -> Place:
        return Place(f"{self.team}:{self.channel}", direct=self.channel.startswith("D"))


def is_slack_thread(id: str) -> bool:
    """Return False for a terminal's thread, which lies in the same tables but has no `Thread`."""
    return id.count(":") == 2


def place_of(id: str) -> Place:
    """Return where a thread is, be it Slack's or a terminal's."""
    return Thread.parse(id).place if is_slack_thread(id) else Place()
