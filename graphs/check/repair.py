"""Has a model correct the statements that failed. Code puts them in, so nothing else changes."""

import asyncio
import re
from dataclasses import replace

from graphs.check import prompts
from graphs.check.citations.draft import LEAD, Statement
from graphs.check.citations.marking import Edit, edited
from graphs.check.citations.tidy import tidied
from graphs.check.inputs import CheckInput
from graphs.check.judge import UNREADABLE
from graphs.check.reviews import reviews_of
from graphs.check.selection import Selector
from graphs.check.verdicts import Verdicts
from graphs.models import ModelError, Models
from graphs.models.endings import cutoff_note
from graphs.sources.numbering import CODE, cited_numbers, find_citations, without_citations

_BULLET = re.compile(r"\A(?:[-*+•]|\d{1,3}[.)]|#{1,6}) +")
_EMPTY_CELL = "–"


async def repair(case: CheckInput, verdicts: Verdicts, models: Models) -> tuple[str, Verdicts]:
    """The new draft, and the verdicts without a ruling on any statement that has changed."""
    reviews = await asyncio.to_thread(reviews_of, case, verdicts)
    faults = [review for review in reviews.values() if review.problem]
    # The judge saw only part of a long document, so missing support may be in the rest of it.
    is_unfound = any(fault.verdict != "contradicted" for fault in faults)
    selector = await asyncio.to_thread(Selector, case, models.context_tokens, generous=is_unfound)
    faults = [fault for fault in faults if selector.fits([fault.statement])]
    if not (faults and verdicts.rulings):
        return case.draft, verdicts
    statements = [fault.statement for fault in faults]
    quoted = [quote.passage for fault in faults for quote in fault.quotes]
    numbers = await asyncio.to_thread(selector.choose, statements, quoted)
    try:
        messages = prompts.repairing(case, numbers, faults)
        if (reply := await models.structured(prompts.Corrections, messages)) is None:
            raise ModelError(UNREADABLE)
    except ModelError as error:
        return case.draft, verdicts.model_copy(update={"failure": str(error)})
    given = {correction.statement: correction.replacement for correction in reply.corrections}
    changes = [(one, given[at]) for at, one in enumerate(statements, 1) if at in given]
    return await asyncio.to_thread(_apply, case, verdicts, changes)


def _apply(
    case: CheckInput, verdicts: Verdicts, changes: list[tuple[Statement, str]]
) -> tuple[str, Verdicts]:
    edits = [(old, edit) for old, text in changes if (edit := _edit(case, old, text))]
    revised = replace(case, draft=edited(case.text, [edit for _, edit in edits]))
    if not edits or not revised.statements:  # a marked answer says more than an empty one
        return case.draft, verdicts

    corrected, shift = {}, 0
    for old, (start, end, text) in edits:
        first, last = start + shift, start + shift + len(text)
        shift += len(text) - (end - start)
        for key, new in revised.statements.items():
            if text and new.start < last and first < new.end:
                corrected[key] = old.labelled
    # Repeats are numbered, so one change may shift the keys of all that read the same.
    stale = {old.labelled for old, _ in edits} | {revised.statements[k].labelled for k in corrected}
    rulings = {
        key: verdicts.rulings[key]
        for key, statement in revised.statements.items()
        if key in verdicts.rulings and statement.labelled not in stale
    }
    removed = sum(not re.search(r"\w", without_citations(text)) for _, (_, _, text) in edits)
    update = {"rulings": rulings, "faults": [], "corrected": corrected, "removed": removed}
    return revised.draft, verdicts.model_copy(update=update | {"cutoff": cutoff_note(case.draft)})


def _edit(case: CheckInput, statement: Statement, replacement: str) -> Edit | None:
    """The edit that puts the replacement in its list or table. None if it changes nothing."""
    draft, start, end = case.text, statement.start, statement.end
    text = tidied(replacement, case.passages, case.given).strip()
    if statement.kind == "code":
        block = next((code[0] for code in CODE.finditer(text) if code["block"]), None)
        if text and not block and "\n" in text:
            block = f"{statement.text.splitlines()[0]}\n{text}\n{statement.text.splitlines()[-1]}"
        text = block or text
        return None if text == statement.text else (start, end, text)

    text = " ".join(text.split())
    if statement.kind == "prose":
        text = _BULLET.sub("", text)
        start = lead.end() if (lead := LEAD.match(draft, start, end)) else start
    cited = (n for run in find_citations(text) for n in cited_numbers(run[0], len(case.passages)))
    if without_citations(text) == statement.text and {*cited} <= {*statement.cited, *statement.row}:
        return None
    own = "".join(draft[one.start : one.end] for one in statement.citations if one.start < end)
    if statement.kind == "cell":
        text = re.sub(r"(?<!\\)\|", r"\\|", text.strip("| ")) or _EMPTY_CELL
        return start, end, text if any(find_citations(text)) else f"{text} {own}".strip()
    return (start, end, text) if text else _removal(draft, statement.start, start, end)


def _removal(draft: str, lead: int, start: int, end: int) -> Edit:
    """Takes a sentence out with the space after it, and its line if nothing else is on it."""
    line_start = draft.rfind("\n", 0, lead) + 1
    rest = draft[end:].partition("\n")[0]
    if rest.strip():
        return start, end + len(rest) - len(rest.lstrip()), ""
    if draft[line_start:lead].strip():
        return len(draft[:start].rstrip(" ")), end, ""
    end += len(rest) + 1
    is_paragraph = draft.startswith("\n", end) and draft[:line_start][-2:] in ("", "\n\n")
    return line_start, end + is_paragraph, ""
