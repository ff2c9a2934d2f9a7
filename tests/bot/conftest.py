import asyncio
import shutil
from contextlib import AsyncExitStack

import pytest

from bot.store.tables import listening
from bot.turns import progress
from tests.bot.office import open_office
from tests.servers.postgres import Postgres, programs


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The data folder after a first start, which takes a second longer than any other."""

    async def start_once(folder):
        async with open_office(folder) as office:
            await office.start()
            # Or a test that runs a minute later would begin with an outage to catch up on.
            async with office.bot.engine.context.database.begin() as connection:
                await connection.execute(listening.delete())

    asyncio.run(start_once(folder := tmp_path_factory.mktemp("installed")))
    return folder / "data"


@pytest.fixture(scope="session")
def postgres(unavailable):
    if not programs():
        unavailable("PostgreSQL is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def storage(request):
    """The settings for each kind of storage."""
    if request.param == "sqlite":
        return {}
    return {"database_url": request.getfixturevalue("postgres").new_database()}


@pytest.fixture
async def office_with(installed, tmp_path, monkeypatch):
    """Makes an office whose bot has these settings."""
    shutil.copytree(installed, tmp_path / "data")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.5)
    monkeypatch.setattr(progress, "PLAIN_QUIET", 1)
    monkeypatch.setattr(progress, "EDIT_SECONDS", 0.05)
    async with AsyncExitStack() as stack:

        async def make(*, start=True, **settings):
            office = await stack.enter_async_context(open_office(tmp_path, **settings))
            if start:
                await office.start()
            return office

        yield make


@pytest.fixture
async def office(office_with):
    return await office_with()
