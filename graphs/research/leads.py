"""Finding one's way through passages without a model: which matter, and where they point."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from graphs.citations.sentences import split_sentences
from graphs.evidence import Passage
from graphs.search.ranking import relevance, terms

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞА-Я][\w'’&-]{0,30}(?:(?<=\b\w)\.)?"
_JOINER = r"(?:of the|of|the|de la|de|del|der|van|von|du|da|la|le|for|&)"
_NAME = re.compile(
    r'["“《「『](?P<quoted>[^\s"“”《》「」『』][^"“”《》「」『』\n]{1,60})["”》」』]'
    rf"|(?<!\w){_CAPITALISED}(?: (?:{_JOINER} )?{_CAPITALISED}){{0,6}}"
)
_QUALIFIER = re.compile(r" \(| [-–|] |, ")  # "Paris (1926 film)", "Paris - Wikipedia"


class Weights:
    """Scores text by the share of the question that it holds, rare words counting for more."""

    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        seen = Counter(term for passage in passages for term in set(terms(_whole(passage))))
        self._weights = {
            term: math.log(1 + (len(passages) + 1) / (seen[term] + 1)) for term in terms(question)
        }
        self._total = sum(self._weights.values()) or 1

    def share(self, text: str) -> float:
        return sum(self._weights.get(term, 0) for term in set(terms(text))) / self._total


def ranked(question: str, passages: Sequence[Passage]) -> list[tuple[float, Passage]]:
    """Scored passages, best first. A source named by the question or a top passage moves up."""
    scored = _direct(question, passages)
    top = _first_of_each_source(scored)[:2]
    lifted = [
        (
            score + max((lift / 2 for lift, one in top if _points_to(one, passage)), default=0),
            passage,
        )
        for score, passage in scored
    ]
    return sorted(lifted, key=lambda pair: -pair[0])


def leads(question: str, passages: Sequence[Passage], *, sources: int) -> list[str]:
    """Names in the question and the best `sources` that no passage is about, likeliest first."""
    weights = Weights(question, passages)
    scores = dict.fromkeys(_names(question), 10.0)
    for score, passage in _first_of_each_source(_direct(question, passages))[:sources]:
        for sentence in split_sentences(passage["text"]):
            for name in _names(sentence):
                worth = score * (0.5 + weights.share(sentence)) * (1 if " " in name else 0.5)
                scores[name] = max(scores.get(name, 0), worth)
    covered = {frozenset(terms(_subject(passage))) for passage in passages}
    new = [name for name in scores if frozenset(terms(name)) not in covered]
    return sorted(new, key=lambda name: -scores[name])


def _direct(question: str, passages: Sequence[Passage]) -> list[tuple[float, Passage]]:
    weights = Weights(question, passages)
    scored = [
        (weights.share(_whole(passage)) + 0.3 * _mentions(question, passage) + 0.1 * dense, passage)
        for passage, dense in zip(passages, relevance(passages, [question]), strict=True)
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def _first_of_each_source(scored: list[tuple[float, Passage]]) -> list[tuple[float, Passage]]:
    first: dict[str, tuple[float, Passage]] = {}
    for pair in scored:
        first.setdefault(pair[1]["url"], pair)
    return list(first.values())


def _names(sentence: str) -> Iterator[str]:
    for match in _NAME.finditer(sentence):
        name = re.sub(r"['’]s$", "", match["quoted"] or match[0]).strip(" ,.-")
        only_opens_the_sentence = match.start() == 0 and " " not in name and not match["quoted"]
        if terms(name) and not only_opens_the_sentence:
            yield name


def _points_to(passage: Passage, other: Passage) -> bool:
    return passage["url"] != other["url"] and _mentions(passage["text"], other)


def _mentions(text: str, passage: Passage) -> bool:
    subject = " ".join(terms(_subject(passage)))
    return bool(subject) and f" {subject} " in f" {' '.join(terms(text))} "


def _subject(passage: Passage) -> str:
    return _QUALIFIER.split(passage["title"], maxsplit=1)[0]


def _whole(passage: Passage) -> str:
    return f"{passage['title']} {passage['text']}"
