"""HTML to text: all of a document, or just the article on a web page."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from graphs.reading.details import iso_date, title_heading, true_title
from graphs.reading.html.roles import is_around_article
from graphs.reading.html.styles import Styles
from graphs.reading.html.writer import BlockWriter
from graphs.reading.inline import TextRun
from graphs.reading.layout import Document, join_blocks

# Trafilatura's time grows faster than a page's size, and so long a page is nearly all article.
_MAX_ELEMENTS_TO_TRIM = 3000
_SHORT_PAGE_CHARS = 500
_MATCHED_LETTERS = 30
_DATES = ("article:modified_time", "dcterms.modified", "last-modified", "changed", "date")


def read_html(source: str) -> Document:
    """Everything but menus and scripts, since any line of a team's document may matter."""
    root = _parse(source)
    text = join_blocks(BlockWriter(Styles(root)).write(root))
    meta = {
        (each.get("name") or each.get("property") or each.get("http-equiv", "")).lower(): content
        for each in root.iter("meta")
        if (content := each.get("content"))
    }
    title = title_heading(text, first_wins=True) or true_title(root.findtext(".//title"))
    return Document(title, text, meta.get("author", ""), iso_date(*map(meta.get, _DATES)))


def read_article(source: str) -> Document:
    """The main text of a web page, without banners, teasers and comments."""
    root = _parse(source)
    styles = Styles(root)
    mains = root.xpath("//main | //*[@role='main']")[:1]
    blocks = [
        block for main in mains for block in BlockWriter(styles, is_around_article).write(main)
    ]
    if not blocks:
        blocks = BlockWriter(styles, is_around_article).write(root)
        is_short = sum(map(len, blocks)) < _SHORT_PAGE_CHARS
        if is_short and (articles := root.findall(".//article")):
            longest = max(articles, key=lambda article: len(article.text_content()))
            blocks = BlockWriter(styles, is_around_article).write(longest) or blocks
        elif not is_short and root.xpath("count(//*)") <= _MAX_ELEMENTS_TO_TRIM:
            blocks = _trimmed(blocks, source)
    text = join_blocks(blocks)
    return Document(
        root.findtext(".//title", "").strip() or title_heading(text, first_wins=True), text
    )


def read_cell(source: str) -> str:
    """The markup of one cell of a table, in which icons count."""
    root = _parse(f"<div>{source}</div>")
    return BlockWriter(Styles(root)).cell(root.find("body"), TextRun(""))


def _parse(source: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = document_fromstring(source.encode(), parser)
    except (etree.ParserError, etree.XMLSyntaxError):  # nothing but comments or space
        root = document_fromstring("<p></p>")
    if any(error.type == etree.ErrorTypes.ERR_NO_MEMORY for error in parser.error_log):
        raise MemoryError  # or half a page would pass for all of it
    return root


def _trimmed(blocks: list[str], source: str) -> list[str]:
    """The blocks from the first to the last that trafilatura counts as the article.

    Its own text is not used, since it drops ids, merged cells and struck-out words.
    """
    import trafilatura

    article = _letters(trafilatura.extract(source, include_comments=False, fast=True) or "")
    inside = [
        index
        for index, block in enumerate(blocks)
        if len(letters := _letters(block)) >= _MATCHED_LETTERS
        and (letters[:_MATCHED_LETTERS] in article or letters[-_MATCHED_LETTERS:] in article)
    ]
    if not inside:
        return blocks
    start, end = inside[0], inside[-1] + 1
    while start and _belongs(blocks[start - 1], article):
        start -= 1
    while end < len(blocks) and _belongs(blocks[end], article):
        end += 1
    titles = [block for block in blocks[:start] if re.search(r"(?m)^# ", block)]
    return [*titles[-1:], *blocks[start:end]]


def _belongs(block: str, article: str) -> bool:
    return (
        block.startswith(("#", "<!--", "```")) or "\n| ---" in block or _letters(block) in article
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
