"""Joins keyword scores, closeness in meaning and exact matches into one score."""

from collections.abc import Mapping, Sequence

from graphs.evidence import Passage
from graphs.sources.exact import literals, pattern
from graphs.sources.ranking import Bm25, merge_queries, rarity

_MEANING = 0.6  # its share of a score; keywords have the rest
_RARE = 5  # a literal in this few passages puts them first, and a commoner one counts for less


def combine(keyword: Mapping[int, float], closeness: Mapping[int, float]) -> dict[int, float]:
    """A weighted sum, with each side's best at 1. A passage with no vector goes by its words."""
    top_keyword = max(keyword.values(), default=0) or 1
    # When nothing is close, the least distant passage should not pass for a match.
    top_closeness = max(0.5, max(closeness.values(), default=0))
    scores = {}
    for key in keyword.keys() | closeness.keys():
        words = keyword.get(key, 0) / top_keyword
        meaning = closeness[key] / top_closeness if key in closeness else words
        scores[key] = _MEANING * meaning + (1 - _MEANING) * words
    return scores


def exact_bonus(holders: int, among: int) -> float:
    """What a passage gains for holding a literal that `holders` passages hold."""
    return 1 if holders <= _RARE else rarity(holders, among) / rarity(_RARE, among)


def hybrid_scores(
    passages: Sequence[Passage],
    query: str,
    keyword: Sequence[float],
    closeness: Mapping[int, float],
) -> list[float]:
    """Return the score of each passage for one query. `closeness` is keyed by position."""
    scores = combine(dict(enumerate(keyword)), closeness)
    for holds in map(pattern, literals(query)):
        holders = [
            at for at, passage in enumerate(passages) if holds.search(with_headings(passage))
        ]
        for at in holders:
            scores[at] += exact_bonus(len(holders), len(passages))
    return [scores[at] for at in range(len(passages))]


def best_first(
    passages: Sequence[Passage], queries: Sequence[str], closeness: Sequence[Mapping[int, float]]
) -> list[int]:
    """The positions of `passages`, best first. Each query gets a turn; navigation is last."""
    keywords = Bm25(passages)
    by_query = [
        hybrid_scores(passages, query, keywords.scores(query), close)
        for query, close in zip(queries, closeness, strict=True)
    ]
    scores = merge_queries(by_query, len(passages))
    return sorted(
        range(len(passages)), key=lambda at: (passages[at].get("kind") == "navigation", -scores[at])
    )


def with_headings(passage: Passage) -> str:
    return f"{passage['title']}\n{passage.get('section', '')}\n{passage['text']}"
