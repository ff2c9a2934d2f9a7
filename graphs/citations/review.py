"""Holds each statement of a draft against the passages, and finds those that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphs.citations.draft import Statement
from graphs.citations.figures import Figure
from graphs.citations.reading import Sentence, read
from graphs.citations.support import Findings, compare
from graphs.citations.words import language
from graphs.evidence import Passage

_CANDIDATES = 5  # the likeliest passages that are tried in place of a wrong one


@dataclass
class Review:
    statement: Statement
    numbers: list[int]  # the passages to cite
    findings: Findings
    problem: str


class Reviewer:
    """Reviews one draft's statements in order: later figures may follow from earlier ones."""

    def __init__(self, passages: Sequence[Passage], trusted: Sequence[str], draft: str) -> None:
        self._passages = {
            number: read(f"{passage['title']}\n\n{passage['text']}")
            for number, passage in enumerate(passages, 1)
        }
        self._trusted = [read(text) for text in trusted]
        self._language = language(draft)
        self._established: list[Figure] = []

    def review(self, statement: Statement) -> Review:
        claim = Sentence(statement.wording, language(statement.wording) or self._language)
        numbers = self._best_passages(claim, statement.cited) if statement.citations else []
        findings = self._compare(claim, numbers or list(self._passages))
        problem = (
            findings.clear_problem
            if statement.citations
            else findings.missing_figures or findings.reversal
        )
        if not problem:
            self._established = [*findings.found, *self._established][:24]
        return Review(statement, numbers, findings, problem)

    def _compare(self, claim: Sentence, numbers: list[int]) -> Findings:
        passages = [self._passages[number] for number in numbers]
        return compare(claim, passages, self._trusted, self._established)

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
        trials = [[other] for other in others] + [[*cited, other] for other in others if cited]
        for numbers in trials:
            findings = self._compare(claim, numbers)
            if cited and not self._is_about_the_same(numbers[-1], own, findings):
                continue
            if findings.improves_on(own) or (not cited and findings.is_convincing):
                return self._without_strays(claim, numbers)
        return cited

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
