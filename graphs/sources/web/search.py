"""Searches the web and reads its best results."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import aiohttp

from graphs.errors import Failure
from graphs.evidence import Origin, Passage
from graphs.reading.passages import cut
from graphs.resources.addresses import AllowList
from graphs.sources.findings import Findings
from graphs.sources.web.fetcher import Fetcher, Unreadable
from graphs.sources.web.pages import Pages
from graphs.sources.web.providers.contract import MAX_CONNECTIONS, Hit, Provider
from graphs.sources.web.providers.gemini import Gemini
from graphs.sources.web.providers.keyless import Keyless
from graphs.sources.web.providers.searxng import SearXNG
from graphs.sources.web.providers.tavily import Tavily
from graphs.text.terms import terms

if TYPE_CHECKING:
    from graphs.settings import GraphSettings

log = logging.getLogger(__name__)

_PASSAGES_PER_RESULT = 8
_CONNECT_SECONDS = 4
# Few, because they take turns at the interpreter with the event loop.
_RANKING_THREADS, _SCRAPER_THREADS = 2, 8


@dataclass(frozen=True)
class Web:
    provider: Provider | None
    pages: Pages  # at public addresses only, so that no redirect leads from one into the intranet
    intranet: Pages  # also on the hosts in FETCH_ALLOW_HOSTS
    pages_per_search: int

    async def search(self, query: str) -> Findings:
        """Return the passages of a query's results. A fault is reported, and not raised."""
        if not self.provider:
            return Findings()
        try:
            results = await self.provider.search(query)
        except Failure as failure:
            log.info("%s Cause: %s", failure, type(failure.__cause__).__name__)
            return Findings(problems=[str(failure)], failed=True)
        except Exception:  # a reply in a shape that nobody has documented
            log.exception("Could not understand %s", self.provider.name)
            problem = f"{self.provider.name} sent a reply that I could not understand. Try again."
            return Findings(problems=[problem], failed=True)

        if results.summarised:
            summaries = [passage for hit in results.hits for passage in _as_given(hit, "summary")]
            return Findings(summaries, results.suggestions)
        top = self.pages_per_search
        groups = await asyncio.gather(
            *(self._read_result(hit, query) for hit in results.hits[:top])
        )
        groups += [_as_given(hit, "snippet") for hit in results.hits[top:]]
        return Findings([passage for group in groups for passage in group])

    async def open(self, url: str, *, public_only: bool) -> Findings:
        """Return every passage of a page, or why it could not be read."""
        try:
            page = await (self.pages if public_only else self.intranet).whole(url)
            cut_short = f"I read only the first part of {url[:200]}, which is very long."
            return Findings(page.passages, problems=[] if page.is_whole else [cut_short])
        except Unreadable as reason:
            return Findings(problems=[f"I could not read {url[:200]} ({reason})."], failed=True)

    async def is_intranet(self, url: str) -> bool:
        return await self.intranet.fetcher.is_listed(url)

    async def _read_result(self, hit: Hit, query: str) -> list[Passage]:
        """Return the best passages of a result's page, or its snippet if they are no use."""
        pages = self.intranet if await self.is_intranet(hit.url) else self.pages
        with suppress(Unreadable):
            passages = await pages.best(hit.url, query, _PASSAGES_PER_RESULT, hit.title)
            # A cookie wall or an empty app shell lacks the words that the engine saw.
            text = " ".join(passage["text"] for passage in passages)
            missed = set(terms(query)).intersection(terms(hit.text)).difference(terms(text))
            is_thin = missed or len(text) < len(hit.text) / 2
            return passages + (_as_given(hit, "snippet") if is_thin else [])
        return _as_given(hit, "snippet")


def _as_given(hit: Hit, origin: Origin) -> list[Passage]:
    """Return the provider's own text as passages."""
    return [Passage(title=hit.title, url=hit.url, text=t, origin=origin) for t in cut(hit.text)]


@asynccontextmanager
async def open_web(settings: "GraphSettings") -> AsyncIterator[Web]:
    async with AsyncExitStack() as stack:

        def threads(count: int, name: str) -> ThreadPoolExecutor:
            pool = ThreadPoolExecutor(count, name)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            return pool

        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS),
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS),
            trust_env=settings.chosen_search_provider != "searxng",  # that is usually next door
        )
        await stack.enter_async_context(session)
        provider: Provider | None = None
        match settings.chosen_search_provider:
            case "tavily":
                provider = Tavily(settings, session)
            case "searxng":
                provider = SearXNG(settings, session)
            case "gemini":
                provider = Gemini(settings, session)
            case "ddgs":
                provider = Keyless(settings, threads(_SCRAPER_THREADS, "ddgs"))

        ranking = threads(_RANKING_THREADS, "pages")

        def pages_at(hosts: Iterable[str]) -> Pages:
            fetcher = Fetcher(
                AllowList(hosts),
                contact=settings.fetch_contact,
                trust_proxy=settings.fetch_trust_proxy,
            )
            pages = Pages(fetcher, ranking, settings.fetch_timeout)
            stack.push_async_callback(pages.close)
            return pages

        public, intranet = pages_at(()), pages_at(settings.fetch_allow_hosts)
        yield Web(provider, public, intranet, settings.fetch_pages)
