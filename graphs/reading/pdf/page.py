"""Asks PDFium for the words and lines that a reader of the page would see."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.pdf.overlays import add_underscores
from graphs.reading.pdf.shapes import Box, Drawing, Word

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|cmbx|cmb10|sfbx", re.IGNORECASE)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|cms?l?tt|sftt|nimbusmon|typewr", re.I)
_HYPHEN_AT_LINE_END = (0x02, 0xAD, 0xFFFE)
_THIN = 2.5
_MAX_SHAPES = 5000  # a page with more is a map or a chart
_SMALLEST_TYPE = 1.5


class _Style(NamedTuple):
    size: float
    bold: bool
    mono: bool
    degrees: int
    is_white: bool
    is_unpainted: bool


class PageReader:
    """Reads one page, turned so that most of its text runs from left to right."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._text = page, page.get_textpage()
        self._styles: dict[bytes, _Style] = {}
        self._count = self._text.count_chars()
        sample = range(0, self._count, self._count // 25 + 1)
        turns = Counter(style.degrees for index in sample if (style := self._style(index)))
        self._degrees = round(turns.most_common(1)[0][0] / 90) * 90 % 360 if turns else 0
        self._origin = (0.0, 0.0)
        self._origin = self.box(*page.get_bbox())[:2]
        self._area = self.box(*page.get_bbox())

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        (left, top), (right, bottom) = self._point(x0, y0), self._point(x1, y1)
        return Box(min(left, right), min(top, bottom), max(left, right), max(top, bottom))

    def read(self) -> Drawing:
        drawing = Drawing(self._area.bottom)
        backdrops = self._read_shapes(drawing.rules)
        unpainted, sideways = [], ""
        for word, style in self._words(self._rule_ends(drawing.rules)):
            if word.size < _SMALLEST_TYPE or not self._area.holds(*word.middle):
                continue
            if style.is_white and not any(box.holds(*word.middle) for box in backdrops):
                continue
            turn = (style.degrees - self._degrees + 180) % 360 - 180
            if style.is_unpainted:
                # Over a picture, it is what OCR read in a scan.
                unpainted += [word] * any(box.holds(*word.middle) for box in backdrops)
            elif abs(turn) < 20:
                drawing.words.append(word)
            elif turn % 90 == 0:  # what is left is a slanted watermark
                sideways += " " * word.spaced + word.text
        if len(unpainted) > len(drawing.words):
            drawing.words += unpainted
        add_underscores(drawing.words, drawing.rules)
        drawing.asides = [sideways.strip()] if sideways else []
        return drawing

    def _point(self, x: float, y: float) -> tuple[float, float]:
        if self._degrees:
            x, y = {90: (y, -x), 180: (-x, -y), 270: (-y, x)}[self._degrees]
        return x - self._origin[0], -y - self._origin[1]

    def _rule_ends(self, rules: list[Box]) -> set[int]:
        """Where lines start and stop, in the page's own measure. One may strike half a word."""
        ends = (x for rule in rules if rule.bottom - rule.top <= _THIN for x in rule[::2])
        return {round(x + self._origin[0]) + slack for x in ends for slack in (-1, 0, 1)}

    def _words(self, breaks: set[int]) -> Iterator[tuple[Word, _Style]]:
        """This loop meets every letter, so it asks for no more than its code and its box."""
        text, box = self._text.raw, raw.FS_RECTF()
        code_of, box_of = raw.FPDFText_GetUnicode, raw.FPDFText_GetLooseCharBox
        letters, first, spaced, after_space = "", 0, True, True
        left = right = low = high = 0.0
        for index in range(self._count + 1):
            code = code_of(text, index) if index < self._count else 32
            letter = "-" if code in _HYPHEN_AT_LINE_END else chr(min(code, 0x10FFFF))
            is_space = letter <= " " or letter.isspace()
            if not is_space:
                box_of(text, index, box)
                is_level = abs(box.bottom - low) < 0.3 and abs(box.top - high) < 0.3
                is_next = left - 1 <= box.left < right + (high - low) / 4
                if letters and is_level and is_next and round(box.left) not in breaks:
                    letters, right = letters + letter, max(right, box.right)
                    continue
            if letters and (style := self._style(first)):
                yield self._word(letters, first, (left, low, right, high), spaced, style), style
            letters, first, spaced, after_space = (
                letter * (not is_space),
                index,
                after_space,
                is_space,
            )
            left, low, right, high = box.left, box.bottom, box.right, box.top

    def _word(
        self, letters: str, first: int, edges: tuple[float, ...], spaced: bool, style: _Style
    ) -> Word:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._text.raw, first, x, y)
        box, baseline = self.box(*edges), self._point(x.value, y.value)[1]
        # A bitmap font states no size that means anything.
        size = style.size if style.size > (box.bottom - box.top) / 4 else box.bottom - box.top
        return Word(letters, box.left, box.right, baseline, size, spaced, style.bold, style.mono)

    def _style(self, index: int) -> _Style | None:
        text = self._text.raw
        if not (drawn := raw.FPDFText_GetTextObject(text, index)):
            return None
        if (key := bytes(drawn)) in self._styles:
            return self._styles[key]
        matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(200), ctypes.c_int()
        raw.FPDFText_GetMatrix(text, index, matrix)
        raw.FPDFText_GetFontInfo(text, index, name, len(name), flags)
        font, mode = name.value.decode("latin-1"), raw.FPDFTextObj_GetTextRenderMode(drawn)
        *colour, opacity = _fill(drawn)
        self._styles[key] = _Style(
            size=abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d),
            bold=bool(_BOLD.search(font)),
            mono=bool(_MONO.search(font)),
            degrees=round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360,
            is_white=min(colour) > 250 and mode == raw.FPDF_TEXTRENDERMODE_FILL,
            is_unpainted=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or opacity == 0,
        )
        return self._styles[key]

    def _read_shapes(self, rules: list[Box]) -> list[Box]:
        """Adds the page's lines to `rules`, and returns where it is not white."""
        backdrops = []
        for count, (shape, kind, matrix) in enumerate(_shapes(self._page.raw)):
            if count > _MAX_SHAPES:
                return [self._area]
            edges = [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetBounds(shape, *edges)
            box = self.box(*matrix.on_rect(*(edge.value for edge in edges)))
            if kind != raw.FPDF_PAGEOBJ_PATH:
                backdrops.append(box)
                continue
            filled, stroked = ctypes.c_int(), ctypes.c_int()
            raw.FPDFPath_GetDrawMode(shape, filled, stroked)
            is_coloured = filled.value and min(_fill(shape)[:3]) <= 250
            is_thin = min(box.right - box.left, box.bottom - box.top) <= _THIN
            if is_thin and (is_coloured or stroked.value):
                rules.append(box)
            elif stroked.value:
                rules += self._straight_sides(shape, _matrix(shape).multiply(matrix))
            if is_coloured and not is_thin:
                backdrops.append(box)
        return backdrops

    def _straight_sides(self, path: Any, matrix: pdfium.PdfMatrix) -> Iterator[Box]:
        x, y, last = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0)
        for index in range(min(raw.FPDFPath_CountSegments(path), _MAX_SHAPES)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            point = matrix.on_point(x.value, y.value)
            side, last = self.box(*last, *point), point
            is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
            if is_line and min(side.right - side.left, side.bottom - side.top) < 1:
                yield side


def _shapes(
    parent: Any, matrix: pdfium.PdfMatrix | None = None
) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    """Everything drawn but text, with the matrix that places it on the page."""
    count, get = raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
    if matrix is None:
        count, get, matrix = raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, pdfium.PdfMatrix()
    for index in range(count(parent)):
        shape = get(parent, index)
        kind = raw.FPDFPageObj_GetType(shape)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            yield from _shapes(shape, _matrix(shape).multiply(matrix))
        elif kind != raw.FPDF_PAGEOBJ_TEXT:
            yield shape, kind, matrix


def _matrix(shape: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(shape, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _fill(shape: Any) -> list[int]:
    """Red, green, blue and opacity. A pattern counts as black."""
    channels = [ctypes.c_uint() for _ in range(4)]
    if not raw.FPDFPageObj_GetFillColor(shape, *channels):
        return [0, 0, 0, 255]
    return [channel.value for channel in channels]
