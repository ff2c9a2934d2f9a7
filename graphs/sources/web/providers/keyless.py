"""Search with no key, through the `ddgs` package, which scrapes several engines."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from ddgs import DDGS

from graphs.errors import Failure
from graphs.settings.search import SearchSettings
from graphs.sources.web.providers.contract import MAX_RESULTS, Hit, Results, hits_from
from graphs.text.links import site_of

_FIX = "For dependable search, set TAVILY_API_KEY or SEARXNG_URL."
_ENGINE_SECONDS = 4
_ENCYCLOPAEDIAS = {"wikipedia.org", "grokipedia.com"}


class Keyless:
    name = "ddgs"

    def __init__(self, settings: SearchSettings, threads: Executor) -> None:
        self._seconds = settings.search_timeout
        self._threads = threads

    async def search(self, query: str) -> Results:
        try:
            rows = await self._scrape_in_time(query)
        except Exception as error:  # its engines raise errors of many kinds
            if "No results" not in str(error):
                raise Failure(f"The web could not be reached. Check the network. {_FIX}") from error
            rows = []
        hits = hits_from(rows, url="href", text="body")
        if _is_throttled(hits):
            raise Failure(
                f"The web search came back empty, as it does when it is throttled. {_FIX}"
            )
        return Results(hits)

    async def _scrape_in_time(self, query: str) -> list[dict[str, Any]]:
        """Search in a thread. Waiting for one is our own delay, so the clock starts after it."""
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as clock:

            def start_clock() -> None:
                with suppress(RuntimeError):  # the search was stopped meanwhile
                    clock.reschedule(loop.time() + self._seconds)

            def scrape() -> list[dict[str, Any]]:
                loop.call_soon_threadsafe(start_clock)
                return _scrape(query)

            return await asyncio.wrap_future(self._threads.submit(scrape))


def _is_throttled(hits: list[Hit]) -> bool:
    """Return True if no search engine answered, which ddgs does not report.

    Beside the engines it asks two encyclopaedias for their nearest title, and those rarely refuse.
    """
    sites = [".".join(site_of(hit.url).split(".")[-2:]) for hit in hits]
    return set(sites) <= _ENCYCLOPAEDIAS and len(sites) == len(set(sites))


def _scrape(query: str) -> list[dict[str, Any]]:
    return DDGS(timeout=_ENGINE_SECONDS).text(query, max_results=MAX_RESULTS, backend="auto")
