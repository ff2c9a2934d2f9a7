from contextlib import AsyncExitStack

import pytest

from graphs.models import Models, calls
from graphs.settings.models import ModelSettings
from tests.servers.model import ModelServer


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_PAUSE", 0.001)


@pytest.fixture(params=["openai", "deepseek", "gemini", "claude"])
def dialect(request):
    return request.param


@pytest.fixture
async def serve(tmp_path):
    """Start a model server, and `Models` pointed at it with any further settings."""
    async with AsyncExitStack() as stack:

        async def serve(dialect="openai", *, server=None, **settings):
            server = await stack.enter_async_context(ModelServer(dialect, **(server or {})))
            models = Models(ModelSettings(**server.settings | settings), tmp_path)
            return server, await stack.enter_async_context(models)

        yield serve
