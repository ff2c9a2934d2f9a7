"""Reads plain text and reStructuredText, and unwraps lines for Markdown too."""

import re
import textwrap

from graphs.reading import layout
from graphs.reading.layout import Document, join_blocks
from graphs.reading.markup.front_matter import split_front_matter, with_front_matter

_UNDERLINED = re.compile(
    r"(?:\A|(?<=\n\n))(?:[=*#]{3,}\n)?(\w.{0,200})\n(?:([=-])\2+|([~^*#])\3{3,}) *$", re.MULTILINE
)
HEADING = re.compile(r"^ {0,3}(#{1,6})(?:[ \t]+|(?=[\u3040-\u9fff]))(\S.*)", re.MULTILINE)
_RST_COMMENT = re.compile(
    r"^\.\.(?: (?!\[|_|\||[\w:-]+::).*)?\n(?:\n*+[ \t]+\S.*\n?)*", re.MULTILINE
)
_LITERAL_BLOCK = re.compile(
    r"(?<=:\n)\n((?:(?: {2,}|\t)\S.*(?:\n+|\Z))+)|^\.\. code.*::.*\n\n((?: +.*\n*)+)",
    re.MULTILINE,
)
_FENCED = re.compile(r"(^```.*?(?:^```$|\Z))", re.MULTILINE | re.DOTALL)
_OPENS_BLOCK = re.compile(r"\s*(?:[-*+•▪◦–] |\d{1,3}[.)] |[|#])")
_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_FULL_LINE = 45  # columns; a shorter line was ended on purpose


def read_rst(source: str) -> Document:
    return read_plain(_RST_COMMENT.sub("", source))


def read_plain(source: str) -> Document:
    """Read a text file, in which only titles and blocks indented after a colon are markup."""
    blocks, start = [], 0
    fields, source = split_front_matter(source)
    source = mark_underlined(source)
    for found in _LITERAL_BLOCK.finditer(source):
        indented = found[1] or found[2]
        is_code = found[2] or source.endswith("::\n", 0, found.start())
        kept = layout.fenced(textwrap.dedent(indented)) if is_code else indented.rstrip()
        blocks += [_prose(source[start : found.start()]), kept]
        start = found.end()
    text = join_blocks([*blocks, _prose(source[start:])])
    return with_front_matter(text, fields)


def _prose(source: str) -> str:
    parts = _FENCED.split(source)
    for index in range(0, len(parts), 2):  # the others are code
        parts[index] = re.sub(r"\n{3,}", "\n\n", unwrap(set_headings_apart(parts[index]))).strip()
    return join_blocks(parts)


def set_headings_apart(text: str) -> str:
    """Put blank lines around each `#` heading, so that it is a block of its own."""
    return HEADING.sub(r"\n\1 \2\n", text)


def mark_underlined(text: str) -> str:
    """Rewrite underlined titles as `#` headings. Each new kind of line is a level deeper."""
    levels = {"=": 1, "-": 2}

    def marked(found: re.Match[str]) -> str:
        level = levels.setdefault(found[2] or found[3], min(len(levels) + 1, 6))
        return f"{'#' * level} {found[1]}"

    return _UNDERLINED.sub(marked, text.lstrip("\n"))


def unwrap(text: str) -> str:
    """Join the lines of a sentence that was wrapped to fit a page or an editor."""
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
    """Return True if `line` goes on with the sentence of the line before it."""
    if not previous or not line or _OPENS_BLOCK.match(line):
        return False
    if previous[0] == "#" or previous[-1] in ".!?:|。！？：":
        return False
    columns = len(previous) * (2 if _WIDE.match(previous[-1]) else 1)
    return columns >= _FULL_LINE or (line.lstrip()[0].islower() and previous.count(" ") >= 3)
