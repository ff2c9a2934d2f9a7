"""Each claim beside its passage, word for word, with the words that decided it marked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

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
from graphs.check.statements import CELL
from graphs.events import Answer, Change, Claim
from graphs.evidence import SEPARATOR, Passage
from graphs.sources.citations import as_read, location_of
from graphs.text.phrases import shorten
from graphs.text.sentences import Span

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


PASSAGE_CHARS = 4000

_RULE = re.compile(r"[ |:-]*-[ |:-]*")
_FENCED = re.compile(r"^ *(`{3,}|~{3,}).*\n((?s:.*?))\n *\1 *$", re.MULTILINE)
_TABLE = re.compile(r"^ *\|.*(?:\n *\|.*)+", re.MULTILINE)


def passage_block(text: str, marked: list[Span], *, is_code: bool = False) -> Block:
    """Prose as a quotation, and code and tables in monospace. Nothing in it is parsed."""
    text, marked = _around(text, marked)
    laid_out = sorted([*_FENCED.finditer(text), *_TABLE.finditer(text)], key=re.Match.start)
    if is_code and not _FENCED.search(text):
        return _block([_part("preformatted", _spans(text, 0, len(text), marked))])

    parts, done = [], 0
    for match in (*laid_out, None):
        if match and match.start() < done:
            continue  # a table inside a code block
        end = match.start() if match else len(text)
        if text[done:end].strip():
            parts.append(_part("quote", _spans(text, *_stripped(text, done, end), marked)))
        if match:
            is_table = match.re is _TABLE
            spans = _table(match, marked) if is_table else _spans(text, *match.span(2), marked)
            parts.append(_part("preformatted", spans))
            done = match.end()
    return _block(parts or [_part("quote", [])])


def _around(text: str, marked: list[Span]) -> tuple[str, list[Span]]:
    """The part of a very long passage in which the first marked words are."""
    if len(text) <= PASSAGE_CHARS:
        return text, marked
    start = max(0, min(marked, default=(0, 0))[0] - PASSAGE_CHARS // 4)
    opening, closing = "… " * bool(start), " …" * (start + PASSAGE_CHARS < len(text))
    shift = len(opening) - start
    moved = [(first + shift, last + shift) for first, last in marked]
    return opening + text[start : start + PASSAGE_CHARS] + closing, moved


def _table(table: re.Match[str], marked: list[Span]) -> list[Block]:
    """A Markdown table with its columns lined up."""
    text, at = table.string, table.start()
    rows = []
    for line in table[0].split("\n"):
        if not _RULE.fullmatch(line):
            cells = CELL.finditer(text, *_stripped(text, at, at + len(line)))
            rows.append([_stripped(text, *cell.span()) for cell in cells])
        at += len(line) + 1
    widths: dict[int, int] = {}
    for row in rows:
        for column, (start, end) in enumerate(row):
            widths[column] = max(widths.get(column, 0), min(end - start, 30))
    spans = []
    for row in rows:
        for column, (start, end) in enumerate(row):
            gap = " " * (widths[column] - (end - start)) + " | " if column + 1 < len(row) else "\n"
            spans += [*_spans(text, start, end, marked), {"type": "text", "text": gap}]
    return spans[:-1]


def _spans(text: str, start: int, end: int, marked: list[Span]) -> list[Block]:
    cuts = sorted({start, end, *(at for span in marked for at in span if start < at < end)})
    return [
        {"type": "text", "text": text[first:last]}
        | ({"style": {"bold": True}} if any(a <= first < b for a, b in marked) else {})
        for first, last in pairwise(cuts)
    ]


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    first = end - len(piece.lstrip())
    return first, first + len(piece.strip())


def _part(kind: str, spans: list[Block]) -> Block:
    joined = [
        {**run[0], "text": "".join(span["text"] for span in run)}
        for run in (list(group) for _, group in groupby(spans, lambda span: "style" in span))
    ]
    return {"type": f"rich_text_{kind}", "elements": joined or [{"type": "text", "text": " "}]}


def _block(parts: list[Block]) -> Block:
    return {"type": "rich_text", "elements": parts}
