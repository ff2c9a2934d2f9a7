"""What a page is made of. Measures are in points, and `y` grows down the page."""

from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from graphs.reading.grid import Grid
from graphs.reading.inline import Shift, TextRun, join_runs

_IS_STRUCK = attrgetter("struck")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True)
class Word:
    """Letters that are drawn together in one style."""

    text: str
    left: float
    right: float
    y: float  # of the baseline
    size: float
    spaced: bool = True  # a space stands before it
    bold: bool = False
    mono: bool = False
    struck: bool = False

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.y - 0.3 * self.size


class Phrase:
    """Words on one baseline with no wide gap: a line of a column, or of a cell."""

    def __init__(self, words: list[Word], order: int = 0) -> None:
        self.words, self.order = words, order  # `order` is that in which the page draws it
        main = words[0]
        left, right, is_plain = main.left, main.right, True
        y, size, bold, mono = main.y, main.size, main.bold, main.mono
        for word in words:  # every word of a file passes here, so in one loop
            if word.left < left:
                left = word.left
            if word.right > right:
                right = word.right
            if word.y != y or word.size != size or word.bold != bold or word.mono != mono:
                is_plain = False
        if not is_plain:
            main = _main_word(words)
            letters = sum(len(word.text) for word in words)
            bold = sum(len(word.text) for word in words if word.bold) > 0.9 * letters
            mono = all(word.mono for word in words)
        self.left, self.right, self.bold, self.mono = left, right, bold, mono
        self.y, self.size = main.y, main.size
        self.last_y = self.y  # lower, for a cell whose lines were joined
        self._is_plain = is_plain

    @cached_property
    def text(self) -> str:
        words = self.words
        is_level = self._is_plain or not any(map(self._shift, words))
        if is_level and not any(map(_IS_STRUCK, words)):
            rest = [" " + word.text if word.spaced else word.text for word in words[1:]]
            return words[0].text + "".join(rest)
        runs: list[TextRun] = []
        for word in words:
            shift = self._shift(word)
            if word.spaced and runs:
                is_within = shift == runs[-1].shift
                runs.append(
                    TextRun(" ", word.struck and runs[-1].struck, shift if is_within else "")
                )
            # A mark that opens a line opens a footnote.
            is_note = not runs and shift == "raised" and word.text.isdigit() and len(words) > 3
            runs.append(TextRun(word.text, word.struck, "note" if is_note else shift))
        return join_runs(runs)

    def _shift(self, word: Word) -> Shift:
        rise = (self.y - word.y) / self.size
        is_smaller = word.size < 0.9 * self.size
        if word.size > 1.1 * self.size:
            return ""
        if rise > (0.15 if is_smaller else 0.25):
            return "raised"
        return "lowered" if is_smaller and rise < -0.08 else ""


def _main_word(words: list[Word]) -> Word:
    """Return the word whose baseline and size are the line's."""
    largest = max(word.size for word in words)
    letters = sum(len(word.text) for word in words)
    full_size = [word for word in words if word.size > 0.9 * largest]
    is_odd_sign = sum(len(word.text) for word in full_size) < letters / 8  # such as a drop cap
    return max(words if is_odd_sign else full_size, key=lambda word: len(word.text))


Row = list[Phrase]  # side by side, from the left


@dataclass
class PageTable:
    box: Box
    grid: Grid
    heading_rows: int | None = None  # where the page shows how many there are


@dataclass
class Drawing:
    """One page as it is drawn."""

    height: float
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)  # thin lines, across or down
    asides: list[str] = field(default_factory=list)  # text that runs sideways


@dataclass
class Part:
    """A block of a page."""

    kind: Literal["prose", "heading", "code", "table", "aside"]
    text: str = ""
    size: float = 0
    grid: Grid = field(default_factory=list)
    heading_rows: int | None = None
