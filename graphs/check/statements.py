"""Cuts a draft into what the judge rules on: sentences, table cells and code blocks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from graphs.check.citations.draft import TABLE, Citation, Statement, statements_in, text_between
from graphs.sources.citations import CODE, mask_code

CELL = re.compile(r"(?:\\.|[^|\\\n])+")
_LABEL_WORDS = 6  # a longer first cell says something itself


def statements_to_judge(draft: str, passage_count: int) -> list[Statement]:
    """The statements in order. Each of the draft's citations belongs to exactly one.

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

    # One on a line of its own, or in a column of its own, cites what comes before it.
    starts = [statement.start for statement in statements]
    for statement in statements:
        statement.citations = []
    for citation in citations if statements else ():
        statements[max(0, bisect_right(starts, citation.start) - 1)].citations.append(citation)
    return [statement for statement in statements if statement.text or statement.citations]


def keyed(statements: Iterable[Statement]) -> dict[str, Statement]:
    """By their text, so that a verdict outlasts changes elsewhere. Repeats are numbered."""
    seen: Counter[str] = Counter()
    by_key = {}
    for statement in statements:
        text = statement.labelled
        seen[text] += 1
        by_key[text if seen[text] == 1 else f"{text} ({seen[text]})"] = statement
    return by_key


def _cells(draft: str, table: re.Match[str], citations: list[Citation]) -> Iterator[Statement]:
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
        cells.append(Statement(begin, end, text_between(draft, begin, end, own), own, "cell"))
    return cells
