"""Turns an attached file's bytes into text. Worker processes import this, so it stays light."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from graphs.errors import Failure
from graphs.reading.documents import read_document
from graphs.reading.encoding import decode
from graphs.reading.errors import NoTextLayer
from graphs.reading.layout import PageImage, marker
from graphs.tools.tables import Table, read_table
from graphs.tools.tables.catalogue import Sheet, describe, name_for, sheet_as_csv

_IMAGE_START = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0{4}"
    rb"|\0\0..ftyp(?:avi[fs]|he[iv][cxms]|m[is]f1)"
)
_IMAGE_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?|hei[cf])$", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    id: str
    name: str
    url: str
    text: str
    layout: str = ""  # its columns, if it is a table
    sheets: Mapping[str, str] = field(default_factory=dict, hash=False)  # a workbook's, as CSV
    doubt: str = ""  # for whoever sent it; not stored
    images: tuple[PageImage, ...] = field(default=(), compare=False, repr=False)  # yet to be read

    @property
    def has_images(self) -> bool:
        """Whether some of its text was read from images."""
        return marker("image") in self.text

    @property
    def tables(self) -> list[Sheet]:
        texts = self.sheets or ({"": self.text} if self.layout else {})
        return [Sheet(self.name, name, text) for name, text in texts.items()]


def read_attachment(id: str, name: str, url: str, data: bytes) -> File:
    """`read_file`, but an image or a PDF's scanned pages come as `images` for a model to read."""
    if _IMAGE_START.match(data) or (_IMAGE_NAME.search(name) and not data.startswith(b"%PDF-")):
        from graphs.reading.images import read_image

        image = read_image(name, data)
        return File(id, name, url, "", doubt=image.remark, images=image.pages)
    try:
        file = read_file(id, name, url, data)
    except NoTextLayer:
        file = File(id, name, url, "")
    if b"%PDF-" not in data[: 1024 if name.lower().endswith(".pdf") else 8] and file.text:
        return file
    from graphs.reading.pdf.scans import read_scans

    scans = read_scans(name, data)
    if not file.text and not scans.pages:
        raise Failure(f"{name} has no text and no scanned page in it.")
    return replace(file, doubt=scans.remark, images=scans.pages)


def read_file(id: str, name: str, url: str, data: bytes) -> File:
    """Raises `Failure` with the cause. It blocks, so call it in a worker."""
    lower = name.lower()
    if lower.endswith((".csv", ".tsv")):
        text = _clean(decode(data))
        return File(id, name, url, text, _layout(name, {"": read_table(text)}))
    text = read_document(name, data).text.replace("\0", "")
    if not text.strip():
        raise Failure(f"{name} has no text in it.")
    if lower.endswith((".xlsx", ".xlsm")):
        return _workbook(File(id, name, url, text), data)
    if lower.endswith(".txt") and "\t" in (plain := _clean(decode(data))).partition("\n")[0]:
        with suppress(Failure):  # Excel's "Unicode text"
            layout = _layout(name, {"": read_table(plain)})
            return File(id, name, url, plain, layout)
    return File(id, name, url, text)


def _workbook(file: File, data: bytes) -> File:
    """A sheet that is no table can still be read as text."""
    from graphs.reading.office.sheets import read_sheets

    sheets, tables, doubts = {}, {}, []
    for sheet in read_sheets(file.name, data):
        text = _clean(sheet_as_csv(sheet.rows))
        try:
            tables[sheet.name], sheets[sheet.name] = read_table(text), text
        except Failure as failure:
            doubts.append(f"I cannot compute with the sheet {sheet.name} of {file.name}. {failure}")
    layout = _layout(file.name, tables)
    return replace(file, layout=layout, sheets=sheets, doubt=" ".join(doubts))


def _layout(name: str, sheets: Mapping[str, Table]) -> str:
    is_only = len(sheets) == 1
    return describe({name_for(name, sheet, is_only=is_only): t for sheet, t in sheets.items()})


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\0", "")
