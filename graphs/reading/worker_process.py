"""The program that a worker runs: it takes jobs from a pipe, each within its limits."""

import math
import pickle
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from graphs.errors import Failure
from graphs.reading.operating_system import inherited_pipe, limited, memory_held

IDLE_SECONDS = 300
_SMALL_BYTES = 150_000_000


def serve(pipe: Connection) -> None:
    with suppress(EOFError, ConnectionError):  # the bot has gone
        while pipe.poll(IDLE_SECONDS):
            seconds, memory_mb = pipe.recv()
            pipe.send_bytes(_run(pipe.recv_bytes(), seconds, memory_mb))


def _run(job: bytes, seconds: float, memory_mb: int) -> bytes:
    try:
        # The bot keeps the deadline. This later one ends a job whose bot was killed.
        with limited(math.ceil(min(seconds, 86_400)) + 5, memory_mb):
            function, args = pickle.loads(job)
            result = function(*args)
        return pickle.dumps((result, None, memory_held() < _SMALL_BYTES))
    except Exception as error:
        return pickle.dumps((None, _portable(error), memory_held() < _SMALL_BYTES))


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


if __name__ == "__main__":
    serve(inherited_pipe(int(sys.argv[1])))
