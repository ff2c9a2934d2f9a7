"""Cuts a document into passages short enough to cite, each of which knows where it stands."""

import re
from dataclasses import dataclass
from itertools import zip_longest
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
from graphs.reading.code import excerpts
from graphs.reading.formats import TABLES, is_code, suffix_of
from graphs.reading.layout import LIST_ITEM, Document, fenced
from graphs.text.sentences import split_sentences

_MAX_HEADING_CHARS = 100
_CONTENTS = re.compile(
    r"(?:table of )?contents|(?:\w+ )?index|list of (?:figures|tables)|inhalt(?:sverzeichnis)?"
    r"|table des matières|sommaire|índice|目[录錄次]",
    re.IGNORECASE,
)
_ENDS_IN_PAGE = re.compile(r"(?:[^\W\d]|[?)])[ ,.|]+\d{1,4}[ |]*$", re.MULTILINE)
_SCRAP_CHARS = 40  # a shorter text says too little to be a passage
_CAPTION_CHARS = 250

Kind = Literal["table", "code", "navigation"]


@dataclass
class _Piece:
    """A passage while it is being cut."""

    text: str
    section: str
    place: str
    fragment: str  # of a link to it
    kind: Kind | None
    from_image: bool = False


@dataclass
class _Heading:
    level: float  # a tenth deeper for the second line of a heading
    text: str
    anchor: str


def passages_of(document: Document, url: str, origin: Origin) -> list[Passage]:
    """Return the whole document as passages, in reading order.

    A passage of kind "code" or "table" holds a fenced block or a pipe table, and may open with the
    heading or the sentence that leads to it.
    """
    passages = []
    address = url.partition("#")[0] if url.startswith(("http://", "https://")) else ""
    for piece in _pieces(document):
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
    """Return only the texts of the passages. A `# Heading` opens a new one, without its marks."""
    return [piece.text for piece in _Cutter().cut(text)]


def _pieces(document: Document) -> list[_Piece]:
    """Cut by the file's name, since CSV and source code are stored as they came."""
    name = document.name or document.title
    # A web page has no file name, and its title may look like one: "Node.js".
    looks_like_page = "/" in name or document.text.startswith((f"# {name}", "<!-- "))
    is_page = not document.name and looks_like_page
    if is_page or not (is_code(name) or suffix_of(name) in TABLES):
        return _join_scraps(_Cutter().cut(document.text))
    if not is_code(name):
        from graphs.reading.office.sheets import table_of_csv  # it loads large libraries

        return _Cutter().cut(table_of_csv(document.text))
    return [
        _Piece(
            fenced(text),
            SEPARATOR.join(map(_shortened, within)),
            f"lines {first}-{last}" if last > first else f"line {first}",
            f"L{first}-L{last}",
            "code",
        )
        for text, first, last, within in excerpts(document.text)
    ]


class _Cutter:
    """Walks the blocks once, keeping track of the headings above and the page."""

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._open: _Piece | None = None  # the last piece, while more may join it
        self._headings: list[_Heading] = []
        self._waiting: list[str] = []  # headings whose text has not come yet
        self._place = self._anchor = ""
        self._from_image = False
        self._lead = ""  # the words that a table would follow
        self._table = ("", "")  # the last table's headings and caption, for its next page
        self._items: list[str] = []  # the last item of a list, and those that it is under

    def cut(self, text: str) -> list[_Piece]:
        for block in blocks_of(text):
            if block.kind == "marker":
                self._add_marker(block.text)
            elif block.kind == "heading":
                self._add_heading(block.text)
            elif block.kind == "code":
                self._add_whole(split_code(block.text), "code")
            elif block.kind == "navigation" or self._is_contents(block):
                self._add_prose(block, "navigation")
            elif block.kind == "table":
                self._add_table(block.text)
            else:
                self._add_prose(block, None)
        self._close(1)
        for piece in self._pieces:
            piece.text = piece.text.rstrip()
        return self._pieces

    def _add_marker(self, marker: str) -> None:
        name, _, value = marker.partition(" ")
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
        """End the piece if this changes, so that none mixes a model's reading with real text."""
        if from_image != self._from_image:
            if self._waiting:
                self._start("", None)
            self._from_image, self._open = from_image, None

    def _add_heading(self, line: str) -> None:
        marks, text = line.split(" ", 1)
        level: float = len(marks)
        # A PDF's headings are inferred, so those in a row may be the lines of one.
        is_stacked = bool(self._waiting and self._headings) and self._place.startswith("page")
        if is_stacked and level <= self._headings[-1].level < level + 1:
            level = self._headings[-1].level + 0.1
        carried: list[str] = []  # headings that open this one's passage, and get none of their own
        if is_stacked or len("".join(self._waiting)) < _SCRAP_CHARS:
            carried, self._waiting = self._waiting, []
        self._close(level)
        self._waiting += carried
        self._lead, self._table = "", ("", "")
        self._headings.append(_Heading(level, text.strip(), self._anchor))
        self._waiting.append(text.strip())
        self._anchor = ""

    def _close(self, level: float) -> None:
        """End the sections of `level` and below. A heading with no text is a passage itself."""
        if self._waiting and (not self._headings or self._headings[-1].level >= level):
            self._start("", None)
        while self._headings and self._headings[-1].level >= level:
            self._headings.pop()
        self._open = None

    def _is_contents(self, block: Block) -> bool:
        """Return True if a block is part of a table of contents or an index."""
        heading = self._headings[-1].text if self._headings else ""
        follows_contents = bool(self._pieces) and self._pieces[-1].kind == "navigation"
        is_within = follows_contents or heading.lower().endswith("index")
        if is_within and len(block.text) == 1:  # the letter above a group of an index's entries
            return True
        if not (is_within and "...." in block.text) and not _CONTENTS.fullmatch(heading):
            return False
        return 2 * len(_ENDS_IN_PAGE.findall(block.text)) > block.text.count("\n")

    def _add_prose(self, block: Block, kind: Kind | None) -> None:
        """Add what fits of a paragraph to the open piece, and start new pieces for the rest."""
        self._lead = _caption_in(block.text)
        if not kind and NUMBERED_TITLE.fullmatch(block.text) and not self._waiting:
            # "3. Termination" may be a heading or an item. Either way it goes with what follows.
            self._waiting, self._open = [block.text], None
            return
        last = self._open
        if last and (last.kind == "navigation") != (kind == "navigation"):
            last = None
        if last and not kind and len(last.text) >= ENOUGH_CHARS:
            last = None
        room = MAX_CHARS - len(last.text) - len(block.gap) if last else 0
        opening, parts = split_prose(block.text, room)
        if last and opening:
            last.text += block.gap + opening
        self._note_items(opening)
        at = len(opening)
        for part in parts:
            at = block.text.find(part, at)
            line = block.text[block.text.rfind("\n", 0, at) + 1 : at + len(part)]
            if line[0] == " " and LIST_ITEM.match(line) and line.lstrip() == part.lstrip():
                # Alone, an item would not say that it is under "Not covered".
                self._note_items(line.partition("\n")[0])
                self._start("\n".join([*self._items[:-1], line]), kind)
            else:
                line = part.lstrip()
                self._start(line, kind)
            self._note_items(line)

    def _note_items(self, text: str) -> None:
        """Remember the last list item in `text`, and the items that it is nested under."""
        for line in text.splitlines():
            if LIST_ITEM.match(line):
                margin = " " * (len(line) - len(line.lstrip()))
                outer = (item for item in self._items if not item.startswith(margin))
                self._items = [*outer, _shortened(line)]

    def _add_table(self, table: str) -> None:
        """Add a table in parts. Each repeats the words above it, which often hold its units."""
        head, caption = table.partition("\n")[0], ""
        opens_page = bool(self._pieces) and self._pieces[-1].place != self._place
        if opens_page and head == self._table[0]:
            caption = self._table[1]
        elif head.startswith("|"):
            caption = self._lead
        self._lead, self._table = "", (head, caption)
        first, *rest = split_table(table)
        if not (self._open and self._open.text.endswith(caption) and self._leads_to(first)):
            first = f"{caption}\n{first}".lstrip()
        self._add_whole([first, *(f"{caption}\n{part}".lstrip() for part in rest)], "table")

    def _leads_to(self, part: str) -> bool:
        """Return True if the open piece introduces this code or table, and has room for it."""
        last = self._open
        if not last or len(last.text) + len(part) > MAX_WHOLE_CHARS:
            return False
        return last.text.endswith(":") or (not last.kind and len(last.text) < ENOUGH_CHARS)

    def _add_whole(self, parts: list[str], kind: Kind) -> None:
        """Add code or rows. The first part joins the words that lead to it."""
        last = self._open
        if last and last.kind in (None, kind):
            fits = kind == "code" and len(last.text) + len(parts[0]) <= MAX_CHARS
            if fits or self._leads_to(parts[0]):
                last.text, last.kind = f"{last.text}\n\n{parts[0]}", kind
                parts = parts[1:]
        for part in parts:
            self._start(part, kind)
        if kind == "table":
            self._open = None

    def _start(self, text: str, kind: Kind | None) -> None:
        """Open a new piece, which begins with any headings that were waiting for their text."""
        section = SEPARATOR.join(_shortened(heading.text) for heading in self._headings)
        anchors = [heading.anchor for heading in self._headings if heading.anchor]
        fragment = quote(anchors[-1], safe=":/") if anchors else ""
        if self._place.startswith("page "):
            fragment = self._place.replace(" ", "=")
        text = "\n\n".join(filter(None, [*self._waiting, text]))
        self._open = _Piece(text, section, self._place, fragment, kind, self._from_image)
        self._pieces.append(self._open)
        self._waiting = []


def _caption_in(prose: str) -> str:
    """Return a paragraph's last sentence if it announces a table, or a lone line like a title."""
    line = prose.rpartition("\n")[2].strip()
    if line.endswith((":", ")", ").")) and not LIST_ITEM.match(line):
        line = split_sentences(line[-2 * _CAPTION_CHARS :])[-1]
    elif line.endswith((".", "!", "?")) or line != prose:
        return ""
    return line if len(line) <= _CAPTION_CHARS and "|" not in line else ""


def _join_scraps(pieces: list[_Piece]) -> list[_Piece]:
    """Join each scrap to a neighbour in its section, and drop bare page numbers."""
    kept: list[_Piece] = []
    for piece, following in zip_longest(pieces, pieces[1:]):
        follows_on = kept and kept[-1].section == piece.section and _may_join(piece, kept[-1])
        if len(piece.text) >= _SCRAP_CHARS:
            kept.append(piece)
        elif piece.text.isdecimal() and piece.place.startswith("page") and len(piece.text) < 4:
            continue
        elif follows_on and piece.place == kept[-1].place:
            kept[-1].text += f"\n\n{piece.text}"
        elif following and _may_join(piece, following):
            following.text = f"{piece.text}\n\n{following.text}"
        elif follows_on:
            kept[-1].text += f"\n\n{piece.text}"
        else:
            kept.append(piece)
    return kept


def _may_join(scrap: _Piece, other: _Piece) -> bool:
    is_near = scrap.place == other.place or scrap.place.startswith("page")
    is_within = other.section.startswith(scrap.section)
    is_alike = (scrap.kind == "navigation") == (other.kind == "navigation")
    return is_near and is_within and is_alike and scrap.from_image == other.from_image


def _shortened(text: str) -> str:
    """Shorten a heading or an item. A function's signature loses its parameters."""
    if len(text) <= _MAX_HEADING_CHARS:
        return text
    if signature := re.match(r"[^(]{1,80}\w\(", text):
        return f"{signature[0]}…)"
    return f"{text[: _MAX_HEADING_CHARS - 1]}…"
