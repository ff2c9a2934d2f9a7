"""A text taken apart once, for as many comparisons as it is needed in."""

import re
from functools import cached_property, lru_cache

from graphs.citations import words
from graphs.citations.figures import Figure, figures_in
from graphs.citations.sentences import split_sentences
from graphs.citations.vocabulary import NEGATIONS

_URL = re.compile(r"https?://[^\s)>\]]+")
_NEGATION = re.compile(
    rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b(?! (?:only|just|until|doubt|matter|more than|less than)\b|\.)"
    r"|不(?![仅但同少断过久到管论])|没有?|未(?!来)|无(?![论线数])|并非",
    re.IGNORECASE,
)
_IMPLIED_NEGATION = re.compile(
    r"\b(?:fail|lack|unable|unlikely|den[yi]|refus|reject|avoid|prevent|absen|instead|rather|"
    r"little|few|rare|hardly|free|only|except|stop|yet|non|un[a-z]{4}|i[nm][a-z]+(?:ble|ive|nt)\b"
    r"|[a-z]{3,20}less\b)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:.()。]|\b(?:but|and|because|while|although)\b")


class Sentence:
    def __init__(self, text: str, language: str) -> None:
        self.text = words.plain(_URL.sub(" ", text))
        self.language = language
        self.sequence = words.terms(self.text)
        self.terms = frozenset(self.sequence)

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_in(self.text, english=self.language in ("en", "", "CJK", "ja"))

    @cached_property
    def negated(self) -> list[list[str]]:
        """For each negation, the next few terms of its clause."""
        return [
            words.terms(_CLAUSE_END.split(self.text[match.end() : match.end() + 60])[0])[:3]
            for match in _NEGATION.finditer(self.text)
        ]

    @property
    def may_deny(self) -> bool:
        """Whether it negates anything, if only by a word such as "lacks"."""
        return bool(self.negated or _IMPLIED_NEGATION.search(self.text))


class Reading:
    def __init__(self, text: str) -> None:
        self.language = words.language(text)
        self.sentences = [Sentence(one, self.language) for one in split_sentences(text)]
        self.terms = frozenset[str]().union(*(sentence.terms for sentence in self.sentences))

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for sentence in self.sentences for figure in sentence.figures]

    def likeness(self, claim: Sentence) -> int:
        """A rough and quick measure, for choosing which texts to compare in full."""
        values = {value for figure in self.figures for value in figure.values}
        shared = sum(not values.isdisjoint(figure.values) for figure in claim.figures)
        return len(claim.terms & self.terms) + 2 * shared

    @cached_property
    def initials(self) -> str:
        """The first letter of each capitalised word, in which an acronym can be looked up."""
        return " ".join(
            "".join(re.findall(r"\b[A-Z]", sentence.text)) for sentence in self.sentences
        )


@lru_cache(maxsize=128)
def read(text: str) -> Reading:
    return Reading(text)
