"""Cuts a document into passages short enough to cite, each of which knows where it stands."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import quote

from graphs.evidence import SEPARATOR, Origin, Passage
from graphs.reading.blocks import (
    ENOUGH_CHARS,
    MAX_CHARS,
    MAX_WHOLE_CHARS,
    NUMBERED_TITLE,
    Block,
    blocks_of,
    split_code,
    split_prose,
    split_table,
)
from graphs.reading.grid import table_of_csv
from graphs.reading.layout import Document, fenced

__all__ = ["MAX_CHARS", "MAX_WHOLE_CHARS", "cut", "passages_of"]

_MAX_HEADING_CHARS = 100
_CONTENTS = re.compile(
    r"(?:table of )?contents|(?:\w+ )?index|list of (?:figures|tables)|inhalt(?:sverzeichnis)?"
    r"|table des matières|sommaire|índice|目[录錄次]",
    re.IGNORECASE,
)
_ENDS_IN_PAGE = re.compile(r"(?:[^\W\d]|[?)])[ ,.|]+\d{1,4}[ |]*$", re.MULTILINE)
_SOURCE_CODE = re.compile(
    r"\.(?:c|cpp|cs|css|go|h|ini|java|jsx?|json|kt|php|py|rb|rs|sh|sql|swift|tf|toml|tsx?|ya?ml)"
)

Kind = Literal["table", "code", "navigation"]


def passages_of(document: Document, url: str, origin: Origin) -> list[Passage]:
    """The whole document as passages, in reading order.

    A passage of kind "code" or "table" holds a fenced block or a pipe table, and may open with the
    heading or the sentence that leads to it.
    """
    passages = []
    address = url.partition("#")[0] if url.startswith(("http://", "https://")) else ""
    for piece in _Cutter().cut(_laid_out(document)):
        passage = Passage(title=document.title, url=url, text=piece.text, origin=origin)
        if piece.section:
            passage["section"] = piece.section
        if piece.place:
            passage["place"] = piece.place
        if piece.kind:
            passage["kind"] = piece.kind
        if piece.from_image:
            passage["from_image"] = True
        # The address of an attachment is Slack's page about it, which has no such places.
        if piece.fragment and address and origin != "file":
            passage["link"] = f"{address}#{piece.fragment}"
        passages.append(passage)
    return passages


def cut(text: str) -> list[str]:
    """The texts of the passages. A `# Heading` opens a new one, without its marks."""
    return [piece.text for piece in _Cutter().cut(text)]


def _laid_out(document: Document) -> str:
    """Tables and source files are stored as they came, and are known by their name."""
    suffix = "" if "/" in document.title else PurePosixPath(document.title).suffix.lower()
    if document.text.startswith(("# " + document.title, "<!-- ")):
        return document.text  # a page whose title is "Node.js"
    if suffix in (".csv", ".tsv"):
        return table_of_csv(document.text)
    return fenced(document.text) if _SOURCE_CODE.fullmatch(suffix) else document.text


@dataclass
class _Piece:
    text: str
    section: str
    place: str
    fragment: str
    kind: Kind | None
    from_image: bool


@dataclass
class _Heading:
    level: int
    text: str
    anchor: str


class _Cutter:
    """Walks the blocks once, keeping track of the headings above and the page."""

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._open: _Piece | None = None  # the last piece, while more may join it
        self._headings: list[_Heading] = []
        self._waiting: list[str] = []  # headings whose text has not come yet
        self._place = self._anchor = ""
        self._from_image = False

    def cut(self, text: str) -> list[_Piece]:
        for block in blocks_of(text):
            if block.kind == "marker":
                self._mark(*block.text.partition(" ")[::2])
            elif block.kind == "heading":
                self._head(*block.text.split(" ", 1))
            elif block.kind == "code":
                self._add_whole(split_code(block.text), "code")
            elif block.kind == "navigation" or self._is_contents(block):
                self._add_prose(block, "navigation")
            elif block.kind == "table":
                self._add_whole(split_table(block.text), "table")
            else:
                self._add_prose(block, None)
        self._close(1)
        for piece in self._pieces:
            piece.text = piece.text.rstrip()
        return self._pieces

    def _mark(self, name: str, value: str) -> None:
        if name == "anchor":
            self._anchor = value
        elif name == "close":
            self._close(int(value[:2]))
        elif name == "image":
            self._set_from_image(True)
        elif name != "navigation":
            self._set_from_image(False)
            if name != "page":  # a section runs on over pages, but not over slides or sheets
                self._close(1)
            self._place, self._open = f"{name} {value}", None

    def _set_from_image(self, from_image: bool) -> None:
        """No passage mixes a model's reading with the file's own words."""
        if from_image != self._from_image:
            if self._waiting:
                self._start("", None)
            self._from_image, self._open = from_image, None

    def _head(self, marks: str, text: str) -> None:
        self._close(len(marks))
        self._headings.append(_Heading(len(marks), text.strip(), self._anchor))
        self._waiting.append(text.strip())
        self._anchor = ""

    def _close(self, level: int) -> None:
        """Ends the sections of `level` and below. A heading with no text is a passage itself."""
        if self._waiting and (not self._headings or self._headings[-1].level >= level):
            self._start("", None)
        while self._headings and self._headings[-1].level >= level:
            self._headings.pop()
        self._open = None

    def _is_contents(self, block: Block) -> bool:
        heading = self._headings[-1].text if self._headings else ""
        is_letter = len(block.text) == 1  # an index puts one above each group of entries
        is_within = heading.lower().endswith("index") or (
            self._pieces and self._pieces[-1].kind == "navigation"
        )
        if is_within and is_letter:
            return True
        if not (is_within and "...." in block.text) and not _CONTENTS.fullmatch(heading):
            return False
        return 2 * len(_ENDS_IN_PAGE.findall(block.text)) > block.text.count("\n")

    def _add_prose(self, block: Block, kind: Kind | None) -> None:
        if not kind and NUMBERED_TITLE.fullmatch(block.text) and not self._waiting:
            # Set in plain type, it may be a heading or an item. Either way its text follows.
            self._waiting, self._open = [block.text], None
            return
        last = self._open
        if last and (last.kind == "navigation") != (kind == "navigation"):
            last = None
        if last and not kind and len(last.text) >= ENOUGH_CHARS:
            last = None
        room = MAX_CHARS - len(last.text) - len(block.gap) if last else 0
        joining, parts = split_prose(block.text, room)
        if last and joining:
            last.text += block.gap + joining
        for part in parts:
            self._start(part.lstrip(), kind)

    def _add_whole(self, parts: list[str], kind: Kind) -> None:
        """Code or rows, which stay with the words that lead to them."""
        last = self._open
        if last and last.kind in (None, kind):
            size = len(last.text) + len(parts[0])
            leads_here = last.text.endswith(":") or (
                not last.kind and len(last.text) < ENOUGH_CHARS
            )
            if size <= (MAX_WHOLE_CHARS if leads_here else MAX_CHARS if kind == "code" else 0):
                last.text, last.kind = f"{last.text}\n\n{parts[0]}", kind
                parts = parts[1:]
        for part in parts:
            self._start(part, kind)
        if kind == "table":
            self._open = None

    def _start(self, text: str, kind: Kind | None) -> None:
        section = SEPARATOR.join(_shortened(heading.text) for heading in self._headings)
        anchors = [heading.anchor for heading in self._headings if heading.anchor]
        fragment = quote(anchors[-1], safe=":/") if anchors else ""
        if self._place.startswith("page "):
            fragment = self._place.replace(" ", "=")
        text = "\n\n".join(filter(None, [*self._waiting, text]))
        self._open = _Piece(text, section, self._place, fragment, kind, self._from_image)
        self._pieces.append(self._open)
        self._waiting = []


def _shortened(text: str) -> str:
    if len(text) <= _MAX_HEADING_CHARS:
        return text
    if signature := re.match(r"[^(]{1,80}\w\(", text):
        return f"{signature[0]}…)"
    return f"{text[: _MAX_HEADING_CHARS - 1]}…"
