"""Cuts a Markdown draft into statements, each with its citations."""

import re
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from graphs.check.tidy import without_links
from graphs.sources.citations import CODE, cited_numbers, find_citations, mask_code, may_be_index
from graphs.text.sentences import sentence_spans

TABLE = re.compile(
    r"^(?=[^\n]*\|).*+\n(?=[^\n]*\|)(?=[^\n]*-)[ \t|:-]++$(?:\n(?=[^\n]*\|).*+)*+", re.MULTILINE
)
CELL = re.compile(r"(?:\\.|[^|\\\n])+")
_LABEL_WORDS = 6  # a longer first cell says something itself
_ROW = re.compile(r"^ *\|.*", re.MULTILINE)
_LINK = re.compile(r"\[[^\[\]\n]{1,300}\]\([^\s]{1,2000}\)")
LEAD = re.compile(r"(?:\s*(?:[-*+•>]|#{1,6}|[*_]{0,2}\d{1,3}(?:\.\d{1,2})*[.)])(?:\s|\Z))*\s*")
_ORDINAL = re.compile(r"^\W*(?:Step|Part|Option|Phase|Section) \d\d?\b|^\| *\d\d? *\||\(\d\)")
_INLINE_CODE = re.compile(r"`[^`]*`")


@dataclass
class Citation:
    """A run of citations in a draft, such as `[1][3]`."""

    start: int
    end: int
    numbers: list[int]  # those that name a passage


@dataclass
class Statement:
    """A sentence, table cell or code block, and where it stands in its draft."""

    start: int
    end: int
    text: str  # as a reader would quote it: no bullet and no citations
    citations: list[Citation] = field(default_factory=list)
    kind: Literal["prose", "cell", "label", "code"] = "prose"  # a label names a row or column
    label: str = ""  # a cell's row and column
    row: tuple[int, ...] = ()  # the passages that a cell's row cites

    @staticmethod
    def citing(text: str, numbers: Iterable[int], label: str = "") -> "Statement":
        """Return a statement that stands in no draft. With a `label`, it is a table's cell."""
        citation = Citation(0, 0, list(dict.fromkeys(numbers)))
        return Statement(0, 0, text, [citation], "cell" if label else "prose", label)

    @property
    def labelled(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(n for citation in self.citations for n in citation.numbers))

    @property
    def wording(self) -> str:
        """Return what the rules compare: no code, addresses, emphasis or numbering."""
        if self.kind == "code":
            return ""
        text = _INLINE_CODE.sub(lambda code: re.sub(r"[\d`]", " ", code[0]), self.text)
        return _ORDINAL.sub(" ", without_links(text)).replace("*", "")


def statements_in(draft: str, passage_count: int) -> list[Statement]:
    """Return the draft's sentences, list items and table rows, as the rules take them."""
    citations = deque(
        Citation(*match.span(), numbers)
        for match in find_citations(draft)
        if (numbers := cited_numbers(match[0], passage_count)) or not may_be_index(match)
    )
    statements: list[Statement] = []
    for start, end in _spans(_outline(draft, citations)):
        own = []
        while citations and citations[0].start < end:
            own.append(citations.popleft())
        text = _text_between(draft, start, end, own)
        text = LEAD.sub("", text, count=1)
        if re.search(r"\w", text) or not statements:
            statements.append(Statement(start, end, text))
        statements[-1].citations += own  # a citation alone on its line cites backwards
    return statements


def _text_between(draft: str, start: int, end: int, citations: list[Citation]) -> str:
    """Return that part of the draft on one line, without the citations that are in it."""
    pieces = []
    for citation in citations:
        pieces.append(draft[start : citation.start].rstrip(" "))
        start = citation.end
    return " ".join(("".join(pieces) + draft[start:end]).split())


def _outline(draft: str, citations: deque[Citation]) -> str:
    """Return text of the same length in which no sentence ends in code, a link or a citation."""
    characters = list(_LINK.sub(lambda link: "X" * len(link[0]), mask_code(draft)))
    for citation in citations:
        length = citation.end - citation.start
        whole, rest = divmod(length, 3)
        characters[citation.start : citation.end] = f"[{'1' * (rest + 1)}]" + "[1]" * (whole - 1)
    return _ROW.sub(lambda row: re.sub(r"[.!?…。！？]", ",", row[0]), "".join(characters))


def _spans(outline: str) -> Iterator[tuple[int, int]]:
    """Yield the sentences' spans. A citation at the end of a line ends one too."""
    start = 0
    for line_end in re.finditer(r"(?<=\]) *\n|\Z", outline):
        for first, last in sentence_spans(outline[start : line_end.end()]):
            yield start + first, start + last
        start = line_end.end()


def statements_to_judge(draft: str, passage_count: int) -> list[Statement]:
    """Return the sentences, cells and code blocks in order. Each citation belongs to just one.

    A table's label is among them only to hold its citations: it is judged with its cells.
    """
    sentences = statements_in(draft, passage_count)
    citations = [citation for sentence in sentences for citation in sentence.citations]
    tables = list(TABLE.finditer(mask_code(draft)))
    prose = draft
    for table in tables:
        prose = prose[: table.start()] + "\n" * len(table[0]) + prose[table.end() :]
    if tables:
        sentences = statements_in(prose, passage_count)
    code = (
        Statement(*block.span(), block[0].strip(), kind="code")
        for block in CODE.finditer(draft)
        if block["block"]
    )
    cells = (cell for table in tables for cell in _cells(draft, table, citations))
    statements = sorted([*sentences, *code, *cells], key=lambda statement: statement.start)

    # A citation on a line or in a column of its own belongs to the statement before it.
    starts = [statement.start for statement in statements]
    for statement in statements:
        statement.citations = []
    for citation in citations if statements else ():
        statements[max(0, bisect_right(starts, citation.start) - 1)].citations.append(citation)
    return [statement for statement in statements if statement.text or statement.citations]


def keyed(statements: Iterable[Statement]) -> dict[str, Statement]:
    """Key statements by their text, so that a verdict outlasts a repair. Repeats are numbered."""
    seen: Counter[str] = Counter()
    by_key = {}
    for statement in statements:
        text = statement.labelled
        seen[text] += 1
        by_key[text if seen[text] == 1 else f"{text} ({seen[text]})"] = statement
    return by_key


def _cells(draft: str, table: re.Match[str], citations: list[Citation]) -> Iterator[Statement]:
    """Yield a table's cells, each labelled with its row and column."""
    header, _, *rows = (
        _row(draft, table.string, table.start() + line.start(), len(line[0]), citations)
        for line in re.finditer(r".+", table[0])
    )
    headings = [cell.text.strip("*") for cell in header]
    yield from (_as_label(cell) for cell in header if cell.citations)
    for row in filter(None, rows):
        cited = tuple(dict.fromkeys(n for cell in (*row, *header) for n in cell.cited))
        filled = [cell for cell in row[1:] if re.search(r"[^\s*_–—-]", cell.text)]
        if filled or row[0].text.startswith("**"):  # in bold and alone, it heads a group of rows
            _as_label(row[0])
        for column, cell in enumerate(row):
            heading = headings[column] if column < len(headings) else ""
            name = row[0].text.strip("*") if column else ""
            cell.label, cell.row = ", ".join(filter(None, [name, heading])), cited
            if cell in filled or (not column and (cell.citations or cell.kind == "cell")):
                yield cell


def _as_label(cell: Statement) -> Statement:
    """Mark a cell as a row's or column's name, unless it is long enough to say something."""
    if len(cell.text.split()) <= _LABEL_WORDS:
        cell.kind = "label"
    return cell


def _row(
    draft: str, masked: str, start: int, length: int, citations: list[Citation]
) -> list[Statement]:
    line = masked[start : start + length]
    first, last = start + length - len(line.lstrip()), start + len(line.rstrip())
    cells = []
    for cell in CELL.finditer(masked, first, last):
        begin = cell.end() - len(cell[0].lstrip())
        end = begin + len(cell[0].strip())
        own = [citation for citation in citations if begin <= citation.start < end]
        cells.append(Statement(begin, end, _text_between(draft, begin, end, own), own, "cell"))
    return cells
