"""Reads a file or a web page, whatever its kind."""

import re
from pathlib import PurePosixPath

from graphs.errors import Failure
from graphs.reading.encoding import decode
from graphs.reading.errors import NoTextLayer
from graphs.reading.layout import CUT_SHORT, Document, tidy
from graphs.reading.markdown import read_markdown, read_plain
from graphs.reading.office.package import damage_reported, office_format

__all__ = ["MAX_BYTES", "SUFFIXES", "Document", "NoTextLayer", "read_document", "read_page"]

MAX_BYTES = 50_000_000
MAX_PAGE_CHARS = 500_000

_MARKDOWN = {".md", ".markdown", ".mdx"}
_PROSE = {".txt", ".text", ".rst", ".adoc"}
_HTML = {".html", ".htm", ".xhtml"}
_OFFICE = {".docx", ".pptx", ".xlsx"}
_TABLES = {".csv", ".tsv"}
SUFFIXES = {*_MARKDOWN, *_PROSE, *_HTML, *_OFFICE, *_TABLES, ".pdf"}
"""The files that count as documents in a folder. `read_document` takes any text."""

_OPENS_AS_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.I)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\ufffd]")


def read_document(name: str, data: bytes, content_type: str = "") -> Document:
    """All the text of a file, titled by its first heading or else its name."""
    if len(data) > MAX_BYTES:
        raise too_large(name)
    path = PurePosixPath(name)
    document = _read(name, path.suffix.lower(), data, content_type.lower(), None)
    return _finished(name, document.title or path.name, document.text)


def read_page(url: str, data: bytes, content_type: str, seconds: float) -> Document:
    """The main text of a web page, or as much of a PDF as `seconds` allow. May have no title."""
    suffix = "" if "html" in content_type else PurePosixPath(url).suffix.lower()
    document = _read(url, suffix, data, content_type.lower(), seconds)
    title = document.title or (PurePosixPath(url).name if suffix in _TABLES | _OFFICE else "")
    return _finished(url, title, _shortened(document.text))


def too_large(name: str) -> Failure:
    return Failure(f"{name} is larger than {MAX_BYTES // 10**6} MB. Split it into parts.")


def _read(name: str, suffix: str, data: bytes, kind: str, seconds: float | None) -> Document:
    if b"%PDF-" in data[: 1024 if suffix == ".pdf" or "pdf" in kind else 8]:
        from graphs.reading.pdf.reader import read_pdf

        return read_pdf(name, data, seconds)

    if office := _read_office(name, data):
        return office

    is_html = suffix in _HTML or "html" in kind
    source = decode(data)
    head = source[:4096].rstrip("\0")
    if len(_CONTROL.findall(head)) > max(2, len(head) / 50):
        raise Failure(f"{name} is a binary file. Save it as PDF, an Office file or plain text.")
    source = tidy(source)

    if is_html or _OPENS_AS_HTML.match(source):
        from graphs.reading.html import read_article, read_html

        return read_html(source) if seconds is None else read_article(source)
    if suffix == ".pdf" and source.strip():
        raise Failure(f"{name} is not a PDF, despite its name. Export or download it again.")
    if suffix in _OFFICE and source.strip():
        raise Failure(f"{name} is not an Office file, despite its name. Save or download it again.")
    if suffix in _MARKDOWN or "markdown" in kind:
        return read_markdown(source)
    return read_plain(source) if suffix in _PROSE else Document("", source)


def _read_office(name: str, data: bytes) -> Document | None:
    kind = office_format(name, data)
    with damage_reported(name):
        if kind == "docx":
            from graphs.reading.office.word import read_docx

            return read_docx(data)
        if kind == "pptx":
            from graphs.reading.office.slides import read_pptx

            return read_pptx(data)
        if kind == "xlsx":
            from graphs.reading.office.sheets import read_xlsx

            return read_xlsx(name, data)
    return None


def _shortened(text: str) -> str:
    """Ends a long page at a line's end, so that no figure is cut in two, and says so."""
    if len(text) <= MAX_PAGE_CHARS:
        return text
    end = MAX_PAGE_CHARS - len(CUT_SHORT)
    breaks = (text.rfind(gap, end - 5000, end) for gap in "\n ")
    return text[: next((found for found in breaks if found > 0), end)] + CUT_SHORT


def _finished(name: str, title: str, text: str) -> Document:
    if not (text := tidy(text).lstrip("\n").rstrip()):
        raise Failure(f"{name} has no text in it.")
    return Document(" ".join(tidy(title).split())[:200], text)
