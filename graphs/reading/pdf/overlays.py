"""Reads what lies over a page's text: filled fields, notes, links, strike-outs and underscores."""

import ctypes
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.inline import link_after
from graphs.reading.layout import REDACTED
from graphs.reading.pdf.redaction import Patch
from graphs.reading.pdf.shapes import Box, Drawing, Word

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PAINTED = (
    *(raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_LINE),
    *(raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FREETEXT),
)
_PASSWORD = 1 << 13
_LABEL_DISTANCE = 250

_LONGEST_UNDERSCORE = 12.0
_TOUCHING = 0.15  # of the type size


class Overlays:
    """The annotations of one page."""

    def __init__(self, page: pdfium.PdfPage, to_box: Callable[..., Box]) -> None:
        self.redactions: list[Box] = []  # marked, though perhaps never applied
        self.patches: list[Patch] = []
        self._page, self._to_box = page, to_box
        self._values: list[tuple[str, str, Box]] = []  # of fields and notes, with their names
        self._struck: list[Box] = []
        self._links: list[tuple[str, list[Box]]] = []
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                self._read(annotation)
            raw.FPDFPage_CloseAnnot(annotation)

    def edges(self) -> list[float]:
        """Return where each link or strike-out starts and ends, which may be within a word."""
        boxes = [*self._struck, *(box for _, own in self._links for box in own)]
        return [x for box in boxes for x in (box.left, box.right)]

    def add_to(self, drawing: Drawing) -> None:
        """Add the values of fields and the addresses of links, and mark what is struck out."""
        printed = list(drawing.words)
        for name, value, box in self._values:
            middle = (box.left + box.right) / 2, (box.top + box.bottom) / 2
            is_hidden = value and any(cover.holds(*middle) for cover in self.redactions)
            drawing.words += _placed(REDACTED if is_hidden else value, name, box, printed)
        for word in _within(self._struck, printed):
            word.struck = True
        _mark_struck(printed, drawing.rules)
        # A link that wraps is one annotation for each line.
        for address, same in groupby(self._links, key=lambda link: link[0]):
            words = _within([box for _, own in same for box in own], printed)
            label = "".join(word.text for word in words)
            if words and REDACTED not in label:
                words[-1].text += link_after(label, address)

    def _read(self, annotation: Any) -> None:
        edges, kind = raw.FS_RECTF(), raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFAnnot_GetRect(annotation, edges)
        box = self._to_box(edges.left, edges.bottom, edges.right, edges.top)
        boxes = [self._to_box(*quad) for quad in _quads(annotation)] or [box]
        if kind == raw.FPDF_ANNOT_WIDGET:
            form = self._page.formenv and self._page.formenv.raw
            self._values.append((*_field(form, annotation), box))
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            self._struck += boxes
        elif kind == raw.FPDF_ANNOT_REDACT:
            self.redactions += boxes
        elif kind == raw.FPDF_ANNOT_LINK:
            if address := _address(self._page.pdf, annotation):
                self._links.append((address, boxes))
        elif kind in _PAINTED:
            self.patches.append(Patch(box, math.inf, may_hide=True))
            if kind == raw.FPDF_ANNOT_FREETEXT:
                self._values.append(("", _entry(annotation, b"Contents"), box))


def _address(pdf: pdfium.PdfDocument, link: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(link))
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _field(form: Any, widget: Any) -> tuple[str, str]:
    """Return a field's name, and its value as the page shows it."""
    if not form:  # a tool that merged the file dropped the list of fields, but not the fields
        return _entry(widget, b"TU") or _entry(widget, b"T"), _entry(widget, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if kind in _TICKED:
        return name, "[x]" if raw.FPDFAnnot_IsChecked(form, widget) else "[ ]"
    if kind in _CHOSEN:
        labels = [
            _string(raw.FPDFAnnot_GetOptionLabel, form, widget, option)
            for option in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, option)
        ]
        if labels:
            return name, ", ".join(labels)
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return name, ""
    return name, _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _placed(value: str, name: str, box: Box, printed: list[Word]) -> list[Word]:
    """Return a value on the line of its label, or with its field's name if it has no label."""
    if not (value := " ".join(value.split())):
        return []
    beside = [word for word in printed if box.top - 2 <= word.middle[1] <= box.bottom + 2]
    if not value.startswith("["):  # a tick's label may follow it
        beside = [word for word in beside if word.left < box.left]
    label = min(beside, key=lambda w: abs(w.middle[0] - box.left) + w.y - box.top, default=None)
    if label and abs(label.middle[0] - box.left) < _LABEL_DISTANCE:
        return [Word(value, box.left, box.right, label.y, label.size)]
    size = min((word.size for word in printed), default=10)
    above = Box(box.left - size, box.top - 2 * size, box.right, box.top)
    name = "" if _within([above], printed) else name
    return [Word(f"{name}: {value}" if name else value, box.left, box.right, box.top + size, size)]


def _mark_struck(words: list[Word], rules: list[Box]) -> None:
    """Mark the words that a line runs through, if it ends about where they do."""
    lines = [rule for rule in rules if rule.right - rule.left > rule.bottom - rule.top]
    if not lines:
        return
    words = sorted(words, key=attrgetter("y"))
    baselines = [word.y for word in words]
    largest = max((word.size for word in words), default=0)
    for line in lines:
        y = (line.top + line.bottom) / 2
        near = words[bisect_left(baselines, y) : bisect_right(baselines, y + 0.45 * largest)]
        crossed = [
            word
            for word in near
            if 0.18 * word.size <= word.y - y <= 0.45 * word.size
            and min(line.right, word.right) - max(line.left, word.left)
            > 0.6 * (word.right - word.left)
        ]
        if crossed:
            reach = max(word.right for word in crossed) - min(word.left for word in crossed)
            for word in crossed:
                word.struck |= line.right - line.left < 1.25 * reach + 4 * word.size


def _within(boxes: list[Box], words: list[Word]) -> list[Word]:
    if not boxes:
        return []
    top, bottom = min(box.top for box in boxes), max(box.bottom for box in boxes)
    near = [word for word in words if top <= word.y <= bottom + word.size]
    return [word for word in near if any(box.holds(*word.middle) for box in boxes)]


def _quads(annotation: Any) -> list[tuple[float, float, float, float]]:
    quads, points = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, points)
        xs, ys = (points.x1, points.x2, points.x3), (points.y1, points.y2, points.y3)
        quads.append((min(xs), min(ys), max(xs), max(ys)))
    return quads


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Callable[..., int], *args: Any) -> str:
    """Call a getter of PDFium's twice: for a string's length, and then for the string."""
    size = getter(*args, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*args, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def add_underscores(words: list[Word], rules: list[Box]) -> None:
    """Add to `words` the underscores that TeX draws as short lines on the baseline."""
    by_height: defaultdict[int, list[Box]] = defaultdict(list)
    for rule in rules:
        if 2 * (rule.bottom - rule.top) < rule.right - rule.left < _LONGEST_UNDERSCORE:
            for slack in (-1, 0, 1):
                by_height[round(rule.bottom) + slack].append(rule)
    if not by_height:
        return
    for before, after in pairwise(words):
        if round(before.y) not in by_height:
            continue
        near = _TOUCHING * before.size
        is_same_line = abs(after.y - before.y) < near
        end = after.left if is_same_line else before.right + before.size
        between = sorted(
            rule
            for rule in by_height[round(before.y)]
            if before.right - near < rule.left and rule.right < end + near
        )
        if not 1 <= len(between) <= 2:  # more are a dashed line
            continue
        left, right, drawn = between[0].left, between[-1].right, "_" * len(between)
        touches_after = is_same_line and after.left - right < near
        if left - before.right < near:
            before.text, before.right = before.text + drawn, right
            after.spaced = not touches_after
        elif touches_after:
            after.text, after.left = drawn + after.text, left
