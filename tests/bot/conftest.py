from contextlib import AsyncExitStack

import pytest

from bot.turns import progress
from tests.bot.office import open_office


@pytest.fixture
async def office_with(tmp_path, monkeypatch):
    """Makes an office whose bot has these settings."""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.5)
    monkeypatch.setattr(progress, "EDIT_SECONDS", 0.05)
    async with AsyncExitStack() as stack:

        async def make(**settings):
            office = await stack.enter_async_context(open_office(tmp_path, **settings))
            await office.start()
            return office

        yield make


@pytest.fixture
async def office(office_with):
    return await office_with()
