"""Reads a Word document as it looks with its tracked changes shown.

python-docx opens the package. Its paragraphs leave out insertions, content controls, text boxes and
notes, so the body is read from the XML.
"""

import io
import re
from collections.abc import Iterator
from itertools import groupby

import docx
from docx.oxml import parse_xml

from graphs.reading import layout
from graphs.reading.details import best_title, iso_date, title_heading
from graphs.reading.equations import equation
from graphs.reading.grid import MAX_SPAN, Cell, Grid, write_table
from graphs.reading.inline import Shift, TextRun, is_blacked_out, join_runs, link_after, note_mark
from graphs.reading.layout import Document
from graphs.reading.office.word_styles import (
    Element,
    ListNumbering,
    Properties,
    W,
    WordStyles,
    is_on,
    properties_in,
    value_of,
)
from graphs.reading.symbols import UNKNOWN, is_private, shown_in, symbol_font

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_LINK_FIELD = re.compile(r'HYPERLINK +"([^"]+)"')
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|verbatim")

_Block = tuple[str, str]  # its kind and its text; neighbours of one kind are joined


def read_docx(data: bytes) -> Document:
    document = docx.Document(io.BytesIO(data))
    parts = [
        (link.reltype.rpartition("/")[2], link.target_part)
        for link in document.part.rels.values()
        if not link.is_external
    ]
    named = {
        kind: parse_xml(part.blob)
        for kind, part in parts
        if kind in ("numbering", "footnotes", "endnotes")
    }
    roots = [(document.part, document.element)]
    roots += [(part, named.get(kind, getattr(part, "element", None))) for kind, part in parts]
    links = {
        (root, id): link.target_ref
        for part, root in roots
        for id, link in part.rels.items()
        if link.is_external
    }
    body = _Body(WordStyles(document.styles.element), named, links)
    text = body.text(document.element.body)
    margins = [body.text(part.element) for kind, part in parts if kind in ("header", "footer")]
    # Each is kept once, since it may hold a version or a date. A page number alone says nothing.
    margins = [m for m in dict.fromkeys(margins) if re.search(r"[^\W\d]{5}", m)]
    if margins:
        text = layout.join_blocks([text, layout.marker("close", 1), *margins])
    about = document.core_properties
    title = body.title or best_title(about.title, title_heading(text) or body.bold_opening, text)
    return Document(title, text, about.author, iso_date(about.modified, about.created))


class _Body:
    def __init__(
        self, styles: WordStyles, parts: dict[str, Element], links: dict[tuple[Element, str], str]
    ) -> None:
        """`links` has each address by the root of its part and its id there."""
        self._styles, self._numbering = styles, ListNumbering(parts.get("numbering"))
        self._notes = {
            (f"{note.tag}Reference", note.get(W + "id")): note
            for kind in ("footnotes", "endnotes")
            for note in parts.get(kind, ())
        }
        self._note_count = 0
        self._links, self._nesting = links, layout.Nesting()
        self._field = self._field_label = ""  # the code and the words of the field being read
        self.title = self.bold_opening = ""
        self._after: list[_Block] = []  # the notes and text boxes of the paragraph being read

    def text(self, parent: Element) -> str:
        blocks = []
        for kind, same in groupby(self._blocks(parent), key=lambda block: block[0]):
            texts = [text for _, text in same]
            if kind == "code":
                blocks.append(layout.fenced("\n".join(texts)))
            elif kind == "contents":
                blocks.append(layout.navigation("\n".join(texts)))
            elif kind == "item":
                blocks.append("\n".join(texts))
            else:
                blocks += texts
        return layout.join_blocks(blocks)

    def _blocks(self, parent: Element, struck: bool = False) -> Iterator[_Block]:
        for element in _children(parent, "p", "tbl"):
            if element.tag == W + "tbl":
                yield "table", self._table(element)
            else:
                yield self._paragraph(element, struck)
                after, self._after = self._after, []
                yield from after

    def _flat(self, parent: Element, struck: bool = False) -> str:
        """Return the content of a cell, note or text box as plain lines."""
        waiting, self._after = self._after, []
        lines = [
            text.partition(" ")[2] if kind == "heading" else text.lstrip(" ")
            for kind, text in self._blocks(parent, struck)
        ]
        self._after = waiting
        return "\n".join(lines).strip()

    def _paragraph(self, paragraph: Element, struck: bool) -> _Block:
        own = self._styles.of(paragraph, "pPr")
        text = join_runs(self._runs(paragraph, own, TextRun("", struck)))
        name = own.get("name", "")
        if _CODE_STYLE.search(name):
            return "code", text
        is_deleted = paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None
        label = "" if is_deleted else self._numbering.next_label(own)
        if not text.strip():
            return "prose", ""
        text = re.sub(r" {2,}", " ", label + text.strip())
        if name.startswith(("toc ", "table of figures")):
            return "contents", text
        level = self._level(own, paragraph, text)
        if label and not level:
            indent = self._nesting.indent(self._numbering.position(own))
            return "item", layout.paragraph(indent + text)
        self._nesting.end()
        if level:
            return "heading", layout.heading(level, text)
        return "prose", layout.paragraph(text)

    def _level(self, own: Properties, paragraph: Element, text: str) -> int:
        """Return a paragraph's heading level, or 0 for prose, and note a likely title."""
        if own.get("name") == "title":
            self.title = self.title or text
            return 1
        named = re.fullmatch(r"heading (\d)", own.get("name", ""))
        level = int(named[1]) if named else int(own.get("outlineLvl", 9)) + 1
        if level <= 9 and len(text) <= 300:
            return level + 1 if self.title else level
        # Many people make a heading by pressing Bold.
        runs = [run for run in paragraph.iter(W + "r") if run.findtext(W + "t", "").strip()]
        is_short = len(text) < 80 and not text.endswith((".", ",", ":"))
        is_bold = is_short and runs and all(is_on(self._styles.of(r, "rPr"), "b") for r in runs)
        if is_bold and paragraph.getprevious() is None and paragraph.getparent().tag == W + "body":
            self.bold_opening = text
        return 6 if is_bold else 0

    def _runs(self, parent: Element, inherited: Properties, style: TextRun) -> Iterator[TextRun]:
        for child in parent:
            tag = str(child.tag).removeprefix(W)
            if tag == "r":
                yield from self._run(child, inherited | self._styles.of(child, "rPr"), style)
            elif tag == "del":
                yield from self._runs(child, inherited, style._replace(struck=True))
            elif tag in (_MATH + "oMath", _MATH + "oMathPara"):
                yield style._replace(text=equation(child))
            elif tag not in ("pPr", "moveFrom", _FALLBACK) and not _is_placeholder(child):
                runs = list(self._runs(child, inherited, style))
                yield from runs
                if tag in ("hyperlink", "fldSimple"):
                    label = "".join(run.text for run in runs)
                    yield style._replace(text=link_after(label, self._address(child)))

    def _address(self, link: Element) -> str:
        if field := _LINK_FIELD.search(link.get(W + "instr", "")):
            return field[1]
        address = self._links.get((link.getroottree().getroot(), link.get(_LINK_ID)), "")
        anchor = link.get(W + "anchor")
        return f"{address}#{anchor}" if anchor else address

    def _field_mark(self, mark: Element) -> str:
        """Return what an older form's field shows at its start, or a link's address at its end."""
        if mark.get(W + "fldCharType") == "begin":
            self._field = self._field_label = ""
        elif mark.get(W + "fldCharType") == "end" and (link := _LINK_FIELD.search(self._field)):
            self._field = ""
            return link_after(self._field_label, link[1])
        return _field_value(mark.find(W + "ffData"))

    def _run(self, run: Element, own: Properties, style: TextRun) -> Iterator[TextRun]:
        if is_on(own, "vanish"):
            return
        struck = style.struck or is_on(own, "strike") or is_on(own, "dstrike")
        shift = _SHIFTS.get(own.get("vertAlign", ""), "") or _moved(run)
        for child in run:
            tag = str(child.tag).removeprefix(W)
            if tag in ("t", "delText"):
                text = shown_in(own.get("rFonts", ""), child.text or "")
                text = layout.REDACTED if _is_blacked_out(run, own) else text
                if self._field:
                    self._field_label += text
                yield TextRun(text, struck, shift)
            elif tag == "instrText":
                self._field += child.text or ""
            elif tag in _SIGNS:
                is_indent = tag == "tab" and _CODE_STYLE.search(own.get("name", ""))
                yield TextRun("\t" if is_indent else _SIGNS[tag], struck)
            elif tag == "sym":
                yield TextRun(_symbol(child), struck, shift)
            elif tag == "ruby":  # words with their pronunciation above them
                for base in _children(child, "rubyBase"):
                    yield from self._runs(base, own, style)
            elif tag == "fldChar":
                yield TextRun(self._field_mark(child), struck)
            elif (note := self._notes.pop((child.tag, child.get(W + "id")), None)) is not None:
                self._note_count += 1
                number = str(self._note_count)
                yield TextRun(number, struck, "note")
                text = f"{note_mark(number)} {self._flat(note, struck)}"
                self._after.append(("prose", layout.paragraph(text)))
            elif tag != "rPr":
                for box in _children(child, "txbxContent"):
                    text = self._flat(box, struck)
                    self._after.append(("prose", layout.paragraph(text)))

    def _table(self, table: Element) -> str:
        grid: Grid = []
        heading_rows = 0
        for row in _children(table, "tr"):
            is_heading = value_of(row, "trPr/tblHeader", "0") not in ("0", "false")
            if is_heading and heading_rows == len(grid):
                heading_rows += 1
            cells = [Cell() for _ in range(_span(row, "trPr/gridBefore", 0))]
            for element in _children(row, "tc"):
                goes_on = value_of(element, "tcPr/vMerge", "restart") != "restart"
                if goes_on and grid and len(cells) < len(grid[-1]):
                    cell = grid[-1][len(cells)]
                else:
                    cell = Cell(self._flat(element, bool(value_of(row, "trPr/del"))))
                cells += [cell] * _span(element, "tcPr/gridSpan", 1)
            grid.append(cells)
        return write_table(grid, heading_rows or None)


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """Yield the nearest descendants of these kinds, through wrappers such as content controls."""
    for child in parent:
        if str(child.tag).removeprefix(W) in names:
            yield child
        elif child.tag != _FALLBACK and ("tc" in names or not _is_placeholder(child)):
            yield from _children(child, *names)


def _is_placeholder(element: Element) -> bool:
    """Return True for a content control that still says "Click here to enter text"."""
    return bool(element.tag == W + "sdt" and value_of(element, "sdtPr/showingPlcHdr"))


def _symbol(element: Element) -> str:
    font, sign = element.get(W + "font", ""), chr(int(element.get(W + "char", "20"), 16))
    if symbol_font(font):
        return shown_in(font, sign)
    return UNKNOWN if is_private(sign) else sign


def _is_blacked_out(run: Element, own: Properties) -> bool:
    """Return True if a run is lost on its highlight or shading.

    Word turns text of the automatic colour white on dark shading, but not on a highlight.
    """
    ink = own.get("color", "auto")
    if own.get("highlight", "none") != "none":
        return own["highlight"] == "black" and (ink == "auto" or is_blacked_out(ink, "000000"))
    if ink == "auto":
        return False
    ground = own.get("shd", "auto")
    if ground == "auto" and (cell := next(run.iterancestors(W + "tc"), None)) is not None:
        ground = properties_in(cell.find(W + "tcPr")).get("shd", "auto")
    return is_blacked_out(ink, ground)


def _moved(run: Element) -> Shift:
    """Return how a run is moved off its paragraph's baseline, as LibreOffice writes powers."""
    if not (own := _half_points_up(run)):
        return ""
    rise = own - _half_points_up(run.getparent().find(W + "r"))
    # Files that were converted from PDF nudge ordinary words by a point.
    least = 2 if run.findtext(W + "t", "").isdecimal() else 4
    if min(own, rise) >= 4:
        return "raised"
    return "lowered" if max(own, rise) <= -least else ""


def _half_points_up(run: Element) -> int:
    position = value_of(run, "rPr/position")
    return int(position) if re.fullmatch(r"-?[0-9]{1,4}", position) else 0


def _field_value(field: Element | None) -> str:
    """Return what a tick box or a drop-down list of an older form shows."""
    if value_of(field, "checkBox"):
        ticked = value_of(field, "checkBox/checked") or value_of(field, "checkBox/default", "0")
        return "[ ] " if ticked in ("0", "false") else "[x] "
    entries = [] if field is None else field.findall(f"{W}ddList/{W}listEntry")
    chosen = int(value_of(field, "ddList/result", "0"))
    return str(entries[chosen].get(W + "val")) if chosen < len(entries) else ""


def _span(element: Element, path: str, default: int) -> int:
    return min(int(value_of(element, path, str(default))), MAX_SPAN)
