"""Each claim beside its passage, word for word, with the words that decided it marked."""

import re
from collections.abc import Iterator, Sequence

from bot.views import exports
from bot.views.blocks import (
    Block,
    View,
    actions,
    context,
    divider,
    linked,
    modal,
    mrkdwn,
    pager,
    plain,
    section,
)
from bot.views.passage import PASSAGE_CHARS, passage_block
from graphs.events import Answer, Claim
from graphs.evidence import SEPARATOR, Passage
from graphs.sources.numbering import location_of

CLAIMS_PER_PAGE = 6
MOST_PASSAGES = 6
PAGE_CHARS = 40_000
LIMITS = (
    "Code compared each sentence with its passage: figures, dates, names, negation and wording. "
    "That finds errors. It does not prove a sentence true."
)
JUDGED_LIMITS = (
    "A model judged each statement and quoted the words that decide it. Code found those words in "
    "the source, and they are in bold. That finds errors. It does not prove a statement true."
)
ORIGINS = {
    "query": "computed from all the rows of the table",
    "page": "from the page",
    "snippet": "the search engine's excerpt",
    "summary": "Gemini's summary, not the page's own words",
    "document": "from the document",
    "file": "from the attached file",
    "message": "from the message, as it stood when it was read",
}
_BOLD = re.compile(r"(?<!\w)\*\*(\S[^*\n]*)\*\*")


def view(answer: Answer, turn: str, page: int) -> View:
    pages = list(_pages(answer.claims))
    claims = pages[min(page, len(pages) - 1)] if pages else []
    is_judged = any(claim.verdict for claim in answer.claims)
    blocks = [block for claim in claims for block in (divider(), *_claim(claim, is_judged))]
    limits = context(plain(JUDGED_LIMITS if is_judged else LIMITS))
    controls = [*pager("evidence", turn, page, len(pages)), actions(*exports.buttons(answer, turn))]
    return modal("Evidence", [limits, *blocks, *controls])


def _pages(claims: Sequence[Claim]) -> Iterator[list[Claim]]:
    page: list[Claim] = []
    used = 0
    for claim in claims:
        size = sum(min(len(one["text"]), PASSAGE_CHARS) for one in claim.passages[:MOST_PASSAGES])
        if len(page) == CLAIMS_PER_PAGE or (page and used + size > PAGE_CHARS):
            yield page
            page, used = [], 0
        page.append(claim)
        used += size
    if page:
        yield page


def _claim(claim: Claim, is_judged: bool) -> list[Block]:
    is_code = claim.sentence.startswith(("```", "~~~"))
    sentence = _BOLD.sub(r"\1", claim.sentence)
    blocks = [passage_block(claim.sentence, []) if is_code else section(plain(sentence))]
    remarks = [
        f"⚠ {claim.problem}" if claim.problem else "",
        "Supported" if claim.verdict == "supported" else "",
        "Only figures and wording were compared." if is_judged and not claim.verdict else "",
        claim.corrected_from and f"Corrected. The draft said: {claim.corrected_from}",
    ]
    if shown := [plain(remark, 600) for remark in remarks if remark]:
        blocks.append(context(*shown))
    for at, passage in enumerate(claim.passages[:MOST_PASSAGES]):
        spans = [(quote.start, quote.end) for quote in claim.quotes if quote.passage == at]
        name = SEPARATOR.join(filter(None, [passage["title"], location_of(passage)]))
        source = mrkdwn(linked(name, passage.get("link") or passage["url"]))
        text = passage_block(passage["text"], spans, is_code=passage.get("kind") == "code")
        blocks += [text, context(source, plain(_origin(passage)))]
    return blocks


def _origin(passage: Passage) -> str:
    if editor := passage.get("edited_by"):
        return f"edited by {editor}: not the source's words"
    if passage.get("from_image"):
        return "read from an image by a model, which can misread: open it to compare"
    return ORIGINS.get(passage["origin"], "from the source")
