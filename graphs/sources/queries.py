"""Tidying search queries."""

import re
import unicodedata
from collections.abc import Iterable

from graphs.sources import links
from graphs.sources.web.queries import shorten
from graphs.text.terms import terms


def new_queries(queries: Iterable[str], *, searched: Iterable[str] = (), limit: int) -> list[str]:
    """The first `limit` queries that repeat neither each other nor an earlier search."""
    seen = {(), *map(_words, searched)}
    # Two keywords say the same in either order. More may not: "Paris to Rome".
    seen |= {words[::-1] for words in seen if len(words) == 2}
    kept = []
    for query in map(shorten, queries):
        if (words := _words(query)) not in seen:
            seen.add(words)
            kept.append(query)
    return kept[:limit]


def as_asked(question: str) -> list[str]:
    """The question as a query, or nothing if it only points at links ("summarise <link>")."""
    words = links.without_links(question)
    if words != question and len(terms(words)) < 3:
        return []
    return new_queries([words], limit=1)


def _words(query: str) -> tuple[str, ...]:
    """Case and punctuation do not make a new search; the signs in C++ and EUR/USD do."""
    plain = unicodedata.normalize("NFKC", query).casefold()
    return tuple(re.findall(r"\w+(?:[/>→-]+\w+)*[+#]*", plain))
