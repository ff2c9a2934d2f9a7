"""What every search service is made to look like."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from graphs.events import Source
from graphs.reading.layout import tidy
from graphs.text.links import canonical, is_web_link, site_of

MAX_RESULTS = 8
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
        """Raises `Failure` when the service could not be searched."""


def hits_from(rows: Iterable[object], *, url: str, text: str) -> list[Hit]:
    """The first distinct web pages among `rows`, whose keys `url` and `text` name."""
    hits: dict[str, Hit] = {}
    for row in rows:
        if isinstance(row, dict) and is_web_link(link := str(row.get(url)).strip()):
            hit = Hit(_plain(row.get("title"))[:200] or site_of(link), link, _plain(row.get(text)))
            hits.setdefault(canonical(link), hit)
    return list(hits.values())[:MAX_RESULTS]


def _plain(value: object) -> str:
    text = value[:5000] if isinstance(value, str) else ""
    return " ".join(tidy(html.unescape(_HIGHLIGHT.sub("", text))).split())
