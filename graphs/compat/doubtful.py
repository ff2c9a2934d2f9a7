"""What 0.1 offered for asking a model about doubtful sentences only."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from graphs.citations.check import tidied
from graphs.citations.draft import statements_in
from graphs.citations.marking import claim_of
from graphs.citations.review import Reviewer
from graphs.context import Context
from graphs.events import Claim
from graphs.evidence import Passage
from graphs.research.prompts import _reading
from graphs.research.state import State

JUDGE = (
    "Judge each claim below. It is supported only if the passages state it or it follows directly "
    "from them; a paraphrase or translation counts, your own knowledge does not.\n{claims}"
)

REVISE = (
    "Your draft:\n{draft}\n\nThe passages do not support these sentences:\n{faults}\n\n"
    "Revise the draft: correct each of them from the passages or remove it, and keep all else "
    "word for word, with its [n] citations. Reply with the revised draft only."
)


class Verdict(BaseModel):
    claim: int
    supported: bool


class Verdicts(BaseModel):
    """For each numbered claim, whether the passages support it."""

    verdicts: list[Verdict]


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


def judge(state: State, context: Context, sentences: Sequence[str]) -> list[BaseMessage]:
    claims = "\n".join(f"Claim {n}: {sentence}" for n, sentence in enumerate(sentences, 1))
    return _reading(state, context, JUDGE.format(claims=claims))


def revise(state: State, context: Context, faults: Sequence[str]) -> list[BaseMessage]:
    listed = "\n".join(f"- {fault}" for fault in faults)
    return _reading(state, context, REVISE.format(draft=state["draft"], faults=listed))
