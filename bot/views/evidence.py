"""Each claim beside its passage, word for word, with the words that decided it marked."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.views import exports
from bot.views.blocks import (
    MENU,
    Block,
    View,
    actions,
    button,
    code,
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
from graphs.events import Answer, Change, Claim
from graphs.evidence import SEPARATOR, Passage
from graphs.sources.citations import as_read, location_of
from graphs.text.phrases import shorten

CLAIMS_PER_PAGE = 6
MOST_PASSAGES = 6
MOST_OPTIONS = 100
PAGE_CHARS = 40_000
LIMITS = (
    "Code compared each sentence's figures and wording with its passage. "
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
    "memory": "someone asked me to remember this",
}
VERDICTS = {
    "supported": "Supported",
    "absent": "This was searched for, and the best results do not have it.",
    "general": "General knowledge, which no source here gives.",
}
_BOLD = re.compile(r"(?<!\w)\*\*(\S[^*\n]*)\*\*")


def view(answer: Answer, turn: str, page: int, effort: str = "") -> View:
    """`effort` says how many searches and seconds the answer took."""
    # A correction is shown with its claim, if it became one.
    corrected = {claim.corrected_from for claim in answer.claims}
    changes = [one for one in answer.changes if not (one.after and one.before in corrected)]
    pages = list(_pages([*changes, *answer.claims]))
    entries = pages[min(page, len(pages) - 1)] if pages else []
    is_judged = bool(answer.changes) or any(claim.verdict for claim in answer.claims)
    reasons = {change.before: change.reason for change in answer.changes}
    blocks: list[Block] = []
    for entry in entries:
        shown = _change(entry) if isinstance(entry, Change) else _claim(entry, is_judged, reasons)
        if isinstance(entry, Claim) and entry.origin:
            about = f"{turn}@{answer.claims.index(entry)}"
            shown.append(actions(button("How this was made", "step.origin", about)))
        blocks += [divider(), *shown]
    limits = context(plain(JUDGED_LIMITS if is_judged else LIMITS))
    controls = [*pager("evidence", turn, page, len(pages)), actions(*exports.buttons(answer, turn))]
    working = [code(shorten("\n".join(answer.calculations), 3000))] if answer.calculations else []
    making = [context(plain(line, 1200)) for line in (effort, "\n".join(answer.details)) if line]
    opening = [limits, *making, *([] if page else working)]
    return modal("Evidence", [*opening, *_contents(pages, turn), *blocks, *controls])


def _contents(pages: Sequence[Sequence[Claim | Change]], turn: str) -> list[Block]:
    """A menu of the pages by their first claims, since a job may have hundreds."""
    options = [
        {"text": plain(entries[0].sentence, 75), "value": f"evidence {turn}@{number}"}
        for number, entries in list(enumerate(pages))[:: len(pages) // MOST_OPTIONS + 1]
        if isinstance(entries[0], Claim)
    ]
    menu = {"type": "static_select", "action_id": MENU, "placeholder": plain("Go to")}
    return [actions(menu | {"options": options})] if len(options) > 3 else []


def _pages(entries: Sequence[Claim | Change]) -> Iterator[list[Claim | Change]]:
    page: list[Claim | Change] = []
    used = 0
    for entry in entries:
        passages = entry.passages[:MOST_PASSAGES] if isinstance(entry, Claim) else []
        size = sum(min(len(one["text"]), PASSAGE_CHARS) for one in passages)
        if len(page) == CLAIMS_PER_PAGE or (page and used + size > PAGE_CHARS):
            yield page
            page, used = [], 0
        page.append(entry)
        used += size
    if page:
        yield page


def _statement(text: str) -> Block:
    is_code = text.startswith(("```", "~~~"))
    return passage_block(text, []) if is_code else section(plain(_BOLD.sub(r"\1", text)))


def _change(change: Change) -> list[Block]:
    if not change.after:
        removed = _statement(change.before)
        return [context(plain(f"Removed from the draft. {change.reason}", 600)), removed]
    return [_statement(change.after), context(plain(_was(change.before, change.reason), 1200))]


def _was(before: str, reason: str) -> str:
    return f"Corrected. The draft said: {before}\n{reason}".strip()


def _claim(claim: Claim, is_judged: bool, reasons: Mapping[str, str]) -> list[Block]:
    blocks, before = [_statement(claim.sentence)], claim.corrected_from
    remarks = [
        f"⚠ {claim.problem}" if claim.problem else "",
        VERDICTS.get(claim.verdict or "", ""),
        claim.in_image and f"The judge saw in the image: “{claim.in_image}”",
        "Only figures and wording were compared." if is_judged and not claim.verdict else "",
        before and _was(before, reasons.get(before, "")),
    ]
    if shown := [plain(remark, 1200) for remark in remarks if remark]:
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
    if when := as_read(passage):
        return f"{ORIGINS[passage['origin']]}, {when}"
    if passage.get("from_image"):
        return "read from an image by a model, which can misread: open it to compare"
    return ORIGINS.get(passage["origin"], "from the source")
