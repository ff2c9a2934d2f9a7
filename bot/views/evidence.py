"""Each claim beside its passage, word for word."""

from math import ceil

from bot.views.blocks import (
    Block,
    View,
    context,
    divider,
    linked,
    modal,
    mrkdwn,
    pager,
    plain,
    quote,
    section,
)
from graphs.events import Answer, Claim
from graphs.evidence import Passage

CLAIMS_PER_PAGE = 6
MOST_PASSAGES = 6
LIMITS = (
    "Code compared each sentence with its passage: figures, dates, names, negation and wording. "
    "That finds errors. It does not prove a sentence true."
)
ORIGINS = {
    "page": "from the page",
    "snippet": "the search engine's excerpt",
    "summary": "Gemini's summary, not the page's own words",
    "document": "from the document",
    "file": "from the attached file",
}


def view(answer: Answer, turn: str, page: int) -> View:
    claims = answer.claims[page * CLAIMS_PER_PAGE :][:CLAIMS_PER_PAGE]
    blocks = [block for claim in claims for block in (divider(), *_claim(claim))]
    pages = ceil(len(answer.claims) / CLAIMS_PER_PAGE)
    return modal(
        "Evidence", [context(plain(LIMITS)), *blocks, *pager("evidence", turn, page, pages)]
    )


def _claim(claim: Claim) -> list[Block]:
    blocks = [section(plain(claim.sentence))]
    if claim.problem:
        blocks.append(context(plain(f"⚠ {claim.problem}")))
    for passage in claim.passages[:MOST_PASSAGES]:
        source = mrkdwn(linked(passage["title"], passage["url"]))
        blocks += [quote(passage["text"]), context(source, plain(_origin(passage)))]
    return blocks


def _origin(passage: Passage) -> str:
    if editor := passage.get("edited_by"):
        return f"edited by {editor}: not the source's words"
    return ORIGINS[passage["origin"]]
