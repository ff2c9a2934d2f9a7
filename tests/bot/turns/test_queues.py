"""What each queue costs: no DBOS on SQLite, and a bounded number of connections on Postgres."""

import asyncio

import psycopg
import pytest

from bot.sandbox.reading import text_of
from tests.bot.worker import Worker

pytestmark = pytest.mark.slow


async def test_sqlite_runs_turns_without_importing_dbos(office_with, tmp_path):
    office = await office_with(start=False)
    async with Worker(office.settings | {"pythonprofileimporttime": 1}, tmp_path / "log") as worker:
        assert "**42**" in text_of(await office.ask("6*7"))
    imported = {line.rpartition("|")[2].strip() for line in worker.log.read_text().splitlines()}
    assert ("langgraph" in imported, "dbos" in imported) == (True, False)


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
