"""Finds the letters that a black box hides, by drawing the page and looking.

A box may be a path, a picture, a pen stroke or an annotation, and may be clipped or see-through.
Only the pixels tell all of those from a dark cell with white text in it.
"""

import ctypes
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.pdf.bulk import Array
from graphs.reading.pdf.shapes import Box

_DARK = 160  # of 255, so that a grey or a red box counts
_CONTRAST = 24  # a letter that differs less from its ground cannot be read
_SCALE = 1.5
_MAX_PIXELS = 3000  # along a side


class Patch(NamedTuple):
    """Where something other than text is painted."""

    box: Box
    order: float  # in which it is drawn
    may_hide: bool
    is_picture: bool = False


def is_dark(colours: Array) -> Array:
    return np.asarray(colours[:, :3] @ (0.3, 0.59, 0.11) < _DARK)


def hidden_letters(page: pdfium.PdfPage, boxes: Array, letters: dict[int, str]) -> Array:
    """Return which letters show as one dark colour. `letters` has each by its index on the page."""
    if not letters:
        return np.zeros(0, bool)
    scale = min(_SCALE, _MAX_PIXELS / max(page.get_size()))
    with closing(page.render(scale=scale, grayscale=True, may_draw_forms=False)) as bitmap:
        pixels = bitmap.to_numpy()
        blank = [_is_blank(pixels, *_middle(page, bitmap, box)) for box in boxes.tolist()]
    hidden: list[bool] = []
    # Neighbours in a word have the same distance between their index and their place here.
    runs = groupby(enumerate(letters), key=lambda pair: (blank[pair[0]], pair[1] - pair[0]))
    for (is_blank, _), run in runs:
        own = [letters[index] for _, index in run]
        # A comma has no ink in the middle of its box, hidden or not.
        hidden += [is_blank and any(map(str.isalnum, own))] * len(own)
    return np.array(hidden)


def _middle(
    page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap, box: list[float]
) -> tuple[list[int], list[int]]:
    """Return the pixel columns and rows around a letter's middle. A box may miss its edges."""
    left, top, right, bottom = box
    x, y, corners = ctypes.c_int(), ctypes.c_int(), []
    for across, up in ((0.2, 0.33), (0.8, 0.62)):
        point = left + across * (right - left), bottom + up * (top - bottom)
        raw.FPDF_PageToDevice(page, 0, 0, bitmap.width, bitmap.height, 0, *point, x, y)
        corners.append((max(x.value, 0), max(y.value, 0)))
    return sorted(x for x, _ in corners), sorted(y for _, y in corners)


def _is_blank(pixels: Array, xs: list[int], ys: list[int]) -> bool:
    area = pixels[ys[0] : max(ys[1], ys[0] + 1), xs[0] : max(xs[1], xs[0] + 1)]
    return bool(area.size and area.max() < _DARK and area.max() - area.min() < _CONTRAST)
