"""What 0.1 offered for asking a model about doubtful sentences only."""

from collections.abc import Sequence

from graphs.citations.check import tidied
from graphs.citations.draft import statements_in
from graphs.citations.marking import claim_of
from graphs.citations.review import Reviewer
from graphs.events import Claim
from graphs.evidence import Passage


def doubtful(
    draft: str, passages: Sequence[Passage], *, question: str, given: Sequence[str] = ()
) -> list[Claim]:
    """The sentences that the rules mark, and those that they cannot settle."""
    draft = tidied(draft, passages, [question, *given])
    reviewer = Reviewer(passages, given, draft, question)
    claims = [
        claim_of(review, passages)
        for review in map(reviewer.review, statements_in(draft, len(passages)))
        if review.problem
        or (review.numbers and review.findings and not review.findings.is_convincing)
    ]
    return list({claim.sentence: claim for claim in claims}.values())
