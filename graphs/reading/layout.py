"""The layout that every reader writes, and that `passages` cuts.

It is Markdown without inline styles. Blocks are separated by blank lines: `#` headings, pipe
tables, fenced code, and paragraphs, in which a list item has a line, indented by its depth. A
link's address follows its words in brackets. What Markdown cannot say stands in a comment on a
line of its own:

    <!-- page 4 -->  <!-- slide 2 -->  <!-- sheet Costs -->   what follows is there
    <!-- anchor refunds -->                                   the id of the next heading
    <!-- close 5 -->                                          the section of that level ends
    <!-- navigation -->                                       the next block only points elsewhere
    <!-- image -->                                            a model read the rest of the page
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_LOOKS_LIKE_LAYOUT = re.compile(r"^(?=#{1,6} |```|<!-- |\|)", re.MULTILINE)
_CAPTION = re.compile(r"Tab(?:le|elle|leau|la) [A-Z]?[\d.-]+[.:] [^|\n]{1,200}")
LIST_ITEM = re.compile(
    r" *(?:[-*+•▪◦●○■–\uf000-\uf0ff] |\(?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)] )"
)

REDACTED = "[redacted]"
CUT_SHORT = "\n\n(The rest was too long to read.)"


@dataclass(frozen=True)
class Document:
    title: str
    text: str
    author: str = ""
    modified: str = ""  # an ISO date, if the file states one
    notice: str = ""  # its front matter and opening words, which bear on all of it
    name: str = ""  # of its file

    @property
    def is_whole(self) -> bool:
        """Return True unless a limit on size or time cut the text short."""
        return not self.text.endswith(CUT_SHORT)


@dataclass(frozen=True)
class PageImage:
    """An image or a scanned page, ready for a model."""

    page: int  # 0 in a file that has no pages
    parts: tuple[bytes, ...]  # PNG or JPEG; a very tall image has several, from the top down


class Nesting:
    """Tells how deep each item of a list is from how far it is indented, in any measure."""

    def __init__(self, slack: float = 0) -> None:
        self._slack, self._open = slack, list[float]()

    def indent(self, position: float) -> str:
        """Return the spaces to write before an item that stands at `position`."""
        self._open = [*(left for left in self._open if left < position - self._slack), position]
        return "  " * (len(self._open) - 1)

    def end(self) -> None:
        """Close the list, so that the next item starts a new one."""
        self._open = []


def tidy(text: str) -> str:
    """Return the text with one kind of line end, composed accents and no invisible characters."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _LINE_END.sub("\n", text)))


def marker(
    kind: Literal["page", "slide", "sheet", "anchor", "close", "navigation", "image"],
    value: object = "",
) -> str:
    return " ".join(f"<!-- {kind} {value} -->".split())


def heading(level: int, text: str, anchor: str = "") -> str:
    if not (text := " ".join(text.split())):
        return ""
    line = f"{'#' * min(max(level, 1), 6)} {text}"
    return f"{marker('anchor', anchor)}\n\n{line}" if anchor else line


def paragraph(text: str) -> str:
    """Return a block of prose. A line that would pass for layout is indented by a space."""
    text = text.strip("\n").rstrip()
    return _LOOKS_LIKE_LAYOUT.sub(" ", text if LIST_ITEM.match(text) else text.lstrip())


def navigation(text: str) -> str:
    """Return a table of contents as one marked block."""
    lines = "\n".join(line for line in text.split("\n") if line.strip())
    return f"{marker('navigation')}\n\n{paragraph(lines)}" if lines else ""


def fenced(code: str, language: str = "") -> str:
    """Return a block of code, in a fence that is longer than any inside it."""
    if not code.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    code = code.strip("\n").rstrip()
    return f"{fence}{language}\n{code}\n{fence}"


def join_blocks(blocks: Iterable[str]) -> str:
    """Return the text of a document. "Table 2: Prices" becomes the caption of its table."""
    kept = [block for block in blocks if block.strip()]
    tables = {index for index, block in enumerate(kept) if block.startswith("| ")}
    captions = [index for index, block in enumerate(kept) if tables and _CAPTION.fullmatch(block)]
    # A document puts all its captions above their tables, or all below.
    step = max((1, -1), key=lambda step: sum(index + step in tables for index in captions))
    for index in captions:
        if index + step in tables:
            kept[index + step] = f"{kept[index]}\n{kept[index + step]}"
            kept[index] = ""
    return "\n\n".join(filter(None, kept))
