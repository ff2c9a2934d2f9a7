"""Finds what a document says about itself: its title, author, date and opening notice."""

import re
from contextlib import suppress
from datetime import date
from itertools import takewhile

from graphs.reading.blocks import blocks_of
from graphs.reading.layout import LIST_ITEM, Document
from graphs.text.sentences import sentence_spans

_HEADING = re.compile(r"^(#{1,6}) +(\S.*)", re.MULTILINE)
_FENCED = re.compile(r"^(`{3,})[^`\n]*\n.*?(?:^\1$|\Z)", re.MULTILINE | re.DOTALL)
_NO_TITLE = re.compile(
    r"untitled.*|\(anonymous\)|about:blank|unknown|title|none|(?:new |word )?document ?\d*"
    r"|(?:powerpoint )?presentation ?\d*|slide ?\d*|microsoft \w+ - .*|(?:\w+:)?[\\/].*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|rtf|txt|od[tps]|indd|qxd|dvi|tex|html?|tmp)|[\da-f-]{16,}",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(
    r"\(?anonymous\)?|unknown|admin(?:istrator)?|owner|author|(?:windows |microsoft office )?user"
    r"|python-\w+|openpyxl",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?((?:19[89]|20\d)\d)[-/]?(\d\d)[-/]?(\d\d)")
_TEMPLATE_TIMES = {"2013-12-23 23:15", "2013-01-27 09:15", "2013-01-27 09:14"}  # python-docx, -pptx
_SENTENCE = re.compile(r"[^\W\d][.!。]$")
_BEFORE_THE_TEXT = re.compile(r"(?:page|slide) 1|anchor .*|navigation")
_NOTICE_CHARS = 400


def true_title(declared: str | None) -> str:
    """Return the title from a file's properties, or nothing if a program made it up."""
    title = (declared or "").strip()
    return title if re.search(r"[^\W\d_]{2}", title) and not _NO_TITLE.fullmatch(title) else ""


def true_author(declared: str) -> str:
    """Return the author from a file's properties, or nothing for the likes of "Admin"."""
    return "" if _NO_AUTHOR.fullmatch(declared) else declared


def iso_date(*declared: object) -> str:
    """Return the first of these that is a date with its year in front, or else nothing."""
    for value in declared:
        text = str(value).strip()
        if (found := _DATE.match(text)) and text[:16] not in _TEMPLATE_TIMES:
            with suppress(ValueError):
                return date(*map(int, found.groups())).isoformat()
    return ""


def title_heading(text: str, *, first_wins: bool = False) -> str:
    """Return the first heading if it outranks all the others, or else nothing.

    With `first_wins` it need only be at the top level, as is usual in markup.
    """
    headings = [(len(marks), words) for marks, words in _HEADING.findall(_FENCED.sub("", text))]
    if not headings:
        return ""
    (level, title), *others = headings
    is_over_all = all(other > level for other, _ in others) if others else level == 1
    return title if is_over_all or (first_wins and level == 1) else ""


def best_title(declared: str | None, shown: str, text: str) -> str:
    """Choose between the title in a file's properties and the one that its text shows.

    A declared title with no word in the text is left from the file that this one was copied from.
    """
    title, lower = true_title(declared), text.lower()
    is_echoed = any(word in lower for word in re.findall(r"\w{4,}", title.lower()))
    return title if is_echoed else shown or title


def opening_words(document: Document) -> str:
    """Return the prose above the first section, where a page says that it is out of date."""
    lines: list[str] = []
    titles = {document.title, title_heading(document.text)}
    for block in blocks_of(document.text[:5000]):
        if block.kind == "prose":
            lines += block.text.split("\n")
        elif block.kind == "heading":
            if block.text.partition(" ")[2] not in titles:
                break
        elif block.kind != "navigation" and not _BEFORE_THE_TEXT.fullmatch(block.text):
            break
    prose = takewhile(lambda line: not LIST_ITEM.match(line), lines)
    kept = [line.strip() for line in prose if line.strip()]
    if document.text.startswith("<!-- page"):  # in a PDF, the other lines are a letterhead
        kept = [line for line in kept if _SENTENCE.search(line)]
    return first_sentences("\n".join(kept), _NOTICE_CHARS)


def first_sentences(text: str, limit: int) -> str:
    """Return the sentences that fit in `limit` characters, or else the words that do."""
    if len(text) <= limit:
        return text
    end = max((end for _, end in sentence_spans(text[: 2 * limit]) if end <= limit), default=0)
    return text[:end] if end > limit / 4 else text[:limit].rsplit(" ", 1)[0] + " …"
