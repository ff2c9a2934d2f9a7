"""The text layer of a PDF."""

import io
import logging
import re
import time
import unicodedata
from collections.abc import Sequence

from pypdf import PageObject, PdfReader

from graphs.errors import Failure
from graphs.reading.layout import Document, unwrap

MAX_PAGES = 1000
_LIGATURE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")  # and radicals drawn for Chinese characters

# pypdf warns about every flaw that it repairs.
logging.getLogger("pypdf").setLevel(logging.ERROR)


def read_pdf(name: str, data: bytes, seconds: float | None = None) -> Document:
    """With `seconds`, reads as many pages as that allows; without, all of them."""
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise Failure(f"{name} is encrypted. Save a copy without the password.")
        if seconds is None and len(reader.pages) > MAX_PAGES:
            raise Failure(f"{name} has more than {MAX_PAGES:,} pages. Split it into parts.")
        deadline = time.monotonic() + (seconds or float("inf"))
        heading, first = _first_page(reader.pages[0])
        pages = [first]
        for page in reader.pages[1:MAX_PAGES]:
            if time.monotonic() > deadline:
                break
            pages.append(page.extract_text())
        title = heading or (reader.metadata and reader.metadata.title) or ""
    except Failure:
        raise
    except Exception as error:  # a damaged file makes pypdf raise almost anything
        raise Failure(f"{name} is a damaged PDF. Export or download it again.") from error
    text = "\n".join(page.strip() for page in pages).strip()
    if not text:
        raise Failure(f"{name} has no text, so it is probably a scan. Run it through OCR first.")
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return Document(str(title), unwrap(text))


def _first_page(page: PageObject) -> tuple[str, str]:
    """Its heading, which is the first text set clearly larger than the rest, and all its text."""
    runs: list[tuple[float, str]] = []

    def note(text: str, cm: Sequence[float], tm: Sequence[float], _: object, size: float) -> None:
        if text.strip():
            runs.append((round(abs(size * tm[3] * cm[3]), 1), text))

    text = page.extract_text(visitor_text=note)
    sizes = sorted(size for size, run in runs for _ in run)
    if not sizes or sizes[-1] < 1.2 * sizes[len(sizes) // 4]:
        return "", text
    heading = ""
    for size, run in runs:
        if size == sizes[-1]:
            heading += run
        elif heading:
            break
    if not 1 < len(heading.strip()) <= 200:
        return "", text
    whole_lines = rf"(?m)^{re.escape(heading.strip())} *$"
    heading = " ".join(heading.split())
    return heading, re.sub(whole_lines, lambda _: f"\n# {heading}\n", text, count=1)
