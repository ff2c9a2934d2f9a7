import asyncio

import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.graphs.sources.index.handbook import write_handbook
from tests.servers.embeddings import EmbeddingServer


@pytest.fixture
async def embeddings(monkeypatch, tmp_path):
    async with EmbeddingServer() as server:
        folder = write_handbook(tmp_path / "docs")
        (folder / "film.mov").write_bytes(b"\0")
        for name, value in (server.settings() | {"docs_dir": folder}).items():
            monkeypatch.setenv(name.upper(), str(value))
        yield server


async def index():
    return await asyncio.to_thread(CliRunner().invoke, app, ["index"])


async def test_index_embeds_everything_once_and_names_what_it_skipped(embeddings):
    for _ in range(2):
        result = await index()
        assert result.exit_code == 0
        assert "Skipped: film.mov" in result.stdout
        assert "Indexed 3 documents" in result.stdout
        assert sum("27 days" in text for text in embeddings.texts) == 1


async def test_index_fails_when_it_cannot_embed(embeddings):
    embeddings.status = 400
    result = await index()
    assert "Indexed 3 documents" in result.stdout
    assert "Keyword search is ready" in str(result.exception)
