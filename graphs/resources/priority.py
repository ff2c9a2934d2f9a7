"""People come first: work that nobody is waiting for takes only what they leave.

Wrap such work in `with background():`. Its tasks, and its calls to `asyncio.to_thread`, inherit
that. Model calls, Slack's rate limits, web requests and reader processes then let people go ahead
of it, and it waits for them as long as it takes.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Priority:
    """The priority of one piece of work. Clear `is_background` if a person starts to wait."""

    is_background: bool


_current: ContextVar[Priority] = ContextVar("priority")


def is_background() -> bool:
    return _priority().is_background


def background() -> AbstractContextManager[Priority]:
    """Run the block as background work."""
    return _running_at(Priority(is_background=True))


def foreground() -> AbstractContextManager[Priority]:
    """Run the block as a person's work, because people will wait for its result too."""
    return _running_at(Priority(is_background=False))


def patience(seconds: float) -> float | None:
    """Return the time-out for a wait on something shared. Background work has none."""
    return None if is_background() else seconds


class Slots:
    """A semaphore that serves people first.

    Background work holds at most `share` places, and one less for each that a person holds. It
    always has one, so that it cannot starve.
    """

    def __init__(self, size: float, share: int) -> None:
        self._size, self._share = size, share
        self._held: Counter[bool] = Counter()  # by whether it is background work
        self._waiting: list[tuple[Priority, asyncio.Future[bool]]] = []

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        place: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((_priority(), place))
        self._admit()
        try:
            await place
            yield
        finally:
            place.cancel()  # if it is still waiting
            if not place.cancelled():
                self._held[place.result()] -= 1
            self._admit()

    def _admit(self) -> None:
        """Give each free place to whoever has waited longest, people first."""
        for priority, place in sorted(self._waiting, key=lambda each: each[0].is_background):
            if place.cancelled():
                continue
            share_is_used = self._held[True] >= max(1, self._share - self._held[False])
            if self._held.total() >= self._size or (priority.is_background and share_is_used):
                break
            self._held[priority.is_background] += 1
            place.set_result(priority.is_background)
        self._waiting = [each for each in self._waiting if not each[1].done()]


def _priority() -> Priority:
    return _current.get(Priority(is_background=False))


@contextmanager
def _running_at(priority: Priority) -> Iterator[Priority]:
    token = _current.set(priority)
    try:
        yield priority
    finally:
        _current.reset(token)
