"""A long answer as a summary for the chat, and a report that the assistant sends as a Word file."""

import re

from graphs.events import Answer
from graphs.reading.sentences import sentence_spans

LONG_CHARS = 3500
SUMMARY_CHARS = 1200
_LEADING_HEADINGS = re.compile(r"\A\s*(?:#{1,6} .*\s*)*")
_SECTION = re.compile(r"^ {0,3}(?:#{1,6} |\||```|~~~)", re.MULTILINE)


def condense(answer: Answer) -> Answer:
    """The summary is the report's own opening, so it is as checked as the rest."""
    if len(answer.text) <= LONG_CHARS:
        return answer
    return answer.model_copy(update={"text": _opening(answer.text), "report": answer.text})


def _opening(text: str) -> str:
    """The prose before the first section, table or code block, else the first paragraph."""
    for part in _SECTION.split(_LEADING_HEADINGS.sub("", text))[:1] + re.findall(
        r"\n\n(\w.*)", text
    ):
        if ends := [end for _, end in sentence_spans(part) if end <= SUMMARY_CHARS]:
            return part[: ends[-1]].strip()
    return "The answer is too long for a message."
