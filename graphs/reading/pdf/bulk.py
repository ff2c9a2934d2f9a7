"""Asks PDFium about thousands of letters or objects at once.

A page takes ten thousand calls. Made by `map`, with ready-made pointers into one array, they cost
a fraction of what they do through pypdfium2's typed functions in a loop.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_double, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from itertools import islice, repeat
from typing import Any, cast

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

Array = NDArray[Any]

_CALLS = 2048  # in one batch
_ROW_BYTES = 32
_scratch = np.zeros((_CALLS, _ROW_BYTES), np.uint8)  # guarded by the lock around PDFium
_pointer: Callable[[int], Any] = c_void_p.from_param


def _plain(function: Any, result: Any = None) -> Callable[..., Any]:
    """Return a function without its argument types. Every address must come through `_pointer`."""
    plain: Any = ctypes.PYFUNCTYPE(result)(_address(function))
    plain.argtypes = None
    return cast(Callable[..., Any], plain)


def _address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


_code = _plain(raw.FPDFText_GetUnicode, c_uint)
_box = _plain(raw.FPDFText_GetLooseCharBox)
_origin = _plain(raw.FPDFText_GetCharOrigin)
_matrix = _plain(raw.FPDFText_GetMatrix)
_size = _plain(raw.FPDFText_GetFontSize, c_double)
_owner = _plain(raw.FPDFText_GetTextObject, c_size_t)
_font = _plain(raw.FPDFTextObj_GetFont, c_size_t)
_mode = _plain(raw.FPDFTextObj_GetTextRenderMode, c_int)
_fill = _plain(raw.FPDFPageObj_GetFillColor)
_bounds = _plain(raw.FPDFPageObj_GetBounds)
_draw_mode = _plain(raw.FPDFPath_GetDrawMode)
_kind = _plain(raw.FPDFPageObj_GetType, c_int)
_on_page = _plain(raw.FPDFPage_GetObject, c_size_t)
_in_form = _plain(raw.FPDFFormObj_GetObject, c_size_t)


class Letters:
    """The letters of a page, by their index. Measures are the page's own."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._handle = repeat(_pointer(_address(self._page.raw)))
        self.text: str = self._page.get_text_range()
        if len(self.text) != (count := self._page.count_chars()):  # it dropped or joined some
            codes = map(_code, self._handle, range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def boxes(self, indexes: Sequence[int]) -> Array:
        """Return each letter's left, top, right and bottom, as high as the font's line."""
        return _gathered(_box, [self._handle, iter(indexes)], len(indexes), "f4", 4, is_struct=True)

    def matrices(self, indexes: Sequence[int]) -> Array:
        return _gathered(
            _matrix, [self._handle, iter(indexes)], len(indexes), "f4", 6, is_struct=True
        )

    def origins(self, indexes: Sequence[int]) -> Array:
        return _gathered(_origin, [self._handle, iter(indexes)], len(indexes), "f8", 2)

    def font_sizes(self, indexes: Sequence[int]) -> Array:
        return np.fromiter(map(_size, self._handle, indexes), float)

    def objects(self, indexes: Sequence[int]) -> Array:
        return np.fromiter(map(_owner, self._handle, indexes), np.uint64)


def children(parent: Any, *, is_form: bool) -> tuple[list[int], Array]:
    """Return the objects of a page or a form in the order they are drawn, and their kinds."""
    count = (raw.FPDFFormObj_CountObjects if is_form else raw.FPDFPage_CountObjects)(parent)
    objects = list(
        map(_in_form if is_form else _on_page, repeat(_pointer(_address(parent))), range(count))
    )
    return objects, np.fromiter(map(_kind, map(_pointer, objects)), int)


def fonts(objects: Sequence[int]) -> list[int]:
    return list(map(_font, map(_pointer, objects)))


def font_name(font: int) -> str:
    name = ctypes.create_string_buffer(200)
    raw.FPDFFont_GetBaseFontName(ctypes.cast(font, raw.FPDF_FONT), name, len(name))
    return name.value.decode("latin-1")


def render_modes(objects: Sequence[int]) -> Array:
    return np.fromiter(map(_mode, map(_pointer, objects)), int)


def fills(objects: Sequence[int]) -> Array:
    """Return each object's red, green, blue and opacity. A pattern counts as black."""
    return _gathered(_fill, [map(_pointer, objects)], len(objects), "u4", 4, default=(0, 0, 0, 255))


def bounds(objects: Sequence[int]) -> Array:
    """Return each object's left, bottom, right and top."""
    return _gathered(_bounds, [map(_pointer, objects)], len(objects), "f4", 4)


def draw_modes(objects: Sequence[int]) -> Array:
    """Return whether each object is filled, and whether it is stroked. Only a path is either."""
    return _gathered(_draw_mode, [map(_pointer, objects)], len(objects), "i4", 2)


def _gathered(
    function: Callable[..., Any],
    arguments: list[Iterator[Any]],
    count: int,
    dtype: str,
    width: int,
    *,
    is_struct: bool = False,
    default: Sequence[int] = (0,),
) -> Array:
    """Call a function `count` times, and return a row of the `width` values that each call wrote.

    It writes through one pointer to a struct, or through a pointer for each value.
    """
    rows, scratch = np.empty((count, width)), _scratch.view(dtype)[:, :width]
    pointers = [_column(n * scratch.itemsize) for n in range(1 if is_struct else width)]
    for start in range(0, count, _CALLS):
        size = min(_CALLS, count - start)
        scratch[:size] = default
        list(islice(map(function, *arguments, *pointers), size))
        rows[start : start + size] = scratch[:size]
    return rows


@cache
def _column(offset: int) -> list[Any]:
    """Return pointers into each row of the scratch array. Making one costs more than a call."""
    start = _scratch.ctypes.data + offset
    return list(map(_pointer, range(start, start + _scratch.nbytes, _ROW_BYTES)))
