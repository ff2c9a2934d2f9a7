"""Puts the pages of a PDF together as one text."""

import re
from collections import Counter

from graphs.reading import layout
from graphs.reading.grid import is_figure, write_table
from graphs.reading.pdf_layout.hyphens import Vocabulary
from graphs.reading.pdf_layout.lines import columns_of, phrases_of
from graphs.reading.pdf_layout.margins import repeats_heading, strip_margins
from graphs.reading.pdf_layout.parts import ColumnReader
from graphs.reading.pdf_layout.shapes import Drawing, Part, Phrase, Table
from graphs.reading.pdf_layout.tables import ruled_tables
from graphs.reading.sentences import sentence_spans

_SHORT_PAGES = 4
_UNFINISHED = re.compile(r"(?:[^\W_]|[,‐–-])\Z")


def assemble(drawings: list[Drawing]) -> str:
    sizes: Counter[float] = Counter()
    typewritten = 0
    for word in (word for drawing in drawings for word in drawing.words):
        sizes[round(word.size, 1)] += len(word.text)
        typewritten += len(word.text) * word.mono
    body_size = sizes.most_common(1)[0][0] if sizes else 10
    vocabulary = Vocabulary(p.text for drawing in drawings for p in phrases_of(drawing.words))
    found = [ruled_tables(drawing.words, drawing.rules, vocabulary) for drawing in drawings]
    phrases = [phrases_of(words) for _, words in found]
    margins = strip_margins(phrases, [drawing.height for drawing in drawings], body_size)

    reader = ColumnReader(body_size, vocabulary, has_code=typewritten < 0.85 * sizes.total())
    pages: list[list[Part]] = []
    last: Part | None = None
    for (tables, _), own in zip(found, phrases, strict=True):
        pages.append([])
        for column, its_tables in _with_tables(columns_of(own), tables):
            parts = reader.read(column, its_tables)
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
    return _written(pages)


def _with_tables(
    columns: list[list[Phrase]], tables: list[Table]
) -> list[tuple[list[Phrase], list[Table]]]:
    """Each table goes to the column whose text is nearest above it."""
    paired: list[tuple[list[Phrase], list[Table]]] = [(column, []) for column in columns or [[]]]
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
    """Mends a sentence or a table that the end of a column or a page broke."""
    if last.kind == first.kind == "table" and len(last.grid[0]) == len(first.grid[0]):
        headings, opening = ([cell.text for cell in part.grid[0]] for part in (last, first))
        has_own = first.heading_rows or opening == headings
        is_like_a_row = list(map(is_figure, opening)) == [is_figure(c.text) for c in last.grid[-1]]
        if not has_own and is_like_a_row:
            first.grid.insert(0, last.grid[0])
            first.heading_rows = last.heading_rows
    elif last.kind == first.kind == "prose" and abs(last.size - first.size) < 0.5:
        line, _, below = first.text.partition("\n")
        is_long = len(last.text.rpartition("\n")[2]) > 40
        if is_long and _UNFINISHED.search(last.text[-1]) and not re.match(r"\W|\d+[.)] ", line):
            end = next(sentence_spans(line))[1]
            if line[0].islower() or line[:end].endswith("."):
                last.text = vocabulary.join([last.text, line[:end]])
                first.text = f"{line[end:]}\n{below}".strip()


def _demote_bylines(pages: list[list[Part]]) -> None:
    """Under the title of a long document, large type of a size used nowhere else is no heading."""
    used_later = {part.size for page in pages[1:] for part in page if part.kind == "heading"}
    opening = [part for part in pages[0] if part.kind == "heading"]
    for part in opening if len(pages) > _SHORT_PAGES else ():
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
    """Larger type is a higher level. A cover's many sizes share the first."""
    return max(1, min(len(sizes), 6) - sizes.index(size))
