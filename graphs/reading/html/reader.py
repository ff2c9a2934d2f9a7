"""Reads all of an HTML document, or just the article on a web page."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from graphs.reading.details import iso_date, title_heading, true_title
from graphs.reading.html.styles import HtmlStyles
from graphs.reading.html.writer import BlockWriter
from graphs.reading.inline import TextRun
from graphs.reading.layout import Document, join_blocks

# Trafilatura's time grows faster than a page's size, and so long a page is nearly all article.
_MAX_ELEMENTS_TO_TRIM = 3000
_SHORT_PAGE_CHARS = 500
_MATCHED_LETTERS = 30
_DATES = ("article:modified_time", "dcterms.modified", "last-modified", "changed", "date")


def read_html(source: str) -> Document:
    """Read everything but menus and scripts, since any line of a team's document may matter."""
    root = _parse(source)
    text = join_blocks(BlockWriter(HtmlStyles(root)).write(root))
    meta = {_name(tag): tag.get("content") for tag in root.iter("meta") if tag.get("content")}
    title = title_heading(text, first_wins=True) or true_title(root.findtext(".//title"))
    return Document(title, text, meta.get("author", ""), iso_date(*map(meta.get, _DATES)))


def read_article(source: str) -> Document:
    """Read the main text of a web page, without banners, teasers and comments."""
    root = _parse(source)
    styles = HtmlStyles(root)

    def write(element: HtmlElement) -> list[str]:
        return BlockWriter(styles, is_page=True).write(element)

    mains = root.xpath("//main | //*[@role='main']")
    blocks = write(mains[0]) if mains else []
    if not blocks:
        blocks = write(root)
        is_short = sum(map(len, blocks)) < _SHORT_PAGE_CHARS
        if is_short and (articles := root.findall(".//article")):
            longest = max(articles, key=lambda article: len(article.text_content()))
            blocks = write(longest) or blocks
        elif not is_short and root.xpath("count(//*)") <= _MAX_ELEMENTS_TO_TRIM:
            blocks = _trimmed(blocks, source)
    text = join_blocks(blocks)
    title = root.findtext(".//title", "").strip() or title_heading(text, first_wins=True)
    return Document(title, text)


def read_cell(source: str) -> str:
    """Read the markup of one cell of a table, in which icons count."""
    root = _parse(f"<div>{source}</div>")
    return BlockWriter(HtmlStyles(root)).cell(root.find("body"), TextRun(""))


def _parse(source: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = document_fromstring(source.encode(), parser)
    except (etree.ParserError, etree.XMLSyntaxError):  # nothing but comments or space
        root = document_fromstring("<p></p>")
    if any(error.type == etree.ErrorTypes.ERR_NO_MEMORY for error in parser.error_log):
        raise MemoryError  # or half a page would pass for all of it
    return root


def _name(meta: HtmlElement) -> str:
    return str(meta.get("name") or meta.get("property") or meta.get("http-equiv", "")).lower()


def _trimmed(blocks: list[str], source: str) -> list[str]:
    """Return the blocks from the first to the last that trafilatura counts as the article.

    Its own text is not used, since it drops ids, merged cells and struck-out words.
    """
    import trafilatura

    article = _letters(trafilatura.extract(source, include_comments=False, fast=True) or "")
    inside = [index for index, block in enumerate(blocks) if _is_echoed(block, article)]
    if not inside:
        return blocks
    start, end = inside[0], inside[-1] + 1
    while start and _belongs(blocks[start - 1], article):
        start -= 1
    while end < len(blocks) and _belongs(blocks[end], article):
        end += 1
    titles = [block for block in blocks[:start] if re.search(r"(?m)^# ", block)]
    return [*titles[-1:], *blocks[start:end]]


def _is_echoed(block: str, article: str) -> bool:
    """Return True if a block of some length starts or ends with words that the article has."""
    letters = _letters(block)
    start, end = letters[:_MATCHED_LETTERS], letters[-_MATCHED_LETTERS:]
    return len(letters) >= _MATCHED_LETTERS and (start in article or end in article)


def _belongs(block: str, article: str) -> bool:
    """Return True if a block at the edge of the article should be kept with it."""
    is_structure = block.startswith(("#", "<!--", "```")) or "\n| ---" in block
    return is_structure or _letters(block) in article


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
