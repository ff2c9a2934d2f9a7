"""Compares a statement with passages by their figures and words, for when there is no judge."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from graphs.check.figures import definite_figures, missing_figures, without_figures
from graphs.check.markup import without_struck
from graphs.sources.citations import without_citations
from graphs.text.sentences import split_sentences
from graphs.text.terms import terms

_ENOUGH_OVERLAP = 0.55
_MOST_SENTENCES = 4  # a long document holds most words somewhere, so only this much of it counts
_KANA = re.compile("[ぁ-ヺ]")


class Support(NamedTuple):
    """Whether the passages seem to support a statement, and why."""

    supported: bool
    reason: str


@dataclass(frozen=True)
class Overlap:
    """How many of a statement's words and figures some passages hold."""

    words: int
    shared_words: int
    found_figures: int
    missing_figures: list[str]

    @property
    def shared(self) -> int:
        return self.shared_words + self.found_figures

    @property
    def has_figures(self) -> bool:
        return bool(self.found_figures or self.missing_figures)

    @property
    def problem(self) -> str:
        supported, reason = self.support
        return "" if supported else reason

    @property
    def support(self) -> Support:
        if self.missing_figures:
            return Support(False, f"Not found in the passages: {', '.join(self.missing_figures)}.")
        if not (self.words or self.found_figures):
            return Support(False, "It states nothing that can be compared.")
        share = self.shared / (self.words + self.found_figures)
        if share < _ENOUGH_OVERLAP:
            return Support(False, f"The passages hold only {share:.0%} of its words.")
        return Support(True, f"The passages hold {share:.0%} of its words, and all its figures.")


def verify(claim: str, passages: Sequence[str]) -> Support:
    """Say whether the passages seem to support the claim. It proves nothing true."""
    claim, passages = without_citations(claim), [one for one in passages if one.strip()]
    if not passages:
        return Support(False, "There is no passage to compare it with.")
    overlap = compare(claim, passages)
    has_its_figures = overlap.found_figures and not overlap.missing_figures
    if has_its_figures and script_of(claim) not in map(script_of, passages):
        return Support(True, "The passages are in another language: only figures were compared.")
    return overlap.support


def compare(statement: str, passages: Sequence[str]) -> Overlap:
    """Look up the statement's figures, and its words in the few sentences that have most."""
    left = words = words_in(statement)
    sentences = [sentence for passage in passages for sentence in _sentences(passage)]
    for _ in range(min(_MOST_SENTENCES, len(sentences))):
        left = min((left - sentence for sentence in sentences), key=len)
    figures = {figure.text for figure in definite_figures(statement)}
    missing = missing_figures(statement, passages)
    return Overlap(len(words), len(words - left), len(figures) - len(missing), missing)


def words_in(text: str) -> frozenset[str]:
    """Return the stems of the words that carry meaning, leaving out figures and addresses."""
    return frozenset(terms(without_figures(text)))


def script_of(text: str) -> str:
    """Return the main script, such as "LATIN" or "CJK". Japanese is "KANA"."""
    letters = [character for character in text[:1000] if character.isalpha()]
    if len(_KANA.findall(text[:1000])) > max(1, len(letters) / 10):
        return "KANA"
    scripts = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    scripts["LATIN"] //= 3  # names and code keep their letters in any language
    return scripts.most_common(1)[0][0]


@lru_cache(maxsize=256)
def _sentences(passage: str) -> list[frozenset[str]]:
    return [words_in(sentence) for sentence in split_sentences(without_struck(passage))]
