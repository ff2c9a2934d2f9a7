"""The queue on Postgres keeps within its connections, and prunes its records."""

import asyncio

import psycopg
import pytest

from bot.queue import dbos
from bot.sandbox.reading import text_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("setting", "most"), [({}, 8), ({"database_connections": 6}, 6)])
async def test_a_worker_keeps_within_its_connections(office_with, postgres, setting, most):
    url, peak = postgres.new_database(), 0
    office = await office_with(database_url=url, **setting)
    asking = asyncio.gather(*(office.ask(f"Multiply {n} and 2") for n in range(12)))
    others = (  # autovacuum has sessions too
        "SELECT count(*) - 1 FROM pg_stat_activity"
        " WHERE datname = current_database() AND backend_type = 'client backend'"
    )
    with psycopg.connect(url, autocommit=True) as connection:
        while not asking.done():
            peak = max(peak, connection.execute(others).fetchone()[0])
            await asyncio.sleep(0.02)
    assert all("The tool said" in text_of(answer) for answer in await asking)
    assert 3 < peak <= most


async def test_queue_records_are_pruned(office_with, postgres, monkeypatch):
    office = await office_with(database_url=postgres.new_database())
    await office.ask("1+1")
    monkeypatch.setattr(dbos, "KEEP_FINISHED_SECONDS", -60)

    async def is_pruned():
        await office.bot.queue.prune()
        return not await dbos.DBOS.list_workflows_async(name="turn")

    await office.slack.until(is_pruned)
