"""A job's rows and columns, and what comes of them. Checkpoints store these: rename no field."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from graphs.events import Claim, Value
from graphs.evidence import Passage
from graphs.rows.questionnaire.grid import Status
from graphs.sources.passages import FILE

MOST_CELLS, MOST_COLUMNS = 2000, 20
FEW_CELLS = 10  # a job with no more just runs
_TABLE_ROWS, _TABLE_COLUMNS = 20, 6  # more than this is a workbook


class JobColumn(Value):
    heading: str
    question: str
    queries: list[str] = Field(default_factory=list)  # in words that a source might use


class JobRow(Value):
    """A question of a file, a document, a thing with a name, or one part of a document."""

    label: str  # by which people and models name it, such as "12" or "Security 12"
    name: str
    address: str = ""  # of the document to which its evidence is held
    details: str = ""
    # Of a questionnaire.
    cell: str = ""  # `Question.id`
    choices: tuple[str, ...] = ()
    is_filled: bool = False  # the file came with an answer
    # Of a listing: which of the document's passages it covers, and their size.
    span: tuple[int, int] = (0, 0)
    tokens: int = 0
    said: list[Passage] = Field(default_factory=list)  # facts that people stated, as sources
    remark: str = ""  # the message that asked for it to be done again

    @property
    def is_file(self) -> bool:
        return self.address.startswith(FILE)


class Job(Value):
    """What is to be done row by row: a questionnaire to `fill`, a `grid`, or a `list`."""

    kind: Literal["fill", "grid", "list"]
    title: str
    request: str
    request_id: str = ""
    rows: list[JobRow]
    columns: list[JobColumn] = Field(default_factory=list)  # a questionnaire has none
    subject: str = ""  # what a row is, or what is listed
    within: str = ""  # the source or folder for rows that have no address
    files: list[str] = Field(default_factory=list)  # attached, and searched for those rows too
    searches_web: bool = False
    unread: list[str] = Field(default_factory=list)  # a sentence on each such document
    audiences: list[str] = Field(default_factory=list)  # whose sources it may have drawn on
    # Of a questionnaire.
    file_id: str = ""
    layout: dict[str, Any] = Field(default_factory=dict)

    @property
    def width(self) -> int:
        return max(len(self.columns), 1)

    @property
    def headings(self) -> list[str]:
        """Return the headings of the table that it makes, with that of the rows' names first."""
        headings = [self.subject, *(column.heading for column in self.columns)]
        return ["Document", *headings] if self.kind == "list" else headings

    def labelled(self, labels: Sequence[str]) -> list[JobRow]:
        wanted = set(labels)
        return [row for row in self.rows if row.label in wanted]

    def open_rows(self, results: Mapping[str, Any]) -> list[JobRow]:
        """Return the rows that have not been tried, or have failed."""
        done = {label for label, result in results.items() if not result.get("failure")}
        return [row for row in self.rows if not row.is_filled and row.label not in done]


class JobCell(Value):
    """One checked answer."""

    status: Status
    value: str = ""
    comment: str = ""
    claim: Claim  # what Evidence shows for it
    searched: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()  # for its second look, if it still needs one

    @property
    def quotes(self) -> list[tuple[Passage, str]]:
        """Return the words that the answer rests on, each with its passage."""
        passages = self.claim.passages
        quoted = [
            (passages[q.passage], passages[q.passage]["text"][q.start : q.end])
            for q in self.claim.quotes
        ]
        return quoted or [(passage, "") for passage in passages]


class RowResult(Value):
    """What came of a row: one line of cells or, in a listing, a line for each thing found."""

    lines: list[list[JobCell]] = Field(default_factory=list)
    failure: str = ""
    checkpoint: str = ""  # `CellOrigin.checkpoint`

    @property
    def is_final(self) -> bool:
        """Return True if no cell is waiting for a second look."""
        return not any(cell.queries for line in self.lines for cell in line)


def fits_message(rows: int, columns: int) -> bool:
    return rows <= _TABLE_ROWS and columns <= _TABLE_COLUMNS
