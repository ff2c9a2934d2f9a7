"""Compares a claim with passages: figures, names, negation and shared wording.

`compare` gathers the findings. `verify` weighs them evenly, and `clear_problem` reports only what
is plain enough to mark in an answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphs.citations import words
from graphs.citations.figures import Figure
from graphs.citations.matching import agrees, is_derived, rival
from graphs.citations.numbering import without_citations
from graphs.citations.reading import Reading, Sentence, read
from graphs.citations.vocabulary import OPPOSITES

SUPPORTED = 0.5  # the overlap from which `verify` accepts a claim
UNRELATED = 0.2  # the overlap below which an answer marks it
_SAME_STATEMENT = 0.6  # the overlap with one sentence from which a "not" counts
_MOST_SENTENCES = 4  # a long document holds most words somewhere, so only this much of it counts

_OPPOSITES: dict[str, set[str]] = {}
for _pair in OPPOSITES:
    for _side, _other in (_pair, _pair[::-1]):
        for _word in _side:
            _OPPOSITES.setdefault(words.stem(_word), set()).update(map(words.stem, _other))


class Verdict(NamedTuple):
    supported: bool
    reason: str


@dataclass
class Findings:
    overlap: float = 0  # the share of the claim's terms that the passages hold
    size: int = 0  # the number of those terms
    translated: bool = False
    found: list[Figure] = field(default_factory=list)
    missing: list[Figure] = field(default_factory=list)
    conflict: str = ""  # a figure that the passages give differently
    names: list[str] = field(default_factory=list)  # those in no passage
    reversal: str = ""
    x: dict = field(default_factory=dict)

    @property
    def missing_figures(self) -> str:
        return _not_found([figure.text for figure in self.missing]) if self.missing else ""

    @property
    def is_unrelated(self) -> bool:
        return not (self.translated or self.found) and self.overlap < UNRELATED

    @property
    def is_convincing(self) -> bool:
        return not self.clear_problem and not self.translated and self.overlap >= 0.7

    def improves_on(self, other: "Findings") -> bool:
        if other.clear_problem and not self.clear_problem:
            return bool(self.found) if self.translated else self.overlap >= SUPPORTED
        return self.is_convincing and not other.verdict.supported

    @property
    def clear_problem(self) -> str:
        if problem := self.missing_figures or self.conflict or self.reversal:
            return problem
        if self.size >= 3 and self.is_unrelated:
            return "The passages share almost none of its wording."
        return ""

    @property
    def verdict(self) -> Verdict:
        if problem := self.clear_problem:
            return Verdict(False, problem)
        if self.translated:
            return Verdict(True, "The passages are in another language; its figures match.")
        return Verdict(
            self.overlap >= SUPPORTED, f"The passages hold {self.overlap:.0%} of its words."
        )


def verify(claim: str, passages: list[str]) -> Verdict:
    """Whether the passages seem to support the claim, and why. It proves nothing true."""
    readings = [read(passage) for passage in passages if passage.strip()]
    if not readings:
        return Verdict(False, "There is no passage to compare it with.")
    return compare(Sentence(without_citations(claim), words.language(claim)), readings).verdict


def compare(
    claim: Sentence,
    passages: Sequence[Reading],
    trusted: Sequence[Reading] = (),
    established: Sequence[Figure] = (),
) -> Findings:
    findings = Findings(size=len(claim.terms))
    sentences = [sentence for passage in passages for sentence in passage.sentences]
    findings.overlap = _overlap(claim, sentences, _MOST_SENTENCES)
    findings.x = {k: _overlap(claim, sentences, k) for k in (1, 2, 3, 4, 6, 99)}
    findings.translated = findings.overlap < SUPPORTED and any(
        claim.language and passage.language and passage.language != claim.language
        for passage in passages
    )
    if claim.figures:
        stated = [figure for passage in passages for figure in passage.figures]
        known = [figure for text in trusted for figure in text.figures]
        _compare_figures(claim, stated, known, established, findings)
    if sentences and not findings.translated:
        findings.names = _missing_names(claim, [*passages, *trusted])
        findings.reversal = _reversal(claim, sentences)
    return findings


def _overlap(claim: Sentence, sentences: list[Sentence], most: int) -> float:
    left = set(claim.terms)
    for _ in range(min(most, len(sentences))):
        left -= max((sentence.terms for sentence in sentences), key=lambda one: len(left & one))
    return 1 - len(left) / len(claim.terms) if claim.terms else 1


def _compare_figures(claim, stated, known, established, findings) -> None:
    for figure in claim.figures:
        is_stated = any(agrees(figure, other) for other in stated)
        if not is_stated and (
            any(agrees(figure, other) for other in known)
            or is_derived(figure, claim.text, [*established, *stated, *known])
        ):
            findings.found.append(figure)
        elif not is_stated and not figure.loose:
            findings.missing.append(figure)
        elif other := rival(figure, stated, claim.figures):
            findings.conflict = f"The passages give {other.text} where it says {figure.text}."
        elif is_stated:
            findings.found.append(figure)


def _missing_names(claim: Sentence, texts: list[Reading]) -> list[str]:
    def is_known(word: str) -> bool:
        term = words.stem(word.lower())
        return any(
            term in text.terms or (word.isupper() and word in text.initials) for text in texts
        )

    return [run for run in ([(w, is_known(w)) for w in run] for run in words.names(claim.text))]


def _reversal(claim: Sentence, sentences: list[Sentence]) -> str:
    """Looks for a "not" or an opposite in the sentences that say most nearly the same."""
    shared = [len(claim.terms & sentence.terms) for sentence in sentences]
    most = max(shared)
    if most < max(2, _SAME_STATEMENT * len(claim.terms)):
        return ""
    closest = [one for one, count in zip(sentences, shared, strict=True) if count == most]
    problems = [_contradiction(claim, sentence) for sentence in closest]
    return problems[0] if all(problems) else ""


def _contradiction(claim: Sentence, source: Sentence) -> str:
    if _denies(claim, source):
        return "It denies what the passage states."
    if _denies(source, claim):
        return "The passage denies what it states."
    if not claim.negated and not source.negated:
        for term in claim.terms - source.terms:
            opposites = _OPPOSITES.get(term, set())
            alike = {same for opposite in opposites for same in _OPPOSITES[opposite]}
            if opposites & (source.terms - claim.terms) and not alike & source.terms:
                return "The passage says the opposite."
    return ""


def _denies(one: Sentence, other: Sentence) -> bool:
    return not other.may_deny and any(scope and scope[0] in other.terms for scope in one.negated)


def _not_found(items: list[str]) -> str:
    return f"Not found in the passages: {', '.join(dict.fromkeys(items))}."
