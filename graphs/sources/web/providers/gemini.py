"""Gemini's grounding with Google Search.

It returns Gemini's own sentences, each tied to pages. Its terms forbid fetching those pages and
ask that Google's search suggestions be shown.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

import aiohttp
from lxml.html import fragment_fromstring

from graphs.errors import Failure
from graphs.events import Source
from graphs.models.endpoints import GEMINI_URL
from graphs.reading.layout import tidy
from graphs.reading.markup.markdown import read_markdown
from graphs.resources.http import Json
from graphs.sources.web.providers.contract import ApiProvider, Hit, Results
from graphs.text.links import is_web_link, site_of

if TYPE_CHECKING:
    from graphs.settings import GraphSettings

_MAX_SUGGESTIONS = 5
_PATIENCE = 5  # it searches and then writes
_INSTRUCTION = (
    "Search Google for the user's query and report what the results say, in the query's language. "
    "Write short plain sentences that each stand alone, with exact names, figures and dates. "
    "Add nothing from memory."
)
_ADVICE = {
    400: "refused the search. Check GEMINI_API_KEY, and that GEMINI_SEARCH_MODEL can search.",
    **dict.fromkeys((401, 403), "refused the key. Check GEMINI_API_KEY."),
    404: "does not know the model. Check GEMINI_SEARCH_MODEL.",
    429: "is over its rate limit or quota. Try again in a minute.",
}


class Gemini(ApiProvider):
    name = "Gemini's Google Search"
    address_setting = "GEMINI_BASE_URL"
    advice = _ADVICE

    def __init__(self, settings: "GraphSettings", session: aiohttp.ClientSession) -> None:
        super().__init__(session, settings.search_timeout * _PATIENCE)
        key = settings.gemini_key
        base = settings.gemini_base_url or GEMINI_URL
        model = settings.gemini_search_model.removeprefix("models/")
        self._key = key.get_secret_value().strip() if key else ""
        self._url = f"{base}/v1beta/models/{model}:generateContent"

    async def search(self, query: str) -> Results:
        reply = await self._call(
            "POST",
            self._url,
            headers={"x-goog-api-key": self._key},
            json={
                "systemInstruction": {"parts": [{"text": _INSTRUCTION}]},
                "contents": [{"role": "user", "parts": [{"text": query}]}],
                "tools": [{"googleSearch": {}}],
            },
        )
        if not reply.get("candidates"):
            raise Failure(f"{self.name} declined the query. Try other words.")
        candidate = reply["candidates"][0]
        parts = (candidate.get("content") or {}).get("parts") or []
        grounding = candidate.get("groundingMetadata") or {}
        return Results(list(_hits(parts, grounding)), _suggestions(grounding), summarised=True)


def _hits(parts: list[Json], grounding: Json) -> Iterator[Hit]:
    """Yield each supported stretch of text, once for each page behind it."""
    chunks = dict(enumerate(grounding.get("groundingChunks") or []))
    for support in grounding.get("groundingSupports") or []:
        text = _supported_text(parts, support.get("segment") or {})
        for index in support.get("groundingChunkIndices") or []:
            page = (chunks.get(index) or {}).get("web") or {}
            if text and is_web_link(url := page.get("uri") or ""):
                yield Hit(page.get("title") or site_of(url), url, text)


def _supported_text(parts: list[Json], segment: Json) -> str:
    text = segment.get("text")
    if not text:
        part = dict(enumerate(parts)).get(segment.get("partIndex") or 0, {})
        # Offsets count bytes, not characters, and a zero is left out.
        span = slice(segment.get("startIndex") or 0, segment.get("endIndex") or 0)
        text = (part.get("text") or "").encode()[span].decode(errors="ignore")
    return read_markdown(tidy(text)).text.removeprefix("* ").strip()


def _suggestions(grounding: Json) -> list[Source]:
    """Return Google's suggestions as links. It sends HTML, which Slack cannot show."""
    widget = (grounding.get("searchEntryPoint") or {}).get("renderedContent") or ""
    links = [
        Source(title=anchor.text_content().strip(), url=anchor.get("href"))
        for anchor in fragment_fromstring(widget, create_parent=True).iter("a")
        if is_web_link(anchor.get("href", "")) and anchor.text_content().strip()
    ]
    links = links or [
        Source(title=query, url=f"https://www.google.com/search?q={quote_plus(query)}")
        for query in grounding.get("webSearchQueries") or []
        if query
    ]
    return links[:_MAX_SUGGESTIONS]
