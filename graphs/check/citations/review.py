"""Holds each statement of a draft against the passages, and finds those that it rests on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graphs.check.citations.absence import without_absences
from graphs.check.citations.draft import Statement
from graphs.check.citations.figures import Figure
from graphs.check.citations.matching import agrees
from graphs.check.citations.reading import ParsedText, Sentence, read
from graphs.check.citations.support import Findings, compare, is_disowned
from graphs.check.citations.words import language
from graphs.events import Quote, Verdict
from graphs.evidence import Passage
from graphs.reading.sentences import sentence_spans
from graphs.sources.numbering import location_of

_CANDIDATES = 5  # the likeliest passages that are tried in place of a wrong one
_MOST_CLAUSES = 8
_CLAUSE_END = re.compile(r"[,;，；] |[，；]| (?:and|but|while|whereas) ")


@dataclass
class Review:
    """What the check made of one statement."""

    statement: Statement
    numbers: list[int]  # the passages to cite
    findings: Findings | None  # None where the rules compared nothing
    problem: str
    verdict: Verdict | None = None
    quotes: list[Quote] = field(default_factory=list)  # here, `passage` is a citation number
    remark: str = ""  # for the mark: the source's words, or what it does not say
    corrected_from: str = ""
    reason: str = ""  # the judge's, or why code overruled it

    @property
    def is_claim(self) -> bool:
        """Whether Evidence lists it."""
        return bool(self.problem or self.verdict or (self.numbers and self.findings))


class Reviewer:
    """Reviews one draft's statements in order: later figures may follow from earlier ones."""

    def __init__(
        self, passages: Sequence[Passage], trusted: Sequence[str], draft: str, question: str = ""
    ) -> None:
        self._sources = passages
        self._trusted = [read(text) for text in trusted]
        self._question = read(question)
        self._language = language(draft)
        self._established: list[Figure] = []

    def review(self, statement: Statement) -> Review:
        claim = self._claim(statement)
        if statement.kind == "code" or not (claim.terms or claim.figures):
            return Review(statement, statement.cited, None, "")
        numbers = self._best_passages(claim, statement.cited) if statement.citations else []
        findings = self._compare(claim, numbers or list(self._passages), bool(statement.citations))
        if not findings.is_rivalled:
            findings.missing = [one for one in findings.missing if not _is_small_word(one)]
        problem = (
            findings.clear_problem
            if statement.citations
            else findings.missing_figures or findings.reversal
        )
        if not problem:
            self._establish(findings)
        return Review(statement, numbers, findings, problem)

    def review_alone(self, statement: Statement) -> Review:
        """For a claim that cites nothing: holds it against the sentence that is most like it."""
        claim = self._claim(statement)
        if len(claim.terms) + len(claim.figures) < 2:
            return Review(statement, [], None, "")
        number = max(self._passages, key=lambda one: self._passages[one].likeness(claim), default=0)
        findings = self._compare(claim, [number] if number else [])
        problem = "" if findings.verdict.supported else findings.verdict.reason
        if not number or findings.is_unrelated:
            return Review(statement, [], findings, problem)
        text = self._sources[number - 1]["text"]
        start, end = max(
            sentence_spans(text),
            key=lambda span: read(text[span[0] : span[1]]).likeness(claim),
            default=(0, 0),
        )
        quotes = [Quote(passage=number, start=start, end=end)]
        return Review(statement, [number], findings, problem, quotes=quotes)

    def unfounded_figures(
        self, statement: Statement, numbers: list[int], worked_out: Sequence[str] = ()
    ) -> list[Figure]:
        """The figures that those passages neither give nor lead to, whatever a judge says.

        Digits must be found. A date or a spelled-out number is often only implied, so it counts
        only where the passages put another in its place. Struck-out figures are found too, since
        a judge can tell "it used to cost $40" from "it costs $40".
        """
        passages = [_reading(self._sources[number - 1]).with_struck for number in numbers]
        trusted = [*self._trusted, *map(read, worked_out)]
        claim = self._claim(statement)
        findings = compare(claim, passages, trusted, self._established, self._question, cited=False)
        earlier = self._established
        self._establish(findings)

        def counts(figure: Figure) -> bool:
            is_new = not any(agrees(figure, other) for other in earlier)
            return findings.is_rivalled or (is_new and _is_plain_number(figure))

        return [one for one in findings.missing if counts(one) and not is_disowned(one, claim)]

    @cached_property
    def _passages(self) -> dict[int, ParsedText]:
        return {number: _reading(passage) for number, passage in enumerate(self._sources, 1)}

    def _claim(self, statement: Statement) -> Sentence:
        wording = "" if statement.kind == "code" else statement.wording
        claim = Sentence(wording, language(wording) or self._language)
        asserted = without_absences(claim.text)
        return claim if asserted == claim.text else Sentence(asserted, claim.language)

    def _establish(self, findings: Findings) -> None:
        self._established = [*findings.found, *self._established][:24]

    def _compare(self, claim: Sentence, numbers: list[int], cited: bool = True) -> Findings:
        passages = [self._passages[number] for number in numbers]
        known = (self._trusted, self._established, self._question, cited)
        findings = compare(claim, passages, *known)
        # In "£12 for dental and £15 for the gym", one clause's words are near the other's figure.
        if findings.conflict and "respectively" in claim.text:
            findings.conflict = ""  # its figures go by their order, and not by the nearest words
        elif findings.conflict and sum(bool(one.figures) for one in _parts(claim)[1:]) > 1:
            conflicts = (compare(one, passages, *known).conflict for one in _parts(claim)[1:])
            findings.conflict = next(filter(None, conflicts), "")
        return findings

    def _best_passages(self, claim: Sentence, cited: list[int]) -> list[int]:
        """The cited passages, unless others do clearly better in their place or beside them."""
        own = self._compare(claim, cited)
        if cited and own.is_convincing:
            return self._without_strays(claim, cited)
        if own.reversal:  # the cited passage is the right one, and the statement is wrong
            return cited
        others = sorted(
            (number for number in self._passages if number not in cited),
            key=lambda number: -self._passages[number].likeness(claim),
        )[:_CANDIDATES]
        open_parts = [part for part in _parts(claim) if not (cited and self._states(part, cited))]
        others = [one for one in others if any(self._states(part, [one]) for part in open_parts)]
        trials = [[other] for other in others] + [[*cited, other] for other in others if cited]
        for numbers in trials:
            findings = self._compare(claim, numbers)
            if cited and not self._is_about_the_same(numbers[-1], own, findings):
                continue
            if findings.improves_on(own) or (not cited and findings.is_convincing):
                return self._without_strays(claim, numbers)
        return cited

    def _states(self, part: Sentence, numbers: list[int]) -> bool:
        """Whether the passages are shown to say this. Words strewn over a page show nothing."""
        findings = self._compare(part, numbers)
        has_figure = any(not figure.loose for figure in findings.found)
        if findings.is_translated or not findings.verdict.supported:
            return has_figure and findings.verdict.supported
        readings = [self._passages[number] for number in numbers]
        if has_figure:
            return findings.is_convincing and bool(part.terms)
        shared = (
            len(part.terms & (sentence.terms | reading.sentences[0].terms))
            for reading in readings
            for sentence in reading.sentences
        )
        return max(shared, default=0) >= max(3, 0.8 * len(part.terms))

    def _is_about_the_same(self, other: int, own: Findings, theirs: Findings) -> bool:
        """A passage that has the missing figure may give it for something else."""
        if not own.missing or theirs.is_translated:
            return True
        if own.is_rivalled and theirs.wording <= own.wording:
            return False
        leads = {term for figure in own.missing for term in figure.before[:1] if term.isalpha()}
        return theirs.wording > own.wording + 0.5 or leads <= self._passages[other].terms

    def _without_strays(self, claim: Sentence, numbers: list[int]) -> list[int]:
        """Drops a passage that has nothing to do with a statement which the others support."""
        if len(numbers) == 1:
            return numbers
        kept = [number for number in numbers if not self._compare(claim, [number]).is_unrelated]
        return kept if kept and self._compare(claim, kept).is_convincing else numbers


def _is_plain_number(figure: Figure) -> bool:
    return figure.kind == "number" and figure.text[0].isdigit() and not figure.is_ordinal


def _is_small_word(figure: Figure) -> bool:
    """A writer who spells out "four weeks" has more often counted or converted than copied."""
    return figure.kind == "number" and figure.text[0].isalpha() and max(figure.values) <= 12


def _reading(passage: Passage) -> ParsedText:
    heading = ", ".join(filter(None, [passage["title"], location_of(passage)]))
    return read(f"{heading}\n\n{passage['text']}")


def _parts(claim: Sentence) -> list[Sentence]:
    """The claim, and each clause that a passage of its own might support."""
    clauses = _CLAUSE_END.split(claim.text)
    if not 1 < len(clauses) <= _MOST_CLAUSES:
        return [claim]
    return [claim, *(Sentence(clause, claim.language) for clause in clauses)]
