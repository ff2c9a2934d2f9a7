"""Turns the judge's rulings into reviews, and lets the rules decide where there is none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from graphs.check.citations.draft import Statement
from graphs.check.citations.layout import paragraph_of
from graphs.check.citations.marking import check, marked_answer
from graphs.check.citations.review import Review, Reviewer
from graphs.check.citations.tidy import without_links
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Ruling, Verdicts
from graphs.events import Answer, Quote
from graphs.models.endings import cutoff_note

MAX_REASON_CHARS = 300
_BARE_ANSWER_CHARS = 4

_PRESENT = re.compile(
    r"\b(as of|today|now|current\w*|so far|this year|ago|heute|aujourd|hoy)\b|截至|目前|今", re.I
)
_PROBLEMS = {
    "partly_supported": "Only partly in the sources.",
    "contradicted": "The source says otherwise.",
    "not_found": "Not found in the sources.",
}
_NOT_SEARCHED = "It says that the sources lack something that was not searched for."


def conclude(case: CheckInput, verdicts: Verdicts) -> Answer:
    """The answer as the reader sees it. Without rulings, the rules are the whole check."""
    if verdicts.rulings or verdicts.corrected:
        reviews = list(reviews_of(case, verdicts).values())
        answer = marked_answer(case.text, reviews, case.passages, verdicts.removed)
        update = {"changes": verdicts.changes, "outcome": _outcome(reviews)}
        answer = answer.model_copy(update=update)
    else:
        answer = check(case.draft, case.passages, question=case.asked, given=_trusted(case))
    if cutoff := verdicts.cutoff or cutoff_note(case.draft):
        answer = answer.model_copy(update={"notes": [*answer.notes, cutoff]})
    if not verdicts.failure:
        return answer
    note = f"The model could not finish checking this answer. {verdicts.failure}"
    return answer.model_copy(update={"notes": [*answer.notes, note], "retryable": True})


def _outcome(reviews: Sequence[Review]) -> str:
    """An answer falls short where it says that the sources lack something."""
    if not any(one.verdict == "absent" or one.is_unsearched for one in reviews):
        return "answered"
    return "partly" if any(one.verdict == "supported" for one in reviews) else "not_found"


def reviewer_for(case: CheckInput) -> Reviewer:
    return Reviewer(case.passages, _trusted(case), case.text, case.asked)


def reviews_of(case: CheckInput, verdicts: Verdicts) -> dict[str, Review]:
    """What holds for each statement, by its key."""
    reviewer = reviewer_for(case)
    reviews = {}
    for key, statement in case.statements.items():
        ruling = verdicts.rulings.get(key)
        if ruling and ruling.verdict == "general" and not _can_move(statement, case, verdicts):
            ruling = Ruling(verdict="not_found")
        reviews[key] = review_of(statement, ruling, case, reviewer)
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
    match ruling.verdict:
        case "no_claim":
            return Review(statement, statement.cited, None, "")
        case "absent":
            return Review(statement, statement.cited, None, "", "absent")
        case "general" if case.allows_general:
            return Review(statement, [], None, "", "general")
        case "not_searched":
            return Review(statement, [], None, _NOT_SEARCHED, "not_found", is_unsearched=True)
    return _by_quotes(statement, ruling, case)


def _by_quotes(statement: Statement, ruling: Ruling, case: CheckInput) -> Review:
    """The judge's verdict holds, unless its support rests on a wrong sum."""
    reason = _inert(ruling.reason)
    confirmed = ruling.confirmed_quotes(case.evidence)
    verdict = ruling.verdict
    if not confirmed or verdict not in ("supported", "partly_supported", "contradicted"):
        problem = f"{_PROBLEMS['not_found']} {reason}".strip()
        return Review(statement, statement.cited, None, problem, "not_found", reason=reason)

    quotes = [quote for quote in confirmed if quote.passage <= len(case.passages)]
    seen = _inert(" … ".join(quote.words for quote in ruling.quotes if quote.is_seen))
    if verdict == "supported" and (wrong := ruling.miscalculations()):
        verdict, reason = "partly_supported", f"The calculation gives {'; '.join(wrong.values())}."
    review = Review(statement, statement.cited, None, "", verdict, quotes, in_image=seen)
    if verdict == "supported":
        return review
    remark = (seen or _words(confirmed, case)) if verdict == "contradicted" else reason
    problem = f"{_PROBLEMS[verdict]} {reason}".strip()
    return replace(review, problem=problem, remark=remark, reason=reason)


def _inert(text: str) -> str:
    return " ".join(without_links(text).split())[:MAX_REASON_CHARS]


def _can_move(statement: Statement, case: CheckInput, verdicts: Verdicts) -> bool:
    """General knowledge is set apart, which a cell can be only with its whole table."""
    if statement.kind != "cell":
        return True
    start, end = paragraph_of(case.text, statement)
    return all(
        key in verdicts.rulings and verdicts.rulings[key].verdict in ("general", "no_claim")
        for key, other in case.statements.items()
        if other.kind == "cell" and start <= other.start < end
    )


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

    for review, following in pairwise(reviews):
        if _is_bare_answer(review.statement) and set(review.numbers) <= set(following.numbers):
            review.numbers = []


def _is_bare_answer(statement: Statement) -> bool:
    """Such as "No.", which the sentence after it explains and cites."""
    word = statement.text.strip("*_.!。")
    is_a_word = word.isalpha() and len(word) <= _BARE_ANSWER_CHARS and word != statement.text
    return statement.kind == "prose" and not statement.cited and is_a_word


def _support(review: Review) -> list[int]:
    is_shown = review.verdict in ("supported", "partly_supported")
    return list(dict.fromkeys(quote.passage for quote in review.quotes)) if is_shown else []


def _words(quotes: list[Quote], case: CheckInput) -> str:
    """The source's own words, rather than the judge's copy of them."""
    passages = (case.evidence[quote.passage - 1] for quote in quotes)
    texts = (one["text"][q.start : q.end] for q, one in zip(quotes, passages, strict=True))
    return next(filter(None, texts), case.evidence[quotes[0].passage - 1]["title"])


def _trusted(case: CheckInput) -> list[str]:
    """The writer was told the date, which excuses it only where the draft speaks of the present."""
    today, draft = case.today, case.draft
    if not (today and _PRESENT.search(draft)):
        return list(case.given)
    names_the_day = any(
        form in draft for form in (today.isoformat(), f"{today:%B}", f"{today.month}月")
    )
    return [*case.given, today.isoformat() if names_the_day else str(today.year)]
