"""A SearXNG server."""

import re

import aiohttp

from graphs.errors import Failure
from graphs.settings.search import SearchSettings
from graphs.sources.web.providers.contract import ApiProvider, Results

_ADVICE = {
    401: "wants a login. Put it in SEARXNG_URL, as https://user:password@host.",
    403: "refused to send JSON. Add `json` to `search.formats` in its settings.yml.",
    429: "is limiting the rate of searches. Turn off `server.limiter` in its settings.yml.",
}
# At the start of a word these pick an engine, a language or a time-out, or redirect elsewhere.
_OPERATOR = re.compile(r"(?<!\S)[!:<]+")


class SearXNG(ApiProvider):
    name = "SearXNG"
    address_setting = "SEARXNG_URL"
    advice = _ADVICE

    def __init__(self, settings: SearchSettings, session: aiohttp.ClientSession) -> None:
        super().__init__(session, settings.search_timeout)
        self._url = (settings.searxng_url or "").removesuffix("/search") + "/search"

    async def search(self, query: str) -> Results:
        if not (query := _OPERATOR.sub("", query).strip()):
            return Results([])
        reply = await self._call("GET", self._url, params={"q": query, "format": "json"})
        if reply.get("results") == [] and reply.get("unresponsive_engines"):
            raise Failure(
                "SearXNG found nothing, and some of its engines did not answer. "
                "Try again, or look at its /stats page."
            )
        return self._results(reply)
