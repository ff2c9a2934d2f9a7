"""The controls that turn an answer into a file. Each carries the turn's id and a format."""

import re

from bot.views.blocks import Block, button, plain
from graphs.events import Answer

LONG_CHARS = 700  # a shorter answer is seldom sent on as a file, so only Evidence offers that
_TABLE_RULE = re.compile(r"^(?=.*\|)[ >|:]*-[-|: ]*$", re.MULTILINE)


def menu(answer: Answer, turn: str) -> list[Block]:
    """An overflow menu for the row under a long answer, or one with a table."""
    choices = _choices(answer, turn)
    if len(choices) == 1 and len(answer.text) < LONG_CHARS:
        return []
    options = [{"text": plain(label), "value": value} for label, value in choices.items()]
    return [{"type": "overflow", "action_id": "export", "options": options}]


def buttons(answer: Answer, turn: str) -> list[Block]:
    choices = enumerate(_choices(answer, turn).items())
    return [button(label, f"export.{number}", value) for number, (label, value) in choices]


def _choices(answer: Answer, turn: str) -> dict[str, str]:
    choices = {"Post as a Word file": f"{turn}@docx"}
    if _TABLE_RULE.search(answer.report or answer.text):
        choices["Post as a workbook"] = f"{turn}@xlsx"
    return choices
