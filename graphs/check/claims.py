"""Verdicts on someone else's claims, for "Check this" and `footnote verify`. None is repaired."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from graphs.check import overlap
from graphs.check.answer import claim_of, summary_of
from graphs.check.figures import definite_figures
from graphs.check.inputs import CheckInput
from graphs.check.judge import rule_on
from graphs.check.markup import literal
from graphs.check.overlap import words_in
from graphs.check.quotes import find_words
from graphs.check.review import Review, RuleChecker, review_of
from graphs.check.statements import TABLE, Statement
from graphs.check.verdicts import Ruling, Verdicts
from graphs.events import Answer
from graphs.evidence import Passage
from graphs.models import Models
from graphs.sources.citations import source_key, sources_of, without_citations
from graphs.text.phrases import shorten
from graphs.text.rows import row_cells
from graphs.text.sentences import Span

QUESTION = "Is this true? "
"""What "Check this" puts before a message, to make a question to research."""

NO_CLAIMS = "I found no claim in that message that sources could confirm or contradict."
MOST_QUOTED_LINES = 4
MAX_QUOTE_CHARS = 400
_FEWEST_TERMS = 3  # fewer, with no figure, only join or introduce the claims
_MATCH, _NO_MATCH = "**Matches a source's wording:**", "⚠ **No match in the sources:**"
_HEADINGS = {
    "supported": "✓ **Supported:**",
    "partly_supported": "⚠ **Partly supported:**",
    "contradicted": "⚠ **Contradicted:**",
    "not_found": "⚠ **Not found in the sources:**",
    "absent": "✓ **The sources found do not have it either:**",
}

ClaimWithPassages = tuple[str, Sequence[str]]


def claims_in(question: str) -> str:
    """Return the message in a "Check this" question, without citations of its own."""
    return without_citations(question.removeprefix(QUESTION))


def verdict_list(inputs: CheckInput, verdicts: Verdicts) -> Answer:
    """Return the answer to "Check this": each claim, its verdict, and the source's words."""
    rules, reviews = RuleChecker(inputs), []
    for key, statement in inputs.statements.items():
        for claim, ruling in _claims_of(statement, verdicts.rulings.get(key)):
            review = review_of(claim, ruling, inputs) or rules.review_alone(claim)
            is_question = claim.text.endswith(("?", "？")) and not review.verdict
            if review.is_claim and not is_question:
                reviews.append(review)
    claims = [claim_of(review, inputs.passages) for review in reviews]
    sources = sources_of(passage for claim in claims for passage in claim.passages)
    positions = {key: position for position, key in enumerate(sources, 1)}
    entries = (_entry(review, inputs.passages, positions) for review in reviews)
    failure = f"The model could not finish checking these claims. {verdicts.failure}"
    return Answer(
        text="\n\n".join(entries) or NO_CLAIMS,
        sources=list(sources.values()),
        claims=claims,
        unsupported=[claim.sentence for claim in claims if claim.problem],
        check=summary_of(claims),
        notes=[failure] if verdicts.failure else [],
        retryable=bool(verdicts.failure),
    )


def _entry(review: Review, passages: Sequence[Passage], positions: dict[str, int]) -> str:
    """Return one claim's paragraphs: its verdict, what is wrong with it, and the quotations."""
    if review.verdict:
        heading = _HEADINGS[review.verdict]
    else:
        heading = _NO_MATCH if review.problem else _MATCH
    lines = [f"{heading} {literal(review.statement.labelled)}"]
    if review.problem:
        lines += [literal(review.reason if review.verdict else review.problem)]
    quotes = [(passages[one.passage - 1], one.start, one.end) for one in review.quotes]
    quoted = [(one, line) for one, *span in quotes for line in _quoted_lines(one["text"], *span)]
    # A title or a table's header is shown only if nothing else is quoted.
    quoted = quoted or [(one, one["text"][start:end] or one["title"]) for one, start, end in quotes]
    shown = dict.fromkeys(
        f"> {literal(shorten(line, MAX_QUOTE_CHARS))} [{positions[source_key(passage)]}]"
        for passage, line in quoted
    )
    return "\n\n".join(filter(None, [*lines, *list(shown)[:MOST_QUOTED_LINES]]))


async def verify(claims: Sequence[ClaimWithPassages], models: Models) -> list[dict[str, object]]:
    """Return `supported`, `reason`, `verdict` and `quotes` for each claim, by its own passages.

    Where the judge gives nothing, the rules decide and `verdict` is None.
    """
    passages: list[Passage] = []
    statements = []
    for claim, texts in claims:
        numbers = range(len(passages) + 1, len(passages) + len(texts) + 1)
        statements.append(Statement.citing(" ".join(without_citations(claim).split()), numbers))
        passages += [Passage(title="", url="", text=text, origin="page") for text in texts]
    inputs = CheckInput("", passages)
    with_passages = {at: one for at, one in enumerate(statements) if one.cited}
    rulings, failure = await rule_on(inputs, with_passages, models)

    def results() -> list[dict[str, object]]:
        return [_result(one, rulings.get(at), inputs, failure) for at, one in enumerate(statements)]

    return await asyncio.to_thread(results)


def _result(
    statement: Statement, ruling: Ruling | None, inputs: CheckInput, failure: str
) -> dict[str, object]:
    texts = {number: inputs.passages[number - 1]["text"] for number in statement.cited}
    review = ruling and review_of(statement, ruling.quoting_only(texts), inputs)
    if review and review.verdict not in (None, "absent"):
        return {
            "supported": review.verdict == "supported",
            "reason": review.problem or "The judge quoted its support, and the words are there.",
            "verdict": review.verdict,
            "quotes": [texts[quote.passage][quote.start : quote.end] for quote in review.quotes],
        }
    supported, reason = overlap.verify(statement.text, list(texts.values()))
    reason = f"{reason} Only figures and wording were compared. {failure}".strip()
    error = {"error": True} if failure else {}
    return {"supported": supported, "reason": reason, "verdict": None, "quotes": [], **error}


def _claims_of(
    statement: Statement, ruling: Ruling | None
) -> list[tuple[Statement, Ruling | None]]:
    """Split a statement into the claims that the judge found, each with its ruling.

    Words that the judge passed over make a claim with no ruling. The statement stays whole if the
    judge's words for any claim are not in it.
    """
    text = statement.text
    named: dict[Span, list[Ruling]] = {}
    for part in ruling.parts if ruling and statement.kind != "code" else ():
        if not (span := find_words(part.claim, text)):
            return [(statement, ruling)]
        named.setdefault(span, []).append(part)
    if not named:
        return [(statement, ruling)]

    pieces: list[tuple[str, Ruling | None]] = []
    done = 0
    for start, end in sorted(named):
        pieces += [(text[done:start], None), (text[start:end], Ruling.gravest(named[start, end]))]
        done = max(done, end)
    pieces.append((text[done:], None))
    claims = [
        (replace(statement, text=words.strip(" ,;")), part)
        for words, part in pieces
        if part or _says_something(words)
    ]
    return claims if len(claims) > 1 else [(statement, ruling)]


def _says_something(words: str) -> bool:
    return len(words_in(words)) >= _FEWEST_TERMS or bool(definite_figures(words))


def _quoted_lines(text: str, start: int, end: int) -> list[str]:
    """Return that part of the text. A table's row comes whole, with a heading before each cell."""
    lines, done = [], start
    # A quotation ends at its last word, even in a caption such as "Budget (EUR thousands)".
    if text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end):
        end += 1
    for table in TABLE.finditer(text):
        if table.start() < end and start < table.end():
            header, _, *rows = re.compile(".+").finditer(text, *table.span())
            lines.append(text[done : table.start()])
            lines += (
                _with_headings(row[0], header[0])
                for row in rows
                if row.start() < end and start < row.end()
            )
            done = table.end()
    return [line for line in (*lines, text[done:end]) if line.strip()]


def _with_headings(row: str, header: str) -> str:
    pairs = zip_longest(row_cells(header), row_cells(row), fillvalue="")
    return " · ".join(f"{heading}: {cell}" if heading else cell for heading, cell in pairs if cell)
