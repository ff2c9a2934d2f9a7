"""Edits a draft by position, so that its lists, tables and paragraphs keep their shape."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from graphs.check.statements import Statement
from graphs.text.sentences import Span

Edit = tuple[int, int, str]

_LEAD_IN = re.compile(r"#.*|\*\*[^*]*\*\*|.*[:：]\**")


def edited(text: str, edits: Sequence[Edit]) -> str:
    """Apply each (start, end, replacement) to the text. Edits at one spot keep their order."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def removal(draft: str, lead: int, start: int, end: int) -> Edit:
    """Return the edit that removes `draft[start:end]` and the space after it.

    `lead` is where its bullet starts. If nothing else is on the line, the whole line goes.
    """
    line_start = draft.rfind("\n", 0, lead) + 1
    rest = draft[end:].partition("\n")[0]
    if rest.strip():
        return start, end + len(rest) - len(rest.lstrip()), ""
    if draft[line_start:lead].strip():
        return len(draft[:start].rstrip(" ")), end, ""
    end += len(rest) + 1
    is_paragraph = draft.startswith("\n", end) and draft[:line_start][-2:] in ("", "\n\n")
    return line_start, end + 1 if is_paragraph else end, ""


def paragraph_of(draft: str, statement: Statement) -> Span:
    """Return the span between the blank lines around a statement."""
    before, after = draft.rfind("\n\n", 0, statement.start), draft.find("\n\n", statement.end)
    return before + 2 if before >= 0 else 0, after if after >= 0 else len(draft)


def is_lead_in(draft: str, statement: Statement) -> bool:
    """Return True for a heading, or words that only introduce what follows."""
    return bool(_LEAD_IN.fullmatch(draft[statement.start : statement.end].strip()))


def runs(
    statements: Sequence[Statement], chosen: Sequence[bool]
) -> Iterator[tuple[Statement, Statement]]:
    """Yield the first and last statement of each unbroken run of chosen ones."""
    for is_chosen, pairs in groupby(zip(statements, chosen, strict=True), lambda pair: pair[1]):
        if is_chosen:
            run = [statement for statement, _ in pairs]
            yield run[0], run[-1]
