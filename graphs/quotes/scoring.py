"""Decides, without a language model, which passages answer a question."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphs.evidence import Passage
from graphs.search.hybrid import scores_among, with_headings
from graphs.search.words import terms

_QUALIFIER = re.compile(r" \(| [-–|] |, ")  # "Paris (1926 film)", "Paris - Wikipedia"
_NAMED = 0.3  # added when the question names a passage's source
_LINKED = 0.4  # of a top passage's score, added to the sources that it names
_ANSWERS, _RELATED = 1.0, 0.8  # the least fit of each


class Weights:
    """Scores text by the share of the question that it holds, rare words counting for more."""

    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        seen = Counter(term for passage in passages for term in set(terms(with_headings(passage))))
        self._weights = {
            term: math.log(1 + (len(passages) + 1) / (seen[term] + 1)) for term in terms(question)
        }
        self._total = sum(self._weights.values()) or 1

    def share(self, text: str) -> float:
        return sum(self._weights.get(term, 0) for term in set(terms(text))) / self._total


@dataclass(frozen=True)
class Match:
    passage: Passage
    score: float  # against the other passages
    fit: float  # on its own: whether it is good enough, however bad the others are

    @property
    def answers(self) -> bool:
        return self.fit >= _ANSWERS

    @property
    def is_related(self) -> bool:
        return self.fit >= _RELATED


def matches(
    question: str, passages: Sequence[Passage], closeness: Mapping[int, float]
) -> list[Match]:
    """Every passage, best first. A source that the question or a top passage names moves up."""
    weights = Weights(question, passages)
    found = [
        Match(
            passage,
            score + _NAMED * names(question, passage),
            _fit(weights.share(with_headings(passage)), closeness.get(at)),
        )
        for at, (passage, score) in enumerate(
            zip(passages, scores_among(passages, question, closeness), strict=True)
        )
    ]
    found.sort(key=lambda match: -match.score)
    top = first_of_each_source(found)[:2]
    return sorted((_linked(match, top) for match in found), key=lambda match: -match.score)


def ranked(question: str, passages: Sequence[Passage]) -> list[tuple[float, Passage]]:
    """Passages with their scores by keyword, best first."""
    return [(match.score, match.passage) for match in matches(question, passages, {})]


def first_of_each_source(found: Sequence[Match]) -> list[Match]:
    first: dict[str, Match] = {}
    for match in found:
        first.setdefault(match.passage["url"], match)
    return list(first.values())


def names(text: str, passage: Passage) -> bool:
    """Whether `text` mentions what the passage's source is about."""
    words = " ".join(terms(subject(passage)))
    return bool(words) and f" {words} " in f" {' '.join(terms(text))} "


def subject(passage: Passage) -> str:
    return _QUALIFIER.split(passage["title"], maxsplit=1)[0]


def _fit(share: float, closeness: float | None) -> float:
    """1 for a passage about as close as an answer usually is, or with half the question's words."""
    if closeness is None:
        return share / 0.35
    return max(closeness / 0.95, min(share, closeness) / 0.5)


def _linked(match: Match, top: Sequence[Match]) -> Match:
    """A question may take two steps, and the first step's passage then names the second's."""
    passage = match.passage
    for first in top:
        if first.passage["url"] != passage["url"] and names(first.passage["text"], passage):
            fit = max(match.fit, min(first.fit, _RELATED))
            return Match(passage, match.score + _LINKED * first.score, fit)
    return match
