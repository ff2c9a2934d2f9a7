"""Where a file's questions and answers are, and the questions that this makes of its rows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from graphs.errors import Failure
from graphs.evidence import SEPARATOR
from graphs.reading.sheets.cells import folded, letter
from graphs.rows.questionnaire.grid import Grid
from graphs.text.phrases import clipped

# What forms commonly put in a cell that has no answer yet. A model names any others.
_PLACEHOLDER = re.compile(
    r"[_.…☐\s]*|yes ?/ ?no(?: ?/ ?n/?a)?|click (?:or tap )?(?:here )?to enter .*"
    r"|\W*(?:please (?:select|choose)|(?:select|choose)(?: one| an? \w+|\W))\W*"
    r"|[<\[](?:please )?(?:enter|insert|type|your) .*[>\]]",
    re.IGNORECASE,
)
# Whole numbers with their sign, words, and any other character but plain punctuation.
_ANSWER_TOKEN = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d_]+|-\Z|[^\w\s.,;:!?'’\"“”()/–—-]")


class TableLayout(BaseModel):
    """One run of questions. Columns are given by letter, and rows by number."""

    table: str = Field(description="The sheet's or table's name, as the sketch gives it")
    header_row: int = Field(description="The row of the headings, or 0 if there is none")
    question_column: str
    answer_column: str = Field("", description="Empty if the file has none, so that one is added")
    comment_column: str = Field("", description="Where the respondent may explain, if anywhere")
    tick_columns: list[str] = Field(
        [], description="If one answers by marking one of several columns, such as Yes and No"
    )
    section_column: str = Field("", description="The questions' topic, if a column gives it")
    last_row: int = Field(0, description="The last question's row, or 0 to go on to the end")
    heading_rows: list[int] = Field([], description="Rows that are titles or instructions")
    placeholders: list[str] = Field(
        [], description="Texts in answer cells that only prompt for an answer, such as “Pick one”"
    )


class Layout(BaseModel):
    """The parts of a file that hold questions to answer."""

    tables: list[TableLayout]


@dataclass(frozen=True)
class Question:
    id: str  # the answer's cell, such as "Security!D12"
    table: str
    row: int  # as the file numbers it
    text: str
    section: str
    details: str  # the row's other cells, such as its number and guidance, under their headings
    answer: str  # what the file already says
    choices: tuple[str, ...]
    answer_heading: str


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def choice_among(choices: Sequence[str], answer: str) -> str | None:
    """Return the answer as a cell's list spells it, or None if the list does not allow it."""
    if not choices or answer in choices:
        return answer
    alike = [each for each in choices if answer_key(each) == answer_key(answer)]
    return alike[0] if len(alike) == 1 else None


def answer_key(text: str) -> tuple[str, ...]:
    """Return what two spellings of one answer share. "<1" is not ">1", nor "C++" "C"."""
    return tuple(_ANSWER_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold().strip()))


class QuestionBlock:
    """A layout that has been checked against its grid. Rows and columns count from 0."""

    def __init__(self, layout: TableLayout, grids: list[Grid]) -> None:
        named = [grid for grid in grids if grid.name.strip() == layout.table.strip()]
        if not named:
            names = ", ".join(f"“{grid.name}”" for grid in grids)
            raise Failure(f"There is no sheet or table “{layout.table}”. The file has {names}.")
        self.grid = grid = named[0]
        height = len(grid.rows)
        self.header = layout.header_row - 1
        self.rows = range(layout.header_row, min(layout.last_row or height, height))
        if layout.header_row < 0 or not self.rows:
            raise Failure(f"“{grid.name}” has no questions below row {layout.header_row}.")
        self._heading_rows = {row - 1 for row in layout.heading_rows}
        question = self._column(layout.question_column)
        if question is None:
            raise Failure(f"Say which column of “{grid.name}” holds the questions.")
        self.question = question
        self._placeholders = set(map(folded, layout.placeholders))
        ticks = [column for column in map(self._column, layout.tick_columns) if column is not None]
        self.ticks = {self.heading(column) or letter(column): column for column in ticks}
        answer = ticks[0] if ticks else self._column(layout.answer_column, spare=1)
        self.answer = grid.width if answer is None else answer
        self.comment = self._column(layout.comment_column)
        self._section = self._column(layout.section_column)
        given = [self.question, self.answer, self.comment, self._section, *ticks[1:]]
        self._columns = [column for column in given if column is not None]
        if len(set(self._columns)) < len(self._columns):
            raise Failure(f"One column of “{grid.name}” is given two jobs. Name different ones.")
        # Notes are added after the form's columns, so an earlier one of that name is its own.
        notes = grid.notes_column(self.header)
        self.notes_column = notes if notes and notes > max(self._columns) else None

    def heading(self, column: int) -> str:
        return self.grid.text(self.header, column) if self.header >= 0 else ""

    def questions(self) -> Iterator[Question]:
        """Yield a question for each row that is not a title, a repeated header or a formula."""
        grid, title, topic = self.grid, self.grid.title, ""
        rows = [row for row in self.rows if row not in grid.hidden_rows and grid.filled(row)]
        bold = {row for row in rows if (row, self.question) in grid.bold}
        titles = self._heading_rows | (bold if 2 * len(bold) < len(rows) else set())
        for row in rows:
            cells, place = grid.filled(row), (row, self.answer)
            text = grid.text(row, self.question)
            choices = tuple(filter(self._stated, self.ticks or grid.choices(place)))
            if self.header >= 0 and grid.rows[row] == grid.rows[self.header]:
                continue
            if self._section is not None:
                topic = grid.text(row, self._section) or topic
            is_title = row in titles and (row in self._heading_rows or "?" not in text)
            if is_title or not text or grid.origin(place)[1] != self.answer:
                if (text or len(cells) == 1) and self._section not in cells:
                    title = " ".join(cells.values())
            elif grid.is_writable(place):
                yield Question(
                    id=f"{grid.name}!{letter(self.answer)}{row + 1}",
                    table=grid.name,
                    row=row + 1,
                    text=self._whole_question(row),
                    section=SEPARATOR.join(clipped(each, 200) for each in (title, topic) if each),
                    details=self._details(cells),
                    answer=self._answer(row),
                    choices=choices,
                    answer_heading="" if self.ticks else self.heading(self.answer),
                )

    def _stated(self, text: str) -> str:
        """Return the text, unless it only prompts for an answer."""
        return "" if is_placeholder(text) or folded(text) in self._placeholders else text

    def _answer(self, row: int) -> str:
        if not self.ticks:
            return self._stated(self.grid.text(row, self.answer))
        ticked = (name for name, at in self.ticks.items() if self._stated(self.grid.text(row, at)))
        return ", ".join(ticked)

    def _whole_question(self, row: int) -> str:
        """Return the questions of all the rows that one merged answer cell spans."""
        end = row + 1
        while end < self.rows.stop and self.grid.origin((end, self.answer))[0] == row:
            end += 1
        texts = (self.grid.text(each, self.question) for each in range(row, end))
        return "\n".join(dict.fromkeys(filter(None, texts)))

    def _details(self, cells: dict[int, str]) -> str:
        end = self.grid.width if self.notes_column is None else self.notes_column
        return "; ".join(
            f"{self.heading(column)}: {clipped(text, 500)}".removeprefix(": ")
            for column, text in cells.items()
            if column not in self._columns and column < end
        )

    def _column(self, name: str, spare: int = 0) -> int | None:
        """Return the column with this letter or heading. `spare` ones may follow the last."""
        if not (name := name.strip()):
            return None
        for column in range(self.grid.width + spare):
            if letter(column) == name.upper():
                return column
        for column in range(self.grid.width):
            if folded(self.heading(column)) == folded(name):
                return column
        last = letter(self.grid.width - 1)
        raise Failure(f"“{self.grid.name}” has no column “{name}”. Its columns are A to {last}.")
