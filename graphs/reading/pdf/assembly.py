"""Puts the pages of a PDF together as one text, without running headers and page numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain

from graphs.reading import layout
from graphs.reading.grid import count_heading_rows, is_figure, write_table
from graphs.reading.layout import Document
from graphs.reading.pdf.columns import ColumnReader
from graphs.reading.pdf.figures import join_currencies
from graphs.reading.pdf.hyphens import Vocabulary
from graphs.reading.pdf.lines import columns_of, phrases_of, rows_of
from graphs.reading.pdf.shapes import Drawing, Part, Phrase, Row, Table
from graphs.reading.pdf.tables import ruled_tables
from graphs.text.sentences import sentence_spans

_SHORT_PAGES = 4
_PARTS_OF_A_COVER, _PARTS_ABOVE_A_TITLE = 10, 4
_FULL_PAGE_CHARS, _CENTRED_LINES_OF_A_FORM = 1000, 7
_UNFINISHED = re.compile(r"(?:[^\W_]|[,‐–-])\Z")

_MARGIN = 0.14  # of the page's height
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?:page|seite|p\.) ?)?(\d{1,4}|[ivx]{1,5})(?: ?(?:of|/|von) ?\d+)?[-–— ]*", re.I
)
_CHAPTER = re.compile(r"\A(?:chapter|appendix|section|part) ", re.I)

Key = tuple[int, str | int]  # a height on the page, and the words or the numbering found there


def assemble(drawings: list[Drawing]) -> Document:
    """The text, and the title if the first page shows one."""
    for drawing in drawings:
        drawing.words = join_currencies(drawing.words)
    printed = [phrases_of(drawing.words) for drawing in drawings]
    sizes: Counter[float] = Counter()
    typewritten = 0
    for phrase in chain.from_iterable(printed):
        sizes[round(phrase.size, 1)] += len(phrase.text)
        typewritten += len(phrase.text) * phrase.mono
    body_size = sizes.most_common(1)[0][0] if sizes else 10
    vocabulary = Vocabulary(phrase.text for phrase in chain.from_iterable(printed))
    found = [ruled_tables(drawing.words, drawing.rules, vocabulary) for drawing in drawings]
    phrases = [
        phrases_of(outside) if tables else own
        for (tables, outside), own in zip(found, printed, strict=True)
    ]
    margins = strip_margins(phrases, [drawing.height for drawing in drawings], body_size)

    reader = ColumnReader(body_size, vocabulary, has_code=typewritten < 0.85 * sizes.total())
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


def _title(pages: list[list[Part]]) -> str:
    """The heading near the top of the first page whose type no other heading matches."""
    headings = [part for page in pages for part in page if part.kind == "heading"]
    opening = pages[0] if len(pages[0]) <= _PARTS_OF_A_COVER else pages[0][:_PARTS_ABOVE_A_TITLE]
    title = max((p for p in opening if p.kind == "heading"), key=lambda p: p.size, default=None)
    if not title or (title.text.isupper() and " " not in title.text):  # a stamp, such as DRAFT
        return ""
    rivals = (part for part in headings if part.text != title.text)
    return "" if any(part.size > 0.95 * title.size for part in rivals) else title.text


def _is_a_form(page: list[Phrase]) -> bool:
    """A full page with many centred lines, whose largest words name the form or its issuer."""
    if sum(len(phrase.text) for phrase in page) < _FULL_PAGE_CHARS:
        return False
    left, right = min(p.left for p in page), max(p.right for p in page)
    inset = [(p.left - left, right - p.right) for p in page]
    centred = sum(abs(a - b) < 0.05 * (right - left) < a for a, b in inset)
    return centred >= _CENTRED_LINES_OF_A_FORM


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
        count = count_heading_rows(last.grid) if last.heading_rows is None else last.heading_rows
        if not has_own and (is_like_a_row or first.heading_rows == 0):
            first.grid[:0], first.heading_rows = last.grid[:count], count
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


def strip_margins(
    pages: list[list[Phrase]], heights: list[float], body_size: float
) -> list[list[str]]:
    """Removes them from `pages`. Returns each page's that are new, since one may hold a fact."""
    candidates = [
        [(row, set(_keys(row, number))) for row in _margin_rows(page, height, body_size)]
        for number, (page, height) in enumerate(zip(pages, heights, strict=True), 1)
    ]
    counts = Counter(key for rows in candidates for _, keys in rows for key in keys)
    seen: set[str] = set()
    kept: list[list[str]] = []
    for number, (page, rows) in enumerate(zip(pages, candidates, strict=True), 1):
        kept.append([])
        for row, keys in rows:
            text = " ".join(phrase.text for phrase in row)
            bare = _PAGE_NUMBER.fullmatch(text)
            repeats = max(counts[key] for key in keys) >= (2 if len(pages) < 5 else 3)
            if not repeats and not (bare and bare[1].strip("ivx") in ("", str(number))):
                continue
            gone = {id(word) for phrase in row for word in phrase.words}
            page[:] = [phrase for phrase in page if id(phrase.words[0]) not in gone]
            text = " ".join(p.text for p in row if not _is_page_number(p, number, counts))
            if text and not bare and (words := re.sub(r"[\d\s]+", "", text)) not in seen:
                seen.add(words)
                kept[-1].append(text)
    return kept


def repeats_heading(text: str, headings: Collection[str]) -> bool:
    """Whether a running header only names a chapter, and so holds no fact."""
    named = _words(_CHAPTER.sub("", text))
    return any(f" {_words(heading)}".endswith(f" {named}") for heading in headings)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _is_page_number(phrase: Phrase, page: int, counts: Counter[Key]) -> bool:
    is_number = re.fullmatch(r"[0-9]{1,4}", phrase.text)
    return bool(is_number) and counts[round(phrase.y / 4), int(phrase.text) - page] >= 2


def _margin_rows(page: list[Phrase], height: float, body_size: float) -> Iterator[Row]:
    """Up to two lines at either end of the page that stand apart from its body."""
    rows = rows_of(page)
    if len(rows) > 1 and rows[-1][0].y < (1 - _MARGIN) * height and len(rows[-1]) == 1:
        is_apart = rows[-1][0].y - rows[-2][0].y > 1.9 * body_size
        if is_apart and rows[-1][0].text.isdecimal():  # a printed web page may end early
            yield rows[-1]
    for from_edge in (rows, rows[::-1]):
        for count in (1, 2):
            outer, inner = from_edge[:count], from_edge[count : count + 1]
            if not inner or _MARGIN * height < outer[-1][0].y < (1 - _MARGIN) * height:
                break
            if abs(inner[0][0].y - outer[-1][0].y) > 1.9 * body_size:
                # The headings of a table are repeated too, and line up with the row below.
                is_table = len(outer[-1]) == len(inner[0]) > 1 and all(
                    a.left < b.right and b.left < a.right
                    for a, b in zip(outer[-1], inner[0], strict=True)
                )
                yield from (r for r in outer if r[0].size < 1.15 * body_size and not is_table)
                break


def _keys(row: Row, page: int) -> Iterator[Key]:
    text, height = " ".join(phrase.text for phrase in row), round(row[0].y / 4)
    yield height, "i" if re.fullmatch("[ivx]+", text) else text
    for number in re.findall(r"(?<![\w.,])\d{1,4}(?![\w.,])", text):
        if abs(int(number) - page) < 50 or number == text:
            yield 0 if number == text else height, int(number) - page
