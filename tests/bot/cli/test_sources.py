import asyncio
import json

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


async def test_index_fails_when_a_source_does_and_syncs_the_others(embeddings, tmp_path):
    (tmp_path / "sources.yml").write_text("away: {type: folder, path: '${WHERE}'}")
    (tmp_path / ".env").write_text("WHERE=missing")
    result = await index()
    assert "Indexed 3 documents" in result.stdout
    assert "away was not synced to the end. The folder cannot be read" in str(result.exception)
    doctor = await asyncio.to_thread(CliRunner().invoke, app, ["doctor"])
    assert "away: The folder cannot be read" in doctor.stdout
    assert "documents: It can be read. Indexed 3 documents." in doctor.stdout


async def test_search_prints_a_line_of_json_for_each_query(embeddings):
    async def search(*arguments, lines=None):
        return await asyncio.to_thread(CliRunner().invoke, app, ["search", *arguments], lines)

    result = await search("-", "--json", lines="desk\n\nzeppelins\n")
    desk, blank, nothing = (json.loads(line)["passages"] for line in result.stdout.splitlines())
    assert desk[0].keys() >= {"title", "url", "place", "modified", "author", "text"}
    assert (desk[0]["source"], desk[0]["path"]) == ("documents", "hr/equipment.md")
    assert (blank, nothing) == ([], [])
    assert "[1] Time off › Sickness (documents/hr/" in (await search("ill", "--in", "hr")).stdout
    assert (await search("desk", "--in", "nowhere")).exit_code == 1
