"""Finds the pages of a PDF that are pictures, and draws them for a model. Call it in a worker."""

from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.images import MAX_PAGES, MAX_SIDE, ImagePages, fitted, only_first_pages
from graphs.reading.layout import PageImage
from graphs.reading.pdf.reader import open_pdf

_STAMP_CHARS = 100  # a scanner's name, a page number or a signing service's id
_SHARE_UNDER_A_STAMP = 0.5  # of the page, which pictures cover
_SHARE_ALONE = 0.1
_OUTLINED_LETTERS = 100  # paths, on a page whose text was turned into shapes


def read_scans(name: str, data: bytes) -> ImagePages:
    """Return the scanned pages of a PDF as images."""
    with open_pdf(name, data) as pdf:
        scanned = [index for index in range(len(pdf)) if _is_scanned(pdf, index)]
        pages = tuple(_drawn(pdf, index) for index in scanned[:MAX_PAGES])
    return ImagePages(pages, only_first_pages(name, len(scanned)))


def _is_scanned(pdf: pdfium.PdfDocument, index: int) -> bool:
    with closing(pdf[index]) as page:
        with closing(page.get_textpage()) as text:
            characters = text.count_chars()
        if characters > _STAMP_CHARS:
            return False
        width, height = page.get_size()
        drawn = list(page.get_objects())
        covered = sum(_area(each) for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE)
        if characters:
            return bool(covered >= _SHARE_UNDER_A_STAMP * width * height)
        paths = sum(each.type == raw.FPDF_PAGEOBJ_PATH for each in drawn)
        return bool(covered >= _SHARE_ALONE * width * height or paths >= _OUTLINED_LETTERS)


def _area(picture: pdfium.PdfObject) -> float:
    """Return a picture's area on the page: a unit square, scaled by it and each form around it."""
    area, holder = 1.0, picture
    while holder is not None:
        a, b, c, d, _, _ = holder.get_matrix().get()
        area, holder = area * abs(a * d - b * c), holder.container
    return area


def _drawn(pdf: pdfium.PdfDocument, index: int) -> PageImage:
    with closing(pdf[index]) as page:
        width, height = page.get_size()
        # A till receipt is drawn larger, and cut into parts.
        scale = MAX_SIDE / max(width, min(height, 2.5 * width), height / 8, 1)
        with closing(page.render(scale=scale)) as bitmap:
            return fitted(bitmap.to_pil(), index + 1, is_photo=True)
