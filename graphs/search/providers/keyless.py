"""Search with no key, through the `ddgs` package, which scrapes several engines."""

import asyncio
from concurrent.futures import Executor
from typing import Any

from ddgs import DDGS

from graphs.errors import Failure
from graphs.search.providers.base import MAX_RESULTS, Results, hits_from
from graphs.search.settings import SearchSettings

_FIX = "For dependable search, set TAVILY_API_KEY or SEARXNG_URL."
_ENGINE_SECONDS = 4


class Keyless:
    name = "ddgs"

    def __init__(self, settings: SearchSettings, threads: Executor) -> None:
        self._seconds = settings.search_timeout
        self._threads = threads

    async def search(self, query: str) -> Results:
        try:
            async with asyncio.timeout(self._seconds):
                rows = await asyncio.wrap_future(self._threads.submit(_scrape, query))
        except Exception as error:  # its engines raise errors of many kinds
            if "No results" in str(error):
                # It reports a refusal this way too, and several engines seldom all find nothing.
                raise Failure(
                    f"The web search came back empty, as it does when it is throttled. {_FIX}"
                ) from error
            raise Failure(f"The web could not be reached. Check the network. {_FIX}") from error
        return Results(hits_from(rows, url="href", text="body"))


def _scrape(query: str) -> list[dict[str, Any]]:
    return DDGS(timeout=_ENGINE_SECONDS).text(query, max_results=MAX_RESULTS, backend="auto")
