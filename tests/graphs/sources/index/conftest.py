import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import ClassVar

import pytest

from graphs.settings import GraphSettings
from graphs.sources.connectors.contract import Connector, Entry, Options
from graphs.sources.library import Library
from tests.servers.postgres import Postgres, programs


class Wiki(Connector):
    """A service whose pages a test writes. A page or a listing that is an exception raises it."""

    name = "wiki"
    options_type = Options
    pages: ClassVar[dict]
    fetched: ClassVar[list]
    fault = None  # raised after the first entry of a listing
    gate = None

    @classmethod
    def write(cls, key, text, **details):
        entry = Entry(key, key, repr(text), f"https://wiki.example/{key}", suffix=".md")
        cls.pages[key] = replace(entry, **details), text
        return cls.pages[key][0]

    async def entries(self):
        for entry, _ in list(self.pages.values()):
            yield entry
            if self.fault:
                raise self.fault

    async def fetch(self, entry):
        self.fetched.append(entry.id)
        text = self.pages[entry.id][1]
        if isinstance(text, Exception):
            raise text
        if self.gate and entry.id == "slow":
            await self.gate.wait()
        return text.encode()


@pytest.fixture
def wiki():
    return type("Wiki", (Wiki,), {"pages": {}, "fetched": []})


@pytest.fixture(scope="session")
def index_postgres(unavailable):
    if not programs():
        unavailable("PostgreSQL is not installed.")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    is_postgres = request.param == "postgres"
    return request.getfixturevalue("index_postgres").new_database() if is_postgres else None


@pytest.fixture
async def open_with(tmp_path, wiki):
    """Open a library on the sources that some YAML lists."""
    async with AsyncExitStack() as stack:

        async def open_(sources="wiki: {type: wiki}", *, url=None, watch=False, **given):
            (tmp_path / "sources.yml").write_text(sources)
            settings = GraphSettings(
                **{"search_provider": "docs", "embedding_model": "none"} | given,
                sources=tmp_path / "sources.yml",
            )
            library = Library(
                settings,
                given.get("data_dir", tmp_path / "data"),
                watch=watch,
                database_url=url,
                connectors=[wiki],
            )
            return await stack.enter_async_context(library)

        yield open_


@pytest.fixture
def until():
    async def until(condition):
        async with asyncio.timeout(30):
            while not await condition():  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    return until
