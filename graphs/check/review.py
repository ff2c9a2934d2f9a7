"""Decides what holds for each statement: by the judge's ruling, or else by the rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from graphs.check.edits import paragraph_of
from graphs.check.figures import missing_figures
from graphs.check.inputs import CheckInput
from graphs.check.overlap import Overlap, compare, script_of, words_in
from graphs.check.statements import Statement, statements_in
from graphs.check.tidy import without_links
from graphs.check.verdicts import Ruling, Verdicts
from graphs.events import Quote, Verdict
from graphs.sources.citations import location_of
from graphs.text.sentences import sentence_spans

MAX_REASON_CHARS = 300
_BARE_ANSWER_CHARS = 4
_PROBLEMS = {
    "partly_supported": "Only partly in the sources.",
    "contradicted": "The source says otherwise.",
    "not_found": "Not found in the sources.",
}
_NOT_SEARCHED = "It says that the sources lack something that was not searched for."

# For the rules.
_NO_WORDING = "The passages share almost none of its wording."
_FEWEST_WORDS = 4  # a shorter paraphrase often shares no word with its source
_SAME_LANGUAGE = 0.25  # of the words in the question or the draft, which the passages must hold
_CANDIDATES = 5  # the passages that are tried in place of a wrong one
_UNRELATED = 0.2  # of a claim's words
_PRESENT = re.compile(
    r"\b(as of|today|now|current\w*|so far|this year|ago|heute|aujourd|hoy)\b|截至|目前|今", re.I
)


@dataclass
class Review:
    """What the check made of one statement."""

    statement: Statement
    numbers: list[int]  # the passages to cite
    problem: str = ""
    verdict: Verdict | None = None  # the judge's
    overlap: Overlap | None = None  # what the rules found, if they decided
    quotes: list[Quote] = field(default_factory=list)  # here, `passage` is a citation number
    remark: str = ""  # for the mark: the source's words, or what it does not say
    corrected_from: str = ""
    reason: str = ""  # the judge's, or what is wrong with its arithmetic
    in_image: str = ""  # what the judge saw in an image, and the text that was read from it lacks
    is_unsearched: bool = False  # it says that the sources lack what nobody looked for

    @property
    def is_claim(self) -> bool:
        """Return True if the statement says something that was checked, so Evidence lists it."""
        return bool(self.problem or self.verdict or (self.numbers and self.overlap))


def reviews_of(inputs: CheckInput, verdicts: Verdicts) -> dict[str, Review]:
    """Return each statement's review by its key. The rules decide where no ruling stands."""
    rules, reviews = RuleChecker(inputs), {}
    for key, statement in inputs.statements.items():
        ruling = verdicts.rulings.get(key)
        if ruling and ruling.verdict == "general" and not _can_move(statement, inputs, verdicts):
            ruling = Ruling(verdict="not_found")
        if (review := review_of(statement, ruling, inputs)) is None:
            # A judge that invented its support had none to show, so the wording has to convince.
            is_invented = ruling is not None and ruling.verdict == "supported"
            review = rules.review(statement, is_strict=is_invented and statement.kind == "prose")
        reviews[key] = replace(review, corrected_from=verdicts.corrected.get(key, ""))
    _settle_citations(list(reviews.values()), inputs.text)
    return reviews


def reviews_by_rules(inputs: CheckInput) -> list[Review]:
    """Review a draft that no judge has seen. A table goes by rows, as a cell has too few words."""
    rules = RuleChecker(inputs)
    return [rules.review(one) for one in statements_in(inputs.text, len(inputs.passages))]


def review_of(statement: Statement, ruling: Ruling | None, inputs: CheckInput) -> Review | None:
    """Return what a ruling makes of a statement, or None if there is no ruling that stands."""
    if statement.kind == "label":
        return Review(statement, statement.cited)
    if ruling is None or not ruling.stands(inputs.evidence):
        return None
    match ruling.verdict:
        case "no_claim":
            return Review(statement, statement.cited)
        case "absent":
            return Review(statement, statement.cited, verdict="absent")
        case "general" if inputs.allows_general:
            return Review(statement, [], verdict="general")
        case "not_searched":
            return Review(statement, [], _NOT_SEARCHED, "not_found", is_unsearched=True)
    return _by_quotes(statement, ruling, inputs)


def _by_quotes(statement: Statement, ruling: Ruling, inputs: CheckInput) -> Review:
    """Accept the judge's verdict, unless it has no real quotation or rests on a wrong sum."""
    reason = _inert(ruling.reason)
    confirmed = ruling.confirmed_quotes(inputs.evidence)
    verdict = ruling.verdict
    if not confirmed or verdict not in ("supported", "partly_supported", "contradicted"):
        problem = f"{_PROBLEMS['not_found']} {reason}".strip()
        return Review(statement, statement.cited, problem, "not_found", reason=reason)

    quotes = [quote for quote in confirmed if quote.passage <= len(inputs.passages)]
    seen = _inert(" … ".join(quote.words for quote in ruling.quotes if quote.is_seen))
    if verdict == "supported" and (wrong := ruling.miscalculations()):
        verdict, reason = "partly_supported", f"The calculation gives {'; '.join(wrong.values())}."
    review = Review(statement, statement.cited, verdict=verdict, quotes=quotes, in_image=seen)
    if verdict == "supported":
        return review
    remark = (seen or _source_words(confirmed, inputs)) if verdict == "contradicted" else reason
    problem = f"{_PROBLEMS[verdict]} {reason}".strip()
    return replace(review, problem=problem, remark=remark, reason=reason)


def _inert(text: str) -> str:
    """Return the judge's words on one short line, without links."""
    return " ".join(without_links(text).split())[:MAX_REASON_CHARS]


def _can_move(statement: Statement, inputs: CheckInput, verdicts: Verdicts) -> bool:
    """Return True if general knowledge can be set apart, as a cell can only with its table."""
    if statement.kind != "cell":
        return True
    start, end = paragraph_of(inputs.text, statement)
    return all(
        key in verdicts.rulings and verdicts.rulings[key].verdict in ("general", "no_claim")
        for key, other in inputs.statements.items()
        if other.kind == "cell" and start <= other.start < end
    )


def _settle_citations(reviews: Sequence[Review], draft: str) -> None:
    """Cite what the judge quoted in support, in place of citations that it had no use for."""
    cited_anywhere = {number for review in reviews for number in review.statement.cited}
    groups: dict[int, list[Review]] = {}  # a table's row shares its citations
    for review in reviews:
        start = review.statement.start
        line = draft.rfind("\n", 0, start) + 1
        is_in_table = review.statement.kind in ("cell", "label")
        groups.setdefault(line if is_in_table else start, []).append(review)

    for group in groups.values():
        first = group[0].statement
        cited = {*first.row, *(number for review in group for number in review.statement.cited)}
        supports = [
            _supporting_passages(review) for review in group if review.statement.kind != "label"
        ]
        is_misplaced = bool(supports) and all(one and cited.isdisjoint(one) for one in supports)
        # A table, heading or code block is usually cited by the sentence next to it.
        leans_on_prose = first.kind != "prose" or draft.startswith("#", first.start)
        covered = cited or (set(cited_anywhere) if leans_on_prose else set())
        for review in group:
            added = [number for number in _supporting_passages(review) if number not in covered]
            review.numbers = added if is_misplaced else [*review.numbers, *added]
            covered.update(added)

    for review, following in pairwise(reviews):
        if _is_bare_answer(review.statement) and set(review.numbers) <= set(following.numbers):
            review.numbers = []


def _is_bare_answer(statement: Statement) -> bool:
    """Return True for a word such as "No.", which the next sentence explains and cites."""
    word = statement.text.strip("*_.!。")
    is_a_word = word.isalpha() and len(word) <= _BARE_ANSWER_CHARS and word != statement.text
    return statement.kind == "prose" and not statement.cited and is_a_word


def _supporting_passages(review: Review) -> list[int]:
    """Return the numbers of the passages that the judge quoted in the statement's favour."""
    is_shown = review.verdict in ("supported", "partly_supported")
    return list(dict.fromkeys(quote.passage for quote in review.quotes)) if is_shown else []


def _source_words(quotes: list[Quote], inputs: CheckInput) -> str:
    """Return the first quotation in the source's own words, rather than the judge's copy."""
    passages = (inputs.evidence[quote.passage - 1] for quote in quotes)
    texts = (one["text"][q.start : q.end] for q, one in zip(quotes, passages, strict=True))
    return next(filter(None, texts), inputs.evidence[quotes[0].passage - 1]["title"])


class RuleChecker:
    """Reviews a draft's statements by their figures and wording, for when no judge has."""

    def __init__(self, inputs: CheckInput) -> None:
        self._inputs, self._trusted = inputs, _trusted_texts(inputs)
        self._texts = {
            number: f"{passage['title']}, {location_of(passage)}\n\n{passage['text']}"
            for number, passage in enumerate(inputs.passages, 1)
        }

    def review(self, statement: Statement, *, is_strict: bool = False) -> Review:
        """Fault a figure that no passage gives, or a cited statement that shares no word.

        With `is_strict`, the passages must also hold most of the statement's words.
        """
        text, numbers, asked = statement.wording, statement.cited, [self._inputs.asked]
        overlap = self._compare(text, numbers if statement.citations else list(self._texts))
        if not (overlap.words or overlap.has_figures):
            return Review(statement, numbers)
        if not statement.citations:
            overlap = _excusing(overlap, text, asked)
            problem = overlap.problem if overlap.missing_figures else ""
        else:
            if self._problem(text, overlap) or not numbers:
                numbers = self._better_passages(text, numbers, overlap)
            numbers = self._without_strays(text, numbers)
            overlap = self._compare(text, numbers)
            if overlap.found_figures:  # as in "1,480 metres, not 2,900"
                overlap = _excusing(overlap, text, asked)
            problem = self._problem(text, overlap) if numbers else overlap.support.reason
        if is_strict:
            problem = overlap.problem or problem
        return Review(statement, numbers, problem, overlap=overlap)

    def review_alone(self, statement: Statement) -> Review:
        """Hold someone's claim against the closest passage, and quote its closest sentence."""
        text = statement.wording
        number = max(self._texts, key=lambda one: self._compare(text, [one]).shared, default=0)
        overlap = self._compare(text, [number] if number else [])
        if not overlap.has_figures and overlap.words < (2 if overlap.shared else 3):  # "Hi all!"
            return Review(statement, [])
        if not overlap.found_figures and overlap.shared <= overlap.words * _UNRELATED:
            return Review(statement, [], overlap.problem, overlap=overlap)
        source = self._inputs.passages[number - 1]["text"]
        start, end = max(
            sentence_spans(source),
            key=lambda span: compare(text, [source[span[0] : span[1]]]).shared,
            default=(0, 0),
        )
        quotes = [Quote(passage=number, start=start, end=end)]
        return Review(statement, [number], overlap.problem, overlap=overlap, quotes=quotes)

    def _compare(self, text: str, numbers: list[int]) -> Overlap:
        for number in numbers:  # The writer was shown each document's date, and may copy it.
            if modified := self._inputs.passages[number - 1].get("modified"):
                text = text.replace(modified, "")
        return _excusing(compare(text, [self._texts[n] for n in numbers]), text, self._trusted)

    def _problem(self, text: str, overlap: Overlap) -> str:
        if overlap.missing_figures:
            return overlap.problem
        # Without spaces, each pair of characters counts as a word.
        fewest = _FEWEST_WORDS * (2 if script_of(text) in ("CJK", "KANA") else 1)
        is_unrelated = overlap.words >= fewest and not overlap.shared
        return _NO_WORDING if is_unrelated and not self._is_translated else ""

    @cached_property
    def _is_translated(self) -> bool:
        """Return True if neither the question nor the draft is worded like the passages."""
        known = words_in("\n".join(self._texts.values()))
        return all(
            len(words & known) <= len(words) * _SAME_LANGUAGE
            for words in map(words_in, (self._inputs.asked, self._inputs.text))
        )

    def _better_passages(self, text: str, cited: list[int], own: Overlap) -> list[int]:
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


def _excusing(overlap: Overlap, text: str, others: Sequence[str]) -> Overlap:
    """Return the overlap without the missing figures that `others` give."""
    if not overlap.missing_figures:
        return overlap
    missing = missing_figures(text, others)
    kept = [figure for figure in overlap.missing_figures if figure in missing]
    return replace(overlap, missing_figures=kept)


def _trusted_texts(inputs: CheckInput) -> list[str]:
    """Return the texts whose figures need no passage: tools' results, and perhaps the date.

    The writer was told the date, which excuses it only where the draft speaks of the present.
    """
    today, draft = inputs.today, inputs.draft
    if inputs.is_message or not (today and _PRESENT.search(draft)):
        return list(inputs.given)
    names_the_day = any(
        form in draft for form in (today.isoformat(), f"{today:%B}", f"{today.month}月")
    )
    return [*inputs.given, today.isoformat() if names_the_day else str(today.year)]
