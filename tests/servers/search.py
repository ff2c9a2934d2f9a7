"""A search service on loopback that speaks as SearXNG, Tavily or Gemini, and hosts its pages.

    async with SearchServer("tavily") as server:
        server.add("Oslo", "Oslo is the capital of Norway.")
        settings = GraphSettings(**server.settings)

`fail`, `delay` and `hold` apply to the queries that contain `matching`, by default all of them.
"""

import asyncio
import html
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from aiohttp import web

from graphs.text.terms import terms
from tests.servers.web import WebServer, article

KEY = "search-key-for-tests"


@dataclass
class Page:
    title: str
    url: str
    snippet: str
    words: Counter


@dataclass
class Hold:
    """`await hold.reached.wait()` for the query to arrive, then `hold.release()`."""

    reached: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        self.released.set()


class SearchServer(WebServer):
    def __init__(self, dialect="searxng"):
        super().__init__()
        self.dialect = dialect
        self.queries = []
        self.pages = []
        self._rules = []

    @property
    def settings(self):
        own = {
            "searxng": {"searxng_url": self.url},
            "tavily": {"tavily_base_url": self.url, "tavily_api_key": KEY},
            "gemini": {"gemini_base_url": self.url, "gemini_api_key": KEY},
        }[self.dialect]
        return {
            "search_provider": self.dialect,
            "fetch_allow_hosts": f"127.0.0.1:{self.port}",
            **own,
        }

    def add(self, title, text, *, snippet=None, url=None, body=None, **serving):
        """Rank and serve a page, and return its address.

        With `url` it is only listed. `body` replaces its HTML, and `serving` goes to `serve`
        (`status`, `delay`, `content_type`). The snippet is by default the text's opening.
        """
        if url is None:
            path = f"/pages/{len(self.pages) + 1}"
            url = self.serve(path, article(title, text) if body is None else body, **serving)
        if snippet is None:
            snippet = text if len(text) <= 200 else text[:200].rsplit(" ", 1)[0]
        self.pages.append(Page(title, url, snippet, Counter(terms(f"{title} {title} {text}"))))
        return url

    def fail(self, matching="", *, status=500, times=math.inf, retry_after="0"):
        async def refuse():
            headers = {"Retry-After": retry_after}
            return web.json_response({"detail": {"error": "No."}}, status=status, headers=headers)

        self._rules.append([matching, times, refuse])

    def reply(self, body, matching=""):
        """Answer 200 with exactly this JSON value, or this text."""

        async def respond():
            return web.Response(text=body) if isinstance(body, str) else web.json_response(body)

        self._rules.append([matching, math.inf, respond])

    def delay(self, seconds, matching=""):
        self._rules.append([matching, math.inf, lambda: asyncio.sleep(seconds)])

    def hold(self, matching=""):
        hold = Hold()

        async def wait():
            hold.reached.set()
            await hold.released.wait()

        self._rules.append([matching, math.inf, wait])
        return hold

    def recover(self):
        """Forget every `fail`, `reply`, `delay` and `hold`."""
        self._rules.clear()

    def ranked(self, query):
        """The pages that share a word with the query, by BM25."""
        scores = Counter()
        usual = sum(page.words.total() for page in self.pages) / max(1, len(self.pages))
        for term in dict.fromkeys(terms(query)):
            holders = [(n, page.words) for n, page in enumerate(self.pages) if term in page.words]
            for number, words in holders:
                share = words[term] / (words[term] + 0.3 + 0.9 * words.total() / usual)
                scores[number] += math.log(1 + len(self.pages) / len(holders)) * share
        return [self.pages[number] for number, _ in scores.most_common(20)]

    async def _handle(self, request):
        path = r"/v1beta/models/[\w.-]+:generateContent" if self.dialect == "gemini" else "/search"
        if not re.fullmatch(path, request.path):
            return await super()._handle(request)
        return await self._counted("search", self._search(request))

    async def _search(self, request):
        query, reply = await getattr(self, f"_{self.dialect}")(request)
        self.queries.append(query)
        for rule in list(self._rules):
            matching, times, act = rule
            if times > 0 and matching.lower() in query.lower():
                rule[1] -= 1
                if (response := await act()) is not None:
                    return response
        return web.json_response(reply)

    async def _searxng(self, request):
        if request.query.get("format") != "json":
            raise web.HTTPForbidden
        if not (query := request.query.get("q", "").strip()):
            raise web.HTTPBadRequest
        return query, {"query": query, "results": self._rows(query), "unresponsive_engines": []}

    async def _tavily(self, request):
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            raise web.HTTPUnauthorized
        body = await request.json()
        query, wanted = body.get("query", ""), body.get("max_results", 5)
        if not 0 < len(query) <= 400 or wanted > 20:
            raise web.HTTPBadRequest
        return query, {"query": query, "results": self._rows(query)[:wanted]}

    def _rows(self, query):
        return [{"title": p.title, "url": p.url, "content": p.snippet} for p in self.ranked(query)]

    async def _gemini(self, request):
        body = await request.json()
        if request.headers.get("x-goog-api-key") != KEY:
            raise web.HTTPBadRequest  # as Google does for a bad key
        if body.get("tools") != [{"googleSearch": {}}]:
            raise web.HTTPBadRequest
        query = body["contents"][-1]["parts"][0]["text"]
        pages = self.ranked(query)[:5]
        text, supports = "", []
        for number, page in enumerate(pages):
            start, end = len(text.encode()), len((text + page.snippet).encode())
            segment = {"endIndex": end} | ({"startIndex": start} if start else {})
            supports.append({"segment": segment, "groundingChunkIndices": [number]})
            text += page.snippet + " "
        link = f"{self.url}/suggested/{quote(query[:50], safe='')}?q={quote_plus(query)}"
        chip = f'<style>.chip {{}}</style><a class="chip" href="{link}">{html.escape(query)}</a>'
        grounding = {
            "groundingChunks": [{"web": {"uri": page.url, "title": page.title}} for page in pages],
            "groundingSupports": supports,
            "webSearchQueries": [query],
            "searchEntryPoint": {"renderedContent": chip},
        }
        content = {"role": "model", "parts": [{"text": text + "No page backs this remark."}]}
        candidate = {"content": content, "finishReason": "STOP", "groundingMetadata": grounding}
        return query, {"candidates": [candidate], "modelVersion": "gemini-3.8-flash"}
