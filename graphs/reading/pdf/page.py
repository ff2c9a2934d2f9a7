"""Asks PDFium for the words and lines that a reader of the page would see."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.layout import REDACTED
from graphs.reading.pdf import bulk
from graphs.reading.pdf.bulk import Array
from graphs.reading.pdf.overlays import Overlays, add_underscores
from graphs.reading.pdf.redaction import Patch, hidden_letters, is_dark
from graphs.reading.pdf.shapes import Box, Drawing, Word
from graphs.reading.symbols import shown_in_pdf, symbol_font

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|cmbx|cmb10|sfbx", re.IGNORECASE)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|cms?l?tt|sftt|nimbusmon|typewr", re.I)
_HYPHEN_AT_LINE_END = re.compile("[\x02\xad\ufffe]")
_SPACE = re.compile(r"[^\S ]|[\x00-\x1f]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]{2,}")
_LAM_ALEF = re.compile("ل[اأإآ]")
_LOOSE_ACCENT = re.compile("([¨´ˆ˜ˇ¸˚])([a-zA-Zı])")
_COMBINING = dict(zip("¨´ˆ˜ˇ¸˚", "\u0308\u0301\u0302\u0303\u030c\u0327\u030a", strict=True))
_THIN = 2.5
_MAX_SHAPES = 5000  # a page with more is a map or a chart
_SMALLEST_TYPE = 1.5
_TURNS = {0: (1, 0, 0, -1), 90: (0, 1, 1, 0), 180: (-1, 0, 0, 1), 270: (0, -1, -1, 0)}


class PageReader:
    """Reads one page, turned so that most of its text runs from left to right."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._letters = page, bulk.Letters(page)
        self._text = _SPACE.sub(" ", _HYPHEN_AT_LINE_END.sub("-", self._letters.text))
        codes = np.frombuffer(self._text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self._inked = np.flatnonzero(codes != ord(" "))  # the indexes of all but spaces
        sample = self._inked[:: len(self._inked) // 25 + 1].tolist()
        turns = Counter(np.round(_degrees(self._letters.matrices(sample)) / 90) * 90 % 360)
        self._degrees = int(turns.most_common(1)[0][0]) if turns else 0
        self._view = pdfium.PdfMatrix(*_TURNS[self._degrees])  # from the page's measures to ours
        left, top, _, _ = self._view.on_rect(*page.get_bbox())
        self._view = self._view.translate(-left, -top)
        self._area = self._box(*page.get_bbox())
        self._drawing = Drawing(self._area.bottom)
        self._patches: list[Patch] = []
        self._objects: list[int] = []  # in the order they are drawn
        self._shapes_left = _MAX_SHAPES

    def read(self) -> Drawing:
        drawing = self._drawing
        self._read_shapes(self._page.raw, self._view, is_form=False)
        overlays = Overlays(self._page, self._box)
        if len(self._inked):
            self._read_words(overlays)
        add_underscores(drawing.words, drawing.rules)
        overlays.add_to(drawing)
        return drawing

    def _box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        return Box(*self._view.on_rect(x0, y0, x1, y1))

    def _read_words(self, overlays: Overlays) -> None:
        on_page = self._letters.boxes(self._inked.tolist())
        boxes = _placed(on_page, self._view)
        self._mend_ligatures(boxes)
        self._mend_accents(boxes)
        starts = self._word_starts(boxes, overlays.edges())
        looks = _Looks(self._letters, self._inked[np.flatnonzero(starts)])
        word_of = np.cumsum(starts) - 1  # for each letter
        hidden = _within(boxes, overlays.redactions)
        if patches := self._patches + overlays.patches:
            suspects = self._suspects(boxes, word_of, looks, patches)
            letters = {index: self._text[index] for index in self._inked[suspects].tolist()}
            hidden[suspects] |= hidden_letters(self._page, on_page[suspects], letters)
        if hidden.any():
            starts[1:] |= hidden[1:] != hidden[:-1]
            looks = _Looks(self._letters, self._inked[np.flatnonzero(starts)])
        self._keep_seen(boxes, np.flatnonzero(starts), hidden, looks)

    def _mend_ligatures(self, boxes: Array) -> None:
        """Restore the order of letters within a right-to-left glyph, which PDFium reverses."""

        def mended(run: re.Match[str]) -> str:
            first = np.searchsorted(self._inked, run.start())
            own = boxes[first : first + len(run[0])]
            cuts = [0, *(np.flatnonzero((own[1:] != own[:-1]).any(axis=1)) + 1), len(own)]
            glyphs = (run[0][start:end] for start, end in pairwise(cuts))
            # A lam-alef that has a code of its own is taken apart later, and comes out right.
            return "".join(g if _LAM_ALEF.fullmatch(g) else g[::-1] for g in glyphs)

        self._text = _RIGHT_TO_LEFT.sub(mended, self._text)

    def _mend_accents(self, boxes: Array) -> None:
        """Join an accent to the letter that it is drawn over, as TeX draws "ü"."""

        def mended(pair: re.Match[str]) -> str:
            first = np.searchsorted(self._inked, pair.start())
            accent, letter = (Box(*box) for box in boxes[first : first + 2])
            if (accent.left + accent.right) / 2 < letter.left:
                return pair[0]  # it stands beside the letter, as when typed for an apostrophe
            return pair[2].replace("ı", "i") + _COMBINING[pair[1]]

        self._text = _LOOSE_ACCENT.sub(mended, self._text)

    def _word_starts(self, boxes: Array, edges: list[float]) -> Array:
        """Return which letters open a word: after a space, a jump, or the end of a rule or link."""
        left, top, right, bottom = boxes.T
        is_level = (abs(np.diff(top)) < 0.3) & (abs(np.diff(bottom)) < 0.3)
        is_next = (left[1:] >= left[:-1] - 1) & (left[1:] < (right + (bottom - top) / 4)[:-1])
        starts = np.append(True, ~(is_level & is_next & (np.diff(self._inked) == 1)))
        rules = [rule for rule in self._drawing.rules if rule.bottom - rule.top <= _THIN]
        edges = [*edges, *(x for rule in rules for x in (rule.left, rule.right))]
        if ends := set(map(round, edges)):
            starts |= np.isin(left.round(), [end + slack for end in ends for slack in (-1, 0, 1)])
        return starts

    def _suspects(
        self, boxes: Array, word_of: Array, looks: "_Looks", patches: list[Patch]
    ) -> Array:
        """Return which letters have something drawn over them, or may be lost on their ground."""
        suspects = np.zeros(len(boxes), bool)
        order = dict(zip(self._objects, range(len(self._objects)), strict=True))
        drawn = np.array([order.get(each, 0) for each in looks.objects])[word_of]
        is_faint = (is_dark(looks.fills) | looks.is_unpainted)[word_of]
        for patch in patches:
            if patch.may_hide:
                at_risk = drawn < patch.order
                if patch.is_picture:
                    at_risk |= looks.is_unpainted[word_of]
                else:
                    at_risk |= is_faint
                suspects |= at_risk & _within(boxes, [patch.box])
        return suspects

    def _keep_seen(self, boxes: Array, firsts: Array, hidden: Array, looks: "_Looks") -> None:
        """Make words of the letters, and add those that a reader would see to the drawing."""
        indexes = self._inked[firsts]
        ends = self._inked[np.append(firsts[1:], len(boxes)) - 1] + 1
        texts = [self._text[a:b] for a, b in zip(indexes.tolist(), ends.tolist(), strict=True)]
        looks.show_symbols(texts)
        for index in np.flatnonzero(hidden[firsts]):
            texts[index] = REDACTED
        places = boxes[firsts]
        places[:, 2] = np.maximum.reduceat(boxes[:, 2], firsts)
        baselines = _placed(np.tile(self._letters.origins(indexes.tolist()), 2), self._view)[:, 1]
        heights = places[:, 3] - places[:, 1]
        # A bitmap font states no size that means anything.
        sizes = np.where(looks.sizes > heights / 4, looks.sizes, heights)
        spaced = np.append(True, indexes[1:] != ends[:-1])
        columns = (places[:, 0], places[:, 2], baselines, sizes, spaced, looks.bold, looks.mono)
        words = list(map(Word, texts, *(column.tolist() for column in columns)))

        seen = (sizes >= _SMALLEST_TYPE) & _within(places, [self._area])
        needs_ground = looks.is_white | looks.is_unpainted
        if needs_ground.any():
            seen &= ~needs_ground | _within(places, [patch.box for patch in self._patches])
        # Unpainted words over a picture are what OCR read in a scan.
        if (seen & looks.is_unpainted).sum() <= (seen & ~looks.is_unpainted).sum():
            seen &= ~looks.is_unpainted
        turns = (looks.degrees - self._degrees + 180) % 360 - 180
        self._drawing.words = list(compress(words, (seen & (abs(turns) < 20)).tolist()))
        # What is neither level nor upright is a slanted watermark.
        sideways = compress(words, (seen & (turns != 0) & (turns % 90 == 0)).tolist())
        if aside := "".join(" " * word.spaced + word.text for word in sideways).strip():
            self._drawing.asides.append(aside)

    def _read_shapes(self, parent: Any, matrix: pdfium.PdfMatrix, *, is_form: bool) -> None:
        """Note the page's rules, and the patches where it is not white."""
        objects, kinds = bulk.children(parent, is_form=is_form)
        places = np.flatnonzero(kinds != raw.FPDF_PAGEOBJ_TEXT).tolist()
        shapes = [objects[place] for place in places]
        fills, modes = bulk.fills(shapes), bulk.draw_modes(shapes).tolist()
        boxes = _placed(bulk.bounds(shapes), matrix).tolist()
        is_coloured, dark = (fills[:, :3].min(axis=1) <= 250).tolist(), is_dark(fills).tolist()
        done = 0
        for at, place in enumerate(places):
            self._objects += objects[done:place]
            done, box, order = place, Box(*boxes[at]), len(self._objects)
            is_filled, is_stroked = modes[at][0] and is_coloured[at], modes[at][1]
            if kinds[place] == raw.FPDF_PAGEOBJ_FORM:
                form = ctypes.cast(shapes[at], raw.FPDF_PAGEOBJECT)
                self._read_shapes(form, _matrix(form).multiply(matrix), is_form=True)
            elif kinds[place] != raw.FPDF_PAGEOBJ_PATH:
                self._patches.append(Patch(box, order, may_hide=True, is_picture=True))
            elif min(box.right - box.left, box.bottom - box.top) <= _THIN:
                if is_filled or is_stroked:
                    self._add_rules([box])
            else:
                if is_filled:
                    self._patches.append(Patch(box, order, may_hide=dark[at]))
                if is_stroked:
                    self._read_stroke(shapes[at], Patch(box, order, may_hide=True), matrix)
        self._objects += objects[done:]

    def _read_stroke(self, shape: int, patch: Patch, matrix: pdfium.PdfMatrix) -> None:
        path, width = ctypes.cast(shape, raw.FPDF_PAGEOBJECT), ctypes.c_float()
        matrix = _matrix(path).multiply(matrix)
        raw.FPDFPageObj_GetStrokeWidth(path, width)
        if width.value * abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5 > 2 * _THIN:
            self._patches.append(patch)  # a marker pen
        elif self._shapes_left > 0:
            self._add_rules(list(_straight_sides(path, matrix)))

    def _add_rules(self, rules: list[Box]) -> None:
        self._drawing.rules += rules[: max(self._shapes_left, 0)]
        self._shapes_left -= len(rules) or 1


class _Looks:
    """The type and the colour of each word, asked once for each object that draws text."""

    def __init__(self, letters: bulk.Letters, firsts: Array) -> None:
        owners = letters.objects(firsts.tolist())
        unique, examples, spread = np.unique(owners, return_index=True, return_inverse=True)
        objects, indexes = unique.tolist(), firsts[examples].tolist()
        matrices, modes = letters.matrices(indexes), bulk.render_modes(objects)[spread]
        self.objects: list[int] = owners.tolist()
        self.sizes = (abs(letters.font_sizes(indexes)) * np.hypot(*matrices.T[2:4]))[spread]
        self.degrees = _degrees(matrices)[spread]
        self.fills = bulk.fills(objects)[spread]
        is_filled = modes == raw.FPDF_TEXTRENDERMODE_FILL
        self.is_white = (self.fills[:, :3].min(axis=1) > 250) & is_filled
        self.is_unpainted = (modes == raw.FPDF_TEXTRENDERMODE_INVISIBLE) | (self.fills[:, 3] == 0)
        fonts, font_of = np.unique(bulk.fonts(objects), return_inverse=True)
        self._names, self._font_of = list(map(bulk.font_name, fonts.tolist())), font_of[spread]
        self.bold = np.array([bool(_BOLD.search(name)) for name in self._names])[self._font_of]
        self.mono = np.array([bool(_MONO.search(name)) for name in self._names])[self._font_of]

    def show_symbols(self, texts: list[str]) -> None:
        for number, name in enumerate(self._names):
            if symbol_font(name) or "OpenSymbol" in name:
                for index in np.flatnonzero(self._font_of == number):
                    texts[index] = shown_in_pdf(name, texts[index])


def _degrees(matrices: Array) -> Array:
    return np.asarray(np.degrees(np.arctan2(matrices[:, 1], matrices[:, 0])).round() % 360)


def _placed(boxes: Array, matrix: pdfium.PdfMatrix) -> Array:
    """Return boxes, given by opposite corners, as left, top, right and bottom after `matrix`."""
    a, b, c, d, e, f = matrix.get()
    xs, ys = boxes[:, [0, 0, 2, 2]].T, boxes[:, [1, 3, 1, 3]].T
    xs, ys = np.ascontiguousarray(a * xs + c * ys + e), np.ascontiguousarray(b * xs + d * ys + f)
    return np.column_stack([xs.min(axis=0), ys.min(axis=0), xs.max(axis=0), ys.max(axis=0)])


def _within(boxes: Array, areas: list[Box]) -> Array:
    """Return which boxes have their middle in one of `areas`."""
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    found = np.zeros(len(boxes), bool)
    for area in areas:
        found |= (area.left <= x) & (x <= area.right) & (area.top <= y) & (y <= area.bottom)
    return found


def _straight_sides(path: Any, matrix: pdfium.PdfMatrix) -> Iterator[Box]:
    x, y, last = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0)
    for index in range(min(raw.FPDFPath_CountSegments(path), _MAX_SHAPES)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        (left, right), (top, bottom) = map(sorted, zip(last, point, strict=True))
        is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        if is_line and min(right - left, bottom - top) < 1:
            yield Box(left, top, right, bottom)
        last = point


def _matrix(shape: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(shape, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)
