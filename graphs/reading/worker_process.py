"""The program that a worker runs: it takes jobs from a pipe, each within its limits.

Windows has no memory cap or alarm.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import connection
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from graphs.errors import Failure

IDLE_SECONDS = 300
_SMALL_BYTES = 150_000_000

_LOW_PRIORITY = 10


def serve(pipe: Connection) -> None:
    with suppress(EOFError, ConnectionError):  # the bot has gone
        while pipe.poll(IDLE_SECONDS):
            seconds, memory_mb = pipe.recv()
            pipe.send_bytes(_run(pipe.recv_bytes(), seconds, memory_mb))


def _run(job: bytes, seconds: float, memory_mb: int) -> bytes:
    """Run a pickled job. Return its result, its error and whether this process is still small."""
    try:
        # The bot keeps the deadline. This later one ends a job whose bot was killed.
        with limited(math.ceil(min(seconds, 86_400)) + 5, memory_mb):
            function, args = pickle.loads(job)
            result = function(*args)
        return pickle.dumps((result, None, memory_held() < _SMALL_BYTES))
    except Exception as error:
        return pickle.dumps((None, _portable(error), memory_held() < _SMALL_BYTES))


def _portable(error: Exception) -> Exception:
    """Return the error in a form that survives the pipe, with its traceback for the log."""
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, StopIteration):  # asyncio cannot raise it, so the caller would hang
        error = RuntimeError(repr(error))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = Failure(str(error)) if isinstance(error, Failure) else RuntimeError(repr(error))
    if not isinstance(error, Failure):
        error.add_note(f"In the worker:\n{trace}")
    return error


if sys.platform == "win32":

    def child_options(handle: int) -> dict[str, Any]:
        os.set_handle_inheritable(handle, True)
        return {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP
            | subprocess.BELOW_NORMAL_PRIORITY_CLASS,
        }

    def inherited_pipe(handle: int) -> Any:
        return connection.PipeConnection(handle)

    def lower_priority(process: subprocess.Popen[bytes]) -> None:
        """Do nothing, since `child_options` starts it at a low priority."""

    def kill(process: subprocess.Popen[bytes]) -> None:
        process.kill()

    @contextmanager
    def limited(seconds: int, memory_mb: int) -> Iterator[None]:
        yield

    def memory_held() -> float:
        return 0

else:
    import resource

    def child_options(handle: int) -> dict[str, Any]:
        """Return `Popen`'s options. A session of its own keeps the bot's Ctrl-C from a worker."""
        return {"pass_fds": [handle], "start_new_session": True}

    def inherited_pipe(handle: int) -> Any:
        return connection.Connection(handle)

    def lower_priority(process: subprocess.Popen[bytes]) -> None:
        os.setpriority(os.PRIO_PGRP, process.pid, _LOW_PRIORITY)

    def kill(process: subprocess.Popen[bytes]) -> None:
        os.killpg(process.pid, signal.SIGKILL)

    @contextmanager
    def limited(seconds: int, memory_mb: int) -> Iterator[None]:
        """Cap this process's memory, and end the process when the time is up."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        before = resource.getrlimit(resource.RLIMIT_DATA)
        with suppress(ValueError, OSError):  # the system's own cap is lower, or it has none to set
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 10**6, before[1]))
        signal.alarm(seconds)
        try:
            yield
        finally:
            signal.alarm(0)
            resource.setrlimit(resource.RLIMIT_DATA, before)

    def memory_held() -> float:
        """Return the bytes of memory that this process holds."""
        try:
            return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
        except OSError:  # macOS, which counts the peak in bytes
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    serve(inherited_pipe(int(sys.argv[1])))
