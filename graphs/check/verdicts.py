"""What the judge has said about a draft, and how code confirms its quotations and sums."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from graphs.check.figures import digit_values, plain
from graphs.check.quotes import find_quote
from graphs.errors import Failure
from graphs.events import Change, Quote, Verdict
from graphs.evidence import Passage
from graphs.text.sentences import Span
from graphs.tools.arithmetic import calculate

Finding = Literal[Verdict, "not_searched", "no_claim"]

MOST_SUMS = 12
MAX_SUM_CHARS = 300
_ROUGHLY = 0.15  # how far off "about 9,000" may be
_RESULT = re.compile(r"\s*(?P<minus>-?)[$€£]?(?P<digits>\d+(?:[.,]\d+)*)\s*(?P<unit>%|[^\W\d]*)\s*")
_GRAVEST_FIRST = (
    *("contradicted", "not_found", "not_searched", "partly_supported"),
    *("general", "supported", "absent", "no_claim"),
)


class Quotation(BaseModel):
    """Words that the judge says are in the source with this number."""

    source: int
    words: str
    is_seen: bool = False  # the judge had the source's image, where code cannot look words up

    def span_in(self, evidence: Sequence[Passage]) -> Span | None:
        """Return where the words are in their source: (0, 0) if in its heading or its image."""
        if not 1 <= self.source <= len(evidence):
            return None
        if span := find_quote(self.words, evidence[self.source - 1]):
            return span
        return (0, 0) if self.is_seen and self.words.strip() else None


class Ruling(BaseModel):
    """The judge's word on one statement, before code has confirmed it."""

    quotes: list[Quotation] = []
    reason: str = ""
    sums: list[str] = []
    verdict: Finding
    parts: list["Ruling"] = []  # one for each claim, where the judge split the statement
    claim: str = ""  # in a part, the words of the statement that it is about

    @staticmethod
    def gravest(rulings: Sequence["Ruling"]) -> "Ruling":
        """Merge several rulings on the same words into the least favourable of them."""
        verdict = min((ruling.verdict for ruling in rulings), key=_GRAVEST_FIRST.index)
        deciding = [ruling for ruling in rulings if ruling.verdict == verdict]
        return Ruling(
            quotes=[quote for ruling in deciding for quote in ruling.quotes],
            reason=" ".join(ruling.reason for ruling in deciding).strip(),
            sums=[one for ruling in deciding for one in ruling.sums],
            verdict=verdict,
        )

    def quoting_only(self, sources: Collection[int]) -> "Ruling":
        """Return the ruling without its quotations from any other source."""
        quotes = [quote for quote in self.quotes if quote.source in sources]
        return self.model_copy(update={"quotes": quotes})

    def confirmed_quotes(self, evidence: Sequence[Passage]) -> list[Quote]:
        """Return the quotations that are in the passages which they name."""
        return [
            Quote(passage=quote.source, start=span[0], end=span[1])
            for quote in self.quotes
            if (span := quote.span_in(evidence))
        ]

    def misquotations(self, evidence: Sequence[Passage]) -> list[Quotation]:
        quotes = (quote for ruling in self.parts or [self] for quote in ruling.quotes)
        return [quote for quote in quotes if quote.span_in(evidence) is None]

    def miscalculations(self) -> dict[str, str]:
        """Return the true value of each sum, such as "16 + 6 = 23", whose result is wrong."""
        sums = [written for ruling in self.parts or [self] for written in ruling.sums]
        values = {written: _true_value(written) for written in sums[:MOST_SUMS]}
        return {written: value for written, value in values.items() if value}

    def stands(self, evidence: Sequence[Passage]) -> bool:
        """Return False for support with a false quotation, or a contradiction with no real one."""
        confirmed = self.confirmed_quotes(evidence)
        if self.verdict == "supported":
            return 0 < len(confirmed) == len(self.quotes)
        return self.verdict != "contradicted" or bool(confirmed)


class Verdicts(BaseModel):
    """What the check has found so far. Statements go by their keys in `CheckInput.statements`."""

    rulings: dict[str, Ruling] = {}
    faults: list[str] = []  # the statements that need repair
    corrected: dict[str, str] = {}  # what a repaired statement said before
    removed: int = 0
    changes: list[Change] = []
    failure: str = ""  # why a call to the model gave nothing
    cutoff: str = ""  # the note for a draft that was cut off, since a repair may remove its mark

    @staticmethod
    def of(state: Mapping[str, Any]) -> "Verdicts":
        """Return the verdicts in a graph's state or update."""
        return Verdicts.model_validate(state.get("verdicts") or {})

    @property
    def has_changes(self) -> bool:
        return bool(self.corrected or self.removed)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def _true_value(written: str) -> str:
    """Return what a sum comes to, or "" if its result is right or it cannot be worked out.

    A result may be rounded, and one with no sign is a size.
    """
    written = plain(written[:MAX_SUM_CHARS])
    expression, *results = re.split("[=≈]", written)
    if not (results and (result := _RESULT.fullmatch(results[-1]))):
        return ""
    try:
        value = float(calculate(expression).value.replace(",", "").replace("−", "-"))
    except (Failure, ValueError):  # a date is no number
        return ""
    claimed, step = digit_values(result["digits"])
    slack = claimed[0] * _ROUGHLY if "≈" in written else 0
    slack = max(slack, step * 0.500001)
    # The sum may be in a table's unit and its result in the draft's, as with 6854 = 6.9 billion.
    scales = [1, 100, *(1000.0**power for power in (-3, -2, -1, 1, 2))] if result["unit"] else [1]
    size = -value if result["minus"] else abs(value)
    if any(abs(size * scale - one) <= slack for scale in scales for one in claimed):
        return ""
    return f"{value:,.10g}"
