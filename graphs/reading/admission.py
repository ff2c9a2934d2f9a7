"""Decides which waiting job gets a worker, so that large jobs never hold up small ones."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

SLOTS = min(max(os.cpu_count() or 2, 2), 4)
QUICK_SECONDS = 0.5  # a job that runs longer goes on, but gives its slot to the next
LARGE_BYTES = 1_000_000
MAX_LARGE_JOBS = 4
MAX_LIKE_JOBS = 8
MAX_JOBS = 12


class Stopped(Exception):
    """The caller no longer wants the job."""


@dataclass(eq=False)
class _Ticket:
    size: int
    started: float = 0


class Admission:
    """A queue in which the smallest job goes first."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._running: list[_Ticket] = []

    @contextmanager
    def admit(self, size: int, stop: threading.Event) -> Iterator[None]:
        """Blocks until a job of `size` bytes may run. Raises `Stopped` once `stop` is set."""
        ticket = _Ticket(size)
        with self._changed:
            self._waiting.append(ticket)
            while not stop.is_set() and self._next() is not ticket:
                self._changed.wait(0.1)
            self._waiting.remove(ticket)
            self._changed.notify_all()
            if stop.is_set():
                raise Stopped
            ticket.started = time.monotonic()
            self._running.append(ticket)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(ticket)
                self._changed.notify_all()

    def _next(self) -> _Ticket | None:
        now = time.monotonic()
        in_slots = sum(now - job.started < QUICK_SECONDS for job in self._running)
        if in_slots >= SLOTS or len(self._running) >= MAX_JOBS:
            return None
        smallest = min(self._waiting, key=lambda job: job.size)
        # The last places are kept for jobs much smaller than those that are running.
        peers = sum(job.size < 2 * smallest.size for job in self._running)
        large = sum(job.size > LARGE_BYTES for job in self._running)
        is_crowded = smallest.size > LARGE_BYTES and large >= MAX_LARGE_JOBS
        return None if is_crowded or peers >= MAX_LIKE_JOBS else smallest
