"""Asks PDFium about thousands of letters or objects at once.

A page takes ten thousand calls. Made by `map`, with plain addresses and into one array, they cost
a third of what they do through pypdfium2's typed functions in a loop.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_double, c_int, c_uint, c_void_p
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

Array = NDArray[Any]


def _plain(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


_code = _plain(raw.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
_box = _plain(raw.FPDFText_GetLooseCharBox, None, c_void_p, c_int, c_void_p)
_origin = _plain(raw.FPDFText_GetCharOrigin, None, c_void_p, c_int, c_void_p, c_void_p)
_matrix = _plain(raw.FPDFText_GetMatrix, None, c_void_p, c_int, c_void_p)
_size = _plain(raw.FPDFText_GetFontSize, c_double, c_void_p, c_int)
_owner = _plain(raw.FPDFText_GetTextObject, ctypes.c_size_t, c_void_p, c_int)
_font = _plain(raw.FPDFTextObj_GetFont, ctypes.c_size_t, c_void_p)
_mode = _plain(raw.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
_fill = _plain(raw.FPDFPageObj_GetFillColor, None, *[c_void_p] * 5)
_bounds = _plain(raw.FPDFPageObj_GetBounds, None, *[c_void_p] * 5)
_draw_mode = _plain(raw.FPDFPath_GetDrawMode, None, *[c_void_p] * 3)
_kind = _plain(raw.FPDFPageObj_GetType, c_int, c_void_p)
_on_page = _plain(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
_in_form = _plain(raw.FPDFFormObj_GetObject, c_void_p, c_void_p, ctypes.c_ulong)


class Letters:
    """The letters of a page, by their index. Measures are the page's own."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._handle = repeat(address(self._page.raw))
        self.text: str = self._page.get_text_range()
        if len(self.text) != (count := self._page.count_chars()):  # it dropped or joined some
            codes = map(_code, self._handle, range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def boxes(self, indexes: Sequence[int]) -> Array:
        """Left, top, right and bottom, as high as the font's line."""
        return _gathered(_box, [self._handle, indexes], len(indexes), "f4", 4, is_struct=True)

    def matrices(self, indexes: Sequence[int]) -> Array:
        return _gathered(_matrix, [self._handle, indexes], len(indexes), "f4", 6, is_struct=True)

    def origins(self, indexes: Sequence[int]) -> Array:
        return _gathered(_origin, [self._handle, indexes], len(indexes), "f8", 2)

    def font_sizes(self, indexes: Sequence[int]) -> Array:
        return np.fromiter(map(_size, self._handle, indexes), float)

    def objects(self, indexes: Sequence[int]) -> Array:
        return np.fromiter(map(_owner, self._handle, indexes), np.uint64)


def children(parent: Any, *, is_form: bool) -> tuple[list[int], Array]:
    """The objects of a page or a form in the order they are drawn, and their kinds."""
    count = (raw.FPDFFormObj_CountObjects if is_form else raw.FPDFPage_CountObjects)(parent)
    objects = list(map(_in_form if is_form else _on_page, repeat(address(parent)), range(count)))
    return objects, np.fromiter(map(_kind, objects), int)


def fonts(objects: Sequence[int]) -> list[int]:
    return list(map(_font, objects))


def font_name(font: int) -> str:
    name = ctypes.create_string_buffer(200)
    raw.FPDFFont_GetBaseFontName(ctypes.cast(font, raw.FPDF_FONT), name, len(name))
    return name.value.decode("latin-1")


def render_modes(objects: Sequence[int]) -> Array:
    return np.fromiter(map(_mode, objects), int)


def fills(objects: Sequence[int]) -> Array:
    """Red, green, blue and opacity. A pattern counts as black."""
    return _gathered(_fill, [objects], len(objects), "u4", 4, default=(0, 0, 0, 255))


def bounds(objects: Sequence[int]) -> Array:
    """Left, bottom, right and top."""
    return _gathered(_bounds, [objects], len(objects), "f4", 4)


def draw_modes(objects: Sequence[int]) -> Array:
    """Whether each is filled, and whether it is stroked. Only a path is either."""
    return _gathered(_draw_mode, [objects], len(objects), "i4", 2)


def _gathered(
    function: Callable[..., Any],
    arguments: list[Iterable[int]],
    count: int,
    dtype: str,
    width: int,
    *,
    is_struct: bool = False,
    default: Sequence[int] = (0,),
) -> Array:
    """A row for each call, which writes through one pointer to a struct or one for each value."""
    rows = np.full((count, width), default, dtype)
    start, step = rows.ctypes.data, width * rows.itemsize
    offsets = range(0, step, step if is_struct else rows.itemsize)
    pointers = [range(start + offset, start + rows.nbytes, step) for offset in offsets]
    list(map(function, *arguments, *pointers))
    return rows.astype(float)
