"""What every search service is made to look like, and what those with an API share."""

import asyncio
import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import aiohttp

from graphs.errors import Failure
from graphs.events import Source
from graphs.reading.layout import tidy
from graphs.resources.http import Json, JsonApi
from graphs.resources.priority import Slots
from graphs.text.links import canonical, is_web_link, site_of

MAX_RESULTS = 8
MAX_CONNECTIONS = 64
_PAUSES, _LONGEST_WAIT = (0.3,), 3
_HIGHLIGHT = re.compile(r"</?(?:b|em|mark|strong)>")


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    text: str


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    suggestions: list[Source] = field(default_factory=list)
    summarised: bool = False  # the texts are a model's words, and the links must not be fetched


class Provider(Protocol):
    name: str

    async def search(self, query: str) -> Results:
        """Return the results for a query. Raises `Failure` if it could not be searched."""


class ApiProvider:
    """The base of a provider that is called over HTTP."""

    name: str
    address_setting: str
    advice: Mapping[int, str]  # what follows `name`, for each status that has a known cause

    def __init__(self, session: aiohttp.ClientSession, seconds: float) -> None:
        self._api = JsonApi(
            session, self.name, self.address_setting, self.advice, _PAUSES, _LONGEST_WAIT
        )
        self._seconds = seconds
        self._slots = Slots(MAX_CONNECTIONS, MAX_CONNECTIONS // 4)

    async def _call(self, method: str, url: str, **request: Any) -> Json:
        try:
            # Waiting for a slot is our own delay, so the clock starts after it.
            async with self._slots.hold(), asyncio.timeout(self._seconds):
                return await self._api.call(method, url, **request)
        except TimeoutError as error:
            raise Failure(
                f"{self.name} did not answer within {self._seconds:g} seconds. "
                "Try again, or raise SEARCH_TIMEOUT."
            ) from error

    def _results(self, reply: Json) -> Results:
        """Read a reply in the form that Tavily and SearXNG share."""
        if not isinstance(rows := reply.get("results"), list):
            raise self._api.malformed()
        return Results(hits_from(rows, url="url", text="content"))


def hits_from(rows: Iterable[object], *, url: str, text: str) -> list[Hit]:
    """Return the first distinct web pages among `rows`. `url` and `text` name their keys."""
    hits: dict[str, Hit] = {}
    for row in rows:
        if isinstance(row, dict) and is_web_link(link := str(row.get(url)).strip()):
            hit = Hit(_plain(row.get("title"))[:200] or site_of(link), link, _plain(row.get(text)))
            hits.setdefault(canonical(link), hit)
    return list(hits.values())[:MAX_RESULTS]


def _plain(value: object) -> str:
    text = value[:5000] if isinstance(value, str) else ""
    return " ".join(tidy(html.unescape(_HIGHLIGHT.sub("", text))).split())
