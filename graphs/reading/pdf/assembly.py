"""Puts the pages of a PDF together as one text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

from graphs.reading import layout
from graphs.reading.grid import count_heading_rows, is_figure, write_table
from graphs.reading.layout import Document
from graphs.reading.pdf.columns import ColumnReader
from graphs.reading.pdf.figures import join_currencies
from graphs.reading.pdf.hyphens import Vocabulary
from graphs.reading.pdf.lines import columns_of, phrases_of
from graphs.reading.pdf.margins import repeats_heading, strip_margins
from graphs.reading.pdf.shapes import Drawing, PageTable, Part, Phrase
from graphs.reading.pdf.tables import ruled_tables
from graphs.text.sentences import sentence_spans

_SHORT_PAGES = 4
_PARTS_OF_A_COVER, _PARTS_ABOVE_A_TITLE = 10, 4
_FULL_PAGE_CHARS, _CENTRED_LINES_OF_A_FORM = 1000, 7
_UNFINISHED = re.compile(r"(?:[^\W_]|[,‐–-])\Z")


def assemble(drawings: list[Drawing]) -> Document:
    """Return the text of the pages, with the title if the first page shows one."""
    for drawing in drawings:
        drawing.words = join_currencies(drawing.words)
    printed = [phrases_of(drawing.words) for drawing in drawings]
    body_size, is_typewritten = _body_type(chain.from_iterable(printed))
    vocabulary = Vocabulary(phrase.text for phrase in chain.from_iterable(printed))
    found = [ruled_tables(drawing.words, drawing.rules, vocabulary) for drawing in drawings]
    phrases = [
        phrases_of(outside) if tables else own
        for (tables, outside), own in zip(found, printed, strict=True)
    ]
    margins = strip_margins(phrases, [drawing.height for drawing in drawings], body_size)

    reader = ColumnReader(body_size, vocabulary, has_code=not is_typewritten)
    pages: list[list[Part]] = []
    last: Part | None = None
    for (tables, _), own, drawing in zip(found, phrases, drawings, strict=True):
        pages.append([])
        for column, its_tables in _with_tables(columns_of(own), tables):
            parts = reader.read(column, its_tables, drawing.rules)
            if last and parts:
                _carry_over(last, parts[0], vocabulary)
            pages[-1] += parts
            body = [p for p in parts if p.grid or (p.text and not 0 < p.size < 0.92 * body_size)]
            last = body[-1] if body else last  # not a footnote
    _demote_bylines(pages)
    headings = {part.text for page in pages for part in page if part.kind == "heading"}
    for page, drawing, margin in zip(pages, drawings, margins, strict=True):
        facts = [text for text in margin if not repeats_heading(text, headings)]
        page += [Part("aside", text) for text in [*drawing.asides, *facts]]
    return Document("" if _is_a_form(phrases[0]) else _title(pages), _written(pages))


def _body_type(phrases: Iterable[Phrase]) -> tuple[float, bool]:
    """Return the size of most of the text, and whether nearly all of it is typewritten."""
    sizes: Counter[float] = Counter()
    typewritten = 0
    for phrase in phrases:
        sizes[round(phrase.size, 1)] += len(phrase.text)
        if phrase.mono:
            typewritten += len(phrase.text)
    size = sizes.most_common(1)[0][0] if sizes else 10
    return size, typewritten >= 0.85 * sizes.total()


def _title(pages: list[list[Part]]) -> str:
    """Return the heading near the top of the first page, if no other is in type as large."""
    headings = [part for page in pages for part in page if part.kind == "heading"]
    opening = pages[0] if len(pages[0]) <= _PARTS_OF_A_COVER else pages[0][:_PARTS_ABOVE_A_TITLE]
    title = max((p for p in opening if p.kind == "heading"), key=lambda p: p.size, default=None)
    if not title or (title.text.isupper() and " " not in title.text):  # a stamp, such as DRAFT
        return ""
    rivals = (part for part in headings if part.text != title.text)
    return "" if any(part.size > 0.95 * title.size for part in rivals) else title.text


def _is_a_form(page: list[Phrase]) -> bool:
    """Return True for a full page with many centred lines, whose largest words are no title."""
    if sum(len(phrase.text) for phrase in page) < _FULL_PAGE_CHARS:
        return False
    left, right = min(p.left for p in page), max(p.right for p in page)
    inset = [(p.left - left, right - p.right) for p in page]
    centred = sum(abs(a - b) < 0.05 * (right - left) < a for a, b in inset)
    return centred >= _CENTRED_LINES_OF_A_FORM


def _with_tables(
    columns: list[list[Phrase]], tables: list[PageTable]
) -> list[tuple[list[Phrase], list[PageTable]]]:
    """Pair each column with its tables. A table goes to the one with text nearest above it."""
    paired: list[tuple[list[Phrase], list[PageTable]]] = [
        (column, []) for column in columns or [[]]
    ]
    for table in tables:
        above = [
            (phrase.y, index)
            for index, column in enumerate(columns)
            for phrase in column
            if phrase.y < table.box.top and phrase.left < table.box.right
            if phrase.right > table.box.left
        ]
        paired[max(above, default=(0, 0))[1]][1].append(table)
    return paired


def _carry_over(last: Part, first: Part, vocabulary: Vocabulary) -> None:
    """Mend a table or a sentence that the end of a column or a page broke."""
    if last.kind == first.kind == "table" and len(last.grid[0]) == len(first.grid[0]):
        _repeat_headings(last, first)
    elif last.kind == first.kind == "prose" and abs(last.size - first.size) < 0.5:
        _finish_sentence(last, first, vocabulary)


def _repeat_headings(last: Part, first: Part) -> None:
    """Give the rest of a table the headings of its start, unless it has its own."""
    headings, opening = ([cell.text for cell in part.grid[0]] for part in (last, first))
    has_own = first.heading_rows or opening == headings
    is_like_a_row = list(map(is_figure, opening)) == [is_figure(c.text) for c in last.grid[-1]]
    if not has_own and (is_like_a_row or first.heading_rows == 0):
        count = count_heading_rows(last.grid) if last.heading_rows is None else last.heading_rows
        first.grid[:0], first.heading_rows = last.grid[:count], count


def _finish_sentence(last: Part, first: Part, vocabulary: Vocabulary) -> None:
    """Move the end of a broken sentence back to the paragraph in which it starts."""
    line, _, below = first.text.partition("\n")
    is_long = len(last.text.rpartition("\n")[2]) > 40
    if is_long and _UNFINISHED.search(last.text[-1]) and not re.match(r"\W|\d+[.)] ", line):
        end = next(sentence_spans(line))[1]
        if line[0].islower() or line[:end].endswith("."):
            last.text = vocabulary.join([last.text, line[:end]])
            first.text = f"{line[end:]}\n{below}".strip()


def _demote_bylines(pages: list[list[Part]]) -> None:
    """Make prose of the lines under a long document's title whose size no later heading has."""
    if len(pages) <= _SHORT_PAGES:
        return
    used_later = {part.size for page in pages[1:] for part in page if part.kind == "heading"}
    opening = [part for part in pages[0] if part.kind == "heading"]
    for part in opening:
        if part.size not in used_later and part.size < max(other.size for other in opening):
            part.kind = "prose"


def _written(pages: list[list[Part]]) -> str:
    sizes = sorted({part.size for page in pages for part in page if part.kind == "heading"})
    blocks = []
    for number, page in enumerate(pages, 1):
        if len(pages) > 1:
            blocks.append(layout.marker("page", number))
        for part in page:
            if part.kind == "heading":
                blocks.append(layout.heading(_level(part.size, sizes), part.text))
            elif part.kind == "table":
                blocks.append(write_table(part.grid, part.heading_rows))
            elif part.kind == "code":
                blocks.append(layout.fenced(part.text))
            else:
                blocks.append(layout.paragraph(part.text))
    return layout.join_blocks(blocks)


def _level(size: float, sizes: list[float]) -> int:
    """Return the heading level of a type size. The many sizes of a cover share the first level."""
    return max(1, min(len(sizes), 6) - sizes.index(size))
