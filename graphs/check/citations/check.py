"""The check in code alone: turns a draft into an answer, comparing figures and wording."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from graphs.check.citations.draft import statements_in
from graphs.check.citations.marking import marked_answer
from graphs.check.citations.review import Review, Reviewer
from graphs.check.citations.tidy import tidied
from graphs.events import Answer
from graphs.evidence import Passage

_REJECTED = "The model found no support for it in the sources."


def check(
    draft: str,
    passages: Sequence[Passage],
    *,
    question: str,
    given: Sequence[str] = (),
    judged: Mapping[str, bool] = MappingProxyType({}),
) -> Answer:
    """Checks a Markdown draft that cites `passages[n - 1]` as [n].

    Figures and links in `given` are no error. Those in `question` may be repeated, but support no
    citation. `judged` holds a caller's own verdicts, by sentence.
    """
    draft = tidied(draft, passages, [question, *given])
    reviewer = Reviewer(passages, given, draft, question)
    reviews = [reviewer.review(one) for one in statements_in(draft, len(passages))]
    for review in reviews:
        _apply_verdict(review, judged.get(review.statement.text))
    return marked_answer(draft, reviews, passages)


def _apply_verdict(review: Review, is_supported: bool | None) -> None:
    """A verdict may vouch for wording, but not for a figure that no passage gives."""
    if is_supported:
        review.problem = review.findings.missing_figures if review.findings else ""
    elif is_supported is not None:
        review.problem = review.problem or _REJECTED
