"""Reads a file or a web page, whatever its format.

Readers that need a large library are imported on first use, so that a worker starts quickly.
"""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

from graphs.errors import Failure
from graphs.reading import formats
from graphs.reading.details import opening_words, true_author
from graphs.reading.encoding import decode
from graphs.reading.formats import is_code, is_pdf, suffix_of
from graphs.reading.layout import CUT_SHORT, REDACTED, Document, tidy
from graphs.reading.markup.asciidoc import read_asciidoc
from graphs.reading.markup.markdown import read_markdown
from graphs.reading.markup.plain import read_plain, read_rst
from graphs.reading.office.package import (
    as_transitional,
    damage_reported,
    office_format,
    workbook_format,
)
from graphs.reading.secrets import mask_secrets
from graphs.reading.symbols import with_tick_boxes

MAX_BYTES = 50_000_000
MAX_PAGE_CHARS = 500_000

_SUFFIX_BY_TYPE = {"html": ".html", "pdf": ".pdf", "rfc822": ".eml", "markdown": ".md"}
_REDACTIONS = re.compile(r"\[redacted\](?: ?\[redacted\])+")
_OPENS_AS_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.I)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\ufffd]")


def read_document(name: str, data: bytes) -> Document:
    """Return all the text of a file, with its details. If it has no title, its name is used."""
    if len(data) > MAX_BYTES:
        raise too_large(name)
    file_name = PurePosixPath(name).name
    document = _read(name, suffix_of(name), data, None)
    return _finished(name, replace(document, title=document.title or file_name, name=file_name))


def read_for_index(name: str, data: bytes) -> Document:
    """Read a file as `read_document` does, and mask its private keys and tokens."""
    document = read_document(name, data)
    masked = replace(document, title=mask_secrets(document.title), text=mask_secrets(document.text))
    # The notice is taken anew, since a key that it cut short would not be recognised.
    return replace(masked, notice=document.notice and opening_words(masked))


def read_page(name: str, data: bytes, content_type: str, seconds: float) -> Document:
    """Return the main text of a web page, or as much of a linked PDF as `seconds` allow.

    `name` is the last part of its address. The title may be empty.
    """
    declared = (suffix for kind, suffix in _SUFFIX_BY_TYPE.items() if kind in content_type.lower())
    suffix = next(declared, suffix_of(name))
    document = _read(name, suffix, data, seconds)
    title = document.title or (name if suffix in formats.TABLES | formats.OFFICE else "")
    return _finished(name, replace(document, title=title, text=_shortened(document.text)))


def too_large(name: str) -> Failure:
    return Failure(f"{name} is larger than {MAX_BYTES // 10**6} MB. Split it into parts.")


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the garbage collector, which would walk a million new words or cells and free none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read(name: str, suffix: str, data: bytes, seconds: float | None) -> Document:
    """Choose a reader by the content, and then by the suffix. Only a web page has `seconds`."""
    if is_pdf(suffix, data):
        from graphs.reading.pdf.reader import read_pdf

        with collection_paused():
            return read_pdf(name, data, seconds)
    if office := _read_office(name, data):
        return office
    if data.startswith(b"{\\rtf"):
        from graphs.reading.office.rtf import read_rtf

        return read_rtf(data)
    if suffix == ".eml":
        from graphs.reading.mail import read_eml

        return read_eml(data)
    return _read_text(name, suffix, decode(data), is_page=seconds is not None)


def _read_text(name: str, suffix: str, source: str, *, is_page: bool) -> Document:
    head = source[:4096].rstrip("\0")
    if len(_CONTROL.findall(head)) > max(2, len(head) / 50):
        raise Failure(f"{name} is a binary file. Save it as PDF, an Office file or plain text.")
    if is_code(name) and not is_page:
        return Document("", source.replace("\f", ""))  # a form feed ends no line
    source = tidy(source)

    if suffix in formats.HTML or _OPENS_AS_HTML.match(source):
        from graphs.reading.html.reader import read_article, read_html

        return read_article(source) if is_page else read_html(source)
    if suffix == ".pdf" and source.strip():
        raise Failure(f"{name} is not a PDF, despite its name. Export or download it again.")
    if suffix in formats.OFFICE and source.strip():
        raise Failure(f"{name} is not an Office file, despite its name. Save or download it again.")
    if suffix in formats.MARKDOWN:
        return read_markdown(source)
    if suffix in formats.ASCIIDOC:
        return read_asciidoc(source)
    if suffix == ".rst":
        return read_rst(source)
    return read_plain(source) if suffix in formats.PROSE else Document("", source)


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
    """End a long page at a line's end, so that no figure is cut in two, and say so."""
    if len(text) <= MAX_PAGE_CHARS:
        return text
    end = MAX_PAGE_CHARS - len(CUT_SHORT)
    breaks = (text.rfind(gap, end - 5000, end) for gap in "\n ")
    return text[: next((found for found in breaks if found > 0), end)] + CUT_SHORT


def _finished(name: str, document: Document) -> Document:
    """Tidy what a reader returned, and add the notice. Raise `Failure` if there is no text."""
    if not (text := tidy(document.text).rstrip()):
        raise Failure(f"{name} has no text in it.")
    title, author = _one_line(document.title), true_author(_one_line(document.author))
    document = replace(document, title=title, text=text, author=author)
    if is_code(document.name):
        return document
    text = _REDACTIONS.sub(REDACTED, with_tick_boxes(text.lstrip("\n")))
    document = replace(document, text=text)
    return replace(document, notice=opening_words(document))


def _one_line(text: str) -> str:
    return " ".join(tidy(text).split())[:200]
