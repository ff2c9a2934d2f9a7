"""Decides, without a language model, which passages answer a question, and which go first."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from graphs.evidence import Passage
from graphs.sources.passages import source_of, subject_of
from graphs.sources.ranking import Bm25, hybrid_scores, with_headings
from graphs.text.links import canonical
from graphs.text.terms import segment, terms

_NAMED = 0.3  # added when the question names a passage's source
_LINKED = 0.35  # of a top passage's score, added to the sources that it names
_FOLLOWED = 3  # top passages
_NEAR = 0.75  # in meaning; enough for a supplied passage, even with none of the question's words
_BESIDE_CLOSEST = 0.7  # of the closest passage's closeness, which a supplied one must reach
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
class ScoredPassage:
    """A passage, with how well it matches the question."""

    passage: Passage
    score: float  # against the other passages
    share: float  # of the question's words
    closeness: float | None  # in meaning; 1 is usual for an answer
    is_linked: bool = False  # the question or a top passage names its source

    @property
    def answers(self) -> bool:
        """Return True if the passage is good enough on its own, however bad the others are."""
        if self.closeness is None:
            return self.share >= 0.35
        return self.closeness >= 0.95 or min(self.share, self.closeness) >= 0.5

    @property
    def is_related(self) -> bool:
        """Return True if both its words and its meaning are on the question's subject."""
        if self.closeness is None:
            return self.share >= 0.25
        return self.answers or (self.share > 0 and self.closeness >= 0.65)

    def rivals(self, best: "ScoredPassage") -> bool:
        """Return True if it deserves a quote beside the best. Shared words alone do not."""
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
) -> list[ScoredPassage]:
    """Score every passage, best first. A source that the question or a top one names moves up."""
    weights = Weights(question, passages)
    found = []
    keyword = Bm25(passages).scores(question, rarities)
    for at, score in enumerate(hybrid_scores(passages, question, keyword, closeness)):
        passage = passages[at]
        share, is_named = weights.share(with_headings(passage)), _mentions(question, passage)
        found.append(
            ScoredPassage(passage, score + _NAMED * is_named, share, closeness.get(at), is_named)
        )
    found.sort(key=lambda match: -match.score)
    top = first_of_each_source(found)[:_FOLLOWED]
    return sorted((_linked(match, top) for match in found), key=lambda match: -match.score)


def first_of_each_source(found: Sequence[ScoredPassage]) -> list[ScoredPassage]:
    first: dict[str, ScoredPassage] = {}
    for match in found:
        first.setdefault(match.passage["url"], match)
    return list(first.values())


def _mentions(text: str, passage: Passage) -> bool:
    """Return True if `text` names what the passage's source is about."""
    name = subject_of(passage)
    return bool(terms(name)) and _ARTICLE.sub("", _words(name)) in _words(text)


@lru_cache(maxsize=64)
def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(segment(text).casefold()))} "


def _linked(match: ScoredPassage, top: Sequence[ScoredPassage]) -> ScoredPassage:
    """Raise a passage whose source a top passage names, since a question may take two steps."""
    passage = match.passage
    for first in top:
        if first.passage["url"] != passage["url"] and _mentions(first.passage["text"], passage):
            return replace(match, score=match.score + _LINKED * first.score, is_linked=True)
    return match


@dataclass(frozen=True)
class ThreadFiles:
    """The files and links that came with a question, which go before other sources."""

    supplied: Sequence[str] = ()  # the addresses of its files and links, the newest first
    opening: Sequence[Passage] = ()  # how the newest of them begins

    def leading(self, found: Sequence[ScoredPassage]) -> list[ScoredPassage]:
        """Return the matches that go first: only the file says what "it" is in "What is it?"."""
        sources = list(map(canonical, self.supplied))
        closest = max((match.closeness or 0 for match in found), default=0)
        near = [m for m in found if source_of(m.passage) in sources and _is_near(m, closest)]
        rivals = [match for match in near if match.rivals(near[0])]
        newest = min((source_of(m.passage) for m in rivals), key=sources.index, default="")
        return [match for match in rivals if source_of(match.passage) == newest]


def _is_near(match: ScoredPassage, closest: float) -> bool:
    if match.closeness is None:
        return match.answers
    is_close = match.answers or match.closeness >= _NEAR
    return is_close and match.closeness >= closest * _BESIDE_CLOSEST
