"""Chooses the passages that a model or a reader gets to see."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from graphs.evidence import Passage
from graphs.sources.links import canonical
from graphs.sources.words import terms

__all__ = ["rarity", "relevance", "select", "terms"]

_K1, _B = 1.2, 0.5  # BM25; passages are cut to similar lengths, so length counts for little
_TITLE_WEIGHT = 2
_SAME_SOURCE = 0.7  # what is left of a score for each passage already taken from its source


def select(
    passages: Iterable[Passage], queries: Sequence[str], *, budget_chars: int, limit: int
) -> list[Passage]:
    """At most `limit` distinct passages, best first, whose titles and texts fit the budget.

    Passages that share no word with the queries come last, in their given order: they may be
    in another language, or the opening of a page to summarise. Only navigation follows them.
    """
    pool = _merged(passages)
    scores = relevance(pool, queries)
    taken: Counter[str] = Counter()
    order = []
    for index in sorted(range(len(pool)), key=lambda index: -scores[index]):
        url = pool[index]["url"]
        is_last = pool[index].get("kind") == "navigation"
        order.append((is_last, -scores[index] * _SAME_SOURCE ** taken[url], taken[url], index))
        taken[url] += 1

    chosen: list[Passage] = []
    for *_, index in sorted(order):
        passage = pool[index]
        room = budget_chars - len(passage["title"])
        if len(chosen) < limit and room > 0 and (len(passage["text"]) <= room or not chosen):
            chosen.append({**passage, "text": _fitted(passage["text"], room)})
            budget_chars = room - len(passage["text"])
    return chosen


def relevance(
    passages: Sequence[Passage], queries: Sequence[str], rarities: Mapping[str, float] | None = None
) -> list[float]:
    """BM25 among these passages. Each query's best match scores at least 1, so all get a turn.

    Among a search's results the words searched for look common, so `rarities` can give their
    weights in the whole collection.
    """
    counts = [
        Counter(terms(p["text"]) + terms(f"{p['title']} {p.get('section', '')}") * _TITLE_WEIGHT)
        for p in passages
    ]
    lengths = [count.total() for count in counts]
    usual = sum(lengths) / len(lengths) if any(lengths) else 1
    best, total = [0.0] * len(passages), [0.0] * len(passages)
    for query in queries:
        scores = [0.0] * len(passages)
        for term in dict.fromkeys(terms(query)):
            holders = [index for index, count in enumerate(counts) if term in count]
            weight = (rarities or {}).get(term) or rarity(len(holders), len(passages))
            for index in holders:
                times = counts[index][term]
                scores[index] += (
                    weight * times / (times + _K1 * (1 - _B + _B * lengths[index] / usual))
                )
        top = max(scores, default=0) or 1
        for index, score in enumerate(scores):
            best[index] = max(best[index], score / top)
            total[index] += score / top
    return [one + every / (2 * len(queries) or 1) for one, every in zip(best, total, strict=True)]


def rarity(holders: int, among: int) -> float:
    """The weight of a word that `holders` passages contain."""
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _merged(passages: Iterable[Passage]) -> list[Passage]:
    """One address for each page, and one copy of each text."""
    names: dict[str, Passage] = {}
    distinct: dict[tuple[str, str], Passage] = {}
    for passage in passages:
        first = names.setdefault(canonical(passage["url"]), passage)
        text = " ".join(passage["text"].casefold().split()).strip(".… ")
        # A short line can be true of two things, and Gemini credits one sentence to many pages.
        is_copy = len(text) > 200 and passage["origin"] != "summary"
        key = (text, "" if is_copy else first["url"])
        if text and (key not in distinct or _standing(passage) > _standing(distinct[key])):
            distinct[key] = {**passage, "url": first["url"], "title": first["title"]}

    read: dict[str, list[str]] = {}
    for (text, _), passage in distinct.items():
        if passage["origin"] == "page":
            read.setdefault(passage["url"], []).append(text)
    return [
        passage
        for (text, _), passage in distinct.items()
        if _standing(passage) or not any(text in whole for whole in read.get(passage["url"], ()))
    ]


def _standing(passage: Passage) -> int:
    return 2 if "edited_by" in passage else int(passage["origin"] != "snippet")


def _fitted(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room + 1].rpartition(" ")[0] or text[:room]
