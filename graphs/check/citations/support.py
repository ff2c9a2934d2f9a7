"""Compares a claim with passages: figures, names, negation and shared wording.

`compare` gathers the findings. Their `verdict` weighs a miss and a false alarm evenly, while their
`clear_problem` is only what is plain enough to mark in an answer.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphs.check.citations import words
from graphs.check.citations.figures import Figure
from graphs.check.citations.matching import FigureIndex, agrees, conflicting_figure, is_derived
from graphs.check.citations.names import is_absent_name, missing_names, swapped_name
from graphs.check.citations.negation import contradiction
from graphs.check.citations.reading import ParsedText, Sentence, read
from graphs.check.citations.vocabulary import DATED_LANGUAGES
from graphs.sources.numbering import without_citations

# Shares of a claim's terms that the passages hold.
_UNRELATED = 0.2
_SUPPORTED = 0.55
_SAME_STATEMENT = 2 / 3

_MOST_SENTENCES = 4  # a long document holds most words somewhere, so only this much of it counts
_NO_WORDING = "The passages share almost none of its wording."
_STRUCK_OUT = "The passages have struck this out."
_LONG_LIST = 16  # with more figures or names than this, each is only looked up

# Before a figure, these show that it is not passed off as the source's.
_DISOWNED = re.compile(
    r"(?:\b(?:not|no|never|rather than|instead of|your?|if|claim\w*|nicht|statt|pas)\b"
    r"|不是|并非|而非)[^,;:，；]{0,30}\Z",
    re.IGNORECASE,
)


class Verdict(NamedTuple):
    supported: bool
    reason: str


@dataclass
class Findings:
    size: int  # the number of terms in the claim
    overlap: float  # the share of them, and of its figures, that the passages hold
    wording: float  # the same share, of its terms alone
    is_translated: bool
    found: list[Figure] = field(default_factory=list)
    missing: list[Figure] = field(default_factory=list)
    conflict: str = ""  # a figure or a name that the passages give differently
    is_rivalled: bool = False  # the passages have another figure in the place of a missing one
    is_assumed: bool = False  # a trusted figure, where the passages give another
    names: list[str] = field(default_factory=list)  # those that the passages lack, at least in part
    strangers: list[str] = field(default_factory=list)  # full names of which they have no part
    reversal: str = ""

    @property
    def missing_figures(self) -> str:
        return _not_found(figure.text for figure in self.missing) if self.missing else ""

    @property
    def is_unrelated(self) -> bool:
        has_figure = any(not figure.loose for figure in self.found)
        return not (self.is_translated or has_figure) and self.overlap < _UNRELATED

    @property
    def clear_problem(self) -> str:
        if problem := self.missing_figures or self.conflict or self.reversal:
            return problem
        if self.strangers and self.overlap < 0.5:
            return _not_found(self.strangers)
        # A short paraphrase often shares a word or none, so it takes more to mark one.
        return _NO_WORDING if self.size >= 4 and self.is_unrelated and not self.wording else ""

    @property
    def verdict(self) -> Verdict:
        unrelated = _NO_WORDING if self.size >= 3 and self.is_unrelated else ""
        if problem := self.clear_problem or unrelated or (self.names and _not_found(self.names)):
            return Verdict(False, problem)
        if self.is_translated:
            return Verdict(
                True, "The passages are in another language: only figures were compared."
            )
        share = f"{self.overlap:.0%} of its words"
        if self.overlap < _SUPPORTED:
            return Verdict(False, f"The passages hold only {share}.")
        return Verdict(True, f"The passages hold {share}, and no figure or name differs.")

    @property
    def is_convincing(self) -> bool:
        """Whether it is close enough to the passages to need no second opinion."""
        is_close = self.overlap >= _SAME_STATEMENT and not self.is_assumed
        return is_close and self.verdict.supported

    def improves_on(self, other: "Findings") -> bool:
        """Whether a citation should move from the other's passages to these."""
        if not self.verdict.supported:
            return False
        if self.is_translated:
            return bool(other.missing and self.found)
        return bool(other.clear_problem) or (self.is_convincing and not other.verdict.supported)


def verify(claim: str, passages: Sequence[str]) -> Verdict:
    """Whether the passages seem to support the claim, and why. It proves nothing true."""
    sentence = Sentence(without_citations(claim), words.language(claim))
    readings = [read(passage) for passage in passages if passage.strip()]
    if not readings:
        return Verdict(False, "There is no passage to compare it with.")
    if not (sentence.terms or sentence.figures):
        return Verdict(False, "It states nothing that can be compared.")
    return compare(sentence, readings).verdict


def compare(
    claim: Sentence,
    passages: Sequence[ParsedText],
    trusted: Sequence[ParsedText] = (),
    established: Sequence[Figure] = (),
    question: ParsedText | None = None,
    cited: bool = True,
) -> Findings:
    """Figures and names in `trusted` are no error, and figures may follow from `established`.

    A figure from `question` may be repeated, but not against the passages, nor `cited` to them.
    """
    asked = question.figures if question else []
    passages = [passage.for_claim(claim) for passage in passages]
    trusted = [text.for_claim(claim) for text in trusted]
    sentences = [sentence for passage in passages for sentence in passage.sentences]
    overlap = _overlap(claim, sentences)
    is_foreign = any(words.differ(claim.language, passage.language) for passage in passages)
    findings = Findings(
        size=len(claim.terms),
        overlap=overlap,
        wording=overlap,
        is_translated=is_foreign and overlap < _SAME_STATEMENT,
    )
    if claim.figures:
        stated = [figure for passage in passages for figure in passage.figures]
        given = [figure for text in trusted for figure in text.figures]
        if len(claim.figures) > _LONG_LIST:
            _look_up_figures(claim, FigureIndex([*stated, *given]), findings)
        else:
            _compare_figures(claim, stated, given, [*established, *asked], findings)
        _excuse_repeated_figures(claim, stated, FigureIndex(asked), cited, findings)
        if any(passage.language not in DATED_LANGUAGES for passage in passages):
            findings.missing = [one for one in findings.missing if one.kind != "month"]
        found = len(findings.found)
        findings.overlap = (
            (overlap * findings.size + found) / (findings.size + found) if found else overlap
        )
    if not findings.is_translated:
        texts = [*passages, *trusted, *([question] if question else [])]
        closest = _closest(claim, sentences)
        findings.names = missing_names(claim, texts)
        findings.strangers = [name for name in findings.names if is_absent_name(name, texts)]
        findings.reversal = _unanimous(contradiction(claim, one) for one in closest)
        short = [one for one in closest if len(one.names) + len(claim.names) <= 2 * _LONG_LIST]
        swap = _unanimous(swapped_name(claim, one, texts) for one in short)
        findings.conflict = findings.conflict or swap
    if findings.overlap < _SUPPORTED and _is_struck_out(claim, passages):
        findings.conflict = findings.conflict or _STRUCK_OUT
    return findings


def _is_struck_out(claim: Sentence, passages: Sequence[ParsedText]) -> bool:
    struck = (one.with_struck for one in passages if one.with_struck is not one)
    return _overlap(claim, [one for text in struck for one in text.sentences]) >= _SAME_STATEMENT


def _overlap(claim: Sentence, sentences: list[Sentence]) -> float:
    left = set(claim.terms)
    for _ in range(min(_MOST_SENTENCES, len(sentences))):
        left -= max((sentence.terms for sentence in sentences), key=lambda one: len(left & one))
    return 1 - len(left) / len(claim.terms) if claim.terms else 1


def _compare_figures(
    claim: Sentence,
    stated: list[Figure],
    given: list[Figure],
    established: Sequence[Figure],
    findings: Findings,
) -> None:
    for figure in claim.figures:
        is_stated = any(agrees(figure, other) for other in stated)
        other = conflicting_figure(figure, stated, claim.figures)
        if is_stated and not other:
            findings.found.append(figure)
        elif any(agrees(figure, one) for one in given):
            findings.is_assumed |= other is not None
        elif not is_stated and is_derived(figure, claim.text, [*established, *stated, *given]):
            findings.found.append(figure)
        elif not is_stated and not figure.loose:
            findings.missing.append(figure)
            findings.is_rivalled |= other is not None
        elif other:
            findings.conflict = f"The passages give {other.text} where it says {figure.text}."


def _look_up_figures(claim: Sentence, known: FigureIndex, findings: Findings) -> None:
    for figure in claim.figures:
        if known.gives(figure):
            findings.found.append(figure)
        elif not figure.loose:
            findings.missing.append(figure)


def _excuse_repeated_figures(
    claim: Sentence, stated: list[Figure], asked: FigureIndex, cited: bool, findings: Findings
) -> None:
    """The question's figure is no error where it is denied, compared or calculated with."""
    measures = {(figure.kind, figure.unit) for figure in findings.found}
    is_sum = len(claim.figures) <= _LONG_LIST and any(
        not any(agrees(figure, other) for other in stated) for figure in findings.found
    )

    def is_excused(figure: Figure) -> bool:
        if not asked.gives(figure):
            return False
        if is_disowned(figure, claim):
            return True
        if len(claim.figures) <= _LONG_LIST and conflicting_figure(figure, stated, claim.figures):
            return False
        return not cited or is_sum or (figure.kind, figure.unit) in measures

    findings.missing = [figure for figure in findings.missing if not is_excused(figure)]


def is_disowned(figure: Figure, claim: Sentence) -> bool:
    """Whether the claim denies the figure or calls it the reader's. "Not over 30" asserts it."""
    before = claim.text[max(0, figure.start - 50) : figure.start]
    return not figure.bound and bool(_DISOWNED.search(before))


def _closest(claim: Sentence, sentences: list[Sentence]) -> list[Sentence]:
    """The sentences that say most nearly the same as the claim, if any comes near."""
    shared = [len(claim.terms & sentence.terms) for sentence in sentences]
    enough = max(2, _SAME_STATEMENT * len(claim.terms) - 1, len(claim.terms) / 2, *shared)
    return [sentence for sentence, count in zip(sentences, shared, strict=True) if count >= enough]


def _unanimous(problems: Iterable[str]) -> str:
    return min(problems, default="")  # an empty one sorts first


def _not_found(items: Iterable[str]) -> str:
    return f"Not found in the passages: {', '.join(dict.fromkeys(items))}."
