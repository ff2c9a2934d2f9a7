"""What erasure works on, and how a further store joins in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from bot.store.backend.checkpoints import Persistence
from graphs.assistant.conversation import Conversation
from graphs.context import Context, Person, Place
from graphs.sources.channels.updates import delete_message, forget_author


class Stores(Protocol):
    """The opened stores. An `Engine` is one."""

    @property
    def context(self) -> Context: ...

    @property
    def persistence(self) -> Persistence: ...

    def context_for(self, asker: Person) -> Context: ...

    def conversation(self, thread: str, asker: Person, place: Place) -> Conversation: ...


@dataclass(frozen=True)
class Erased:
    """What must go: a message (`channel` and `ts`), a file, a thread or a person."""

    channel: str = ""
    ts: str = ""
    is_edit: bool = False  # the message still stands, less some of its words
    file: str = ""
    thread: str = ""
    is_expiry: bool = False  # the thread's state goes, but nobody asked to forget its words
    person: str = ""


async def _erase_in_indexed_channels(context: Context, erased: Erased) -> None:
    """An edit is left to the listener, which has the new words."""
    if erased.person:
        await forget_author(erased.person, context)
    elif erased.ts and not erased.is_edit:
        await delete_message(erased.channel, erased.ts, context)


ON_ERASE: list[Callable[[Context, Erased], Awaitable[None]]] = [_erase_in_indexed_channels]
"""Append to this for a store that keeps people's words outside their threads.

A hook runs before Slack's event is acked, so it must be quick. If it raises, it is called again.
"""


async def run_hooks(context: Context, erased: Erased) -> None:
    for hook in ON_ERASE:
        await hook(context, erased)
