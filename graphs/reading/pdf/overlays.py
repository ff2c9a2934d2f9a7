"""What lies over a page's text: filled fields, typed notes, strike-outs and drawn underscores."""

import ctypes
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from graphs.reading.pdf.shapes import Box, Drawing, Word

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13
_LABEL_DISTANCE = 250

_LONGEST = 12.0
_TOUCHING = 0.15  # of the type size


def add_annotations(page: pdfium.PdfPage, drawing: Drawing, to_box: Callable[..., Box]) -> None:
    strikes = [rule for rule in drawing.rules if rule.right - rule.left > rule.bottom - rule.top]
    printed = list(drawing.words)
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, edges = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, edges)
        box = to_box(edges.left, edges.bottom, edges.right, edges.top)
        is_seen = not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN
        kind = raw.FPDFAnnot_GetSubtype(annotation) if is_seen else None
        if kind == raw.FPDF_ANNOT_WIDGET:
            name, value = _field(page.formenv and page.formenv.raw, annotation)
            drawing.words += _placed(value, name, box, printed)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            drawing.words += _placed(_entry(annotation, b"Contents"), "", box, printed)
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            for word in _within([to_box(*quad) for quad in _quads(annotation)] or [box], printed):
                word.struck = True
        raw.FPDFPage_CloseAnnot(annotation)
    _mark_struck(printed, strikes)


def _field(form: Any, widget: Any) -> tuple[str, str]:
    """A field's name, and its value as the page shows it."""
    if not form:  # a tool that merged the file dropped the list of fields, but not the fields
        return _entry(widget, b"TU") or _entry(widget, b"T"), _entry(widget, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if kind in _TICKED:
        return name, "[x]" if raw.FPDFAnnot_IsChecked(form, widget) else "[ ]"
    if kind in _CHOSEN and (
        labels := [
            _string(raw.FPDFAnnot_GetOptionLabel, form, widget, option)
            for option in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, option)
        ]
    ):
        return name, ", ".join(labels)
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return name, ""
    return name, _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _placed(value: str, name: str, box: Box, printed: list[Word]) -> list[Word]:
    """A value on the line of its label, or with its field's name where it has no label."""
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


def _mark_struck(words: list[Word], lines: list[Box]) -> None:
    lines = sorted(lines, key=_height_on_page)
    heights = list(map(_height_on_page, lines))
    for word in words if lines else ():
        first = bisect_left(heights, word.y - 0.45 * word.size)
        for line in lines[first : bisect_right(heights, word.y - 0.18 * word.size)]:
            covered = min(line.right, word.right) - max(line.left, word.left)
            word.struck |= covered > 0.6 * (word.right - word.left)


def _height_on_page(line: Box) -> float:
    return (line.top + line.bottom) / 2


def _within(boxes: list[Box], words: list[Word]) -> list[Word]:
    return [word for word in words if any(box.holds(*word.middle) for box in boxes)]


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
    """PDFium gives a string's length on the first call, and the string on the second."""
    buffer = ctypes.create_string_buffer(size := getter(*args, None, 0))
    getter(*args, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def add_underscores(words: list[Word], rules: list[Box]) -> None:
    """Joins to `words` each line of a letter's width that lies on the baseline between two."""
    by_height: defaultdict[int, list[Box]] = defaultdict(list)
    for rule in rules:
        if 2 * (rule.bottom - rule.top) < rule.right - rule.left < _LONGEST:
            for slack in (-1, 0, 1):
                by_height[round(rule.bottom) + slack].append(rule)
    for before, after in pairwise(words) if by_height else ():
        near = _TOUCHING * before.size
        is_same_line = abs(after.y - before.y) < near
        end = after.left if is_same_line else before.right + before.size
        between = sorted(
            rule
            for rule in by_height.get(round(before.y), ())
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
