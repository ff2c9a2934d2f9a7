"""A text taken apart once, for as many comparisons as it is needed in."""

import re
from collections.abc import Set
from dataclasses import replace
from functools import cached_property, lru_cache

from graphs.check.citations import words
from graphs.check.citations.figures import Figure, figures_in
from graphs.check.citations.markup import struck_spans, without_spans
from graphs.check.citations.matching import affinity, agrees
from graphs.check.citations.tidy import URL
from graphs.check.citations.vocabulary import SCALES
from graphs.reading.sentences import split_sentences
from graphs.text import Span

_NOTE = re.compile(r"\[\d{1,3}\]")  # a page's own footnote, or an index such as a[1]
# A table often gives the scale of its figures once, as in "Revenue (€ million)".
_SCALE = re.compile(
    r"(?:\((?:in )?(?:[$€£]|[A-Z]{3})? ?|\b[Ii]n (?:[$€£]|[A-Z]{3})? ?)(thousand|million|billion)"
    r"|\((?:[$€£]|[A-Z]{3} )(k|m|bn)\)"
)
_DECIMAL_POINT = ("en", "", "CJK", "ja", "HANGUL")
_REACH = 120  # how far from struck-out text its replacement may stand, in characters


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
    """What a text says now. Of its struck-out pieces, it has only those in `kept`."""

    def __init__(self, text: str, kept: Set[Span] = frozenset()) -> None:
        self._written, self._struck, self._kept = text, struck_spans(text), kept
        text = without_spans(text, (span for span in self._struck if span not in kept))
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

    @cached_property
    def with_struck(self) -> "ParsedText":
        return ParsedText(self._written, set(self._struck)) if self._struck else self

    def for_claim(self, claim: Sentence) -> "ParsedText":
        """With each struck-out figure that the claim gives beside its replacement."""
        kept = {
            span
            for span, change in self._changes
            if all(any(agrees(one, figure) for one in claim.figures) for figure in change)
        }
        return self if kept <= self._kept else ParsedText(self._written, kept)

    def likeness(self, claim: Sentence) -> int:
        """A rough and quick measure, for choosing which texts to compare in full."""
        shared = sum(not self.values.isdisjoint(figure.values) for figure in claim.figures)
        return len(claim.terms & self.terms) + 2 * shared

    @cached_property
    def _changes(self) -> list[tuple[Span, tuple[Figure, Figure]]]:
        """Each struck-out figure with the one that replaced it."""
        text, changes = self._written, []
        for start, end in self._struck:
            sides = text[max(0, start - _REACH) : start], text[end : end + _REACH]
            before, after = (without_spans(side, struck_spans(side)) for side in sides)
            for old in Sentence(text[start + 2 : end - 2], self.language).figures:
                if new := _replacement(old, before, after, self.language):
                    changes.append(((start, end), (self._scaled(old), self._scaled(new))))
        return changes

    def _scaled(self, figure: Figure) -> Figure:
        if not self._scale or figure.kind != "number" or figure.unit == "%":
            return figure
        return replace(figure, values=[*figure.values, *(v * self._scale for v in figure.values)])


def _replacement(old: Figure, before: str, after: str, language: str) -> Figure | None:
    """The nearest figure on its line that stands right beside it, or measures the same thing."""
    left = Sentence(before.rpartition("\n")[2], language)
    right = Sentence(after.lstrip().partition("\n")[0], language)
    gaps = [(right.text[: one.start], one) for one in right.figures]
    gaps += [(left.text[one.end :], one) for one in left.figures]
    for gap, new in sorted(gaps, key=lambda pair: len(pair[0].strip(" $€£"))):
        is_beside = "|" not in gap and not words.terms(gap)
        is_alike = old.unit == new.unit and bool(old.unit or affinity(old, new))
        if (old.kind == "month") == (new.kind == "month") and (is_beside or is_alike):
            return new
    return None


@lru_cache(maxsize=128)
def read(text: str) -> ParsedText:
    return ParsedText(text)
