"""`footnote run` as a process of its own, to be killed, frozen and started again."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import aiohttp

from tests.servers.postgres import free_port

FOOTNOTE = (sys.executable, "-m", "bot.cli")


def environment(settings):
    own = {name.upper(): str(value) for name, value in settings.items()}
    return os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | own


class Worker:
    def __init__(self, settings, log, command=(*FOOTNOTE, "run")):
        self._settings, self.log, self._command = settings, log, command
        self.process = None

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.kill()

    async def start(self):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self._command,
                env=environment(self._settings | {"port": port}),
                cwd=self.log.parent,
                stdout=log,
                stderr=log,
            )
        async with aiohttp.ClientSession() as session:
            while self.process.returncode is None:
                try:
                    if (await session.get(f"{self.url}/healthz")).ok:
                        return
                except aiohttp.ClientError:
                    pass
                await asyncio.sleep(0.05)
        raise RuntimeError(self.log.read_text())

    async def kill(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()
