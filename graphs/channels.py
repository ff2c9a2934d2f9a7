"""What a front end provides so that graphs can read the team's channels.

The front end decides access. Whatever it will not read raises a `Failure` that is fit to show.
"""

from dataclasses import dataclass, field
from typing import Protocol

HERE = "here"
"""In place of a name, the channel that the question was asked in."""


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
    """The channels that one asker may have read in one thread."""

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
