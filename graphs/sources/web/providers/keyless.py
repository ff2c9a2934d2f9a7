"""Search with no key, through the `ddgs` package, which scrapes several engines."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from ddgs import DDGS

from graphs.errors import Failure
from graphs.settings.search import SearchSettings
from graphs.sources.web.providers.base import MAX_RESULTS, Results, hits_from

_FIX = "For dependable search, set TAVILY_API_KEY or SEARXNG_URL."
_ENGINE_SECONDS = 4


class Keyless:
    name = "ddgs"

    def __init__(self, settings: SearchSettings, threads: Executor) -> None:
        self._seconds = settings.search_timeout
        self._threads = threads

    async def search(self, query: str) -> Results:
        try:
            rows = await self._scrape_in_time(query)
        except Exception as error:  # its engines raise errors of many kinds
            if "No results" in str(error):
                # It reports a refusal this way too, and several engines seldom all find nothing.
                raise Failure(
                    f"The web search came back empty, as it does when it is throttled. {_FIX}"
                ) from error
            raise Failure(f"The web could not be reached. Check the network. {_FIX}") from error
        return Results(hits_from(rows, url="href", text="body"))

    async def _scrape_in_time(self, query: str) -> list[dict[str, Any]]:
        """Waiting for a thread is our own delay, so the clock starts once there is one."""
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as clock:

            def start_clock() -> None:
                with suppress(RuntimeError):  # the search was stopped meanwhile
                    clock.reschedule(loop.time() + self._seconds)

            def scrape() -> list[dict[str, Any]]:
                loop.call_soon_threadsafe(start_clock)
                return _scrape(query)

            return await asyncio.wrap_future(self._threads.submit(scrape))


def _scrape(query: str) -> list[dict[str, Any]]:
    return DDGS(timeout=_ENGINE_SECONDS).text(query, max_results=MAX_RESULTS, backend="auto")
