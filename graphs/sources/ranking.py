"""Chooses the passages that a model or a reader gets to see."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from graphs.evidence import Passage
from graphs.sources.links import canonical
from graphs.text.terms import terms

_K1, _B = 1.2, 0.5  # BM25; passages are cut to similar lengths, so length counts for little
_TITLE_WEIGHT = 2
_SAME_SOURCE = 0.7  # what is left of a score for each passage already taken from its source


class Bm25:
    """Keyword scores among passages in memory."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._counts = [_term_counts(passage) for passage in passages]
        lengths = [count.total() for count in self._counts]
        usual = sum(lengths) / len(lengths) if any(lengths) else 1
        self._lengths = [length / usual for length in lengths]

    def scores(self, query: str, rarities: Mapping[str, float] | None = None) -> list[float]:
        """Return each passage's score.

        Among a search's results the words searched for look common, so `rarities` can give their
        weights in the whole collection.
        """
        scores = [0.0] * len(self._counts)
        for term in dict.fromkeys(terms(query)):
            holders = {at: count[term] for at, count in enumerate(self._counts) if term in count}
            weight = (rarities or {}).get(term) or rarity(len(holders), len(scores))
            for at, times in holders.items():
                scores[at] += weight * saturation(times, self._lengths[at])
        return scores


def select(
    passages: Iterable[Passage], queries: Sequence[str], *, budget_chars: int, limit: int
) -> list[Passage]:
    """At most `limit` distinct passages, best first, whose titles and texts fit the budget.

    Passages that share no word with the queries come last, in their given order: they may be
    in another language, or the opening of a page to summarise. Only navigation follows them.
    """
    pool = _merged(passages)
    keywords = Bm25(pool)
    scores = merge_queries([keywords.scores(query) for query in queries], len(pool))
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


def merge_queries(scores_by_query: Sequence[Sequence[float]], count: int) -> list[float]:
    """Return one score a passage. Each query's best match scores at least 1, so all get a turn."""
    best, total = [0.0] * count, [0.0] * count
    for scores in scores_by_query:
        top = max(scores, default=0) or 1
        for at, score in enumerate(scores):
            best[at] = max(best[at], score / top)
            total[at] += score / top / (2 * len(scores_by_query))
    return [one + every for one, every in zip(best, total, strict=True)]


def rarity(holders: int, among: int) -> float:
    """The weight of a word that `holders` passages contain."""
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def saturation(times: int, length: float) -> float:
    """The share of its weight that a word earns in a passage of `length` times the usual."""
    return times / (times + _K1 * (1 - _B + _B * length))


def _term_counts(passage: Passage) -> Counter[str]:
    headings = terms(f"{passage['title']} {passage.get('section', '')}")
    return Counter(terms(passage["text"]) + headings * _TITLE_WEIGHT)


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
