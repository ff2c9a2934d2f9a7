from contextlib import AsyncExitStack

import pytest

from graphs.settings import GraphSettings
from graphs.sources.library import Library
from tests.graphs.sources.index.handbook import write_handbook
from tests.servers.embeddings import EmbeddingServer


@pytest.fixture
def folder(tmp_path):
    return write_handbook(tmp_path / "docs")


@pytest.fixture
async def embeddings():
    async with EmbeddingServer() as server:
        yield server


@pytest.fixture
async def library_with(folder, tmp_path, embeddings):
    async with AsyncExitStack() as stack:

        async def open_(**given):
            settings = GraphSettings(**{"search_provider": "docs", "docs_dir": folder} | given)
            return await stack.enter_async_context(Library(settings, tmp_path / "data"))

        yield open_
