"""Confirms the judge's rulings in code, and lets the rules decide where there is none."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from graphs.check.citations.draft import Statement
from graphs.check.citations.figures import figures_in, missing_figures
from graphs.check.citations.marking import check, marked_answer
from graphs.check.citations.review import Review, Reviewer
from graphs.check.citations.tidy import without_links
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Ruling, Verdicts
from graphs.errors import Failure
from graphs.events import Answer, Quote
from graphs.models.endings import cutoff_note
from graphs.tools.arithmetic import calculate

MOST_SUMS = 12
MAX_REASON_CHARS = 300

_OPERATION = re.compile(r"[\d)%] ?[-+*/×÷^] ?[\d(]|% of ")
_COMPARISON = re.compile(r"[<>]=?|[≤≥]")
_PRESENT = re.compile(
    r"\b(as of|today|now|current\w*|so far|this year|ago|heute|aujourd|hoy)\b|截至|目前|今", re.I
)
_PROBLEMS = {
    "partly_supported": "Only partly in the sources.",
    "contradicted": "The source says otherwise.",
    "not_found": "Not found in the sources.",
}


def conclude(case: CheckInput, verdicts: Verdicts) -> Answer:
    """The answer as the reader sees it. Without rulings, the rules are the whole check."""
    if verdicts.rulings or verdicts.corrected:
        reviews = list(reviews_of(case, verdicts).values())
        answer = marked_answer(case.text, reviews, case.passages, verdicts.removed)
    else:
        answer = check(case.draft, case.passages, question=case.asked, given=_trusted(case))
    if cutoff := verdicts.cutoff or cutoff_note(case.draft):
        answer = answer.model_copy(update={"notes": [*answer.notes, cutoff]})
    if not verdicts.failure:
        return answer
    note = f"The model could not finish checking this answer. {verdicts.failure}"
    return answer.model_copy(update={"notes": [*answer.notes, note], "retryable": True})


def reviewer_for(case: CheckInput) -> Reviewer:
    return Reviewer(case.passages, _trusted(case), case.text, case.asked)


def reviews_of(case: CheckInput, verdicts: Verdicts) -> dict[str, Review]:
    """What holds for each statement, by its key."""
    reviewer = reviewer_for(case)
    reviews = {}
    for key, statement in case.statements.items():
        reviews[key] = review_of(statement, verdicts.rulings.get(key), case, reviewer)
        reviews[key].corrected_from = verdicts.corrected.get(key, "")
    _settle_citations(list(reviews.values()), case.text)
    return reviews


def review_of(
    statement: Statement, ruling: Ruling | None, case: CheckInput, reviewer: Reviewer
) -> Review:
    if statement.kind == "label":
        return Review(statement, statement.cited, None, "")
    if ruling is None or not ruling.stands(case.evidence):
        return _by_rules(statement, ruling, reviewer)
    if ruling.verdict == "no_claim":
        # A judge must not wave a cited figure through by calling it no claim.
        compared = reviewer.review(statement) if statement.cited else None
        if compared and compared.comparison and compared.comparison.missing_figures:
            return compared
        return Review(statement, statement.cited, None, "")

    confirmed = ruling.confirmed_quotes(case.evidence) if ruling.verdict != "not_found" else []
    quotes = [quote for quote in confirmed if quote.passage <= len(case.passages)]
    verdict = ruling.verdict if confirmed else "not_found"
    reason = " ".join(without_links(ruling.reason).split())[:MAX_REASON_CHARS]
    if verdict == "supported":
        numbers = [*statement.cited, *statement.row, *(quote.passage for quote in quotes)]
        worked_out = [*_results(ruling.sums), *_held_against_limits(ruling.sums, confirmed, case)]
        figures = reviewer.unfounded_figures(statement, numbers, worked_out)
        if not figures:
            return Review(statement, statement.cited, None, "", verdict, quotes)
        verdict = "not_found"
        reason = f"They do not give {', '.join(figures)}."
    remark = _words(confirmed, case) if verdict == "contradicted" else reason
    problem = f"{_PROBLEMS[verdict]} {reason}".strip()
    return Review(statement, statement.cited, None, problem, verdict, quotes, remark, reason=reason)


def _held_against_limits(sums: list[str], quotes: list[Quote], case: CheckInput) -> Iterator[str]:
    """Yield the judge's true comparisons of the asker's figure with a quoted one: "70 > 65"."""
    asked = [case.text if case.is_message else case.asked]
    quoted = [case.evidence[one.passage - 1]["text"][one.start : one.end] for one in quotes]
    for written in sums[:MOST_SUMS]:
        sides = _COMPARISON.split(written[:200])
        for sign, pair in zip(_COMPARISON.findall(written[:200]), pairwise(sides), strict=True):
            left, right = map(figures_in, pair)
            if len(left) == len(right) == 1 and (left[0].values < right[0].values) == (
                sign[0] in "<≤"
            ):
                for own, limit in (pair, pair[::-1]):
                    if not (missing_figures(own, asked) or missing_figures(limit, quoted)):
                        yield own


def _by_rules(statement: Statement, ruling: Ruling | None, reviewer: Reviewer) -> Review:
    """A judge that invented its support had none to show, so the wording has to convince."""
    review = reviewer.review(statement)
    if ruling and ruling.verdict == "supported" and review.comparison and statement.kind == "prose":
        supported, reason = review.comparison.support
        return review if supported else replace(review, problem=reason)
    return review


def _settle_citations(reviews: Sequence[Review], draft: str) -> None:
    """Cites what the judge quoted in support, in place of citations that it had no use for."""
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
        supports = [_support(review) for review in group if review.statement.kind != "label"]
        is_misplaced = bool(supports) and all(one and cited.isdisjoint(one) for one in supports)
        # A table, heading or code block is usually cited by the sentence next to it.
        leans_on_prose = first.kind != "prose" or draft.startswith("#", first.start)
        covered = cited or (set(cited_anywhere) if leans_on_prose else set())
        for review in group:
            added = [number for number in _support(review) if number not in covered]
            review.numbers = added if is_misplaced else [*review.numbers, *added]
            covered.update(added)


def _support(review: Review) -> list[int]:
    is_shown = review.verdict in ("supported", "partly_supported")
    return list(dict.fromkeys(quote.passage for quote in review.quotes)) if is_shown else []


def _words(quotes: list[Quote], case: CheckInput) -> str:
    """The source's own words, rather than the judge's copy of them."""
    passages = (case.evidence[quote.passage - 1] for quote in quotes)
    texts = (one["text"][q.start : q.end] for q, one in zip(quotes, passages, strict=True))
    return next(filter(None, texts), case.evidence[quotes[0].passage - 1]["title"])


def _results(sums: list[str]) -> Iterator[str]:
    """The judge says how a figure was reached, and code does the arithmetic."""
    for written in sums[:MOST_SUMS]:
        expression = written.partition("=")[0][:200]
        if _OPERATION.search(expression):
            with suppress(Failure):
                value = calculate(expression).value.lstrip("-−")
                yield from (value, f"{value}%")


def _trusted(case: CheckInput) -> list[str]:
    """The writer was told the date, which excuses it only where the draft speaks of the present."""
    today, draft = case.today, case.draft
    if not (today and _PRESENT.search(draft)):
        return list(case.given)
    names_the_day = any(
        form in draft for form in (today.isoformat(), f"{today:%B}", f"{today.month}月")
    )
    return [*case.given, today.isoformat() if names_the_day else str(today.year)]
