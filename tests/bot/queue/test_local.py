"""The local queue loses no call, and needs no DBOS."""

import asyncio

import pytest

from bot.queue import local
from bot.sandbox.reading import text_of
from tests.bot.worker import Worker


async def test_the_local_queue_keeps_its_limit_and_drains_again_for_a_late_turn(monkeypatch):
    monkeypatch.setattr(local, "TICK_SECONDS", 0.01)
    started, gate, ticks = [], asyncio.Event(), asyncio.Queue()

    async def drain(thread):
        started.append(thread)
        await gate.wait()

    async def tick():
        ticks.put_nowait(None)
        raise RuntimeError("one bad tick must not end the schedule")

    queue = local.LocalQueue(2, drain, tick)
    async with queue.running():
        for thread in "abca":
            await queue.enqueue(thread)
            await asyncio.sleep(0)
        assert started == ["a", "b"]
        gate.set()
        for _ in range(3):
            await ticks.get()
    assert sorted(started) == ["a", "a", "b", "c"]


@pytest.mark.slow
async def test_sqlite_runs_turns_without_importing_dbos(office_with, tmp_path):
    office = await office_with(start=False)
    async with Worker(office.settings | {"pythonprofileimporttime": 1}, tmp_path / "log") as worker:
        assert "**42**" in text_of(await office.ask("6*7"))
    imported = {line.rpartition("|")[2].strip() for line in worker.log.read_text().splitlines()}
    assert ("langgraph" in imported, "dbos" in imported) == (True, False)
