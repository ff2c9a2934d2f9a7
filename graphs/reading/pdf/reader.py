"""Reads the text layer of a PDF, with its pages, headings and tables."""

import re
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.errors import Failure
from graphs.reading.details import best_title, iso_date
from graphs.reading.errors import NoTextLayer
from graphs.reading.layout import CUT_SHORT, Document
from graphs.reading.pdf.assembly import assemble
from graphs.reading.pdf.page import PageReader
from graphs.reading.pdf.shapes import Drawing
from graphs.reading.symbols import UNKNOWN

MAX_PAGES = 1000
_LIGATURE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")  # and radicals drawn for Chinese characters
_SYMBOL_BULLET = re.compile("^( *)[\uf06c\uf06e\uf076\uf095\uf0a7\uf0b7\uf0d8](?= )", re.MULTILINE)
_PRIVATE_SIGNS = re.compile("[\ue000-\uf8ff]+")
_SHARE_FOR_PAGES = 0.6  # of the time allowed; laying them out takes the rest

_pdfium_lock = threading.Lock()  # PDFium is not thread-safe


@contextmanager
def open_pdf(name: str, data: bytes) -> Iterator[pdfium.PdfDocument]:
    """Open a PDF with its forms. PDFium's errors become a `Failure` that names the cause."""
    try:
        with _pdfium_lock, closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Failure(f"{name} is encrypted. Save a copy without the password.") from error
        raise Failure(f"{name} is a damaged PDF. Export or download it again.") from error


def read_pdf(name: str, data: bytes, seconds: float | None) -> Document:
    """Read all the pages, or with `seconds` as many as that time allows."""
    with open_pdf(name, data) as pdf:
        if seconds is None and len(pdf) > MAX_PAGES:
            raise Failure(f"{name} has more than {MAX_PAGES:,} pages. Split it into parts.")
        drawings, pages = _draw_pages(pdf, seconds), len(pdf)
        about = {key: _property(pdf, key) for key in ("Title", "Author", "ModDate", "CreationDate")}
    if not any(drawing.words for drawing in drawings):
        raise NoTextLayer(
            f"{name} has no text, so it is probably a scan. Run it through OCR first."
        )
    shown = assemble(drawings)
    text = _mended(shown.text)
    if len(drawings) < pages:
        text += CUT_SHORT
    title = best_title(about["Title"], _mended(shown.title), text)
    return Document(title, text, about["Author"], iso_date(about["ModDate"], about["CreationDate"]))


def _draw_pages(pdf: pdfium.PdfDocument, seconds: float | None) -> list[Drawing]:
    deadline = time.monotonic() + _SHARE_FOR_PAGES * (seconds or float("inf"))
    drawings = []
    for index in range(min(len(pdf), MAX_PAGES)):
        with closing(pdf[index]) as page:
            drawings.append(PageReader(page).read())
        if time.monotonic() > deadline:
            break
    return drawings


def _property(pdf: pdfium.PdfDocument, name: str) -> str:
    with suppress(UnicodeError):
        return str(pdf.get_metadata_value(name))
    return ""


def _mended(text: str) -> str:
    """Put whole letters in place of the pieces and private codes that a PDF draws."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _PRIVATE_SIGNS.sub(UNKNOWN, _SYMBOL_BULLET.sub(r"\1•", text))
    return _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
