"""ddgs's own search, over engines that are replaced so that nothing is sent."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from ddgs.engines import ENGINES
from ddgs.results import TextResult

from graphs.errors import Failure
from graphs.settings import GraphSettings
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
