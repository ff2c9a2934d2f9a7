from contextlib import AsyncExitStack

import pytest

from tests.graphs.research.desk import open_desk
from tests.servers.model import ModelServer
from tests.servers.search import SearchServer


@pytest.fixture
async def model():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def web():
    async with SearchServer() as server:
        server.add("Oslo", "Oslo is the capital of Norway. Oslo has 717,710 inhabitants.")
        server.add("Bergen", "Bergen is a port in western Norway. Bergen was founded in 1070.")
        server.add("Fløibanen", "The funicular climbs 302 metres. It opened in 1918.")
        yield server


@pytest.fixture
async def desk_with(model, web, tmp_path):
    async with AsyncExitStack() as stack:

        async def make(**settings):
            settings = {"llm_retries": 0, **model.settings, **web.settings, **settings}
            return await stack.enter_async_context(open_desk(model, tmp_path, settings))

        yield make


@pytest.fixture
async def desk(desk_with):
    return await desk_with()
