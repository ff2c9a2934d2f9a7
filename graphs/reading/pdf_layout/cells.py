"""Puts the wrapped cells of a table without lines on one baseline, so that a row is one line.

Programs draw a table cell by cell: down through a cell's lines, then up and to the right.
"""

from itertools import pairwise

from graphs.reading.grid import is_figure
from graphs.reading.pdf_layout.hyphens import Vocabulary
from graphs.reading.pdf_layout.shapes import Phrase, Word

_MAX_LINES = 15

Stack = list[Phrase]  # the lines of one cell


def unwrap_cells(phrases: list[Phrase], vocabulary: Vocabulary) -> list[Phrase]:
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
    """A line that opens with a capital is more likely a row of its own."""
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
