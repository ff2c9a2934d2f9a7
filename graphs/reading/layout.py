"""The plain layout that every reader produces.

Paragraphs are separated by blank lines, a heading is a paragraph that starts with `#`, and
list items and table rows have a line each.
"""

import re
import unicodedata
from dataclasses import dataclass

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_HEADING = re.compile(r"^#{1,6} +(\S.*)", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•▪◦–] |\d{1,3}[.)] |[|#])")
_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_FULL_LINE = 45  # columns; a shorter line was ended on purpose


@dataclass(frozen=True)
class Document:
    title: str
    text: str


def tidy(text: str) -> str:
    """One kind of line end, composed accents and nothing invisible."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _LINE_END.sub("\n", text)))


def first_heading(text: str) -> str:
    found = _HEADING.search(text)
    return found[1] if found else ""


def unwrap(text: str) -> str:
    """Joins the lines of a sentence that was wrapped to fit a page or an editor."""
    parts: list[str] = []
    previous = ""
    for line in map(str.rstrip, text.split("\n")):
        if _runs_on(previous, line):
            unspaced = _WIDE.match(previous[-1]) or re.match(r"\w-", previous[-2:])
            parts += ["" if unspaced else " ", line.lstrip()]
        else:
            parts += ["\n", line]
        previous = line
    return "".join(parts[1:])


def _runs_on(previous: str, line: str) -> bool:
    if not previous or not line or _ITEM.match(line):
        return False
    if previous[0] == "#" or previous[-1] in ".!?:|。！？：":
        return False
    columns = len(previous) * (2 if _WIDE.match(previous[-1]) else 1)
    return columns >= _FULL_LINE or (line.lstrip()[0].islower() and previous.count(" ") >= 3)
