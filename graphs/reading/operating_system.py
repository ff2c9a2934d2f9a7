"""What a worker process needs of the operating system. Windows has no memory cap or alarm."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import connection
from pathlib import Path
from typing import Any

_LOW_PRIORITY = 10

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
        """It started low."""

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
        """For `Popen`. Ctrl-C is for the bot, which lets running turns end, so it has a session."""
        return {"pass_fds": [handle], "start_new_session": True}

    def inherited_pipe(handle: int) -> Any:
        return connection.Connection(handle)

    def lower_priority(process: subprocess.Popen[bytes]) -> None:
        os.setpriority(os.PRIO_PGRP, process.pid, _LOW_PRIORITY)

    def kill(process: subprocess.Popen[bytes]) -> None:
        os.killpg(process.pid, signal.SIGKILL)

    @contextmanager
    def limited(seconds: int, memory_mb: int) -> Iterator[None]:
        """Caps this process's memory, and ends the process when the time is up."""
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
        """In bytes."""
        try:
            return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
        except OSError:  # macOS, which counts the peak in bytes
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
