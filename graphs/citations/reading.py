"""A text taken apart once, for as many comparisons as it is needed in."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache

from graphs.citations import words
from graphs.citations.figures import Figure, figures_in
from graphs.citations.links import URL
from graphs.citations.sentences import split_sentences
from graphs.citations.vocabulary import SCALES

_NOTE = re.compile(r"\[\d{1,3}\]")  # a page's own footnote, or an index such as a[1]
# A table often gives the scale of its figures once, as in "Revenue (€ million)".
_SCALE = re.compile(
    r"(?:\((?:in )?(?:[$€£]|[A-Z]{3})? ?|\b[Ii]n (?:[$€£]|[A-Z]{3})? ?)(thousand|million|billion)"
    r"|\((?:[$€£]|[A-Z]{3} )(k|m|bn)\)"
)
_DECIMAL_POINT = ("en", "", "CJK", "ja", "HANGUL")


class Sentence:
    def __init__(self, text: str, language: str) -> None:
        self.text = words.plain(_NOTE.sub("", URL.sub(" ", text)))
        self.language = language
        self.sequence = words.terms(self.text)
        self.terms = frozenset(self.sequence)

    @cached_property
    def figures(self) -> list[Figure]:
        found = figures_in(self.text, english=self.language in _DECIMAL_POINT)
        return [replace(one, is_cell=True) for one in found] if " | " in self.text else found

    @cached_property
    def names(self) -> list[list[str]]:
        """German capitalises every noun, so there they cannot be told."""
        return [] if self.language == "de" else words.names(self.text)


class ParsedText:
    def __init__(self, text: str) -> None:
        self.language = words.language(text)
        self.sentences = [Sentence(one, self.language) for one in split_sentences(text)]
        named = _SCALE.search(text) if "|" in text else None
        self._scale = (SCALES | {"k": 1e3, "m": 1e6})[named[1] or named[2]] if named else None
        self.terms = frozenset[str]().union(*(sentence.terms for sentence in self.sentences))

    @cached_property
    def figures(self) -> list[Figure]:
        return [self._scaled(figure) for one in self.sentences for figure in one.figures]

    @cached_property
    def values(self) -> set[float]:
        return {value for figure in self.figures for value in figure.values}

    @cached_property
    def initials(self) -> str:
        """The first letter of each capitalised word, in which an acronym can be looked up."""
        return " ".join("".join(re.findall(r"\b[A-Z]", one.text)) for one in self.sentences)

    @cached_property
    def acronyms(self) -> set[str]:
        return {word for one in self.sentences for word in re.findall(r"[A-Z]{2,}", one.text)}

    def likeness(self, claim: Sentence) -> int:
        """A rough and quick measure, for choosing which texts to compare in full."""
        shared = sum(not self.values.isdisjoint(figure.values) for figure in claim.figures)
        return len(claim.terms & self.terms) + 2 * shared

    def _scaled(self, figure: Figure) -> Figure:
        if not self._scale or figure.kind != "number" or figure.unit == "%":
            return figure
        return replace(figure, values=[*figure.values, *(v * self._scale for v in figure.values)])


@lru_cache(maxsize=128)
def read(text: str) -> ParsedText:
    return ParsedText(text)
