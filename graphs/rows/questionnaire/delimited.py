"""A CSV as a grid. It is written back with its own encoding, separator and line ends."""

import codecs
import csv
import io
import re
from collections.abc import Mapping

from graphs.reading.encoding import encoding_of
from graphs.reading.sheets.cells import escape_formula
from graphs.reading.sheets.delimited import read_delimited, split_separator
from graphs.rows.questionnaire.grid import Edits, Grid, padded
from graphs.text.unicode import storable

_NAME = "Table 1"
_NUMBER = re.compile(r"-\d+([.,]\d+)?")


def read(name: str, data: bytes) -> list[Grid]:
    text = data.decode(_encoding(data), "replace").removeprefix("\ufeff")
    read_delimited(text)  # refuses a quotation that never ends, and a table past the limits
    rows = _rows(*split_separator(text))
    return [Grid(_NAME, padded([[cell.strip() for cell in row] for row in rows]))]


def write(data: bytes, edits: Mapping[str, Edits]) -> bytes:
    encoding = _encoding(data)
    text = data.decode(encoding, "replace")
    separator, body = split_separator(text.removeprefix("\ufeff"))
    cells = edits[_NAME].with_notes()
    rows = padded(_rows(separator, body), max(column for _, column in cells) + 1)
    for (row, column), value in cells.items():
        rows[row][column] = value if _NUMBER.fullmatch(value) else escape_formula(storable(value))

    line_end = re.search(r"\r\n?|\n", re.sub(r'"[^"]*"', "", body))
    is_all_quoted = re.match(r'(?:"[^"]*".?)+[\r\n]', body)
    csv.writer(
        written := io.StringIO(),
        delimiter=separator or ",",
        lineterminator=line_end[0] if line_end else "\r\n",
        quoting=csv.QUOTE_ALL if is_all_quoted else csv.QUOTE_MINIMAL,
    ).writerows(rows)
    filled = text.removesuffix(body) + written.getvalue()
    try:
        return filled.encode(encoding)
    except UnicodeEncodeError:  # better than "?" in an answer
        return filled.encode("utf-8-sig")


def _rows(separator: str, body: str) -> list[list[str]]:
    if separator == "," and not re.search(r"\A.*,|,(?! +\S)", body):
        separator = ""  # a plain list, whose commas are those of its sentences
    lines = io.StringIO(body, newline="")
    is_spaced = f'{separator} "' in body  # otherwise a cell's leading spaces are its own
    return list(csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=is_spaced))


def _encoding(data: bytes) -> str:
    """Return an encoding that leaves any byte-order mark in the text, to be written back."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    if data.startswith(codecs.BOM_UTF8) or (data.isascii() and b"\0" not in data):
        return "utf-8"
    return marks.get(data[:2]) or encoding_of(data)
