"""Reads AsciiDoc, by rewriting it as the Markdown that says the same."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from graphs.reading.layout import Document, fenced
from graphs.reading.markup.front_matter import with_front_matter
from graphs.reading.markup.markdown import read_markdown

_DELIMITER = re.compile(r"/{4,}|-{4,}|\.{4,}|\|={3,}|```\w*")
_ATTRIBUTE = re.compile(r":(!?[\w-]+!?):(?: +(.*))?")
_UNSHOWN = re.compile(r"//.*|\[.*\]|(?:image|toc|ifn?def|ifeval|endif)::.*|[=*_+]{4,}|--|\+|<<<")
_ADMONITION = re.compile(r"\[(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]")
_HEADING = re.compile(r"(={1,6}) +(\S.*?)(?: +=+)?")
_ITEM = re.compile(r" *(\*{1,5}|\.{1,5}) +(.*)")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{1,2})\+)?[<^>.]*[adehlms]?)?(?<!\\)\|")
_COLUMNS = re.compile(r"""cols *= *("[^"]+"|'[^']+'|[^,\]]+)""")
_FACTS = ("author", "revdate", "revnumber", "revremark", "description", "status", "page-status")
_INLINE = (
    (re.compile(r"(?:link:)?((?:https?://|mailto:)[^\s\[]{1,600}+)\[([^\]]+?)\^?\]"), r"[\2](\1)"),
    (re.compile(r"(?:link|xref):[^\s\[]{1,600}+\[([^\]]+)\]|<<[^,>]+, ?([^>]+)>>"), r"\1\2"),
    (re.compile(r"\[\.?line-through\]#([^#]+)#"), r"~~\1~~"),
    (re.compile(r"(?<=\w)\^([^\s^]+)\^"), r"<sup>\1</sup>"),
    (re.compile(r"(?<=\w)~([^\s~]+)~(?!~)"), r"<sub>\1</sub>"),
    (re.compile(r"footnote:\w*\[([^\]]*)\]"), r" (\1)"),
    (re.compile(r"image:[^\s\[]{1,600}+\[[^\]]*\]|\[\[[\w-]+\]\]| \+$"), ""),
)


def read_asciidoc(source: str) -> Document:
    converter = _Converter()
    text = read_markdown("\n".join(converter.lines(source))).text
    fields = {name: converter.attributes.get(name, "") for name in _FACTS}
    return with_front_matter(text, {"title": converter.attributes.get("doctitle", ""), **fields})


class _Converter:
    def __init__(self) -> None:
        self.attributes: dict[str, str] = {}
        self._numbers: Counter[int] = Counter()  # of the list items, by depth

    def lines(self, source: str) -> Iterator[str]:
        lines, above = map(str.rstrip, source.split("\n")), ""
        for line in lines:
            if _DELIMITER.fullmatch(line):
                inner = _take_until("```" if line[0] == "`" else line, lines)
                if line[0] == "|":
                    yield from ["", *self._table(inner, above), ""]
                elif line[0] != "/" and above != "[comment]":
                    yield from ["", fenced("\n".join(inner)), ""]
            elif above == "[comment]":
                _take_until("--" if line == "--" else "", lines)
            elif found := _ATTRIBUTE.fullmatch(line):
                self.attributes[found[1]] = self._inline(found[2] or "")
            elif found := _ADMONITION.fullmatch(line):
                yield f"{found[1]}:"
            elif not _UNSHOWN.fullmatch(line):
                if above.startswith("= ") and (found := re.fullmatch(r"([^<]+) <\S+@\S+>", line)):
                    self.attributes["author"] = found[1]
                yield self._line(self._inline(line))
            above = line

    def _line(self, line: str) -> str:
        if found := _ITEM.fullmatch(line):
            depth = len(found[1])
            self._numbers = Counter({d: n for d, n in self._numbers.items() if d <= depth})
            mark = "-"
            if found[1][0] == ".":
                self._numbers[depth] += 1
                mark = f"{self._numbers[depth]}."
            return f"{'  ' * (depth - 1)}{mark} {found[2].replace('[*] ', '[x] ', 1)}"
        if found := _HEADING.fullmatch(line):
            self._numbers.clear()
            return f"{'#' * len(found[1])} {found[2]}"
        if line.endswith(":"):
            self._numbers.clear()
        if line.startswith("include::"):
            return f"(The included file {line[9:].partition('[')[0]} is not read here.)"
        return re.sub(r"^\.(?=\w)", "", line)  # the title of a block

    def _table(self, lines: list[str], settings: str) -> Iterator[str]:
        lines = [line for line in lines if line and not line.startswith("//")]
        cells = self._cells(" ".join(lines))
        first_row = self._cells(lines[0]) if lines else []
        declared = _COLUMNS.search(settings)
        width = max(_count_columns(declared[1]) if declared else len(first_row), 1)
        for start in range(0, len(cells), width):
            yield f"| {' | '.join(cells[start : start + width])} |"
            if not start:
                yield "| --- " * width + "|"

    def _cells(self, text: str) -> list[str]:
        """Return the cells in a table's text. One that spans columns is repeated in each."""
        parts = _CELL.split(self._inline(text))[1:]
        spans = zip(parts[::2], parts[1::2], strict=True)
        return [cell.strip() for span, cell in spans for _ in range(int(span or 1))]

    def _inline(self, text: str) -> str:
        text = re.sub(r"\{([\w-]+)\}", lambda name: self.attributes.get(name[1], name[0]), text)
        for pattern, markdown in _INLINE:
            text = pattern.sub(markdown, text)
        return text


def _take_until(end: str, lines: Iterator[str]) -> list[str]:
    """Consume the lines up to and including `end`, and return those before it."""
    return list(takewhile(lambda line: line != end, lines))


def _count_columns(declared: str) -> int:
    """Return how many columns a `cols` setting declares: three for `3`, `3*` and `1,2*`."""
    columns = re.split("[,;]", declared.strip("\"' "))
    repeated = re.compile(r"\d{1,2}(?=\*|$)" if len(columns) == 1 else r"\d{1,2}(?=\*)")
    counts = (repeated.match(column.strip()) for column in columns)
    return sum(int(count[0]) if count else 1 for count in counts)
