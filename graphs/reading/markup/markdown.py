"""Reads Markdown as its readers would see it.

Patterns do this several times faster than a full parser, which counts in a large folder.
"""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterator

from graphs.reading import layout
from graphs.reading.grid import Cell, write_table
from graphs.reading.inline import TextRun, join_runs, link_after, note_mark, strike
from graphs.reading.layout import Document, join_blocks
from graphs.reading.markup.front_matter import split_front_matter, with_front_matter
from graphs.reading.markup.plain import HEADING, mark_underlined, set_headings_apart, unwrap
from graphs.text.rows import row_cells

# Inline code is matched too, so that a comment's marks inside it are passed over.
_FENCE_OR_COMMENT = re.compile(
    r"^(?P<indent>[ >]*+)(?P<fence>`{3,}+|~{3,}+) *+(?P<language>[\w+-]*+)[^`\n]*\n"
    r"(?P<code>.*?)(?:^[ >]*+(?P=fence)[`~]* *$|\Z)|`[^`\n]+`"
    r"|(?P<comment>^ *+<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->|\{/\*(?:(?!\{/\*).)*?\*/\}"
    r"|\{%-? ?comment.{0,5000}?endcomment ?-?%\})",
    re.DOTALL | re.MULTILINE,
)
_HEADING_END = re.compile(r" (?:#+|\{#([\w-]+)\})$")
_HTML_BLOCK = re.compile(
    r"^ {0,3}<(table|pre|h[1-6]|div(?=[^<>]*(?:(?<!-)hidden|display: ?none)))\b", re.MULTILINE
)
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,3}[.)]|!!!|:) ")
_CONTENTS_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.) \[.+\]\((?!\w+:)[^)]*\)\s*")
_DEFINITION = re.compile(
    r"""^ {0,3}\[([^\]^\n]+)\]: +<?([^\s>]+)>?(?: +["'(].*| *)$\n?""", re.MULTILINE
)
_RULE_OR_QUOTE = re.compile(r"^(?:[-*_= ]{3,}$\n?|(?:> ?)+)", re.MULTILINE)
_TABS = re.compile(r"^\t+", re.MULTILINE)
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*+\)"
_IMAGE = re.compile(rf"!\[[^\[\]]*\](?:{_TARGET}|\[[^\[\]\n]*\])")
_ICON = re.compile(r"!\[|<(?:img|svg|i) |<svg>|<span [^<>]*(?:aria-label|title)=")
_INLINE = re.compile(
    r"(?=[`\[*_<\\&~])(?:"
    r"(?P<code>`[^`\n]+`)"
    r"|\[\^(?P<note>[\w-]{1,30})\]:?"
    rf"|\[(?P<label>[^\[\]]*)\](?:(?P<target>{_TARGET})|\[(?P<reference>[^\[\]\n]*)\])"
    r"|(?<![0-9A-Za-z*_])(?P<stress>\*{1,3}|_{1,2})(?P<stressed>[^\s*_](?:[^*_\n]*[^\s*_])?)"
    r"(?P=stress)(?![0-9A-Za-z])"
    r"|~~(?P<struck>[^~\n]+)~~"
    r"|<(?P<address>https?://[^\s<>]+)>"
    r"|<(?P<styled>del|s|strike|sup|sub)>(?P<inner>.{0,2000}?)</(?P=styled)>"
    r"|(?P<span><span [^<>]*(?:style|hidden)[^<>]*>.{0,2000}?</span>)"
    r'|<a [^<>]*href="(?P<href>[^"<>]+)"[^<>]*>(?P<linked>.{1,500}?)</a>'
    r"|(?P<tag></?(?:a|aside|b|br|details|div|em|i|img|ins|kbd|mark|p|span|strong|summary|u)\b[^<>]*>)"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<entity>&#?\w+;))"
)


def read_markdown(source: str) -> Document:
    fields, source = split_front_matter(source)
    return with_front_matter(join_blocks(_Markdown(source).blocks()), fields)


class _Markdown:
    """Splits a source at fences, then at HTML blocks, then at blank lines."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._references = {name.lower(): url for name, url in _DEFINITION.findall(source)}
        self._in_list = False  # in a list, an indented paragraph is not code
        self._anchors: Counter[str] = Counter()

    def blocks(self) -> Iterator[str]:
        source, start, prose = self._source, 0, list[str]()
        for found in _FENCE_OR_COMMENT.finditer(source):
            if found["fence"] or found["comment"]:
                prose.append(source[start : found.start()])
                start = found.end()
            if found["fence"]:
                yield from self._outside_fences("".join(prose))
                yield layout.fenced(_unindented(found["code"], found["indent"]), found["language"])
                prose, self._in_list = [], bool(found["indent"])
        yield from self._outside_fences("".join([*prose, source[start:]]))

    def _outside_fences(self, source: str) -> Iterator[str]:
        start = 0
        while opening := _HTML_BLOCK.search(source, start):
            yield from self._paragraphs(source[start : opening.start()])
            start = _end_of_element(opening)
            yield _read_html(source[opening.start() : start])
        yield from self._paragraphs(source[start:])

    def _paragraphs(self, source: str) -> Iterator[str]:
        source = set_headings_apart(mark_underlined(_DEFINITION.sub("", source)))
        code: list[str] = []
        for chunk in filter(str.strip, re.split(r"\n(?:[ \t]*\n)+", source)):
            lines = chunk.strip("\n").split("\n")
            is_indented = all(line.startswith(("    ", "\t")) for line in lines)
            if is_indented and not self._in_list:
                code.append(chunk)
                continue
            yield layout.fenced(textwrap.dedent("\n\n".join(code)))
            goes_on = self._in_list and lines[0][:1].isspace()
            self._in_list, code = goes_on or any(map(_LIST_ITEM.match, lines)), []
            yield from self._block(lines)
        yield layout.fenced(textwrap.dedent("\n\n".join(code)))

    def _block(self, lines: list[str]) -> Iterator[str]:
        rule = next((n for n, line in enumerate(lines) if n and _TABLE_RULE.fullmatch(line)), 0)
        if found := HEADING.fullmatch(lines[0]):
            yield self._heading(len(found[1]), found[2].rstrip())
        elif rule:
            yield self._prose(lines[: rule - 1])
            yield write_table([self._row(row) for row in [lines[rule - 1], *lines[rule + 1 :]]], 1)
        elif len(lines) >= 3 and all(map(_CONTENTS_ITEM.fullmatch, lines)):
            yield layout.navigation(self._prose(lines))
        else:
            yield self._prose(lines)

    def _heading(self, level: int, source: str) -> str:
        ending = _HEADING_END.search(source)
        source = _IMAGE.sub("", source[: ending.start()] if ending else source)
        text = self._inline(re.sub(rf"(?<=\]){_TARGET}", "()", source)).strip()
        # The id that GitHub gives it, as most site generators do.
        anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        repeats = self._anchors[anchor]
        self._anchors[anchor] += 1
        if repeats:
            anchor = f"{anchor}-{repeats}"
        return layout.heading(level, text, (ending and ending[1]) or anchor)

    def _row(self, line: str) -> list[Cell]:
        return [Cell(self._cell(cell)) for cell in row_cells(line)]

    def _cell(self, source: str) -> str:
        """Return a cell's text. An icon is often its whole value, and is read by its name."""
        if "`" in source or not _ICON.search(source):
            return self._inline(source)
        from graphs.reading.html.reader import read_cell

        source = _IMAGE.sub(lambda image: image[0][2:].partition("]")[0], source)
        return self._inline(read_cell(source) if "<" in source else source)

    def _prose(self, lines: list[str]) -> str:
        text = _IMAGE.sub("", _RULE_OR_QUOTE.sub("", "\n".join(lines)))
        text = _TABS.sub(lambda tabs: "  " * len(tabs[0]), text)
        return layout.paragraph(self._inline(unwrap(text)))

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._shown, text)

    def _shown(self, found: re.Match[str]) -> str:
        """Return what one match of `_INLINE` shows."""
        if found["entity"]:
            return html.unescape(found[0])
        if found["tag"]:
            return " " if found[0].startswith("<br") else ""
        if found["span"]:
            return _read_html(found[0])
        if found["note"]:
            return " " + note_mark(found["note"])
        is_reference = found["reference"] is not None
        if is_reference and (found["reference"] or found["label"]).lower() not in self._references:
            return found[0]  # grid[i][j] is no link
        if found["styled"] or found["struck"]:
            return self._styled(found)
        if label := found["label"] or found["linked"]:
            label = self._inline(label)
            return label + link_after(label, self._address(found))
        if found["stressed"]:
            return self._inline(found["stressed"])
        return found["code"] or found["address"] or found["escaped"] or ""

    def _address(self, link: re.Match[str]) -> str:
        if link["target"]:
            return link["target"][1:-1].strip().partition(" ")[0].strip("<>")
        if link["href"]:
            return html.unescape(link["href"])
        return str(self._references[(link["reference"] or link["label"]).lower()])

    def _styled(self, found: re.Match[str]) -> str:
        """Return struck, raised or lowered text, whose meaning depends on the words beside it."""
        text = self._inline(found["struck"] or found["inner"])
        before = found.string[max(0, found.start() - 24) : found.start()]
        after = found.string[found.end() : found.end() + 2]
        if found["styled"] not in ("sup", "sub"):
            is_touched = after[:1].isalnum() or after.startswith(("<", "*"))
            return f"{strike(text)} " if is_touched else strike(text)
        run = TextRun(text, shift="raised" if found["styled"] == "sup" else "lowered")
        return (
            join_runs([TextRun(before), run, TextRun(after)])
            .removeprefix(before)
            .removesuffix(after)
        )


def _unindented(code: str, indent: str) -> str:
    """Remove from each line the margin that its fence has in a list or a quotation."""
    signs = " >" if ">" in indent else " "
    return re.sub(rf"(?m)^[{signs}]{{0,{len(indent)}}}", "", code)


def _end_of_element(opening: re.Match[str]) -> int:
    """Return where an HTML element closes, past any others of its name inside it."""
    depth = 1
    for tag in re.compile(rf"<(/?){opening[1]}\b>?").finditer(opening.string, opening.end()):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return len(opening.string)


def _read_html(source: str) -> str:
    from graphs.reading.html.reader import read_html

    return read_html(source).text
