"""Prepares search queries: drops repeats, and fits each to what search services accept."""

import re
import unicodedata
from collections.abc import Iterable

from graphs.text.links import without_links
from graphs.text.sentences import split_sentences
from graphs.text.terms import terms

MAX_CHARS = 400  # Tavily refuses more
_SCANNED_CHARS = 10_000  # at each end


def new_queries(queries: Iterable[str], *, searched: Iterable[str] = (), limit: int) -> list[str]:
    """Return the first `limit` queries that repeat neither each other nor an earlier search."""
    seen = {(), *map(_words, searched)}
    # Two keywords say the same in either order. More may not: "Paris to Rome".
    seen |= {words[::-1] for words in seen if len(words) == 2}
    kept = []
    for query in map(shorten_query, queries):
        if (words := _words(query)) not in seen:
            seen.add(words)
            kept.append(query)
    return kept[:limit]


def as_asked(question: str) -> list[str]:
    """Return the question as a query, or nothing if it only points at links ("summarise this")."""
    words = without_links(question)
    if words != question and len(terms(words)) < 3:
        return []
    return new_queries([words], limit=1)


def _words(query: str) -> tuple[str, ...]:
    """Case and punctuation do not make a new search; the signs in C++ and EUR/USD do."""
    plain = unicodedata.normalize("NFKC", query).casefold()
    return tuple(re.findall(r"\w+(?:[/>→-]+\w+)*[+#]*", plain))


def shorten_query(query: str) -> str:
    """Shorten a long query to its questions, and as many of its other sentences as fit."""
    query = " ".join(query.encode(errors="ignore").decode().split())
    if len(query) <= MAX_CHARS:
        return query
    if len(query) > 2 * _SCANNED_CHARS:
        query = f"{query[:_SCANNED_CHARS]} {query[-_SCANNED_CHARS:]}"
    sentences = list(dict.fromkeys(split_sentences(query)))
    room, kept = MAX_CHARS + 1, {}
    for sentence in sorted(sentences, key=lambda sentence: sentence[-1] not in "?？"):
        if len(sentence) < room or room > MAX_CHARS / 2:
            kept[sentence] = _both_ends(sentence, room - 1)
            room -= len(kept[sentence]) + 1
    return " ".join(kept[sentence] for sentence in sentences if sentence in kept)


def _both_ends(sentence: str, room: int) -> str:
    if len(sentence) <= room:
        return sentence
    half = (room - 1) // 2
    head, tail = sentence[:half], sentence[-half:]
    return f"{head.rpartition(' ')[0] or head} {tail.partition(' ')[2] or tail}"
