"""Has a model correct the statements that failed, and their neighbours if they must follow."""

import asyncio
import re
from dataclasses import replace

from graphs.check import prompts
from graphs.check.edits import Edit, edited, is_lead_in, paragraph_of, removal, runs
from graphs.check.inputs import CheckInput
from graphs.check.judge import UNREADABLE
from graphs.check.review import reviews_of
from graphs.check.selection import Selector
from graphs.check.statements import LEAD, Statement
from graphs.check.tidy import tidied
from graphs.check.verdicts import Verdicts
from graphs.events import Change
from graphs.models import ModelError, Models
from graphs.models.cutoffs import cutoff_note
from graphs.sources.citations import CODE, cited_numbers, find_citations, without_citations

_BULLET = re.compile(r"\A(?:[-*+•]|\d{1,3}[.)]|#{1,6}) +")
_EMPTY_CELL = "–"
_FOLLOWS = "It no longer fitted the corrected text."


async def repair(inputs: CheckInput, verdicts: Verdicts, models: Models) -> tuple[str, Verdicts]:
    """Return the corrected draft, and the verdicts less the ruling on any changed statement."""
    reviews = await asyncio.to_thread(reviews_of, inputs, verdicts)
    faults = [review for review in reviews.values() if review.problem]
    # The judge saw only part of a long document, so missing support may be in the rest of it.
    is_unfound = any(one.verdict != "contradicted" and not one.is_unsearched for one in faults)
    selector = await asyncio.to_thread(Selector, inputs, models.context_tokens, generous=is_unfound)
    faults = [fault for fault in faults if selector.fits([fault.statement])]
    if not (faults and verdicts.rulings):
        return inputs.draft, verdicts
    statements = [fault.statement for fault in faults]
    quoted = [quote.passage for fault in faults for quote in fault.quotes]
    numbers = await asyncio.to_thread(selector.choose, statements, quoted)
    near = _neighbours(inputs, statements)
    try:
        messages = prompts.for_repair(inputs, numbers, faults, near)
        if (reply := await models.structured(prompts.Corrections, messages)) is None:
            raise ModelError(UNREADABLE)
    except ModelError as error:
        return inputs.draft, verdicts.model_copy(update={"failure": str(error)})
    given = {correction.statement: correction.replacement for correction in reply.corrections}
    changes = [(one, given[at]) for at, one in enumerate([*statements, *near], 1) if at in given]
    reasons = {fault.statement.start: fault.problem for fault in faults}
    return await asyncio.to_thread(_apply, inputs, verdicts, changes, reasons)


def _neighbours(inputs: CheckInput, faulty: list[Statement]) -> list[Statement]:
    """Return the sentences that may depend on a fault: its paragraph's, its lead-in, the next."""
    every = list(inputs.statements.values())
    paragraphs = [paragraph_of(inputs.text, one) for one in faulty]
    return [
        one
        for before, one, after in zip([None, *every], every, [*every[1:], None], strict=False)
        if one.kind == "prose"
        and one not in faulty
        and (
            before in faulty
            or (after in faulty and is_lead_in(inputs.text, one))
            or any(start <= one.start < end for start, end in paragraphs)
        )
    ]


def _apply(
    inputs: CheckInput,
    verdicts: Verdicts,
    replacements: list[tuple[Statement, str]],
    reasons: dict[int, str],
) -> tuple[str, Verdicts]:
    """Put the replacements in the draft. `reasons` has each fault, by its statement's start."""
    edits = [(old, edit) for old, text in replacements if (edit := _edit(inputs, old, text))]
    edits.sort(key=lambda pair: pair[0].start)
    applied = _with_gaps_closed(inputs, edits)
    revised = replace(inputs, draft=edited(inputs.text, applied))
    # A marked answer says more than an empty one.
    if not (revised.statements and any(old.start in reasons for old, _ in edits)):
        return inputs.draft, verdicts

    corrected, changes = {}, []
    for old, (start, _, text) in edits:
        # Where the replacement starts, now that the edits before it have shifted the text.
        first = start + sum(len(new) - (stop - at) for at, stop, new in applied if at < start)
        for key, new in revised.statements.items():
            if text and new.start < first + len(text) and first < new.end:
                corrected[key] = old.labelled
        words = without_citations(text)
        after = words if re.search(r"\w", words) else ""
        changes.append(
            Change(before=old.labelled, after=after, reason=reasons.get(old.start, _FOLLOWS))
        )
    # Repeats are numbered, so one change may shift the keys of all that read the same.
    stale = {old.labelled for old, _ in edits} | {revised.statements[k].labelled for k in corrected}
    rulings = {
        key: verdicts.rulings[key]
        for key, statement in revised.statements.items()
        if key in verdicts.rulings and statement.labelled not in stale
    }
    return revised.draft, Verdicts(
        rulings=rulings,
        corrected=corrected,
        removed=sum(not change.after for change in changes),
        changes=changes,
        failure=verdicts.failure,
        cutoff=cutoff_note(inputs.draft),
    )


def _edit(inputs: CheckInput, statement: Statement, replacement: str) -> Edit | None:
    """Return the edit that fits a replacement into its list or table, or None if it is the same."""
    draft, start, end = inputs.text, statement.start, statement.end
    text = tidied(replacement, inputs.passages, inputs.given).strip()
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
    cited = (n for run in find_citations(text) for n in cited_numbers(run[0], len(inputs.passages)))
    if without_citations(text) == statement.text and {*cited} <= {*statement.cited, *statement.row}:
        return None
    own = "".join(draft[one.start : one.end] for one in statement.citations if one.start < end)
    if statement.kind == "cell":
        text = re.sub(r"(?<!\\)\|", r"\\|", text.strip("| ")) or _EMPTY_CELL
        return start, end, text if any(find_citations(text)) else f"{text} {own}".strip()
    return start, end, text


def _with_gaps_closed(inputs: CheckInput, edits: list[tuple[Statement, Edit]]) -> list[Edit]:
    """Return the edits with adjacent removals joined, so that no bare bullet is left."""
    cuts = {old.start: edit for old, edit in edits if old.kind == "prose" and not edit[2]}
    every = list(inputs.statements.values())
    return [
        *(edit for old, edit in edits if old.start not in cuts),
        *(
            removal(inputs.text, first.start, cuts[first.start][0], last.end)
            for first, last in runs(every, [one.start in cuts for one in every])
        ),
    ]
