"""`footnote run` as a process of its own, to be killed, frozen and started again."""

import asyncio
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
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
        await self._spawn(environment(self._settings | {"port": port}))
        async with aiohttp.ClientSession() as session:
            while self._is_alive():
                with suppress(aiohttp.ClientError):
                    if (await session.get(f"{self.url}/healthz")).ok:
                        return
                await asyncio.sleep(0.05)
        raise RuntimeError(self.log.read_text())

    async def kill(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()

    async def _spawn(self, variables):
        with self.log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self._command, env=variables, cwd=self.log.parent, stdout=log, stderr=log
            )

    def _is_alive(self):
        return self.process.returncode is None


class ForkedWorker(Worker):
    """Forked from a process that has imported everything, for runs with many kills."""

    cpu_seconds = 0  # of all that were killed; counted on Linux only

    def __init__(self, settings, log, products):
        super().__init__(settings, log)
        self._products = products

    async def start(self):
        """On a port that it picks itself: among hundreds of starts, a free one would get taken."""
        self.log.touch()
        with self.log.open() as log:
            log.seek(0, os.SEEK_END)
            await self._spawn(environment(self._settings | {"port": 0}))
            said = ""
            while "/healthz" not in (said := said + log.read()):
                if not self._is_alive():
                    raise RuntimeError(said + log.read())
                await asyncio.sleep(0.05)

    async def kill(self, how=signal.SIGKILL):
        if self._is_alive():
            with suppress(FileNotFoundError):
                ForkedWorker.cpu_seconds += cpu_seconds(self)
            os.kill(self.process.pid, how)
        await asyncio.to_thread(self.process.join)
        return self.process.exitcode

    async def _spawn(self, variables):
        forking = multiprocessing.get_context("forkserver")
        forking.set_forkserver_preload(["tests.bot.preloaded", "tests.bot.chaos"])
        self.process = forking.Process(target=_run, args=(variables, self.log, self._products))
        await asyncio.to_thread(self.process.start)

    def _is_alive(self):
        return self.process.is_alive()


def _run(*arguments):
    from tests.bot.preloaded import run_worker

    run_worker(*arguments)


def cpu_seconds(worker):
    fields = Path(f"/proc/{worker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
