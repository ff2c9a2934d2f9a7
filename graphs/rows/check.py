"""Has the judge rule on each cell, and lets only what it supports pass as answered."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from graphs.check.answer import claim_of
from graphs.check.figures import missing_figures
from graphs.check.inputs import CheckInput
from graphs.check.judge import rule_on
from graphs.check.review import Review, review_of
from graphs.check.statements import Statement
from graphs.check.verdicts import Quotation, Ruling
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Claim
from graphs.evidence import Passage
from graphs.rows.job import JobCell
from graphs.rows.prompts import CHECKED, Entry
from graphs.sources.citations import without_citations

NOT_FOUND = "Not found in the sources."
_UNJUDGED = "The check gave no verdict on it."
_UNQUOTED = "The words that it should rest on are not in its source."


@dataclass(frozen=True)
class CellDraft:
    """A cell as the model wrote it."""

    label: str  # its row and its question
    entry: Entry
    own: Collection[int]  # the numbers of the passages that it may rest on
    is_sent_on: bool = False  # it goes into someone's form, so a doubtful value is left out
    has_choices: bool = False

    @property
    def text(self) -> str:
        entry = self.entry
        if entry.status == "not found":
            return ""
        return " — ".join(filter(None, map(_plain, (entry.value, entry.comment))))

    @property
    def statement(self) -> Statement:
        quoted = (quote.source for quote in self.entry.quotes if quote.source in self.own)
        return Statement.citing(self.text, quoted, self.label)


async def check_cells(
    drafts: Sequence[CellDraft], passages: Sequence[Passage], context: Context
) -> list[JobCell]:
    """Return each draft as a cell. Raises `Failure` if the judge cannot be reached."""
    inputs = CheckInput("", passages, question=CHECKED, searches={})
    statements = {at: draft.statement for at, draft in enumerate(drafts) if draft.text}
    if context.profile.has_judge:
        rulings, failure = await rule_on(inputs, statements, context.models)
        if failure:
            raise Failure(f"The check failed. {failure}")
    else:
        rulings = {at: _by_code(drafts[at], passages) for at in statements}

    def settle(at: int, draft: CellDraft) -> JobCell:
        if not draft.text:
            return not_found(draft.label)
        review = _review(draft, rulings.get(at), inputs)
        claim = claim_of(review, passages)
        if not context.profile.has_judge:
            claim = claim.model_copy(update={"verdict": None})
        return _cell(draft, review, claim)

    return await asyncio.to_thread(lambda: [settle(*each) for each in enumerate(drafts)])


def not_found(label: str, searched: Sequence[str] = ()) -> JobCell:
    tried = f" I searched for: {'; '.join(searched)}." if searched else ""
    return JobCell(status="not found", claim=Claim(sentence=label, problem=NOT_FOUND + tried))


def _by_code(draft: CellDraft, passages: Sequence[Passage]) -> Ruling:
    """Stand in for a judge that is switched off: the figures must be in the quoted sources."""
    texts = [draft.label, *(passages[number - 1]["text"] for number in draft.statement.cited)]
    if missing := missing_figures(draft.text, texts):
        return Ruling(verdict="not_found", reason=f"They do not give {', '.join(missing)}.")
    quotes = [Quotation(source=each.source, words=each.words) for each in draft.entry.quotes]
    return Ruling(quotes=quotes, verdict="supported")


def _review(draft: CellDraft, ruling: Ruling | None, inputs: CheckInput) -> Review:
    """Review a cell by its ruling. Unlike a sentence, it never passes on its wording alone."""
    statement = draft.statement
    if ruling is None or ruling.verdict in ("no_claim", "absent"):
        return Review(statement, statement.cited, _UNJUDGED)
    review = review_of(statement, ruling.quoting_only(draft.own), inputs)
    return review or Review(statement, statement.cited, _UNQUOTED)


def _cell(draft: CellDraft, review: Review, claim: Claim) -> JobCell:
    """Return the cell as its review allows: in full, with a doubt, or left empty."""
    entry = draft.entry
    value, comment = _plain(entry.value), _plain(entry.comment)
    if review.verdict == "supported" and not review.problem:
        status = "partly" if entry.status == "answered" and not value else entry.status
        if draft.is_sent_on and status == "sources disagree":
            value, comment = "", draft.text
        elif draft.has_choices and not value:
            comment = f"None of the cell's choices fits what the sources say: {comment}"
        return JobCell(status=status, value=value, comment=comment, claim=claim)
    doubt = f"The check did not confirm “{draft.text}”. {review.problem or _UNJUDGED}"
    if review.verdict != "partly_supported":
        return JobCell(status="not found", comment=doubt, claim=claim)
    if draft.is_sent_on:
        return JobCell(status="partly", comment=doubt, claim=claim)
    return JobCell(status="partly", value=value, comment=review.problem, claim=claim)


def _plain(text: str) -> str:
    return " ".join(without_citations(text).split())
