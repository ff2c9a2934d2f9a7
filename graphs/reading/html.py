"""HTML to text: all of a document, or just the article on a web page."""

import re
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from graphs.reading.layout import Document, first_heading

_UNSEEN = etree.XPath(
    "//script | //style | //template | //noscript | //svg | //nav | //select | //button"
    " | //body/footer | //body//*[@hidden or @role='navigation'"
    " or contains(translate(@style, ' ', ''), 'display:none')]"
    " | //a[contains(@class, 'headerlink')] | //sup[contains(@class, 'reference')]"
    " | //span[@class='mw-editsection']"
)
# Trafilatura's own tree has `head` for a heading, and `row`, `cell`, `item`, `lb` and `quote`.
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "head"}
_BLOCKS = {"p", "div", "section", "article", "header", "footer", "aside", "blockquote", "pre"}
_BLOCKS |= {"table", "ul", "ol", "dl", "figure", "details", "address", "hr", "list", "quote"}
_LINES = {"br", "li", "tr", "dt", "dd", "caption", "figcaption", "summary", "lb", "item", "row"}
_CELLS = {"td", "th", "cell"}
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def read_html(source: str) -> Document:
    """Everything but menus and scripts, since any line of a team's document may matter."""
    root = _parse(source)
    text = _text(root.find("body"))
    return Document(first_heading(text) or root.findtext(".//title", ""), text)


def read_article(source: str) -> Document:
    """The main text of a web page, without banners, teasers and comments."""
    import trafilatura

    root = _parse(source)
    found = trafilatura.bare_extraction(deepcopy(root), include_comments=False, fast=True)
    text = _text(getattr(found, "body", None))
    # On a very short page, trafilatura falls back to one run of text with no layout.
    if len(text) < 500:
        main = root.xpath("//main | //article") or [root.find("body")]
        text = max(map(_text, main), key=len)
    return Document(root.findtext(".//title", "").strip() or first_heading(text), text)


def _parse(source: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = document_fromstring(source.encode(), parser)
    except etree.ParserError:  # nothing but comments or space
        return document_fromstring("<p></p>")
    for element in _UNSEEN(root):
        element.drop_tree()
    for raised in root.iter("sup"):  # or 10<sup>6</sup> would read as 106
        if raised.text and re.fullmatch(r"[-−]?\d+", raised.text):
            raised.text = raised.text.translate(_RAISED)
    return root


def _text(root: HtmlElement | None) -> str:
    if root is None:
        return ""
    parts: list[str] = []
    in_row = in_pre = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag, starts = element.tag, event == "start"
        if tag == "pre":
            in_pre += 1 if starts else -1
        if tag in _CELLS and element.find(".//table") is None:
            in_row += 1 if starts else -1
            parts.append(" | " if starts and element.getprevious() is not None else "")
        elif in_row:
            parts.append(" " if tag in _BLOCKS or tag in _LINES or tag in _HEADINGS else "")
        elif tag in _HEADINGS:
            parts.append("\n\n# " if starts else "\n\n")
        elif tag in _BLOCKS:
            parts.append("\n\n")
        elif tag in _LINES and starts:
            parts.append("\n")
        if words := element.text if starts else element is not root and element.tail:
            parts.append(words if in_pre else words.replace("\n", " "))
    lines = (" ".join(line.split()) for line in "".join(parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line != "#")).strip()
