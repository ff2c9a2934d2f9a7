"""Each claim beside its passage, word for word, with the words that decided it marked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from bot.views.answer import export_buttons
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
    option,
    pager,
    plain,
    rich_part,
    rich_text,
    section,
    span,
)
from graphs.events import Answer, Change, Claim
from graphs.evidence import SEPARATOR, Passage
from graphs.sources.citations import as_read, location_of
from graphs.text.phrases import shorten
from graphs.text.rows import row_cells
from graphs.text.sentences import Span

CLAIMS_PER_PAGE = 6
MOST_PASSAGES = 6
MOST_OPTIONS = 100
PASSAGE_CHARS = 4000
WIDEST_COLUMN = 30
PAGE_CHARS = 40_000
PAGE_BLOCKS = 90  # of a modal's 100. The rest are for the notes above and the controls below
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
_RULE = re.compile(r"[ |:-]*-[ |:-]*")
_FENCED = re.compile(r"^ *(`{3,}|~{3,}).*\n((?s:.*?))\n *\1 *$", re.MULTILINE)
_TABLE = re.compile(r"^ *\|.*(?:\n *\|.*)+", re.MULTILINE)


class _Run(NamedTuple):
    text: str
    is_bold: bool


def view(answer: Answer, turn: str, page: int, effort: str = "") -> View:
    """Return a page of Evidence. `effort` says how many searches and seconds the answer took."""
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
    controls = [*pager("evidence", turn, page, len(pages)), actions(*export_buttons(answer, turn))]
    working = [code(shorten("\n".join(answer.calculations), 3000))] if answer.calculations else []
    making = [context(plain(line, 1200)) for line in (effort, "\n".join(answer.details)) if line]
    opening = [limits, *making, *([] if page else working)]
    return modal("Evidence", [*opening, *_contents(pages, turn), *blocks, *controls])


def _contents(pages: Sequence[Sequence[Claim | Change]], turn: str) -> list[Block]:
    """Return a menu of the pages by their first claims, since a job may have hundreds."""
    step = len(pages) // MOST_OPTIONS + 1
    options = [
        option(entries[0].sentence, f"evidence {turn}@{number}")
        for number, entries in list(enumerate(pages))[::step]
        if isinstance(entries[0], Claim)
    ]
    menu = {"type": "static_select", "action_id": MENU, "placeholder": plain("Go to")}
    return [actions(menu | {"options": options})] if len(options) > 3 else []


def _pages(entries: Sequence[Claim | Change]) -> Iterator[list[Claim | Change]]:
    page: list[Claim | Change] = []
    chars = blocks = 0
    for entry in entries:
        passages = entry.passages[:MOST_PASSAGES] if isinstance(entry, Claim) else []
        own_chars = sum(min(len(one["text"]), PASSAGE_CHARS) for one in passages)
        own_blocks = 4 + 2 * len(passages)  # at most, with its divider, remarks and button
        is_full = chars + own_chars > PAGE_CHARS or blocks + own_blocks > PAGE_BLOCKS
        if len(page) == CLAIMS_PER_PAGE or (page and is_full):
            yield page
            page, chars, blocks = [], 0, 0
        page.append(entry)
        chars += own_chars
        blocks += own_blocks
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
    """Return a claim with its passages. `reasons` says why each of the draft's was corrected."""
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


def passage_block(text: str, marked: list[Span], *, is_code: bool = False) -> Block:
    """Return a passage word for word, with the marked spans in bold.

    Prose is a quotation, and code and tables are in monospace.
    """
    text, marked = _around(text, marked)
    if is_code and not _FENCED.search(text):
        return rich_text(_part("preformatted", _runs(text, 0, len(text), marked)))

    def prose(start: int, end: int) -> list[Block]:
        piece = text[start:end]
        first = end - len(piece.lstrip())
        runs = _runs(text, first, first + len(piece.strip()), marked)
        return [_part("quote", runs)] if runs else []

    parts, done = [], 0
    for match in sorted([*_FENCED.finditer(text), *_TABLE.finditer(text)], key=re.Match.start):
        if match.start() < done:
            continue  # a table inside a code block
        runs = _table(match, marked) if match.re is _TABLE else _runs(text, *match.span(2), marked)
        parts += [*prose(done, match.start()), _part("preformatted", runs)]
        done = match.end()
    parts += prose(done, len(text))
    return rich_text(*parts or [rich_part("quote")])


def _around(text: str, marked: list[Span]) -> tuple[str, list[Span]]:
    """Cut a very long passage to the part with the first marked words, and move the marks."""
    if len(text) <= PASSAGE_CHARS:
        return text, marked
    start = max(0, min(marked, default=(0, 0))[0] - PASSAGE_CHARS // 4)
    opening = "… " if start else ""
    closing = " …" if start + PASSAGE_CHARS < len(text) else ""
    shift = len(opening) - start
    moved = [(first + shift, last + shift) for first, last in marked]
    return opening + text[start : start + PASSAGE_CHARS] + closing, moved


def _table(table: re.Match[str], marked: list[Span]) -> list[_Run]:
    """Return a Markdown table with its columns lined up, and without the rule under its header."""
    text, at = table.string, table.start()
    rows = []
    for number, line in enumerate(table[0].split("\n")):
        if not (number <= 1 and _RULE.fullmatch(line)):
            rows.append(list(_cell_spans(line, at)))
        at += len(line) + 1
    widths: dict[int, int] = {}
    for row in rows:
        for column, (start, end) in enumerate(row):
            widths[column] = max(widths.get(column, 0), min(end - start, WIDEST_COLUMN))
    runs = []
    for row in rows:
        for column, (start, end) in enumerate(row):
            gap = " " * (widths[column] - (end - start)) + " | " if column + 1 < len(row) else "\n"
            runs += [*_runs(text, start, end, marked), _Run(gap, is_bold=False)]
    return runs[:-1]


def _cell_spans(row: str, offset: int) -> Iterator[Span]:
    """Yield where each cell stands in the passage, in which the row starts at `offset`."""
    end = 0
    for cell in row_cells(row):
        written = cell.replace("|", "\\|")
        start = row.index(written, end)
        end = start + len(written)
        yield offset + start, offset + end


def _runs(text: str, start: int, end: int, marked: list[Span]) -> list[_Run]:
    """Cut a stretch of the text wherever a mark begins or ends."""
    cuts = sorted({start, end, *(at for mark in marked for at in mark if start < at < end)})
    return [
        _Run(text[first:last], is_bold=any(a <= first < b for a, b in marked))
        for first, last in pairwise(cuts)
    ]


def _part(kind: str, runs: list[_Run]) -> Block:
    groups = groupby(runs, lambda run: run.is_bold)
    spans = (span("".join(run.text for run in alike), is_bold=bold) for bold, alike in groups)
    return rich_part(kind, *spans)
