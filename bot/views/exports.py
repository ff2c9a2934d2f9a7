"""The controls that turn an answer into a file. Each carries the turn's id and a format."""

import re

from bot.views.blocks import Block, button
from graphs.events import Answer

LONG_CHARS = 700  # a shorter answer is seldom sent on as a file, so only Evidence offers that
_TABLE_RULE = re.compile(r"^(?=.*\|)[ >|:]*-[-|: ]*$", re.MULTILINE)


def is_sendable(answer: Answer) -> bool:
    return len(answer.text) >= LONG_CHARS or _has_table(answer)


def buttons(answer: Answer, turn: str) -> list[Block]:
    word = button("Post as a Word file", "export.0", f"{turn}@docx")
    workbook = button("Post as a workbook", "export.1", f"{turn}@xlsx")
    return [word, workbook] if _has_table(answer) else [word]


def _has_table(answer: Answer) -> bool:
    return bool(_TABLE_RULE.search(answer.report or answer.text))
