"""A sheet or a Word table in one form, and what is to be written in it. Places count from 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Place = tuple[int, int]
Status = Literal["answered", "partly", "sources disagree", "not found"]

NOTE_HEADINGS = ("Answer status", "Source", "Link", "Quote")
NO_CHOICE_FITS = "Left open, as no choice fits"
_WRITTEN_STATUSES = {NO_CHOICE_FITS, *(status.capitalize() for status in get_args(Status))}


class Reference(NamedTuple):
    """A quotation that an answer rests on, and where it is from."""

    source: str
    link: str
    quote: str


@dataclass(frozen=True)
class FormAnswer:
    """What goes into one row of a questionnaire."""

    status: Status
    answer: str = ""
    comment: str = ""  # goes in the comment column if that is free, or else after the status
    references: Sequence[Reference] = ()
    replaces: bool = False  # whether it may overwrite what the file already says


@dataclass
class Grid:
    name: str
    rows: list[list[str]]  # all of one length; a merged cell's text stands in its first place
    choices: Callable[[Place], tuple[str, ...]] = lambda place: ()
    merged_from: dict[Place, Place] = field(default_factory=dict)
    formulas: set[Place] = field(default_factory=set)
    bold: set[Place] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    title: str = ""  # the paragraph above a Word table
    note_headings: tuple[str, ...] = NOTE_HEADINGS  # of the columns that its format adds

    @property
    def width(self) -> int:
        return len(self.rows[0]) if self.rows else 0

    def origin(self, place: Place) -> Place:
        """Return the first place of the cell that covers this one."""
        return self.merged_from.get(place, place)

    def is_writable(self, place: Place) -> bool:
        return self.origin(place) == place and place not in self.formulas

    def text(self, row: int, column: int) -> str:
        row, column = self.origin((row, column))
        return self.rows[row][column] if column < self.width else ""

    def notes_column(self, header: int) -> int | None:
        """Return where an earlier filling's notes begin. All their headings must be there."""
        headings, own = self.rows[header] if header >= 0 else [], list(self.note_headings)
        starts = (c for c in range(self.width) if headings[c : c + len(own)] == own)
        return max(starts, default=None)

    def has_only_notes(self, start: int) -> bool:
        """Return True if the notes' columns from `start` hold nothing that a person wrote."""
        for row in self.rows:
            texts = tuple(row[start : start + len(self.note_headings)])
            status = texts[0].partition("\n")[0].partition(":")[0]
            if any(texts) and texts != self.note_headings and status not in _WRITTEN_STATUSES:
                return False
        return True

    def filled(self, row: int) -> dict[int, str]:
        """Return the row's visible texts, by column."""
        cells = enumerate(self.rows[row])
        return {
            column: text for column, text in cells if text and column not in self.hidden_columns
        }


class Note(NamedTuple):
    """What stands beside an answer."""

    status: str
    references: Sequence[Reference]


@dataclass
class Edits:
    """The changes to one grid. A cell past its width is in a new column."""

    width: int
    notes_column: int
    cells: dict[Place, str] = field(default_factory=dict)
    notes: dict[int, Note] = field(default_factory=dict)
    beside: dict[Place, str] = field(default_factory=dict)  # what those rows already say
    header_rows: set[int] = field(default_factory=set)
    # For each row, the column whose format an added cell takes.
    format_columns: dict[int, int] = field(default_factory=dict)

    def with_notes(self) -> dict[Place, str]:
        """Return the cells to write, with each part of a note in a column of its own."""
        rows: dict[int, Sequence[str]] = dict.fromkeys(self.header_rows, NOTE_HEADINGS)
        for row, note in self.notes.items():
            rows[row] = (note.status, *reference_columns(note.references))
        return self.cells | {
            (row, column): text
            for row, texts in rows.items()
            for column, text in enumerate(texts, self.notes_column)
        }


def reference_columns(references: Sequence[Reference]) -> list[str]:
    """Return the sources, the links and the quotes as three cells, with a line for each."""
    columns = zip(Reference("", "", ""), *references, strict=True)
    return ["\n".join(filter(None, dict.fromkeys(column))) for column in columns]


def padded(rows: list[list[str]], width: int = 0) -> list[list[str]]:
    width = max([width, *map(len, rows)])
    return [row + [""] * (width - len(row)) for row in rows]
