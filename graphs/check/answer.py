"""Writes the reviews of a draft's statements into it, as citations, sources and warnings."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from graphs.check.edits import Edit, edited, is_lead_in, removal, runs
from graphs.check.inputs import CheckInput
from graphs.check.markup import literal
from graphs.check.overlap import script_of
from graphs.check.review import Review, reviews_by_rules, reviews_of
from graphs.check.statements import LEAD, TABLE, Statement
from graphs.check.verdicts import Verdicts
from graphs.events import Answer, CheckSummary, Claim, Quote
from graphs.evidence import Passage
from graphs.models.cutoffs import cutoff_note
from graphs.sources.citations import source_key, sources_of
from graphs.text.phrases import clipped
from graphs.text.sentences import Span

MAX_REMARK_CHARS = 240
_ENDING = re.compile(r"(?:[.:。：]| ?\|)\Z")


class Marks(NamedTuple):
    """The warnings that follow a statement, in one language."""

    not_found: str
    partly: str
    contradicted: str
    not_searched: str
    unfound_figures: str  # this and the next are the rules', which know only what they looked up
    unfound_wording: str
    general: str  # the label above general knowledge


_ENGLISH = Marks(
    " (⚠ not found in the sources)",
    " (⚠ only partly in the sources: {})",
    " (⚠ the source says: “{}”)",
    " (⚠ this was not searched for)",
    " (⚠ figure not found in the sources: {})",
    " (⚠ wording not found in the sources)",
    "From general knowledge, not from the sources:",
)
_MARKS = {
    "CJK": Marks(
        "（⚠ 来源中未找到）",
        "（⚠ 来源仅部分支持：{}）",
        "（⚠ 来源称：“{}”）",
        "（⚠ 未就此搜索）",
        "（⚠ 来源中未找到数字：{}）",
        "（⚠ 来源中未找到相近措辞）",
        "以下为一般知识，并非出自来源：",
    ),
    "KANA": Marks(
        "（⚠ 出典に見当たりません）",
        "（⚠ 出典にあるのは一部のみ：{}）",
        "（⚠ 出典の記述：“{}”）",
        "（⚠ この点は検索していません）",
        "（⚠ 出典に見当たらない数値：{}）",
        "（⚠ 出典に近い表現が見当たりません）",
        "以下は一般知識で、出典によるものではありません：",
    ),
}


def conclude(inputs: CheckInput, verdicts: Verdicts) -> Answer:
    """Return the answer as its reader sees it. With no rulings, the rules are the whole check."""
    is_judged = verdicts.rulings or verdicts.corrected
    reviews = list(reviews_of(inputs, verdicts).values()) if is_judged else reviews_by_rules(inputs)
    draft, passages = inputs.text, inputs.passages
    sources = sources_of(passages[number - 1] for review in reviews for number in review.numbers)
    positions = {key: position for position, key in enumerate(sources, 1)}
    labels = [f"[{positions.get(source_key(passage))}]" for passage in passages]
    marks = _MARKS.get(script_of(draft), _ENGLISH)
    edits = [edit for review in reviews for edit in _edits(draft, review, labels, marks)]
    claims = [claim_of(review, passages) for review in reviews if review.is_claim]
    notes = [verdicts.cutoff or cutoff_note(inputs.draft)]
    if verdicts.failure:
        notes.append(f"The model could not finish checking this answer. {verdicts.failure}")
    return Answer(
        text=_with_general_apart(draft, reviews, edits, marks.general),
        outcome=_outcome(reviews),
        sources=list(sources.values()),
        claims=claims,
        unsupported=list(dict.fromkeys(claim.sentence for claim in claims if claim.problem)),
        check=summary_of(claims, verdicts.removed),
        changes=verdicts.changes,
        notes=list(filter(None, notes)),
        retryable=bool(verdicts.failure),
    )


def _outcome(reviews: Sequence[Review]) -> Literal["answered", "partly", "not_found"]:
    """Return how far the question is answered, going by what the draft says the sources lack."""
    if not any(one.verdict == "absent" or one.is_unsearched for one in reviews):
        return "answered"
    return "partly" if any(one.verdict == "supported" for one in reviews) else "not_found"


def summary_of(claims: Sequence[Claim], removed: int = 0) -> CheckSummary | None:
    """Count the claims for the small print. `removed` counts those cut from the draft."""
    claims = [claim for claim in claims if claim.verdict != "general"]
    judged = sum(claim.verdict is not None for claim in claims)
    summary = CheckSummary(
        judged=judged,
        compared=len(claims) - judged,
        corrected=sum(bool(claim.corrected_from and not claim.problem) for claim in claims),
        removed=removed,
        marked=sum(bool(claim.problem) for claim in claims),
    )
    return summary if claims or removed else None


def claim_of(review: Review, passages: Sequence[Passage]) -> Claim:
    """Return the statement as Evidence shows it, with the quoted passages first."""
    numbers = list(dict.fromkeys([*(quote.passage for quote in review.quotes), *review.numbers]))
    return Claim(
        sentence=review.statement.labelled,
        passages=[passages[number - 1] for number in numbers],
        problem=review.problem,
        verdict=review.verdict,
        quotes=[
            Quote(passage=numbers.index(quote.passage), start=quote.start, end=quote.end)
            for quote in review.quotes
            if quote.end
        ],
        corrected_from=review.corrected_from,
        in_image=review.in_image,
    )


def _with_general_apart(
    draft: str, reviews: Sequence[Review], edits: list[Edit], label: str
) -> str:
    """Apply the edits, and move general knowledge to the end, under one label."""
    statements = [review.statement for review in reviews]
    moves = [review.verdict == "general" for review in reviews]
    for at in reversed(range(len(reviews) - 1)):  # a lead-in or label goes with what it leads
        leads = statements[at].kind != "prose" or is_lead_in(draft, statements[at])
        if moves[at + 1] and leads and not (reviews[at].is_claim or reviews[at].numbers):
            moves[at] = True
    moved = []
    for first, last in runs(statements, moves):
        start = _table_around(draft, first)[0]
        end = max([_table_around(draft, last)[1], *(one.end for one in last.citations)])
        own = [edit for edit in edits if start <= edit[0] and edit[1] <= end]
        shifted = [(begin - start, stop - start, text) for begin, stop, text in own]
        moved.append(edited(draft[start:end], shifted).strip())
        words = LEAD.match(draft, start, end)
        cut = removal(draft, start, words.end() if words else start, end)
        edits = [*(edit for edit in edits if edit not in own), cut]
    parts = [edited(draft, edits).strip(), *([f"**{label}**", *moved] if moved else [])]
    return "\n\n".join(filter(None, parts))


def _table_around(draft: str, statement: Statement) -> Span:
    """Return the span of a cell's table, or of any other statement itself."""
    tables = (table.span() for table in TABLE.finditer(draft) if statement.kind != "prose")
    around = (span for span in tables if span[0] <= statement.start <= span[1])
    return next(around, (statement.start, statement.end))


def _edits(draft: str, review: Review, labels: list[str], marks: Marks) -> Iterator[Edit]:
    """Yield the edits that renumber a statement's citations and add its mark.

    Each citation stays where it was. Passages that the review added join the last one.
    """
    statement = review.statement
    added = [number for number in review.numbers if number not in statement.cited]
    for citation in statement.citations:
        numbers = [number for number in citation.numbers if number in review.numbers]
        if citation is statement.citations[-1]:
            numbers += added
        text = "".join(dict.fromkeys(labels[number - 1] for number in numbers))
        start = citation.start
        if not text and draft[start - 1 : start] == " ":
            start -= 1
        elif text and draft.startswith("(", citation.end):
            text += " "  # or it would read as a link
        yield start, citation.end, text

    ending = _ENDING.search(draft, statement.start, statement.end)
    at = ending.start() if ending else statement.end
    tail = ""
    if added and not statement.citations:
        tail = " " + "".join(dict.fromkeys(labels[number - 1] for number in added))
    if review.problem:
        tail += _mark(review, marks)
    if tail:
        yield at, at, f"\n\n{tail.strip()}\n" if statement.kind == "code" else tail


def _mark(review: Review, marks: Marks) -> str:
    if review.overlap:
        figures = clipped("; ".join(review.overlap.missing_figures), MAX_REMARK_CHARS)
        return marks.unfound_figures.format(figures) if figures else marks.unfound_wording
    remark = clipped(review.remark, MAX_REMARK_CHARS)
    if review.verdict == "contradicted" and remark:
        return marks.contradicted.format(literal(re.sub("[“”]", '"', remark)))
    if review.verdict == "partly_supported" and remark:
        return marks.partly.format(re.sub("[()（）“”]", "", literal(remark.rstrip(".。"))))
    return marks.not_searched if review.is_unsearched else marks.not_found
