"""A sheet's values, with all that it says about them. Rows and columns count from 0."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from enum import IntEnum
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from openpyxl.utils.cell import range_boundaries

from graphs.errors import Failure
from graphs.reading.sheets.cells import AMOUNT_LIKE, is_blank, letter
from graphs.reading.sheets.dates import DATE_LIKE
from graphs.reading.sheets.number_formats import Value, shown
from graphs.text.numerals import Mark

MAX_CELLS = 5_000_000  # from A1 to the last row and column that hold anything
_MOST_STRAYS, _FAR = 100, 10  # cells, and the empty rows or columns that part them from the rest
Place = tuple[int, int]  # a row and a column
Line = tuple[str, ...]  # the texts of a row
Integers = NDArray[np.int64]


class Broken(str):
    """What stands in for a value: an error such as #N/A, or a formula that has no result."""


UNCALCULATED = Broken("(not calculated)")


class Kind(IntEnum):
    """What a cell holds. A number or a date may be written as text."""

    EMPTY = 0
    WORD = 1
    NUMBER = 2
    DATE = 3
    FILLER = 4  # such as "n/a" or an error, which any column may hold


_KIND_OF_TYPE: dict[type, Kind] = {
    type(None): Kind.EMPTY,
    Broken: Kind.FILLER,
    **dict.fromkeys((str, bool), Kind.WORD),
    **dict.fromkeys((int, float, time, timedelta), Kind.NUMBER),
    **dict.fromkeys((date, datetime), Kind.DATE),
}
_MAY_BE_NO_WORD = re.compile(r"\n((?![A-Z]{1,2}-?\d)(?: *.{0,4}|.{0,24}\d.{0,40}))(?=\n|\Z)")


class Style(NamedTuple):
    format: str = "General"
    is_struck: bool = False
    is_bold: bool = False


class Formula(NamedTuple):
    """A formula, and the cell that it was written for. Its copies in other cells share it."""

    text: str
    row: int
    column: int


class Area(NamedTuple):
    rows: range
    columns: range

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a range such as `A2:C9`, or raise `Failure`."""
        try:
            left, top, right, bottom = range_boundaries(text.strip())
            return cls(range(top - 1, bottom), range(left - 1, right))
        except (TypeError, ValueError):
            raise Failure(f"“{text[:40]}” is not a range. Write it like A2:C9.") from None

    def __str__(self) -> str:
        rows, columns = self
        return f"{address(rows[0], columns[0])}:{address(rows[-1], columns[-1])}"


@dataclass
class Sheet:
    name: str  # empty for delimited text
    columns: list[Sequence[Value]]  # all of one length
    styles: Sequence[Style] = (Style(),)
    style_ids: NDArray[np.int32] = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    formulas: dict[Place, Formula] = field(default_factory=dict)
    merges: list[Area] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)  # by hand or by a filter
    hidden_columns: set[int] = field(default_factory=set)
    defined_tables: dict[str, Area] = field(default_factory=dict)
    rich_text: dict[Place, str] = field(default_factory=dict)  # with `~~`, powers, links
    widths: Sequence[int] = ()  # of each line of delimited text
    mark: Mark = "."  # for numerals that do not show their decimal mark
    strays: Sequence[Place] = ()  # cells that lie too far from the rest to be read

    def __post_init__(self) -> None:
        if not self.style_ids.size:
            self.style_ids = np.zeros((self.height, len(self.columns)), np.int32)

    def fill(self, name: str, cells: Mapping[Place, tuple[Value, int]]) -> None:
        """Take each cell's value and the number of its style. A refusal calls the sheet `name`."""
        places = np.array(list(cells), np.int64).reshape(-1, 2)
        height, width, self.strays = extent(name, places[:, 0], places[:, 1])
        columns: list[list[Value]] = [[None] * height for _ in range(width)]
        self.columns, self.style_ids = list(columns), np.zeros((height, width), np.int32)
        for (row, column), (value, style) in cells.items():
            if row < height and column < width:
                columns[column][row], self.style_ids[row, column] = value, style

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def visible_columns(self) -> list[int]:
        return [index for index in range(len(self.columns)) if index not in self.hidden_columns]

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        """Each cell's `Kind`, by row and column. A hidden column counts as empty."""
        kinds = np.zeros(self.style_ids.shape, np.int8)
        for index in self.visible_columns:
            kinds[:, index] = _kinds(self.columns[index])
        return kinds

    @cached_property
    def bold(self) -> NDArray[np.bool_]:
        return np.array([style.is_bold for style in self.styles])[self.style_ids]

    @cached_property
    def struck(self) -> NDArray[np.bool_]:
        return np.array([style.is_struck for style in self.styles])[self.style_ids]

    @cached_property
    def merged_from(self) -> dict[Place, Place]:
        """The first cell of the merge that covers a place, as far as the sheet's values reach."""
        return {
            (row, column): (rows.start, columns.start)
            for rows, columns in self.merges
            for row in range(rows.start, min(rows.stop, self.height))
            for column in range(columns.start, min(columns.stop, len(self.columns)))
        }

    def text(self, row: int, column: int) -> str:
        """Return a cell as it is shown."""
        return shown(self.columns[column][row], self.styles[self.style_ids[row, column]].format)

    def line(self, row: int, columns: Iterable[int]) -> Line:
        """Return cells of a row as they are shown, each on one line."""
        return tuple(" ".join(self.text(row, column).split()) for column in columns)


def extent(name: str, rows: Integers, columns: Integers) -> tuple[int, int, list[Place]]:
    """Return the height and width that hold the cells at these places, and the cells left out.

    A few cells far from the rest are left out if the sheet would be too large with them.
    """
    strays: list[Place] = []
    while True:
        height, width = (int(each.max(initial=-1)) + 1 for each in (rows, columns))
        if height * width <= MAX_CELLS:
            return height, width, strays
        down, across = _reach(rows), _reach(columns)
        is_far = rows >= down if down * width < height * across else columns >= across
        strays += zip(rows[is_far].tolist(), columns[is_far].tolist(), strict=True)
        if not is_far.any() or len(strays) > _MOST_STRAYS:
            check_size(name, height * width)
        rows, columns = rows[~is_far], columns[~is_far]


def _reach(places: Integers) -> int:
    """Return where the rows or columns end, without the few cells after their last wide gap."""
    last = np.sort(places)[-_MOST_STRAYS - 1 :]
    gaps = np.flatnonzero(np.diff(last) > _FAR)
    return int(last[gaps[-1] if len(gaps) else -1]) + 1


def check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise Failure(f"{name} spans more than {MAX_CELLS:,} cells. Split it.")


def address(row: int, column: int) -> str:
    return f"{letter(column)}{row + 1}"


def _kinds(values: Sequence[Value]) -> NDArray[np.int8]:
    """Return the kind of each cell of a column. A loop in Python would take too long."""
    kinds = np.frombuffer(bytearray(map(_KIND_OF_TYPE.__getitem__, map(type, values))), np.int8)
    places = np.flatnonzero(kinds == Kind.WORD)
    texts = list(map(str, map(values.__getitem__, places.tolist())))
    # One search finds the few texts that are worth a closer look.
    lines = _MAY_BE_NO_WORD.findall("\n" + "\n".join(dict.fromkeys(texts)))
    known = {text: _kind(text) for text in set(lines)}
    if set(known.values()) - {Kind.WORD}:
        kinds[places] = np.frombuffer(bytes(map(known.get, texts, repeat(Kind.WORD))), np.int8)
    return kinds


def _kind(text: str) -> Kind:
    if not (text := text.strip()):
        return Kind.EMPTY
    if text.replace(".", "", 1).isdecimal():
        return Kind.NUMBER
    if DATE_LIKE.fullmatch(text):
        return Kind.DATE
    if AMOUNT_LIKE.fullmatch(text):
        return Kind.NUMBER
    return Kind.FILLER if is_blank(text) or text.lower() in ("tbd", "tbc", "tba") else Kind.WORD
