"""What the judge has said about a draft. Checkpoints store it between the check's steps."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from graphs.checking.quotes import Span, find_quote
from graphs.events import Quote, Verdict
from graphs.evidence import Passage


class Quotation(BaseModel):
    source: int
    words: str

    def span_in(self, evidence: Sequence[Passage]) -> Span | None:
        is_known = 1 <= self.source <= len(evidence)
        return find_quote(self.words, evidence[self.source - 1]) if is_known else None


class Ruling(BaseModel):
    """The judge's word on one statement, before code has confirmed it."""

    quotes: list[Quotation] = []
    reason: str = ""
    sums: list[str] = []
    verdict: Verdict | Literal["no_claim"]

    def confirmed_quotes(self, evidence: Sequence[Passage]) -> list[Quote]:
        """The quotations that are in the passages which they name."""
        return [
            Quote(passage=quote.source, start=span[0], end=span[1])
            for quote in self.quotes
            if (span := quote.span_in(evidence))
        ]

    def misquotations(self, evidence: Sequence[Passage]) -> list[Quotation]:
        return [quote for quote in self.quotes if quote.span_in(evidence) is None]

    def stands(self, evidence: Sequence[Passage]) -> bool:
        """Support needs all of its quotations to be real, and a contradiction needs one."""
        confirmed = self.confirmed_quotes(evidence)
        if self.verdict == "supported":
            return 0 < len(confirmed) == len(self.quotes)
        return self.verdict != "contradicted" or bool(confirmed)


class Verdicts(BaseModel):
    """Statements are named by their keys in `Case.statements`."""

    rulings: dict[str, Ruling] = {}
    faults: list[str] = []  # the statements that need repair
    corrected: dict[str, str] = {}  # what a repaired statement said before
    removed: int = 0
    failure: str = ""  # why a call to the model gave nothing
    cutoff: str = ""  # the note for a draft that was cut off, since a repair may remove its mark

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
