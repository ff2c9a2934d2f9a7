"""Reads Rich Text, by rewriting it as HTML.

The libraries that strip RTF to text drop strike-outs, powers and symbol fonts, and keep what is
hidden or deleted, so they turn 50 µg into 50 mg.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape

from graphs.reading.details import best_title, iso_date, title_heading
from graphs.reading.equations import UNREAD
from graphs.reading.html.reader import read_html
from graphs.reading.inline import is_blacked_out
from graphs.reading.layout import REDACTED, Document, tidy
from graphs.reading.symbols import shown_in, symbol_font
from graphs.text.unicode import storable

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[\da-fA-F]{2}|[^\\{}\r\n]|\\[\\{}])+)|\\(.)|([{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)")
_SIGNS = {"line": "\n", "tab": " ", "emdash": "—", "endash": "–", "bullet": "•", "~": " "}
_SIGNS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "_": "-"}
_SIGNS |= {"emspace": " ", "enspace": " ", "nestcell": "; ", "nestrow": "\n"}
_CODE_PAGES = {77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950"}
_CODE_PAGES |= {161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256"}
_CODE_PAGES |= {186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"}
_COLLECTED = {"fonttbl", "colortbl", "stylesheet", "title", "author"}
_COLLECTED |= {"fldinst", "listtext", "pntext"}  # a field's code, and a list item's label
_SKIPPED = re.compile("info|pict|object|nonshppict|nonesttables|(?:header|footer)[lrf]?|xe|tc")
_SWITCHES = {"strike": "struck", "striked": "struck", "deleted": "deleted", "v": "hidden"}
_SHIFTS = {"super": "sup", "up": "sup", "sub": "sub", "dn": "sub", "nosupersub": ""}
_NUMBERS = {"f": "font", "cf": "ink", "uc": "fallback"}
_NUMBERS |= dict.fromkeys(("highlight", "chcbpat", "cb"), "ground")


@dataclass(frozen=True)
class _Group:
    """The formatting that holds until the closing brace."""

    target: str = "body"  # or what its text is collected as; nothing, if it is skipped
    closing: str = ""  # the HTML to write at the closing brace
    shift: str = ""  # "sup" or "sub"
    struck: bool = False
    deleted: bool = False
    hidden: bool = False
    font: int = 0
    ink: int = 0
    ground: int = 0
    fallback: int = 1  # how many bytes follow a Unicode letter, for readers that lack it


def read_rtf(data: bytes) -> Document:
    reader = _Reader()
    html = storable(reader.html(data))  # this joins the two halves in which an emoji is written
    text, found = read_html(tidy(html)).text, reader.collected
    modified = iso_date(*sorted(reader.dates, reverse=True))
    title = best_title(found.get("title"), title_heading(text), text)
    return Document(title, text, found.get("author", ""), modified)


class _Reader:
    def __init__(self) -> None:
        self.collected: dict[str, str] = {}
        self.dates: list[str] = []
        self._groups = [_Group()]
        self._numbers: dict[str, int] = {}  # the latest value of each control word
        self._paragraph: dict[str, int] = {}  # the same, since the last \pard
        self._fonts: dict[int, str] = {}
        self._encodings: dict[int, str] = {}
        self._styles: dict[int, str] = {}
        self._colours: list[str] = []
        self._blocks: list[str] = []
        self._line: list[str] = []
        self._cell: list[str] = []
        self._row: list[str] = []
        self._in_table = self._has_title = self._is_optional = False
        self._to_skip = 0  # bytes of the fallback for the last Unicode letter

    def html(self, data: bytes) -> str:
        at = 0
        while token := _TOKEN.search(data, at):
            word, number, text, sign, brace = token.groups()
            at = token.end()
            if word == b"bin":  # so many raw bytes follow
                at += max(int(number or 0), 0)
            if brace == b"{":
                self._groups.append(replace(self._groups[-1], closing=""))
            elif brace and len(self._groups) > 1:
                self._line.append(self._groups.pop().closing)
            elif text and self._groups[-1].target:
                self._text(self._decoded(text))
            elif word or sign:
                self._word((word or sign).decode("latin-1"), int(number or 1))
            if word != b"u":
                self._to_skip = 0
        self._end_paragraph()
        return "".join(self._blocks)

    def _set(self, **changes: object) -> None:
        self._groups[-1] = replace(self._groups[-1], **changes)  # type: ignore[arg-type]

    def _word(self, word: str, number: int) -> None:
        """Act on a control word, such as `\\f2`."""
        group = self._groups[-1]
        # `\*` marks a group that a reader may skip if it does not know the next word.
        is_optional, self._is_optional = self._is_optional, word == "*"
        self._numbers[word] = number
        if word == "dy":
            year, month = self._numbers.get("yr"), self._numbers.get("mo", 0)
            self.dates.append(f"{year}-{month:02}-{number:02}")
        elif word in _COLLECTED and (group.target or word in ("title", "author")):
            self.collected[word] = ""
            self._set(target=word)
        elif word == "mmath":
            self._text(UNREAD)
            self._set(target="")
        elif word == "footnote" and group.target:
            self._line.append(" (note: ")
            self._set(closing=")", shift="")
        elif (is_optional and word != "shpinst") or _SKIPPED.fullmatch(word) or word == "sp":
            self._set(target="")
        elif word in _NUMBERS:
            self._set(**{_NUMBERS[word]: number})
        elif word in _SWITCHES:
            self._set(**{_SWITCHES[word]: bool(number)})
        elif word in _SHIFTS:
            self._set(shift=_SHIFTS[word] if number else "")
        elif word == "plain":
            font = self._numbers.get("deff", 0)
            self._groups[-1] = _Group(
                group.target, group.closing, font=font, fallback=group.fallback
            )
        elif word == "fcharset":
            self._encodings[group.font] = _CODE_PAGES.get(number, "")
        elif word == "u":
            self._text(chr(number % 0x10000))
            self._to_skip = group.fallback
        elif word in _SIGNS:
            self._text(_SIGNS[word])
        elif group.target == "body":
            self._structure(word, number)

    def _structure(self, word: str, number: int) -> None:
        """Act on a control word that shapes the body: a paragraph, field, cell or row."""
        self._paragraph[word] = number
        if word == "pard" and not self._groups[-1].closing:
            self._paragraph = {}
        elif word == "fldrslt":
            field = self.collected.pop("fldinst", "")
            if "FORMCHECKBOX" in field:
                self._text(self._tick_box())
            elif link := re.search(r'HYPERLINK +"([^"]+)"', field):
                self._line.append(f'<a href="{escape(link[1])}">')
                self._set(closing="</a>")
        elif word in ("par", "sect", "\n", "\r"):
            self._end_paragraph()
        elif word == "cell":
            self._row.append(f"<td>{'<br>'.join([*self._cell, self._taken_line()])}</td>")
            self._cell = []
        elif word == "row":
            self._blocks += ["<tr>" if self._in_table else "<table><tr>", *self._row, "</tr>"]
            self._row, self._in_table = [], True

    def _tick_box(self) -> str:
        """Return a form's tick box. Word's 25 means the default. LibreOffice gives no state."""
        state, default = self._numbers.pop("ffres", None), self._numbers.pop("ffdefres", 0)
        if state is None:
            return "[tick box not read]"
        return "[x]" if (default if state == 25 else state) else "[ ]"

    def _decoded(self, text: bytes) -> str:
        font = self._groups[-1].font
        data = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 16)]), text)
        data = data[self._to_skip :]
        encoding = self._encodings.get(font) or f"cp{self._numbers.get('ansicpg', 1252)}"
        if not symbol_font(self._fonts.get(font, "")):
            with suppress(LookupError):
                return data.decode(encoding, "replace")
        return data.decode("latin-1")

    def _text(self, text: str) -> None:
        """Add text to the group's target, such as the body or the table of fonts."""
        group = self._groups[-1]
        if group.target == "fonttbl":
            self._fonts[group.font] = self._fonts.get(group.font, "") + text
        elif group.target == "stylesheet":
            self._styles.setdefault(self._numbers.pop("s", -1), text.strip("; ").lower())
        elif group.target == "colortbl":
            channels = [self._numbers.pop(name, 0) for name in ("red", "green", "blue")]
            self._colours += ["{:02x}{:02x}{:02x}".format(*channels)] * text.count(";")
        elif group.target != "body":
            self.collected[group.target] = self.collected.get(group.target, "") + text
        elif text and not group.hidden:
            ink, ground = ("".join(self._colours[n : n + 1]) for n in (group.ink, group.ground))
            text = shown_in(self._fonts.get(group.font, ""), text)
            html = REDACTED if group.ground and is_blacked_out(ink, ground) else escape(text)
            if group.shift:
                html = f"<{group.shift}>{html}</{group.shift}>"
            if group.struck or group.deleted:
                html = f"<s>{html}</s>"
            self._line.append(html.replace("\n", "<br>"))

    def _taken_line(self) -> str:
        line, self._line = "".join(self._line), []
        return line

    def _end_paragraph(self) -> None:
        label = (self.collected.pop("listtext", "") or self.collected.pop("pntext", "")).strip()
        if label and not re.search(r"\d|\w[.)]", label):  # a bullet, in whatever font
            label = "-"
        line = f"{escape(label)} {self._taken_line()}"
        if "intbl" in self._paragraph:
            self._cell.append(line)
            return
        style = self._styles.get(self._paragraph.get("s", -1), "")
        named = re.fullmatch(r"heading ([1-5])", style)
        self._has_title |= style == "title"
        level = int(named[1]) + self._has_title if named else int(style == "title")
        if level:
            line = f"<h{level}>{line}</h{level}>"
        elif label:
            depth = self._paragraph.get("li", 0) + self._paragraph.get("ilvl", 0)
            line = f"<li data-indent={depth}>{line}</li>"
        else:
            line = f"<p>{line}</p>"
        self._blocks += ["</table>", line] if self._in_table else [line]
        self._in_table = False
