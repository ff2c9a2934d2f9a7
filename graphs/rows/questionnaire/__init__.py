"""Reads the questions in a workbook, a CSV or a Word file, and writes answers into that file."""

from graphs.rows.questionnaire.file import (
    fill_in,
    guess_layout,
    list_questions,
    sketch_file,
)
from graphs.rows.questionnaire.grid import FormAnswer, Reference, Status
from graphs.rows.questionnaire.layout import Layout, Question, TableLayout

__all__ = [
    "FormAnswer",
    "Layout",
    "Question",
    "Reference",
    "Status",
    "TableLayout",
    "fill_in",
    "guess_layout",
    "list_questions",
    "sketch_file",
]
