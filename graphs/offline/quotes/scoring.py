"""Decides, without a language model, which passages answer a question."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from graphs.evidence import Passage
from graphs.sources.ranking import Bm25, hybrid_scores, with_headings
from graphs.text.terms import segment, terms

_QUALIFIER = re.compile(r" \(| [-–|] |, ")  # "Paris (1926 film)", "Paris - Wikipedia"
_NAMED = 0.3  # added when the question names a passage's source
_LINKED = 0.35  # of a top passage's score, added to the sources that it names
_FOLLOWED = 3  # top passages
_WORD = re.compile(r"\w+")
_ARTICLE = re.compile(r"^ (?:the|an?)(?= \w)")


class Weights:
    """Scores text by the share of the question that it holds, rare words counting for more."""

    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        seen = Counter(term for passage in passages for term in set(terms(with_headings(passage))))
        self._weights = {
            term: math.log(1 + (len(passages) + 1) / (seen[term] + 1)) for term in terms(question)
        }
        self._total = sum(self._weights.values()) or 1

    def share(self, text: str) -> float:
        held = set(terms(text))
        return sum(weight for term, weight in self._weights.items() if term in held) / self._total


@dataclass(frozen=True)
class Match:
    passage: Passage
    score: float  # against the other passages
    share: float  # of the question's words
    closeness: float | None  # in meaning; 1 is usual for an answer
    is_linked: bool = False  # the question or a top passage names its source

    @property
    def answers(self) -> bool:
        """Whether it is good enough on its own, however bad the others are."""
        if self.closeness is None:
            return self.share >= 0.35
        return self.closeness >= 0.95 or min(self.share, self.closeness) >= 0.5

    @property
    def is_related(self) -> bool:
        """Whether it is on the subject: both its words and its meaning must say so."""
        if self.closeness is None:
            return self.share >= 0.25
        return self.answers or (self.share > 0 and self.closeness >= 0.65)

    def rivals(self, best: "Match") -> bool:
        """Whether it deserves a quote beside the best match. Shared words alone do not."""
        if self.score < best.score * 0.6:
            return False
        if self.is_linked or self.closeness is None or best.closeness is None:
            return True
        return self.closeness >= best.closeness * 0.85


def matches(
    question: str,
    passages: Sequence[Passage],
    closeness: Mapping[int, float],
    rarities: Mapping[str, float] | None = None,
) -> list[Match]:
    """Every passage, best first. A source that the question or a top passage names moves up."""
    weights = Weights(question, passages)
    found = []
    keyword = Bm25(passages).scores(question, rarities)
    for at, score in enumerate(hybrid_scores(passages, question, keyword, closeness)):
        passage = passages[at]
        share, is_named = weights.share(with_headings(passage)), names(question, passage)
        found.append(Match(passage, score + _NAMED * is_named, share, closeness.get(at), is_named))
    found.sort(key=lambda match: -match.score)
    top = first_of_each_source(found)[:_FOLLOWED]
    return sorted((_linked(match, top) for match in found), key=lambda match: -match.score)


def first_of_each_source(found: Sequence[Match]) -> list[Match]:
    first: dict[str, Match] = {}
    for match in found:
        first.setdefault(match.passage["url"], match)
    return list(first.values())


def names(text: str, passage: Passage) -> bool:
    """Whether `text` mentions what the passage's source is about."""
    name = subject(passage)
    return bool(terms(name)) and _ARTICLE.sub("", _words(name)) in _words(text)


def subject(passage: Passage) -> str:
    return _QUALIFIER.split(passage["title"], maxsplit=1)[0]


@lru_cache(maxsize=64)
def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(segment(text).casefold()))} "


def _linked(match: Match, top: Sequence[Match]) -> Match:
    """A question may take two steps, and the first step's passage then names the second's."""
    passage = match.passage
    for first in top:
        if first.passage["url"] != passage["url"] and names(first.passage["text"], passage):
            return replace(match, score=match.score + _LINKED * first.score, is_linked=True)
    return match
