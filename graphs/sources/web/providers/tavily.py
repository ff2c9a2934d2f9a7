"""Tavily's search API."""

import aiohttp

from graphs.settings.search import SearchSettings
from graphs.sources.web.providers.contract import MAX_RESULTS, ApiProvider, Results

_ADVICE = {
    **dict.fromkeys((401, 403), "refused the key. Check TAVILY_API_KEY."),
    **dict.fromkeys((432, 433), "has no credits left. Raise the plan's limit, or wait for it."),
    429: "is limiting the rate of searches. Try again in a minute.",
}


class Tavily(ApiProvider):
    name = "Tavily"
    address_setting = "TAVILY_BASE_URL"
    advice = _ADVICE

    def __init__(self, settings: SearchSettings, session: aiohttp.ClientSession) -> None:
        super().__init__(session, settings.search_timeout)
        self._url = f"{settings.tavily_base_url}/search"
        self._key = settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""

    async def search(self, query: str) -> Results:
        reply = await self._call(
            "POST",
            self._url,
            headers={"Authorization": f"Bearer {self._key.strip()}"},
            json={"query": query, "max_results": MAX_RESULTS, "search_depth": "basic"},
        )
        return self._results(reply)
