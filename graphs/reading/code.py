"""Cuts source code, YAML and JSON into runs of lines, by their indentation alone."""

from collections.abc import Iterator
from typing import NamedTuple

from graphs.reading.blocks import ENOUGH_CHARS

_MAX_CHARS = 1500
_CLOSERS = (")", "]", "}", "end", "</")


class CodeExcerpt(NamedTuple):
    text: str
    first: int  # lines count from 1
    last: int
    within: list[str]  # the less indented lines that it stands under, outermost first


def excerpts(code: str) -> Iterator[CodeExcerpt]:
    """Cut code before its least indented definitions or keys, so that most of them stay whole."""
    lines, start = code.split("\n"), 0
    above: list[str] = []
    while start < len(lines):
        end = _end(lines, start) if lines[start].strip() else start + 1
        if text := "\n".join(lines[start:end]).rstrip():
            within = [line.strip(" \t{[(:") for line in above if _indent(line) < _indent(text)]
            last = start + 1 + text.count("\n")
            for part in _parts(text):
                yield CodeExcerpt(part, start + 1, last, [name for name in within if name])
        for line in filter(_opens_something, lines[start:end]):
            while above and _indent(above[-1]) >= _indent(line):
                above.pop()
            above.append(line)
        start = end


def _end(lines: list[str], start: int) -> int:
    """Return the index of the line after the excerpt that opens at `start`."""
    size = 0
    breaks: list[tuple[int, bool, int]] = []  # the greatest is the best
    for index in range(start, len(lines)):
        line = lines[index]
        if size >= ENOUGH_CHARS and _opens_something(line):
            breaks.append((-_indent(line), not lines[index - 1].strip(), index))
        size += len(line) + 1
        if size > _MAX_CHARS and index > start:
            return max(breaks)[2] if breaks else index
    return len(lines)


def _parts(text: str) -> Iterator[str]:
    """Cut one very long line, as in JSON that a program wrote, after a comma or a space."""
    start = 0
    while len(text) - start > 2 * _MAX_CHARS:
        gaps = (text.rfind(gap, start + ENOUGH_CHARS, start + _MAX_CHARS) for gap in (',"', " "))
        end = next((found + 1 for found in gaps if found > 0), start + _MAX_CHARS)
        yield text[start:end]
        start = end
    yield text[start:]


def _opens_something(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(_CLOSERS)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
