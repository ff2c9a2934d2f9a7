"""A Word document that is written from Markdown, with real headings, lists, tables and links."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from graphs.export.office import HEADER_COLOUR, WARNING_COLOUR, add_link, word_element, xml_text
from graphs.export.workbook import is_figure
from graphs.sources.citations import without_citations, without_marks
from graphs.text.phrases import shorten

TEXT_WIDTH = Cm(16.4)
_FONT, _CODE_FONT, _INK = "Calibri", "Consolas", RGBColor(0x1F, 0x38, 0x5C)
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_WARNING = re.compile(r"([(（]⚠ [^()（）“]*(?:“[^”]*”)?[)）]?)")
_LIST_DEPTH = 3  # the template has styles for so many


class StyledText(NamedTuple):
    text: str
    styles: frozenset[str] = frozenset()  # the Markdown nodes around them, such as "strong"
    link: str = ""


def parse(markdown: str) -> list[Node]:
    return Node(_PARSER.parse(markdown)).children


def words_in(
    node: Node, styles: frozenset[str] = frozenset(), link: str = ""
) -> Iterator[StyledText]:
    """Yield a node's runs of text. An image gives only its description, so none is fetched."""
    if node.type in ("softbreak", "hardbreak"):
        yield StyledText("\n")
    elif node.type == "code_inline":
        yield StyledText(node.content, styles | {node.type}, link)
    elif node.type == "text":
        yield StyledText(re.sub(r"<br ?/?>", "\n", node.content), styles, link)
    link = str(node.attrs["href"]) if node.type == "link" else link
    for child in node.children:
        yield from words_in(child, styles | {node.type}, link)


def text_of(node: Node) -> str:
    return "".join(words.text for words in words_in(node))


def cells_of(table: Node) -> list[list[Node]]:
    return [row.children for part in table.children for row in part.children]


class WordFile:
    def __init__(self, title: str) -> None:
        self.document = document = docx.Document()
        self._bookmarks = count(1)
        about, page = document.core_properties, document.sections[0]
        about.title, about.comments = shorten(xml_text(title), 250), ""
        about.author = about.last_modified_by = "Footnote"
        about.created = about.modified = datetime.now(UTC)
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = Cm(2.3)
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        number = footer.add_run("1").element
        number.addprevious(field := word_element("fldSimple", instr="PAGE"))
        field.append(number)
        self._set_styles()

    def saved(self) -> bytes:
        self.document.save(data := io.BytesIO())
        return data.getvalue()

    def paragraph(self, text: str = "", style: str | None = None) -> Paragraph:
        return self.document.add_paragraph(xml_text(text), style)

    def bookmark(self, paragraph: Paragraph, name: str) -> None:
        id = next(self._bookmarks)
        paragraph._p.append(word_element("bookmarkStart", id=id, name=name))
        paragraph._p.append(word_element("bookmarkEnd", id=id))

    def picture(self, image: bytes, description: str) -> None:
        shape = self.document.add_picture(io.BytesIO(image), width=Cm(15))
        shape._inline.docPr.set("descr", xml_text(description))

    def add(self, nodes: Sequence[Node], style: str | None = None, depth: int = 0) -> None:
        """Add blocks of Markdown. The highest of their headings becomes Heading 1."""
        top = min((int(node.tag[1]) for node in nodes if node.type == "heading"), default=1)
        for node in nodes:
            if node.type == "heading":
                _write(self.paragraph(style=f"Heading {int(node.tag[1]) - top + 1}"), node)
            elif node.type == "paragraph":
                _write(self.paragraph(style=style), node)
            elif node.type in ("bullet_list", "ordered_list"):
                self._add_list(node, depth + 1)
            elif node.type == "table":
                self._add_table(cells_of(node))
            elif node.type in ("fence", "code_block"):
                self.paragraph(node.content.rstrip("\n"), "Code")
            elif node.type == "blockquote":
                self.add(node.children, "Quote", depth)

    def table(self, rows: Sequence[Sequence[str]]) -> Any:
        """Add an empty table whose columns are as wide as these texts need."""
        needs = [
            max(min(len(text), 45), *(min(len(word), 20) * 1.5 for word in text.split()), 4) + 3
            for text in (max(column, key=len) for column in zip(*rows, strict=True))
        ]
        table = self.document.add_table(0, len(needs), "Table Grid")
        for column, need in zip(table.columns, needs, strict=True):
            column.width = Emu(int(TEXT_WIDTH * need / sum(needs)))
        self.paragraph(style="Table Text")  # or the next table would join it
        return table

    def _add_table(self, rows: list[list[Node]]) -> None:
        texts = [[without_marks(text_of(cell)) for cell in row] for row in rows]
        figures = [
            2 * sum(is_figure(without_citations(text).strip()) for text in column) >= len(column)
            for column in zip(*texts, strict=True)
        ]
        table, style = self.table(texts), self.document.styles["Table Text"]
        for number, nodes in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(word_element("cantSplit" if number else "tblHeader"))
            for cell, node, is_right in zip(row.cells, nodes, figures, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style.style_id
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_right else None
                _write(paragraph, node, frozenset() if number else frozenset({"strong"}))
                if not number:
                    paragraph.paragraph_format.keep_with_next = True
                    cell._tc.get_or_add_tcPr().append(_shading(HEADER_COLOUR))

    def _add_list(self, node: Node, depth: int) -> None:
        level = f" {min(depth, _LIST_DEPTH)}" if depth > 1 else ""
        style = f"List {'Number' if node.type == 'ordered_list' else 'Bullet'}{level}"
        counter = self._restart(style, int(node.attrs.get("start", 1))) if node.tag == "ol" else 0
        for item in node.children:
            paragraph, rest = self.paragraph(style=style), item.children
            if counter:
                numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr()
                numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = 0, counter
            if rest and rest[0].type == "paragraph":
                _write(paragraph, rest[0])
                rest = rest[1:]
            self.add(rest, f"List Continue{level}", depth)

    def _restart(self, style: str, start: int) -> int:
        """Return a new counter for a list, since lists of one style would count on."""
        numbering = self.document.part.numbering_part.element
        shared = numbering.num_having_numId(self.document.styles[style].element.pPr.numPr.numId.val)
        own = numbering.add_num(shared.abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(start)
        return int(own.numId)

    def _set_styles(self) -> None:
        styles = self.document.styles
        sizes = {"Normal": 11, "Title": 22, "Subtitle": 11, "Heading 1": 15, "Heading 2": 12.5}
        for name, size in sizes.items():
            styles[name].font.size = Pt(size)
        for name in ("Title", "Subtitle", *(f"Heading {level}" for level in range(1, 7))):
            styles[name].font.color.rgb = _INK
        styles["Normal"].font.name, styles["Subtitle"].font.italic = _FONT, False
        styles["Normal"].paragraph_format.space_after = Pt(7)
        styles["Heading 1"].paragraph_format.space_before = Pt(16)
        for name, font, size, gap in (("Code", _CODE_FONT, 9, 6), ("Table Text", _FONT, 10, 2)):
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.name, style.font.size = styles["Normal"], font, Pt(size)
            style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(gap)
            style.paragraph_format.line_spacing = 1


def _write(paragraph: Paragraph, node: Node, styles: frozenset[str] = frozenset()) -> None:
    """Add a node's text to a paragraph, with the check's warnings highlighted."""
    for words in words_in(node, styles):
        for index, text in enumerate(_WARNING.split(words.text)):
            if text:
                run = add_link(paragraph, text, words.link)
                _format(run, words.styles)
                if index % 2:
                    run.element.get_or_add_rPr().append(_shading(WARNING_COLOUR))


def _format(run: Run, styles: frozenset[str]) -> None:
    run.bold, run.italic = "strong" in styles or None, "em" in styles or None
    run.font.strike = "s" in styles or None
    if "code_inline" in styles:
        run.font.name = _CODE_FONT


def _shading(colour: str) -> Any:
    return word_element("shd", val="clear", color="auto", fill=colour)
