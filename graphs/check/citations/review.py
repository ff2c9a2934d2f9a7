"""Reviews a draft's statements by figures and wording, and finds the passages that they rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from graphs.check.citations.draft import Statement
from graphs.check.citations.figures import missing_figures
from graphs.check.citations.overlap import Comparison, compare, script_of, words_in
from graphs.events import Quote, Verdict
from graphs.evidence import Passage
from graphs.sources.citations import location_of
from graphs.text.sentences import sentence_spans

_NO_WORDING = "The passages share almost none of its wording."
_FEWEST_WORDS = 4  # a shorter paraphrase often shares no word with its source
_SAME_LANGUAGE = 0.25  # of the words in the question or the draft, which the passages must hold
_CANDIDATES = 5  # the passages that are tried in place of a wrong one
_UNRELATED = 0.2  # of a claim's words


@dataclass
class Review:
    """What the check made of one statement."""

    statement: Statement
    numbers: list[int]  # the passages to cite
    comparison: Comparison | None  # None unless figures and wording decided
    problem: str
    verdict: Verdict | None = None
    quotes: list[Quote] = field(default_factory=list)  # here, `passage` is a citation number
    remark: str = ""  # for the mark: the source's words, or what it does not say
    corrected_from: str = ""
    reason: str = ""  # the judge's, or what is wrong with its arithmetic
    in_image: str = ""  # what the judge saw in an image, and the text that was read from it lacks
    is_unsearched: bool = False  # it says that the sources lack what nobody looked for

    @property
    def is_claim(self) -> bool:
        """Return True if Evidence lists it."""
        return bool(self.problem or self.verdict or (self.numbers and self.comparison))


class Reviewer:
    """Reviews one draft. The figures in `trusted`, such as tools' results, need no passage."""

    def __init__(
        self, passages: Sequence[Passage], trusted: Sequence[str], draft: str, question: str = ""
    ) -> None:
        self._passages, self._draft, self._question = passages, draft, question
        self._trusted = trusted
        self._texts = {
            number: f"{passage['title']}, {location_of(passage)}\n\n{passage['text']}"
            for number, passage in enumerate(passages, 1)
        }

    def review(self, statement: Statement) -> Review:
        """Fault a figure that no passage gives, or a cited statement that shares no word."""
        text = "" if statement.kind == "code" else statement.wording
        own = self._compare(text, statement.cited if statement.citations else list(self._texts))
        if not (own.words or own.found_figures or own.missing_figures):
            return Review(statement, statement.cited, None, "")
        if not statement.citations:
            own = _excusing(own, text, [self._question])
            return Review(statement, [], own, own.support.reason if own.missing_figures else "")
        numbers = statement.cited
        if self._problem(text, own) or not numbers:
            numbers = self._better_passages(text, numbers, own)
        numbers = self._without_strays(text, numbers)
        comparison = self._compare(text, numbers)
        if comparison.found_figures:  # as in "1,480 metres, not 2,900"
            comparison = _excusing(comparison, text, [self._question])
        problem = self._problem(text, comparison) if numbers else comparison.support.reason
        return Review(statement, numbers, comparison, problem)

    def review_alone(self, statement: Statement) -> Review:
        """Hold a claim that cites nothing against the closest passage, and quote its sentence."""
        text = "" if statement.kind == "code" else statement.wording
        number = max(self._texts, key=lambda one: self._compare(text, [one]).shared, default=0)
        comparison = self._compare(text, [number] if number else [])
        has_figures = comparison.found_figures or comparison.missing_figures
        if not has_figures and comparison.words < (2 if comparison.shared else 3):  # "Hi all!"
            return Review(statement, [], None, "")
        problem = "" if comparison.support.supported else comparison.support.reason
        if not comparison.found_figures and comparison.shared <= comparison.words * _UNRELATED:
            return Review(statement, [], comparison, problem)
        source = self._passages[number - 1]["text"]
        start, end = max(
            sentence_spans(source),
            key=lambda span: compare(text, [source[span[0] : span[1]]]).shared,
            default=(0, 0),
        )
        quotes = [Quote(passage=number, start=start, end=end)]
        return Review(statement, [number], comparison, problem, quotes=quotes)

    def _compare(self, text: str, numbers: list[int]) -> Comparison:
        return _excusing(compare(text, [self._texts[n] for n in numbers]), text, self._trusted)

    def _problem(self, text: str, comparison: Comparison) -> str:
        if comparison.missing_figures:
            return comparison.support.reason
        # Without spaces, each pair of characters counts as a word.
        fewest = _FEWEST_WORDS * (2 if script_of(text) in ("CJK", "KANA") else 1)
        is_unrelated = comparison.words >= fewest and not comparison.shared
        return _NO_WORDING if is_unrelated and not self._is_translated else ""

    @cached_property
    def _is_translated(self) -> bool:
        """Return True if neither the question nor the draft is worded like the passages."""
        known = words_in("\n".join(self._texts.values()))
        return all(
            len(words & known) <= len(words) * _SAME_LANGUAGE
            for words in map(words_in, (self._question, self._draft))
        )

    def _better_passages(self, text: str, cited: list[int], own: Comparison) -> list[int]:
        """Return another passage, alone or beside the cited ones, if that mends the statement.

        It must add words as well as figures, or it may give the figure for something else. A
        translation has only its figures to go by.
        """
        others = [number for number in self._texts if number not in cited]
        others.sort(key=lambda number: -self._compare(text, [number]).shared)
        likeliest = others[:_CANDIDATES]
        for trial in [*([n] for n in likeliest), *([*cited, n] for n in likeliest)]:
            theirs = self._compare(text, trial)
            if theirs.support.supported and theirs.shared_words > own.shared_words:
                return trial
            if self._is_translated and not theirs.missing_figures and theirs.shared > own.shared:
                return trial
        return cited

    def _without_strays(self, text: str, numbers: list[int]) -> list[int]:
        """Drop a passage that has nothing to do with a statement which the others support."""
        kept = [number for number in numbers if self._compare(text, [number]).shared]
        return kept if self._compare(text, kept).support.supported else numbers


def _excusing(comparison: Comparison, text: str, others: Sequence[str]) -> Comparison:
    """Return the comparison without the missing figures that `others` give."""
    if not comparison.missing_figures:
        return comparison
    missing = missing_figures(text, others)
    kept = [figure for figure in comparison.missing_figures if figure in missing]
    return replace(comparison, missing_figures=kept)
