"""The program that a worker runs: it takes jobs from a pipe, each within its limits."""

import math
import pickle
import resource
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from graphs.errors import Failure

IDLE_SECONDS = 300
_SMALL_BYTES = 150_000_000


def serve(pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(EOFError, ConnectionError):  # the bot has gone
        while pipe.poll(IDLE_SECONDS):
            seconds, memory_mb = pipe.recv()
            # The bot keeps the deadline. The alarm ends a job whose bot was killed.
            signal.alarm(math.ceil(min(seconds, 86_400)) + 5)
            pipe.send_bytes(_run(pipe.recv_bytes(), memory_mb))
            signal.alarm(0)


def _run(job: bytes, memory_mb: int) -> bytes:
    before = resource.getrlimit(resource.RLIMIT_DATA)
    with suppress(ValueError, OSError):  # the system's own cap is lower, or it has none to set
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 10**6, before[1]))
    try:
        try:
            function, args = pickle.loads(job)
            result = function(*args)
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, before)
        return pickle.dumps((result, None, _is_small()))
    except Exception as error:
        return pickle.dumps((None, _portable(error), _is_small()))


def _portable(error: Exception) -> Exception:
    """The error in a form that survives the pipe, with its traceback for the log."""
    trace = "".join(traceback.format_exception(error))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = Failure(str(error)) if isinstance(error, Failure) else RuntimeError(repr(error))
    if not isinstance(error, Failure):
        error.add_note(f"In the worker:\n{trace}")
    return error


def _is_small() -> bool:
    try:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
    except OSError:  # macOS, which counts the peak in bytes
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < _SMALL_BYTES
    return pages * resource.getpagesize() < _SMALL_BYTES


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
