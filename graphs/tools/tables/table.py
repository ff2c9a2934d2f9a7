"""A table with its titles and totals set aside."""

from collections.abc import Iterable
from dataclasses import dataclass

from graphs.errors import Failure
from graphs.reading.numerals import Mark
from graphs.reading.sheets.cells import folded, is_mostly_numbers, proven_mark
from graphs.text import counted, shorten

_COLUMNS_SHOWN = 40
_ROWS_FOR_MARK = 20_000
SAMPLE_ROWS = 200


class NoSuchColumn(Failure):
    """The table has no column of that name."""


@dataclass(frozen=True)
class Row:
    line: int  # in the file, from 1
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # each as wide as `columns`
    left_out: tuple[tuple[str, Row], ...] = ()  # why, and the row
    mark: Mark = "."  # for a column whose own cells do not show their decimal mark

    def describe(self) -> str:
        """Short enough for a prompt."""
        columns = []
        for index, name in enumerate(self.columns[:_COLUMNS_SHOWN]):
            cells = [row.cells[index] for row in self.rows[:SAMPLE_ROWS] if row.cells[index]]
            examples = listed((clipped(cell, 20) for cell in dict.fromkeys(cells)), 2, more="…")
            content = "numbers" if is_mostly_numbers(cells) else examples or "empty"
            columns.append(f"{clipped(name, 60)} ({content})")
        if more := len(self.columns[_COLUMNS_SHOWN:]):
            columns.append(f"{more} more")
        return f"{counted(len(self.rows), 'row')}. Columns: {'; '.join(columns)}."

    def index(self, column: str) -> int:
        """Finds a column despite case and spacing, or by whole words that only it has."""
        if column in self.columns:
            return self.columns.index(column)
        wanted = folded(column)
        names = [folded(name) for name in self.columns]
        found = [index for index, name in enumerate(names) if name == wanted]
        found = found or [i for i, name in enumerate(names) if f" {wanted} " in f" {name} "]
        if len(found) == 1 and wanted:
            return found[0]
        problem = "More than one column is" if len(found) > 1 else "No column is"
        known = listed((clipped(name, 60) for name in self.columns), _COLUMNS_SHOWN)
        kind = Failure if len(found) > 1 else NoSuchColumn
        raise kind(f"{problem} called “{clipped(column, 60)}”. The columns are: {known}.")

    def mark_of(self, index: int) -> Mark | None:
        return proven_mark(row.cells[index] for row in self.rows[:_ROWS_FOR_MARK])


def clipped(text: str, limit: int = 30) -> str:
    return shorten(" ".join(text.split()), limit)


def listed(items: Iterable[str], limit: int = 5, more: str = "and {:,} more") -> str:
    every = list(items)
    rest = [more.format(len(every) - limit)] if len(every) > limit else []
    return ", ".join(every[:limit] + rest)
