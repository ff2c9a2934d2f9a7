"""Reads a file or a web page, whatever its kind."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from graphs.errors import Failure
from graphs.reading.details import opening_words, true_author
from graphs.reading.encoding import decode
from graphs.reading.errors import NoTextLayer
from graphs.reading.formats import (
    ASCIIDOC,
    HTML,
    MARKDOWN,
    OFFICE,
    PROSE,
    TABLES,
    is_code,
    suffix_of,
)
from graphs.reading.layout import CUT_SHORT, REDACTED, Document, tidy
from graphs.reading.markup.asciidoc import read_asciidoc
from graphs.reading.markup.markdown import read_markdown, read_plain, read_rst
from graphs.reading.office.package import (
    as_transitional,
    damage_reported,
    office_format,
    workbook_format,
)
from graphs.reading.secrets import mask_secrets
from graphs.reading.symbols import with_tick_boxes

__all__ = ["MAX_BYTES", "Document", "NoTextLayer", "read_document", "read_for_index", "read_page"]

MAX_BYTES = 50_000_000
MAX_PAGE_CHARS = 500_000

_REDACTIONS = re.compile(r"\[redacted\](?: ?\[redacted\])+")
_OPENS_AS_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.I)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\ufffd]")


def read_document(name: str, data: bytes, content_type: str = "") -> Document:
    """All the text of a file and what it says about itself. Without a title, its name is one."""
    if len(data) > MAX_BYTES:
        raise too_large(name)
    file_name = PurePosixPath(name).name
    document = _read(name, suffix_of(name), data, content_type.lower(), None)
    return _finished(name, replace(document, title=document.title or file_name, name=file_name))


def read_for_index(name: str, data: bytes, content_type: str = "") -> Document:
    """`read_document`, with private keys and tokens masked."""
    document = read_document(name, data, content_type)
    masked = replace(document, title=mask_secrets(document.title), text=mask_secrets(document.text))
    # The notice is taken anew, since a key that it cut short would not be recognised.
    return replace(masked, notice=document.notice and opening_words(masked))


def read_page(url: str, data: bytes, content_type: str, seconds: float) -> Document:
    """The main text of a web page, or as much of a PDF as `seconds` allow. May have no title."""
    suffix = "" if "html" in content_type else suffix_of(url)
    document = _read(url, suffix, data, content_type.lower(), seconds)
    title = document.title or (PurePosixPath(url).name if suffix in TABLES | OFFICE else "")
    return _finished(url, replace(document, title=title, text=_shortened(document.text)))


def too_large(name: str) -> Failure:
    return Failure(f"{name} is larger than {MAX_BYTES // 10**6} MB. Split it into parts.")


def _read(name: str, suffix: str, data: bytes, kind: str, seconds: float | None) -> Document:
    if b"%PDF-" in data[: 1024 if suffix == ".pdf" or "pdf" in kind else 8]:
        from graphs.reading.pdf.reader import read_pdf

        return read_pdf(name, data, seconds)

    if office := _read_office(name, data):
        return office

    if data.startswith(b"{\\rtf"):
        from graphs.reading.office.rtf import read_rtf

        return read_rtf(data)
    if suffix == ".eml" or "rfc822" in kind:
        from graphs.reading.mail import read_eml

        return read_eml(data)

    is_html = suffix in HTML or "html" in kind
    source = decode(data)
    head = source[:4096].rstrip("\0")
    if len(_CONTROL.findall(head)) > max(2, len(head) / 50):
        raise Failure(f"{name} is a binary file. Save it as PDF, an Office file or plain text.")
    if is_code(name) and not is_html and seconds is None:
        return Document("", source.replace("\f", ""))  # a form feed ends no line
    source = tidy(source)

    if is_html or _OPENS_AS_HTML.match(source):
        from graphs.reading.html.reader import read_article, read_html

        return read_html(source) if seconds is None else read_article(source)
    if suffix == ".pdf" and source.strip():
        raise Failure(f"{name} is not a PDF, despite its name. Export or download it again.")
    if suffix in OFFICE and source.strip():
        raise Failure(f"{name} is not an Office file, despite its name. Save or download it again.")
    if suffix in MARKDOWN or "markdown" in kind:
        return read_markdown(source)
    if suffix in ASCIIDOC:
        return read_asciidoc(source)
    if suffix == ".rst":
        return read_rst(source)
    return read_plain(source) if suffix in PROSE else Document("", source)


def _read_office(name: str, data: bytes) -> Document | None:
    if workbook_format(data):
        from graphs.reading.office.sheets import as_document, open_workbook

        return as_document(open_workbook(name, data))
    kind = office_format(name, data)
    with damage_reported(name):
        if kind == "docx":
            from graphs.reading.office.word import read_docx

            return read_docx(as_transitional(data))
        if kind == "pptx":
            from graphs.reading.office.slides import read_pptx

            return read_pptx(as_transitional(data))
        if kind == "odt":
            from graphs.reading.office.odt import read_odt

            return read_odt(data)
        if kind == "msg":
            from graphs.reading.mail import read_msg

            return read_msg(data)
    return None


def _shortened(text: str) -> str:
    """Ends a long page at a line's end, so that no figure is cut in two, and says so."""
    if len(text) <= MAX_PAGE_CHARS:
        return text
    end = MAX_PAGE_CHARS - len(CUT_SHORT)
    breaks = (text.rfind(gap, end - 5000, end) for gap in "\n ")
    return text[: next((found for found in breaks if found > 0), end)] + CUT_SHORT


def _finished(name: str, document: Document) -> Document:
    if not (text := tidy(document.text).rstrip()):
        raise Failure(f"{name} has no text in it.")
    title, author = (
        " ".join(tidy(line).split())[:200] for line in (document.title, document.author)
    )
    document = replace(document, title=title, text=text, author=true_author(author))
    if is_code(document.name):
        return document
    text = _REDACTIONS.sub(REDACTED, with_tick_boxes(text.lstrip("\n")))
    document = replace(document, text=text)
    return replace(document, notice=opening_words(document))
