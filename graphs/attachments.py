"""Turns an attached file into text and tables. Workers import this, so it stays light."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from graphs.errors import Failure
from graphs.reading.documents import collection_paused, read_document
from graphs.reading.encoding import decode
from graphs.reading.errors import NoTextLayer
from graphs.reading.formats import TABLES, is_pdf, suffix_of
from graphs.reading.layout import PageImage, marker, tidy
from graphs.reading.office.package import workbook_format
from graphs.reading.sheets.table import Table, pack

if TYPE_CHECKING:
    from graphs.reading.sheets.sheet import Sheet

_TEXT_CELLS = 20_000  # of a workbook; a query reaches the rest
_IMAGE_START = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0{4}"
    rb"|\0\0..ftyp(?:avi[fs]|he[iv][cxms]|m[is]f1)"
)
_IMAGE_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?|hei[cf])$", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    """A file in a thread, as text, with the tables that can be queried."""

    id: str
    name: str
    url: str
    text: str
    layout: str = ""  # a sketch of its tables, if it has any
    sheets: Mapping[str, str] = field(default_factory=dict, hash=False)  # CSV, before release 0.2
    doubt: str = ""  # what was left out, for whoever sent it; not stored
    images: tuple[PageImage, ...] = field(default=(), compare=False, repr=False)  # yet to be read
    made_for: tuple[str, ...] = ()  # if Footnote made it: the audiences whose sources it drew on
    # These two are stored, but `attached` does not load them.
    tables: bytes = field(default=b"", compare=False, repr=False)  # see `sheets.table.pack`
    original: bytes = field(default=b"", compare=False, repr=False)  # to read again, or fill in

    @property
    def has_images(self) -> bool:
        """Return True if a model read some of the text from images."""
        return marker("image") in self.text


def read_attachment(id: str, name: str, url: str, data: bytes) -> File:
    """Read a file as `read_file` does, but return an image or scanned pages for a model to read."""
    if _IMAGE_START.match(data) or (_IMAGE_NAME.search(name) and not data.startswith(b"%PDF-")):
        from graphs.reading.images import read_image

        pages, remark = read_image(name, data)
        return File(id, name, url, "", doubt=remark, images=pages)
    try:
        file = read_file(id, name, url, data)
    except NoTextLayer:
        file = File(id, name, url, "")
    if not is_pdf(suffix_of(name), data):
        return file
    from graphs.reading.pdf.scans import read_scans

    pages, remark = read_scans(name, data)
    if not file.text and not pages:
        raise Failure(f"{name} has no text and no scanned page in it.")
    return replace(file, doubt=remark, images=pages)


@collection_paused()
def read_file(id: str, name: str, url: str, data: bytes) -> File:
    """Return a file's text and tables, or raise `Failure`. It blocks, so call it in a worker."""
    suffix = suffix_of(name)
    if workbook_format(data):
        from graphs.reading.office.sheets import as_document, open_workbook

        sheets = open_workbook(name, data)
        if not sheets:
            raise Failure(f"{name} has no text in it.")
        text = tidy(as_document(sheets, _TEXT_CELLS).text)
        return _with_tables(File(id, name, url, text, original=data), sheets)
    if suffix in TABLES:
        return _delimited(File(id, name, url, _clean(decode(data)), original=data))
    text = read_document(name, data).text
    # Excel's "Unicode text", or an export that only claims to be Excel's.
    if suffix in (".txt", ".xls"):
        plain = _clean(decode(data))
        if _is_tab_separated(plain):
            with suppress(Failure):
                return _delimited(File(id, name, url, plain, original=data))
    return File(id, name, url, text, original=data if suffix == ".docx" else b"")


def file_of_grid(id: str, name: str, rows: Iterable[Sequence[object]]) -> File:
    """Return rows that a program made, with the headings first, as a CSV file to query.

    It blocks, so call it in a worker. `graphs.sources.files.attach` puts it into a thread.
    """
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return _delimited(File(id, name, f"file:{name}", _clean(text.getvalue())))


def tables_of(file: File) -> list[Table]:
    """Read the tables of a file that was stored as text alone, as before release 0.2."""
    from graphs.reading.sheets.reader import read_tables

    return read_tables(file.name, _sheets_of(file)).tables


def table_at(
    file: File, name: str, sheet: str, cells: str, heading_rows: int, records: Sequence[int]
) -> Table:
    """Read the table in a given range of a sheet. See `read_range`."""
    from graphs.reading.sheets.reader import read_range

    sheets = _sheets_of(file)
    named = [
        each for each in sheets if len(sheets) == 1 or each.name.casefold() == sheet.casefold()
    ]
    if not named:
        raise Failure(f"The sheets of {file.name} are: {', '.join(each.name for each in sheets)}.")
    return read_range(name, named[0], cells, heading_rows, records)


def _sheets_of(file: File) -> list["Sheet"]:
    from graphs.reading.office.sheets import open_workbook
    from graphs.reading.sheets.delimited import read_delimited

    if workbook_format(file.original):
        return open_workbook(file.name, file.original)
    texts = file.sheets or {"": file.text}
    return [replace(read_delimited(text), name=name) for name, text in texts.items()]


def _delimited(file: File) -> File:
    """Add the tables of a file whose text is CSV or the like. Raise `Failure` if it has none."""
    read = _with_tables(file, _sheets_of(file))
    if not read.tables:
        raise Failure(
            read.doubt or "The table is empty. Check that the file was saved with its rows."
        )
    return read


def _with_tables(file: File, sheets: Sequence["Sheet"]) -> File:
    from graphs.reading.sheets.reader import read_tables

    tables, sketch, problems = read_tables(file.name, sheets)
    packed = pack(tables) if tables else b""
    return replace(file, layout=tidy(sketch), tables=packed, doubt=" ".join(problems))


def _is_tab_separated(text: str) -> bool:
    """Return True if the text opens with tabs between cells, and not just with an indent."""
    lines = text.split("\n", 2)[:2]
    return "\t" in lines[0] and any("\t" in line.lstrip() for line in lines)


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\0", "")
