"""Guesses where a grid's questions and answers are, for when there is no capable model."""

import re

from graphs.reading.sheets.cells import folded, letter
from graphs.rows.questionnaire.grid import Grid
from graphs.rows.questionnaire.layout import TableLayout

_HEADER_ROWS = 30  # how far down the headings may be
_QUESTION = re.compile(r"\b(question|requirement)s?\b", re.IGNORECASE)
_ANSWER = re.compile(r"\b(answer|response|reply)s?\b(?! status)|\byes ?/ ?no\b", re.IGNORECASE)
_COMMENT = re.compile(r"\b(comment|note|detail|explanation|remark)s?\b", re.IGNORECASE)
_SECTION = re.compile(r"\b(section|category|domain|topic|area)\b", re.IGNORECASE)
_TICK = re.compile(r"yes|no|n/?a|not applicable|partial(ly)?|partly", re.IGNORECASE)
_QUESTION_MARK = re.compile("[?？؟]")


def guess_table(grid: Grid, named: str) -> TableLayout | None:
    """Return the grid's layout, or None if it has no questions or lacks the `named` heading.

    The named column holds the questions or, if it is largely empty, takes the answers.
    """
    header = _header_row(grid, named)
    if named and header < 0:
        return None
    headings = grid.filled(header) if header >= 0 else {}
    rows = range(header + 1, len(grid.rows))
    columns = [column for column in range(grid.width) if column not in grid.hidden_columns]
    texts = {c: [text for row in rows if (text := grid.rows[row][c])] for c in columns}
    marks = {c: sum(bool(_QUESTION_MARK.search(text)) for text in texts[c]) for c in columns}

    def headed(pattern: re.Pattern[str], among: list[int]) -> list[int]:
        return [column for column in among if pattern.search(headings.get(column, ""))]

    def wordiest(among: list[int]) -> int:
        return max(among, key=lambda c: (marks[c], sum(map(len, texts[c]))))

    columns = [column for column in columns if column < (grid.notes_column(header) or grid.width)]
    if not columns:
        return None
    answers = headed(_ANSWER, columns)
    others = [column for column in columns if column not in answers] or columns
    question = wordiest(headed(_QUESTION, others) or others)
    if chosen := [c for c in columns if named and folded(headings.get(c, "")) == folded(named)]:
        is_full = len(texts[chosen[0]]) >= 0.8 * len(texts[question])
        if is_full and chosen[0] not in answers:
            question = chosen[0]
        else:
            answers = chosen
    elif not (answers or headed(_QUESTION, [question]) or 3 * marks[question] > len(rows)):
        return None
    if not texts[question]:
        return None

    after = [column for column in columns if column > question]
    listed = [c for c in after if any(grid.choices((row, c)) for row in rows[:50])]
    empty = [column for column in after if 2 * len(texts[column]) <= len(texts[question])]
    remarks = headed(_COMMENT, empty)
    ticks = [column for column in after if _TICK.fullmatch(headings.get(column, ""))]
    ticks = ticks if len(ticks) > 1 and not answers else []
    answers = (
        [column for column in ticks or answers if column != question and column not in remarks]
        or listed
        or [column for column in empty if column not in remarks]
        or remarks
    )
    return TableLayout(
        table=grid.name,
        header_row=header + 1,
        question_column=letter(question),
        answer_column=_first(answers),
        comment_column=_first([column for column in remarks if column not in answers[:1]]),
        tick_columns=list(map(letter, ticks)),
        section_column=_first(
            [c for c in headed(_SECTION, columns) if c < question and c not in answers]
        ),
    )


def _header_row(grid: Grid, named: str) -> int:
    """Return the row with the named heading, or else the likeliest row of headings, or -1."""
    rows = [row for row in range(min(len(grid.rows), _HEADER_ROWS)) if grid.filled(row)]
    if named:
        found = (row for row in rows if folded(named) in map(folded, grid.filled(row).values()))
        return next(found, -1)
    scores: dict[int, tuple[float, int]] = {}
    for row in rows:
        texts = list(grid.filled(row).values())
        if any(_QUESTION_MARK.search(text) and len(text) > 25 for text in texts) and scores:
            break
        labels = [text for text in texts if len(text) < 60 and not _QUESTION_MARK.search(text)]
        known = sum(any(map(each.search, labels)) for each in (_QUESTION, _ANSWER))
        if known or len(labels) == len(texts):
            scores[row] = (known if len(texts) > 1 else known / 2, len(texts))
        elif len(texts) == 1 and texts[0].endswith("?"):
            break
    return max(scores, key=lambda row: scores[row], default=-1)


def _first(columns: list[int]) -> str:
    return letter(columns[0]) if columns else ""
