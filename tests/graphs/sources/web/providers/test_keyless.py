"""ddgs's own search, over engines that are replaced so that nothing is sent."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from ddgs.engines import ENGINES
from ddgs.results import TextResult

from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.sources.web.providers import keyless
from graphs.sources.web.providers.keyless import Keyless

NEAREST_TITLES = {
    "wikipedia": ["https://en.wikipedia.org/wiki/Oslo"],
    "grokipedia": ["https://grokipedia.com/page/Oslo"],
}


@pytest.fixture
def search(monkeypatch):
    async def search(links, others=()):
        for name, engine in ENGINES["text"].items():
            found = [TextResult("Oslo", link, "A city.") for link in links.get(name, others)]
            monkeypatch.setattr(engine, "search", lambda *_, found=found, **__: found)
        with ThreadPoolExecutor(1) as threads:
            return (await Keyless(GraphSettings(), threads).search("Oslo tram fares")).hits

    return search


@pytest.mark.parametrize("links", [{}, NEAREST_TITLES, NEAREST_TITLES | {"grokipedia": []}])
async def test_a_throttled_search_fails(search, links):
    with pytest.raises(Failure, match="throttled"):
        await search(links)


@pytest.mark.parametrize("link", ["https://ruter.example/", "https://en.wikipedia.org/wiki/Tram"])
async def test_one_hit_from_an_engine_is_a_search(search, link):
    assert link in [hit.url for hit in await search(NEAREST_TITLES, [link])]


async def test_a_search_is_timed_from_when_it_has_a_thread(monkeypatch):
    free, finish = threading.Event(), threading.Event()
    finish.set()
    rows = [{"title": "Oslo", "href": "https://example.org/", "body": "A city."}]
    monkeypatch.setattr(keyless, "_scrape", lambda query: finish.wait() and rows)
    with ThreadPoolExecutor(1) as threads:
        provider = keyless.Keyless(GraphSettings(search_timeout=0.4), threads)
        threads.submit(free.wait)
        asyncio.get_running_loop().call_later(0.5, free.set)
        assert (await provider.search("Oslo")).hits

        finish.clear()
        with pytest.raises(Failure, match="could not be reached"):
            await provider.search("Oslo")
        finish.set()
