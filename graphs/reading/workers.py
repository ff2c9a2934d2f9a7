"""Runs slow or untrusted work in processes that can be killed.

A thread cannot be stopped, holds the interpreter's lock and keeps the memory it used. Workers
start on first use and serve one job at a time. One that grew large or ran long is not kept.
"""

import asyncio
import atexit
import contextvars
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any, TypeVar, cast

from graphs.errors import Failure
from graphs.reading import worker_process
from graphs.reading.worker_process import IDLE_SECONDS
from graphs.resources.priority import is_background

T = TypeVar("T")

SECONDS = 120.0
MEMORY_MB = 1500
_CHECK_SECONDS = 0.05
# A worker reads what strangers wrote, so it is given no tokens or keys.
_INHERITED = (
    *("PATH", "HOME", "LANG", "LC_", "TZ", "TMP", "LD_", "DYLD_", "PYTHON"),
    *("SYSTEMROOT", "WINDIR", "TEMP", "USERPROFILE", "LOCALAPPDATA"),
)

SLOTS = min(max(os.cpu_count() or 2, 2), 4)
QUICK_SECONDS = 0.5  # a job that runs longer goes on, but gives its slot to the next
LARGE_BYTES = 1_000_000
MAX_LARGE_JOBS = 4
MAX_LIKE_JOBS = 8
MAX_JOBS = 12
MOST_TERMINATIONS = 3


class TimedOut(Failure):
    """The job passed its deadline."""


class OutOfMemory(Failure):
    """The job passed its memory cap."""


class WorkerDied(Failure):
    """The process ended in the middle of the job, as native code does when memory runs out."""


class Stopped(Exception):
    """The caller no longer wants the job."""


async def in_worker(
    function: Callable[..., T], *args: Any, seconds: float = SECONDS, name: str = "That"
) -> T:
    """Run `function(*args)` in a worker process, which is killed if this call is cancelled.

    The function must stand at the top level of a module, which the worker imports. What it raises
    is raised here. `seconds` count from the job's start, not from its wait for a worker. `name` is
    the subject of the sentence in `TimedOut`, `OutOfMemory` and `WorkerDied`.
    """
    stop = threading.Event()
    outcome: Future[T] = Future()

    def supervise() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            result = in_worker_sync(function, *args, seconds=seconds, name=name, stop=stop)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    # Not the loop's executor: waiting jobs would fill it, and exit would wait for them.
    in_context = contextvars.copy_context().run
    threading.Thread(target=in_context, args=[supervise], name="worker-job", daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        stop.set()


def in_worker_sync(
    function: Callable[..., T],
    *args: Any,
    seconds: float = SECONDS,
    name: str = "That",
    stop: threading.Event | None = None,
) -> T:
    """Do as `in_worker`, from a thread. Setting `stop` kills the worker and raises `Stopped`."""
    stop = stop or threading.Event()
    job = pickle.dumps((function, args))
    with _admission.admit(len(job), stop):
        result, error = _run(job, seconds, name, stop)
    if isinstance(error, MemoryError):
        raise OutOfMemory(
            f"{name} needs more than {MEMORY_MB:,} MB of memory. Try a smaller part of it."
        )
    if error is not None:
        raise error
    return cast(T, result)


def _run(
    job: bytes, seconds: float, name: str, stop: threading.Event
) -> tuple[object, Exception | None]:
    """Return the job's result and its error.

    A service manager stops the bot by sending SIGTERM to all its processes. That is no fault of
    the job, so it starts again. It then ends in time, or is cancelled with its turn, which resumes.
    """
    for _ in range(MOST_TERMINATIONS):
        worker = _take_worker()
        try:
            result, error, is_small = worker.run(job, seconds, stop)
        except BaseException as trouble:
            worker.kill()
            if isinstance(trouble, TimeoutError):
                raise TimedOut(
                    f"{name} took more than {seconds:g} seconds. Try a smaller part of it."
                ) from None
            if not isinstance(trouble, EOFError | ConnectionError):
                raise
            if worker.was_terminated:
                continue
            raise WorkerDied(
                f"{name} crashed the process that worked on it, or needed more than "
                f"{MEMORY_MB:,} MB of memory. Try a smaller part of it."
            ) from None
        _return_worker(worker, keep=is_small and not isinstance(error, MemoryError))
        return result, error
    raise WorkerDied(f"{name} could not finish, because another program kept ending its process.")


class _Worker:
    """A process that runs `worker_process`, and the pipe to it."""

    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        environment = {key: text for key, text in os.environ.items() if key.startswith(_INHERITED)}
        environment["OPENBLAS_NUM_THREADS"] = "1"  # each thread's buffer counts towards the cap
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "graphs.reading.worker_process", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=environment,
                **worker_process.child_options(theirs.fileno()),
            )
        self._is_demoted = False
        self._last_used = time.monotonic()
        _alive.add(self)

    @property
    def is_reusable(self) -> bool:
        is_fresh = time.monotonic() - self._last_used < IDLE_SECONDS - 10
        return is_fresh and not self._is_demoted and self._process.poll() is None

    @property
    def was_terminated(self) -> bool:
        return self._process.returncode == -signal.SIGTERM

    def run(
        self, job: bytes, seconds: float, stop: threading.Event
    ) -> tuple[object, Exception | None, bool]:
        """Run a job, and return its result, its error, and whether the process is still small."""
        started = time.monotonic()
        self._pipe.send((seconds, MEMORY_MB))
        self._pipe.send_bytes(job)
        while not self._pipe.poll(_CHECK_SECONDS):
            spent = time.monotonic() - started
            if stop.is_set():
                raise Stopped
            if spent > seconds:
                raise TimeoutError
            if spent > 4 * QUICK_SECONDS or len(job) > LARGE_BYTES:
                self._demote()
        self._last_used = time.monotonic()
        return cast(tuple[object, Exception | None, bool], self._pipe.recv())

    def _demote(self) -> None:
        """Let the bot and quick jobs have the processor first. It cannot be undone."""
        if not self._is_demoted:
            self._is_demoted = True
            with suppress(OSError):
                worker_process.lower_priority(self._process)

    def signal_kill(self) -> None:
        if self._process.returncode is None:
            with suppress(OSError):
                worker_process.kill(self._process)

    def kill(self) -> None:
        self.signal_kill()
        self._process.wait()
        self._pipe.close()
        _alive.discard(self)


def _take_worker() -> _Worker:
    with _idle_lock:
        for stale in [worker for worker in _idle if not worker.is_reusable]:
            _idle.remove(stale)
            stale.kill()
        if _idle:
            return _idle.pop()
    return _Worker()


def _return_worker(worker: _Worker, *, keep: bool) -> None:
    with _idle_lock:
        if keep and worker.is_reusable and len(_idle) < SLOTS:
            _idle.append(worker)
            return
    worker.kill()


@atexit.register
def _kill_all() -> None:
    for worker in list(_alive):
        worker.signal_kill()


@dataclass(eq=False)
class _Ticket:
    size: int
    is_background: bool
    started: float = 0


class Admission:
    """A queue in which people's jobs go first, the smallest of them first.

    Background jobs have `SLOTS` places of their own, and start only while no person's job waits.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._running: list[_Ticket] = []

    @contextmanager
    def admit(self, size: int, stop: threading.Event) -> Iterator[None]:
        """Block until a job of `size` bytes may run. Raise `Stopped` once `stop` is set."""
        ticket = _Ticket(size, is_background())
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
        """Return the waiting job that may start now, if there is room for one."""
        smallest = min(self._waiting, key=lambda job: (job.is_background, job.size))
        running = [job for job in self._running if not job.is_background]
        if smallest.is_background:
            return self._waiting[0] if len(self._running) - len(running) < SLOTS else None
        now = time.monotonic()
        in_slots = sum(now - job.started < QUICK_SECONDS for job in running)
        if in_slots >= SLOTS or len(running) >= MAX_JOBS:
            return None
        # The last places are kept for jobs much smaller than those that are running.
        peers = sum(job.size < 2 * smallest.size for job in running)
        large = sum(job.size > LARGE_BYTES for job in running)
        is_crowded = smallest.size > LARGE_BYTES and large >= MAX_LARGE_JOBS
        return None if is_crowded or peers >= MAX_LIKE_JOBS else smallest


_admission = Admission()
_alive: set[_Worker] = set()
_idle: list[_Worker] = []
_idle_lock = threading.Lock()
