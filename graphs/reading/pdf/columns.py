"""Reads the rows of one column as headings, paragraphs, code and tables."""

import re
from itertools import pairwise
from statistics import median

from graphs.reading.grid import is_figure
from graphs.reading.layout import Nesting
from graphs.reading.pdf.figures import figure_tables
from graphs.reading.pdf.hyphens import Vocabulary
from graphs.reading.pdf.lines import LEADER, TAG, merged, rows_of
from graphs.reading.pdf.shapes import Box, PageTable, Part, Phrase, Row, Word
from graphs.reading.pdf.tables import aligned_table

_ITEM = re.compile(
    r"[-*•▪◦●○■–·\ue000-\uf8ff] |o (?=[A-Z])|\(?(?:\d{1,2}|[a-z])[.)] |\[(?:[x ]|note \w+)\] "
)
_BULLETED = re.compile(r"[•▪◦●○■\ue000-\uf8ff] ")  # on a slide, in type as large as a heading's
_CALLOUTS = ("note", "tip", "warning", "caution", "important", "example")
_SENTENCE_ENDS = (".", "!", "?", ":", "。")

_MAX_LINES = 15  # of a wrapped cell

Stack = list[Phrase]  # the lines of one cell


class ColumnReader:
    def __init__(self, body_size: float, vocabulary: Vocabulary, *, has_code: bool) -> None:
        """`has_code` is false where the whole document is typewritten."""
        self._body, self._vocabulary, self._has_code = body_size, vocabulary, has_code
        self._nesting = Nesting(slack=0.7 * body_size)

    def read(self, phrases: list[Phrase], tables: list[PageTable], rules: list[Box]) -> list[Part]:
        """Return the parts of one column, with its ruled `tables` in their places."""
        parts: list[Part] = []
        self._nesting.end()
        right = max((phrase.right for phrase in phrases), default=0)
        figures, phrases = figure_tables(phrases, rules, self._vocabulary)
        phrases = _unwrap_cells(phrases, self._vocabulary)
        for table in sorted([*tables, *figures], key=lambda table: table.box.top):
            parts += self._parts(rows_of([p for p in phrases if p.y < table.box.top]), right)
            parts.append(Part("table", grid=table.grid, heading_rows=table.heading_rows))
            phrases = [phrase for phrase in phrases if phrase.y >= table.box.top]
        return parts + self._parts(rows_of(phrases), right)

    def _parts(self, rows: list[Row], right: float) -> list[Part]:
        """Read the rows between two tables. `right` is the column's right edge."""
        lines = [row[0] if len(row) == 1 else merged(row) for row in rows]
        steps = sorted((b.y - a.y) / b.size for a, b in pairwise(lines) if b.y - a.y > 0.9 * b.size)
        leading = min(steps[len(steps) // 4], 2.4) if len(steps) > 3 else 1.4
        parts, start = [], 0
        term = ""  # a typewritten name that waits for its description
        while start < len(rows):
            first, end = lines[start], start + 1
            is_code = self._has_code and first.mono and not self._is_large(first)
            grid, after = aligned_table(rows, start, self._vocabulary) if not is_code else ([], 0)
            if grid:
                parts.append(Part("table", grid=grid, heading_rows=_bold_rows(lines[start:after])))
                end = after
            elif is_code:
                while end < len(rows) and lines[end].mono:
                    end += 1
                if end == start + 1 and _is_described(first, rows[end:][:1]):
                    term = f"{first.text}\n"
                else:
                    parts.append(Part("code", _code(lines[start:end], leading)))
            else:
                while end < len(rows) and self._goes_on(lines[end - 1], lines[end], leading, right):
                    if len(rows[end]) > 1 and aligned_table(rows, end, self._vocabulary)[0]:
                        break
                    end += 1
                parts.append(self._paragraph(lines[start:end], right))
                parts[-1].text, term = term + parts[-1].text, ""
            start = end
        return parts

    def _is_large(self, line: Phrase) -> bool:
        return line.size > 1.14 * self._body

    def _goes_on(self, above: Phrase, line: Phrase, leading: float, right: float) -> bool:
        """Return True if `line` belongs to the same paragraph as the line above it."""
        if LEADER.search(above.text) and LEADER.search(line.text):
            return True
        is_wrapped = _is_full(above, line, right) and not above.text.endswith(_SENTENCE_ENDS)
        if is_wrapped and line.text[0].islower() and line.y - above.y < 2 * line.size:
            return not self._is_large(above) or self._is_large(line)
        if abs(line.size - above.size) > 0.08 * line.size:
            return False
        if line.y - above.y > 1.2 * max(leading, 1.2) * line.size:
            return False
        if line.bold != above.bold or (self._has_code and line.mono):
            return is_wrapped
        return True

    def _paragraph(self, lines: list[Phrase], right: float) -> Part:
        """Return lines as a heading, or as prose in which only deliberate line breaks are kept."""
        first, text = lines[0], self._vocabulary.join(line.text for line in lines)
        is_bold = all(line.bold for line in lines) and first.size > 0.95 * self._body
        is_title = len(lines) <= 3 and _may_be_title(text)
        if is_title and self._is_large(first):
            return Part("heading", text, round(first.size * 2) / 2)
        if is_title and len(text) < 90 and not text.endswith(".") and is_bold:
            return Part("heading", text, self._body)
        wrapped, openers = [[first.text]], [first]
        for above, line in pairwise(lines):
            runs_on = _is_full(above, line, right) or line.text[0].islower()
            is_label = re.match(r"[^:.]{1,30}: ", line.text) and ": " in above.text
            is_item = _ITEM.match(line.text) or TAG.match(line.text)
            if runs_on and not (is_label or is_item or LEADER.search(above.text)):
                wrapped[-1].append(line.text)
            else:
                wrapped.append([line.text])
                openers.append(line)
        texts = zip(openers, map(self._vocabulary.join, wrapped), strict=True)
        text = "\n".join(
            self._indent(line) + re.sub("^o (?=[A-Z])", "◦ ", own) for line, own in texts
        )
        return Part("prose", LEADER.sub("....", text), first.size)

    def _indent(self, line: Phrase) -> str:
        if _ITEM.match(line.text):
            return self._nesting.indent(line.left)
        self._nesting.end()
        return ""


def _may_be_title(text: str) -> bool:
    if len(text) >= 200 or not re.search(r"[^\W\d]{2}", text) or text.endswith((",", ";")):
        return False
    is_remark = re.fullmatch(r"\(.*\)", text) or text.lower() in _CALLOUTS  # such as the units
    return not (is_remark or LEADER.search(text) or _BULLETED.match(text))


def _is_full(line: Phrase, below: Phrase, right: float) -> bool:
    """Return True if the first word of the line below would not have fitted on `line`."""
    word = below.words[0]
    needed = min(word.right - word.left, 12 * line.size) + 2 * line.size
    return line.right + needed > right - 0.08 * (right - line.left) and len(line.text) > 20


def _is_described(term: Phrase, below: list[Row]) -> bool:
    """Return True for a name, such as an option's, with a description indented below it."""
    return any(len(row) == 1 and row[0].left > term.left + term.size for row in below)


def _bold_rows(lines: list[Phrase]) -> int | None:
    return 1 if lines[0].bold and not any(line.bold for line in lines[1:2]) else None


def _code(lines: list[Phrase], leading: float) -> str:
    """Return typewritten lines with their indentation, which a PDF keeps only as positions."""
    width = median((w.right - w.left) / len(w.text) for line in lines for w in line.words) or 1
    margin, written = min(line.left for line in lines), []
    steps = ((b.y - a.y) / b.size for a, b in pairwise(lines))
    leading = min([leading, *(step for step in steps if step > 0.9)])
    for above, line in zip([lines[0], *lines], lines, strict=False):
        text, edge = "", margin
        for word in line.words:
            spaces = min(round((word.left - edge) / width), 200)
            least = 1 if word.spaced and text else 0
            text += " " * max(spaces, least) + word.text
            edge = word.right
        if line.y - above.y > 1.5 * leading * line.size:
            written.append("")
        written.append(text)
    return "\n".join(written)


def _unwrap_cells(phrases: list[Phrase], vocabulary: Vocabulary) -> list[Phrase]:
    """Put the wrapped cells of a table without lines on one baseline, so that a row is one line.

    Programs draw a table cell by cell: down through a cell's lines, then up and to the right.
    """
    rows = _runs_to_the_right(_stacks(sorted(phrases, key=lambda phrase: phrase.order)))
    result: list[Phrase] = []
    for row, following in pairwise([*rows, []]):
        top, bottom = min(cell[0].y for cell in row), max(cell[-1].y for cell in row)
        heights = {len(cell) for cell in row}
        # Drawn column by column, a table has more beside this, or equal stacks.
        is_beside = bool(following) and top - 1 <= following[0][0].y <= bottom + 1
        if len(heights) > 1 and max(heights) <= _MAX_LINES and not is_beside:
            result += [_on_one_line(cell, top, bottom, vocabulary) for cell in row]
        else:
            result += [phrase for cell in row for phrase in cell]
    return result


def _stacks(phrases: list[Phrase]) -> list[Stack]:
    stacks: list[Stack] = []
    for phrase in phrases:
        if stacks and _wraps(stacks[-1][-1], phrase):
            stacks[-1].append(phrase)
        else:
            stacks.append([phrase])
    return stacks


def _wraps(above: Phrase, line: Phrase) -> bool:
    """Return True if `line` goes on with the cell above. With a capital it is more likely a row."""
    is_under = line.left < above.right and above.left < line.right
    is_close = 0.8 < (line.y - above.y) / line.size < 1.45
    is_new = is_figure(above.text) or (line.text[0].isupper() and len(above.words) < 4)
    return is_under and is_close and not is_new and line.bold == above.bold and not line.mono


def _runs_to_the_right(stacks: list[Stack]) -> list[list[Stack]]:
    rows: list[list[Stack]] = []
    for stack in stacks:
        if rows and _is_next_cell(rows[-1][-1], stack):
            rows[-1].append(stack)
        else:
            rows.append([stack])
    return rows


def _is_next_cell(cell: Stack, stack: Stack) -> bool:
    is_right = min(p.left for p in stack) > max(p.right for p in cell)
    tops, middles = cell[0].y - stack[0].y, cell[0].y + cell[-1].y - stack[0].y - stack[-1].y
    # Level at the top or in the middle. Level at the foot, it may be a paragraph above a row.
    return is_right and min(abs(tops), abs(middles) / 2) < 0.3 * stack[0].size


def _on_one_line(cell: Stack, top: float, bottom: float, vocabulary: Vocabulary) -> Phrase:
    text, first = vocabulary.join(line.text for line in cell), cell[0]
    left, right = min(line.left for line in cell), max(line.right for line in cell)
    phrase = Phrase([Word(text, left, right, top, first.size, bold=first.bold)], first.order)
    phrase.last_y = bottom
    return phrase
