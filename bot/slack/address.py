"""Where a message goes."""

from typing import Self

from graphs.context import Place
from graphs.events import Value


class Thread(Value):
    """A Slack thread, which is also a LangGraph thread. Without `ts` it is the channel itself."""

    team: str  # the installation's, never the author's
    channel: str
    ts: str = ""

    @classmethod
    def parse(cls, thread_or_turn_id: str) -> Self:
        team, channel, ts, *_ = thread_or_turn_id.split(":")
        return cls(team=team, channel=channel, ts=ts)

    @property
    def id(self) -> str:
        return f"{self.team}:{self.channel}:{self.ts}"

    @property
    def place(self) -> Place:
        return Place(f"{self.team}:{self.channel}", direct=self.channel.startswith("D"))
