"""Writes an HTML tree as blocks of text, in one pass that never changes the tree."""

import re

from lxml.html import HtmlElement

from graphs.reading import layout
from graphs.reading.grid import MAX_SPAN, spread, write_table
from graphs.reading.html import icons, roles
from graphs.reading.html.icons import Place
from graphs.reading.html.roles import HEADINGS
from graphs.reading.html.styles import HtmlStyles, Look
from graphs.reading.inline import TextRun, join_runs, link_after
from graphs.reading.symbols import shown_in

_BLOCKS = {"p", "div", "section", "article", "header", "footer", "aside", "blockquote", "main"}
_BLOCKS |= {"table", "ul", "ol", "dl", "figure", "details", "address", "hr", "form", "fieldset"}
_BLOCKS |= {"center", "pre", "td", "th", *HEADINGS}
_LINES = {"br", "li", "tr", "dt", "dd", "caption", "figcaption", "summary", "legend"}
_MAX_DEPTH = 200  # deeper markup is read without its layout
_TERM_LEVEL = 5  # an entry of a reference is a section below the page's own
_BREAK = "\n"
_INDENT = "\0"  # stands for a space that must not be collapsed


class BlockWriter:
    def __init__(self, styles: HtmlStyles, *, is_page: bool = False, flat: bool = False) -> None:
        """`is_page` leaves out a web page's banners, and its links, which are mostly furniture.

        `flat` gives lines in place of blocks, for what stands in a cell or a heading.
        """
        self._styles, self._is_page, self._flat = styles, is_page, flat
        self._skip = roles.is_around_article if is_page else roles.is_skipped
        self._keeps_links = not is_page
        self._blocks: list[str] = []
        self._runs: list[TextRun] = []  # of the paragraph being written
        self._bullet = ""  # waits for its item's first words
        self._font = ""
        self._nesting = layout.Nesting()
        self._depth = self._terms = self._items = 0  # how many elements, <dl>s and <li>s are open
        self._place: Place = "prose"
        self._icons: list[str] = []  # their names, for a cell that holds nothing else
        self._unnamed_icons: list[str] = []
        self._has_words = self._line_has_words = False

    def write(self, root: HtmlElement, style: TextRun | None = None) -> list[str]:
        self._children(root, style or TextRun(""), set())
        self._end_paragraph()
        return [block for block in self._blocks if block]

    def _children(self, element: HtmlElement, style: TextRun, looks: set[Look]) -> None:
        self._add(element.text, style)
        number = _integer(element.get("start"), 1)
        for index, child in enumerate(element):
            if child.tag == "li":
                number = _integer(child.get("value"), number)
                self._bullet = self._indent(child) + _item_mark(child, number)
                number += 1 if element.get("reversed") is None else -1
            if index and roles.is_next_chip(child):
                self._add(", ", style)
            elif index and "boxes" in looks:
                self._add(" ", style)
            self._element(child, style)
            if child.tag == "li":
                self._bullet = ""
            self._add(child.tail, style)

    def _indent(self, item: HtmlElement) -> str:
        """Return an item's indent. Editors export a nested list as flat ones with stated levels."""
        stated = (
            item.get("aria-level") or item.get("data-indent") or item.getparent().get("data-indent")
        )
        level = re.match(r"\d{1,5}(?:\.\d+)?", stated or "")
        indent = self._nesting.indent(self._items * 100_000 + (float(level[0]) if level else 0))
        return "" if self._flat else _INDENT * len(indent)

    def _element(self, element: HtmlElement, style: TextRun) -> None:
        looks = self._styles.of(element)
        if "hidden" in looks or (element.tag != "svg" and self._skip(element)):
            return
        if self._icon(element, style) or element.tag == "svg":
            return
        if self._depth > _MAX_DEPTH:
            self._add(" ".join(element.itertext()), style)
            return
        if "blacked out" in looks:
            self._add(layout.REDACTED, style)
            return
        if "struck" in looks:
            style = style._replace(struck=True)
        if roles.is_note_mark(element):
            style = style._replace(shift="note")
        elif "raised" in looks or "lowered" in looks:
            style = style._replace(shift="raised" if "raised" in looks else "lowered")
        self._depth += 1
        font, self._font = self._font, self._styles.font(element) or self._font
        if (shown := roles.control_text(element, in_cell=self._flat)) is not None:
            self._add(shown, style)
        elif not self._flat and (block := self._whole_block(element, style)) is not None:
            self._end_paragraph()
            self._blocks.append(block)
        else:
            self._container(element, style, looks)
        self._depth, self._font = self._depth - 1, font

    def _icon(self, element: HtmlElement, style: TextRun) -> bool:
        """Write an icon's name where it means something. Return True if that is all it shows."""
        if not (name := icons.icon_name(element)):
            if self._place == "cell" and (mark := icons.tick_or_cross(element)):
                self._add(f" {mark} ", style)
                return True
            if self._flat and (classes := icons.icon_class(element)):
                self._unnamed_icons.append(classes)
            return False
        self._icons.append(name)
        if icons.is_meaningful(element, name, self._place, opens_line=not self._line_has_words):
            had_words = self._has_words
            self._add(f" ({name}) ", style)
            self._has_words = had_words
            return True
        return element.tag not in ("img", "div")  # these still give a heading's text, or a break

    def _container(self, element: HtmlElement, style: TextRun, looks: set[Look]) -> None:
        """Write an element's children, apart from the text around them if it is a block or line."""
        tag = element.tag
        # An entry of a reference, such as a function's, has a term that can be linked to.
        is_entry = tag == "dl" and any(term.tag == "dt" and term.get("id") for term in element)
        # The items of a list stay one block, even if each is written as a paragraph.
        is_block = tag in _BLOCKS and not self._flat and not self._items
        is_line = tag in _BLOCKS or tag in _LINES or "block" in looks
        self._terms += is_entry
        self._items += tag == "li"
        self._separate(is_block, is_line)
        around, self._place = self._place, icons.place_within(element, self._place)
        before = len(self._runs)
        self._children(element, style, looks)
        if tag == "a" and self._keeps_links:
            label = "".join(run.text for run in self._runs[before:])
            self._runs.append(TextRun(link_after(label, element.get("href", "")), style.struck))
        self._place = around
        self._separate(is_block, is_line)
        self._items -= tag == "li"
        if is_entry and not self._flat:
            self._end_paragraph()
            if self._terms <= 2:
                self._blocks.append(layout.marker("close", _TERM_LEVEL + self._terms - 1))
        self._terms -= is_entry

    def _whole_block(self, element: HtmlElement, style: TextRun) -> str | None:
        """Return a heading, code, table or contents list as one block, or else None."""
        tag = element.tag
        if tag in HEADINGS and roles.is_callout_title(element):
            return layout.paragraph(self._text(element, style).rstrip(":!") + ":")
        if tag in HEADINGS:
            return layout.heading(int(tag[1]), self._text(element, style), roles.anchor_of(element))
        if tag == "dt" and element.get("id") and 1 <= self._terms <= 2:
            level = _TERM_LEVEL + self._terms - 1
            return layout.heading(level, self._text(element, style), element.get("id"))
        if tag == "pre":
            return layout.fenced(join_runs(self._code(element, style)))
        if tag == "table" and roles.is_data_table(element):
            return self._table(element, style)
        if roles.is_contents(element):
            return layout.navigation(self._text(element, style))
        return None

    def _table(self, table: HtmlElement, style: TextRun) -> str:
        rows = [row for row in table.iter("tr") if self._is_shown(row, table)]
        cells = [
            [c for c in row if c.tag in ("td", "th") and self._is_shown(c, row)] for row in rows
        ]
        grid = spread([(self.cell(cell, style), *_spans(cell)) for cell in row] for row in cells)
        heading_rows = roles.count_head_rows(rows)
        has_row_headings = bool(cells and cells[0]) and cells[0][0].tag == "th"
        caption = table.find("caption")
        return write_table(
            grid,
            heading_rows or (0 if has_row_headings else None),
            "" if caption is None else self._text(caption, style),
        )

    def _is_shown(self, element: HtmlElement, within: HtmlElement) -> bool:
        """Return True if an element is visible, and not in another table inside `within`."""
        while element is not within:
            if element.tag == "table" or "hidden" in self._styles.of(element):
                return False
            element = element.getparent()
        return True

    def cell(self, cell: HtmlElement, style: TextRun) -> str:
        """Return a cell's words, or else the names of its icons, or else its own label."""
        if "blacked out" in self._styles.of(cell):
            return layout.REDACTED
        writer = self._flat_writer("cell")
        text = self._text(cell, style, writer)
        if writer._has_words:
            return text
        own = cell.get("aria-label") or (cell.get("title") if len(cell) else "")
        return " ".join(writer._icons) or own or " ".join(writer._unnamed_icons)

    def _flat_writer(self, place: Place) -> "BlockWriter":
        writer = BlockWriter(self._styles, is_page=self._is_page, flat=True)
        writer._depth, writer._place = self._depth, place
        writer._keeps_links &= place == "cell"
        return writer

    def _text(
        self, element: HtmlElement, style: TextRun, writer: "BlockWriter | None" = None
    ) -> str:
        around = (element, element.getparent())
        if any("struck" in self._styles.of(each) for each in around):
            style = style._replace(struck=True)
        writer = writer or self._flat_writer("prose")
        return "\n".join(writer.write(element, style)).strip()

    def _code(self, element: HtmlElement, style: TextRun, depth: int = 0) -> list[TextRun]:
        runs = [style._replace(text=element.text or "")]
        for child in element:
            looks = self._styles.of(child)
            is_gutter = "lineno" in child.get("class", "")
            if not (
                "hidden" in looks or is_gutter or roles.is_skipped(child) or depth > _MAX_DEPTH
            ):
                own = style._replace(struck=style.struck or "struck" in looks)
                runs += self._code(child, own, depth + 1)
            if child.tag in ("br", "div") and not runs[-1].text.endswith("\n"):
                runs.append(TextRun("\n"))
            runs.append(style._replace(text=child.tail or ""))
        return runs

    def _add(self, text: str | None, style: TextRun) -> None:
        if not text:
            return
        if text.strip():
            self._has_words = self._line_has_words = True
            if self._bullet:
                self._runs.append(TextRun(self._bullet))
                self._bullet = ""
            elif not self._items:
                self._nesting.end()
        text = shown_in(self._font, text) if self._font else text
        self._runs.append(TextRun(text.replace("\n", " "), style.struck, style.shift))

    def _separate(self, is_block: bool, is_line: bool) -> None:
        if is_block or is_line:
            self._line_has_words = False
        if is_block:
            self._end_paragraph()
        elif is_line:
            self._runs.append(TextRun(_BREAK))

    def _end_paragraph(self) -> None:
        if self._runs:
            lines = (" ".join(line.split()) for line in join_runs(self._runs).split(_BREAK))
            text = "\n".join(filter(None, lines)).replace(_INDENT, " ")
            self._blocks.append(layout.paragraph(text))
            self._runs = []


def _item_mark(item: HtmlElement, number: int) -> str:
    parent = item.getparent()
    if parent.tag != "ol":
        return f"- {roles.task_mark(item)}" if parent.tag == "ul" else ""
    if parent.get("type") in ("a", "A") and 1 <= number <= 26:
        return f"{chr(ord(parent.get('type')) + number - 1)}. "
    return f"{number}. "


def _spans(cell: HtmlElement) -> tuple[int, int]:
    """Return the columns and rows that a cell covers. A `rowspan` of 0 means all that follow."""
    columns, rows = _integer(cell.get("colspan"), 1), _integer(cell.get("rowspan"), 1)
    return max(columns, 1), rows if rows > 0 else MAX_SPAN


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,6}\s*", text) else default
