from dataclasses import dataclass

import pytest

from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.sources.connectors import client, confluence, drive, notion, website


@pytest.fixture(autouse=True)
def without_waits(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    for module in (confluence, drive, notion, website):
        monkeypatch.setattr(module, "PER_SECOND", 10_000)


@dataclass
class Listing:
    entries: dict
    texts: dict  # or the failure
    problems: list


@pytest.fixture
def connect(tmp_path):
    def connect(kind, **options):
        return kind(kind.options_type(**options), GraphSettings(), tmp_path / "cache")

    return connect


@pytest.fixture
def read(connect):
    """List a source and fetch all of it, by path."""

    async def read(kind, *, fetch=True, **options):
        async with connect(kind, **options) as connector:
            entries = {entry.path: entry async for entry in connector.entries()}
            texts = {}
            for path, entry in entries.items() if fetch else ():
                try:
                    texts[path] = (await connector.fetch(entry)).decode()
                except Failure as failure:
                    texts[path] = failure
            return Listing(entries, texts, connector.problems)

    return read
