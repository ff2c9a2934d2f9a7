"""Tavily's search API."""

import aiohttp

from graphs.settings.search import SearchSettings
from graphs.sources.web.providers.base import MAX_RESULTS, Results, hits_from
from graphs.sources.web.providers.service import Service

_ADVICE = {
    **dict.fromkeys((401, 403), "refused the key. Check TAVILY_API_KEY."),
    **dict.fromkeys((432, 433), "has no credits left. Raise the plan's limit, or wait for it."),
    429: "is limiting the rate of searches. Try again in a minute.",
}


class Tavily:
    name = "Tavily"

    def __init__(self, settings: SearchSettings, session: aiohttp.ClientSession) -> None:
        self._url = f"{settings.tavily_base_url}/search"
        self._key = settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""
        self._service = Service(
            session, self.name, "TAVILY_BASE_URL", settings.search_timeout, _ADVICE
        )

    async def search(self, query: str) -> Results:
        reply = await self._service.call(
            "POST",
            self._url,
            headers={"Authorization": f"Bearer {self._key.strip()}"},
            json={"query": query, "max_results": MAX_RESULTS, "search_depth": "basic"},
        )
        if not isinstance(rows := reply.get("results"), list):
            raise self._service.malformed()
        return Results(hits_from(rows, url="url", text="content"))
