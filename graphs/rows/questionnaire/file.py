"""The steps of filling in a file. Each blocks, takes the original's bytes and stores nothing."""

from collections.abc import Iterator, Mapping
from types import ModuleType

from graphs.errors import Failure
from graphs.reading.documents import MAX_BYTES, too_large
from graphs.reading.formats import suffix_of
from graphs.reading.office.package import damage_reported, office_format, workbook_format
from graphs.reading.sheets.cells import letter
from graphs.rows.questionnaire.grid import NO_CHOICE_FITS, Edits, FormAnswer, Grid, Note, Place
from graphs.rows.questionnaire.guess import guess_table
from graphs.rows.questionnaire.layout import (
    Layout,
    Question,
    QuestionBlock,
    choice_among,
    is_placeholder,
)
from graphs.text.phrases import clipped, counted

_SKETCH_ROWS, _SKETCH_COLUMNS = 160, 20  # the rows are shared among the file's tables


def sketch_file(name: str, data: bytes) -> str:
    """Return an outline of the file, from which a model can give its `Layout`."""
    grids = _grids(name, data)
    most = max(5, min(40, _SKETCH_ROWS // len(grids)))
    return "\n\n".join("\n".join(_sketch(grid, most)) for grid in grids)


def guess_layout(name: str, data: bytes, column: str = "") -> Layout:
    """Find the layout with no model. `column` is the heading of the questions or answers."""
    grids = _grids(name, data)
    if tables := [table for grid in grids if (table := guess_table(grid, column))]:
        return Layout(tables=tables)
    rows = (grid.filled(row) for grid in grids for row in range(min(len(grid.rows), 10)))
    headings = ", ".join(f"“{clipped(text)}”" for text in max(rows, key=len).values())
    problem = f"{name} has no column “{column}”" if column else f"I see no questions in {name}"
    raise Failure(f"{problem}. Name the column that holds the questions. I found {headings}.")


def list_questions(name: str, data: bytes, layout: Layout) -> list[Question]:
    """Return every question, answered or not. Raises `Failure` if the layout does not fit."""
    return [question for _, question in _questions(name, data, layout)]


def fill_in(name: str, data: bytes, layout: Layout, replies: Mapping[str, FormAnswer]) -> bytes:
    """Return the file with the replies in it, which are given by `Question.id`."""
    questions = _questions(name, data, layout)
    edits: dict[str, Edits] = {}
    for block, question in questions:
        reply, grid = replies.get(question.id), block.grid
        if reply is None or (question.answer and not reply.replaces):
            continue
        if grid.name not in edits:
            end = max(grid.width, *(b.answer + 1 for b, _ in questions if b.grid is grid))
            earlier = block.notes_column
            notes_column = earlier if earlier and grid.has_only_notes(earlier) else end
            edits[grid.name] = Edits(grid.width, notes_column)
        _add_reply(edits[grid.name], block, question, reply)
    with damage_reported(name):
        return bytes(_format(name, data).write(data, edits)) if edits else data


def _add_reply(edits: Edits, block: QuestionBlock, question: Question, reply: FormAnswer) -> None:
    """Add one row's answer, comment and note to the edits."""
    grid, row = block.grid, question.row - 1
    edits.format_columns[row] = block.question
    for column, text in grid.filled(row).items():
        if grid.origin((row, column + 1)) != (row, column):  # a merged cell has more room
            edits.beside[row, column] = text
    if block.header >= 0:
        edits.header_rows.add(block.header)
        edits.format_columns[block.header] = block.question
        if block.answer >= grid.width:
            edits.cells[block.header, block.answer] = "Answer"

    status, comment = reply.status.capitalize(), reply.comment
    answer = choice_among(question.choices, reply.answer) if reply.answer else ""
    if answer is None:
        status, comment = NO_CHOICE_FITS, f"{reply.answer} {comment}".strip()
    if answer:
        was = [question.answer if block.ticks else grid.text(row, block.answer)]
        edits.cells |= _answer_cells(block, row, answer)
        # The form's reader sees its comment column, so why a row is open never goes there.
        if (place := _comment_place(block, row, reply)) and (comment or reply.replaces):
            was.append(grid.text(*place))
            edits.cells[place], comment = comment, ""
        if lost := [f"“{text}”" for text in was if text != answer and not is_placeholder(text)]:
            comment = f"{comment} This replaces {' and '.join(lost)}.".strip()
    elif question.answer:
        comment = f"{comment} The answer that the file had is left as it was.".strip()
    status = f"{status}: {comment}" if comment else status
    edits.notes[row] = Note(status, reply.references)


def _answer_cells(block: QuestionBlock, row: int, answer: str) -> dict[Place, str]:
    """Return the text for the answer's cell, or a mark or blank for each column of ticks."""
    if not block.ticks:
        return {(row, block.answer): answer}
    grid, cells = block.grid, {}
    for name, column in block.ticks.items():
        if grid.is_writable((row, column)):
            marks = ("☐", "☒") if grid.text(row, column) in ("☐", "☒", "☑") else ("", "X")
            cells[row, column] = marks[name == answer]
    return cells


def _comment_place(block: QuestionBlock, row: int, reply: FormAnswer) -> Place | None:
    """Return the row's cell for a comment, if it may be written in."""
    if block.comment is None:
        return None
    grid, place = block.grid, (row, block.comment)
    is_own = grid.is_writable(place) and not grid.choices(place)
    return place if is_own and (reply.replaces or is_placeholder(grid.text(*place))) else None


def _questions(name: str, data: bytes, layout: Layout) -> list[tuple[QuestionBlock, Question]]:
    grids = _grids(name, data)
    blocks = [QuestionBlock(table, grids) for table in layout.tables]
    found = [(block, question) for block in blocks for question in block.questions()]
    if not found:
        raise Failure(f"{name} has no questions there. Name the column that holds them.")
    if len({(question.table, question.row) for _, question in found}) < len(found):
        raise Failure("Two parts of the layout cover the same rows. Give each its last row.")
    return found


def _grids(name: str, data: bytes) -> list[Grid]:
    with damage_reported(name):
        grids: list[Grid] = _format(name, data).read(name, data)
    if not (grids := [grid for grid in grids if any(map(any, grid.rows))]):
        raise Failure(f"{name} has no table to fill in. Put the questions in one, a row each.")
    return grids


def _format(name: str, data: bytes) -> ModuleType:
    """Return the module that has this file's `read` and `write`."""
    from graphs.rows.questionnaire import delimited, word, workbook  # slow, so only in a worker

    if len(data) > MAX_BYTES:
        raise too_large(name)
    if kind := workbook_format(data) or office_format(name, data):
        if kind in ("xlsx", "docx"):
            return workbook if kind == "xlsx" else word
    elif suffix_of(name) in (".csv", ".tsv", ".txt"):
        return delimited
    raise Failure(f"I cannot write in {name}. Save it as .xlsx, .csv or .docx.")


def _sketch(grid: Grid, most: int) -> Iterator[str]:
    """Yield a grid's first and last rows, and those between that are laid out differently."""
    rows = [row for row in range(len(grid.rows)) if row not in grid.hidden_rows]
    rows = [row for row in rows if grid.filled(row)]
    kinds = {tuple(grid.filled(row)): row for row in reversed(rows)}
    after_gaps = [row for row in rows if row and not grid.filled(row - 1)]
    wanted = [*rows[: most // 2], *rows[-1:], *sorted(kinds.values()), *after_gaps, *rows]
    title = f", under “{clipped(grid.title, 80)}”" if grid.title else ""
    size = f"{counted(len(grid.rows), 'row')}, columns A to {letter(grid.width - 1)}"
    yield f"“{grid.name}”{title}: {size}."
    for row in sorted(list(dict.fromkeys(wanted))[:most]):
        texts, cells = grid.filled(row), []
        for column in range(min(grid.width, _SKETCH_COLUMNS)):
            place = (row, column)
            words = [
                clipped(texts.get(column, ""), 70),
                "(formula)" if place in grid.formulas else "",
                "(merged)" if column in texts and grid.origin((row, column + 1)) == place else "",
                f"(list: {clipped('/'.join(each), 30)})" if (each := grid.choices(place)) else "",
            ]
            if any(words):
                cells.append(f"{letter(column)}: {' '.join(filter(None, words))}")
        yield f"Row {row + 1}: {' | '.join(cells)}"
