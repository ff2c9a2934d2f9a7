"""From a link to the passages of its page."""

import asyncio
import logging
from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import PurePosixPath

from cachetools import TTLCache

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.documents import read_page
from graphs.reading.passages import passages_of
from graphs.reading.workers import in_worker
from graphs.resources.priority import Slots
from graphs.sources.ranking import best_first
from graphs.sources.web.fetcher import MAX_CONNECTIONS, Download, Fetcher, Unreadable
from graphs.text.links import canonical, site_of

log = logging.getLogger(__name__)

_KEPT_PAGES, _KEPT_SECONDS = 64, 60  # enough for the queries and rounds of a run to share a page
# The time for parsing, in FETCH_TIMEOUTs: of a search result, and of a page asked for by address.
_QUICK_PARSE, _PATIENT_PARSE = 0.5, 5
_GRACE_SECONDS = 3  # for a worker to start, and to hand over what it has read

_Key = tuple[str, bool]  # the page, and whether it is read patiently


@dataclass(frozen=True)
class Page:
    passages: list[Passage]
    is_whole: bool  # no limit on size or time cut it short


class Pages:
    """Fetches and parses pages. Runs that want the same page at once share one download."""

    def __init__(self, fetcher: Fetcher, threads: Executor, seconds: float) -> None:
        self.fetcher, self._threads, self._seconds = fetcher, threads, seconds
        # Held until a page is parsed, so that downloads cannot pile up in memory.
        self._slots = Slots(MAX_CONNECTIONS, MAX_CONNECTIONS // 2)
        self._loading: dict[_Key, asyncio.Task[Page | str]] = {}
        self._waiting: Counter[_Key] = Counter()
        self._recent: TTLCache[str, Page] = TTLCache(_KEPT_PAGES, _KEPT_SECONDS)

    async def close(self) -> None:
        for task in self._loading.values():
            task.cancel()
        await asyncio.gather(*self._loading.values(), return_exceptions=True)
        await self.fetcher.close()

    async def best(self, url: str, query: str, limit: int, title: str) -> list[Passage]:
        """Return up to `limit` passages for a query, in the page's order. Raises `Unreadable`."""
        passages = _named(await self._page(url, patiently=False), url, title)
        if len(passages) <= limit:
            return passages
        return await asyncio.wrap_future(self._threads.submit(_best, passages, query, limit))

    async def whole(self, url: str) -> Page:
        """Return as much of the page as the limits allow. Raises `Unreadable`."""
        page = await self._page(url, patiently=True)
        return Page(_named(page, url, ""), page.is_whole)

    async def _page(self, url: str, *, patiently: bool) -> Page:
        key = (canonical(url), patiently)
        if (page := self._recent.get(key[0])) and (page.is_whole or not patiently):
            return page
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(url, patiently))
        self._waiting[key] += 1
        try:
            # Shielded, because other runs may be waiting for it when this one is stopped.
            outcome = await asyncio.shield(self._loading[key])
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key]
                self._loading.pop(key).cancel()
        if isinstance(outcome, str):
            raise Unreadable(outcome)
        return outcome

    async def _load(self, url: str, patiently: bool) -> Page | str:
        """Return the page, or why it could not be read. Waiting for a turn is not timed."""
        try:
            async with self._slots.hold():
                async with asyncio.timeout(self._seconds):
                    download = await self.fetcher.fetch(url)
                share = _PATIENT_PARSE if patiently else _QUICK_PARSE
                page = await _parse(url, download, share * self._seconds)
        except TimeoutError:
            return f"it took more than {self._seconds:g} seconds"
        except Failure as failure:
            return str(failure).rstrip(".")
        except Exception:  # one strange page must not end a search
            log.exception("Could not parse a page on %s", site_of(url))
            return "its content could not be parsed"
        self._recent[canonical(url)] = page
        return page


async def _parse(url: str, download: Download, seconds: float) -> Page:
    name = PurePosixPath(download.path).name or "the page"
    allowed = seconds + _GRACE_SECONDS
    document = await in_worker(
        read_page, name, download.data, download.content_type, seconds, seconds=allowed, name="it"
    )
    passages = await in_worker(passages_of, document, url, "page", seconds=allowed, name="it")
    return Page(passages, is_whole=document.is_whole and not download.is_cut)


def _named(page: Page, url: str, title: str) -> list[Passage]:
    """Return the passages under the address that was asked for, and the best title."""
    return [
        {**passage, "url": url, "title": title or passage["title"] or site_of(url)}
        for passage in page.passages
    ]


def _best(passages: list[Passage], query: str, limit: int) -> list[Passage]:
    """Return the opening, which says what the page is about, and the closest matches."""
    ranked = best_first([{**passage, "title": ""} for passage in passages], query)
    opening = [at for at, passage in enumerate(passages) if passage.get("kind") != "navigation"][:1]
    chosen = list(dict.fromkeys(opening + ranked))[:limit]
    return [passages[at] for at in sorted(chosen)]
