"""From a link to the passages of its page that bear on a query."""

import asyncio
import logging
import time
from concurrent.futures import Executor
from pathlib import PurePosixPath

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.documents import read_page
from graphs.reading.passages import passages_of
from graphs.search.fetching import MAX_CONNECTIONS, Download, Fetcher, Unreadable
from graphs.search.links import canonical, site_of
from graphs.search.ranking import relevance

log = logging.getLogger(__name__)

_KEPT_PAGES, _KEPT_SECONDS = 64, 60  # enough for the queries and rounds of a run to share a page

Page = list[Passage]


class Pages:
    def __init__(self, fetcher: Fetcher, threads: Executor, seconds: float) -> None:
        self._fetcher, self._threads, self._seconds = fetcher, threads, seconds
        # Held until a page is parsed, so that downloads cannot pile up in memory.
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)
        self._loading: dict[str, asyncio.Task[Page | str]] = {}
        self._recent: dict[str, tuple[float, Page]] = {}

    async def close(self) -> None:
        for task in self._loading.values():
            task.cancel()
        await asyncio.gather(*self._loading.values(), return_exceptions=True)
        await self._fetcher.close()

    async def best(self, url: str, query: str, limit: int, title: str = "") -> list[Passage]:
        """Up to `limit` passages, in the page's order. Raises `Unreadable`."""
        passages = await self.whole(url, title)
        if len(passages) <= limit:
            return passages
        return await asyncio.wrap_future(self._threads.submit(_best, passages, query, limit))

    async def whole(self, url: str, title: str = "") -> list[Passage]:
        """Every passage, in the page's order. Raises `Unreadable`."""
        return [
            {**passage, "url": url, "title": title or passage["title"] or site_of(url)}
            for passage in await self._page(url)
        ]

    async def length(self, url: str) -> int:
        """How many passages the page has. Raises `Unreadable`."""
        return len(await self._page(url))

    async def _page(self, url: str) -> Page:
        key = canonical(url)
        if key in self._recent and time.monotonic() < self._recent[key][0]:
            return self._recent[key][1]
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(url, key))
        # Shielded, because other runs may be waiting for it when this one is stopped.
        outcome = await asyncio.shield(self._loading[key])
        if isinstance(outcome, str):
            raise Unreadable(outcome)
        return outcome

    async def _load(self, url: str, key: str) -> Page | str:
        """The page, or why it could not be read."""
        deadline = time.monotonic() + self._seconds
        try:
            async with asyncio.timeout(self._seconds), self._slots:
                download = await self._fetcher.fetch(url)
                page = await asyncio.wrap_future(
                    self._threads.submit(_parse, url, download, deadline)
                )
        except TimeoutError:
            return f"it took more than {self._seconds:g} seconds"
        except Failure as failure:
            return str(failure).rstrip(".")
        except Exception:  # one strange page must not end a search
            log.exception("Could not parse a page on %s", site_of(url))
            return "its content could not be parsed"
        finally:
            del self._loading[key]
        self._recent.pop(key, None)
        self._recent[key] = (time.monotonic() + _KEPT_SECONDS, page)
        if len(self._recent) > _KEPT_PAGES:
            del self._recent[next(iter(self._recent))]
        return page


def _parse(url: str, download: Download, deadline: float) -> Page:
    name = PurePosixPath(download.path).name or "the page"
    seconds = max(0.01, (deadline - time.monotonic()) * 0.6)  # leave time to cut and rank
    document = read_page(name, download.data, download.content_type, seconds)
    return passages_of(document, url, "page")


def _best(passages: list[Passage], query: str, limit: int) -> list[Passage]:
    """The opening, which says what the page is about, and then the closest matches."""
    scores = relevance([{**passage, "title": ""} for passage in passages], [query])
    ranked = sorted(range(len(passages)), key=lambda index: (index > 0, -scores[index]))
    return [passages[index] for index in sorted(ranked[:limit])]
