"""Heavy work runs in a child process, so that it can neither stall nor crash the bot.

The parent holds the child's standard input open. However the parent ends, even by `kill -9`,
the pipe closes and the child exits.
"""

import asyncio
import os
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

from graphs.errors import Failure

_REPORT = "footnote: "
_ROOT = Path(__file__).parents[3]


class ChildEnded(Failure):
    """The child process ended. The message gives the likeliest reason."""


class Child:
    """Runs a module of this package, which calls `follow_parent` and then `report`."""

    def __init__(self, module: str, *arguments: str, secret: str = "") -> None:
        self._command = ("-m", f"{__package__}.{module}", *arguments)
        self._secret = secret
        self._log: deque[str] = deque(maxlen=40)

    async def __aenter__(self) -> Self:
        self._process = await asyncio.create_subprocess_exec(
            sys.executable,
            *self._command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            cwd=_ROOT,
            limit=2**22,
            start_new_session=True,  # Ctrl-C must leave it running while the parent drains.
        )
        assert self._process.stdin
        self._process.stdin.write(f"{self._secret}\n".encode())
        self.pid = self._process.pid
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            if self._process.returncode is None:
                self._process.kill()
        await self._process.communicate()

    async def next_report(self) -> str:
        """Return the next text that the child reports. Raises `ChildEnded` if it ends instead."""
        assert self._process.stdout
        async for raw in self._process.stdout:
            line = raw.decode(errors="replace").strip()
            if _REPORT in line:
                return line.partition(_REPORT)[2]
            self._log.append(line)
        raise ChildEnded(f"The embedded model stopped: {self._reason(await self._process.wait())}")

    def _reason(self, code: int) -> str:
        if code == -9:
            return "it was killed, perhaps for lack of memory. It needs about 4 GB."
        if code == -signal.SIGILL:
            return "this processor lacks instructions that llama.cpp's build needs (AVX2)."
        errors = [line for line in self._log if "error" in line.lower()]
        return next(iter(errors or reversed(self._log)), f"exit status {code}")[:300]


def follow_parent() -> str:
    """In the child: arrange to exit with the parent, and return the secret that it sent."""

    def exit_at_end_of_input() -> None:
        # Not through sys.stdin, whose lock would stall this process's own exit.
        while os.read(0, 1024):
            pass
        os._exit(0)

    secret = sys.stdin.readline().strip()
    threading.Thread(target=exit_at_end_of_input, daemon=True).start()
    return secret


def report(text: object) -> None:
    print(f"{_REPORT}{text}", flush=True)
