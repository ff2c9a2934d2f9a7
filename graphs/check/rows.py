"""Words a quotation from a table so that it can be read without the table."""

import re
from itertools import zip_longest

from graphs.check.citations.draft import TABLE
from graphs.text import row_cells


def quoted_lines(text: str, start: int, end: int) -> list[str]:
    """That part of the text. Each table row in it is whole, with a heading before each cell."""
    lines, done = [], start
    # A quotation ends at its last word, even in a caption such as "Budget (EUR thousands)".
    end += text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end)
    for table in TABLE.finditer(text):
        if table.start() < end and start < table.end():
            header, _, *rows = re.compile(".+").finditer(text, *table.span())
            lines.append(text[done : table.start()])
            lines += (
                _with_headings(row[0], header[0])
                for row in rows
                if row.start() < end and start < row.end()
            )
            done = table.end()
    return [line for line in (*lines, text[done:end]) if line.strip()]


def _with_headings(row: str, header: str) -> str:
    pairs = zip_longest(row_cells(header), row_cells(row), fillvalue="")
    return " · ".join(f"{heading}: {cell}" if heading else cell for heading, cell in pairs if cell)
