"""Has a model judge each statement of a draft."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import TypeVar

from graphs.check import prompts
from graphs.check.inputs import CheckInput
from graphs.check.review import reviews_of
from graphs.check.selection import Selector
from graphs.check.statements import Statement
from graphs.check.verdicts import Ruling, Verdicts
from graphs.models import ModelError, Models

PART_STATEMENTS = 15  # writing the reply is what takes time, so a long draft is split
MOST_PARTS = 8
UNREADABLE = "Its reply could not be read."
NO_ROOM = "Its context has no room for the answer with its sources. Check LLM_CONTEXT_TOKENS."

Key = TypeVar("Key")  # by which a caller names its statements
Part = dict[Key, Statement]


async def judge_draft(
    inputs: CheckInput, models: Models, earlier: Verdicts | None = None
) -> Verdicts:
    """Judge the statements that `earlier` has no ruling on. A failed call is noted, not raised."""
    verdicts = earlier or Verdicts()
    statements = await asyncio.to_thread(lambda: inputs.statements)
    unjudged = {
        key: one
        for key, one in statements.items()
        if key not in verdicts.rulings and one.kind != "label"
    }
    rulings, failure = await rule_on(inputs, unjudged, models)
    # What an earlier failure left open has just been asked again.
    update = {"rulings": verdicts.rulings | rulings, "failure": failure}
    verdicts = verdicts.model_copy(update=update)
    reviews = await asyncio.to_thread(reviews_of, inputs, verdicts) if verdicts.rulings else {}
    faults = [key for key, review in reviews.items() if review.problem]
    return verdicts.model_copy(update={"faults": faults})


async def rule_on(
    inputs: CheckInput, statements: Part[Key], models: Models
) -> tuple[dict[Key, Ruling], str]:
    """Ask the judge about these statements, in parallel parts. `review_of` confirms the rulings.

    Returns the rulings by the statements' keys, and the reason if a call failed. A statement that
    the judge skipped, misquoted or miscalculated is asked about once more.
    """
    selector = await asyncio.to_thread(Selector, inputs, models.context_tokens)
    rulings: dict[Key, Ruling] = {}
    failures: list[str] = []

    async def settle(part: Part[Key]) -> None:
        try:
            # Without its sources, a sound statement would be "not found" and then removed.
            if not selector.fits(list(part.values())):
                raise ModelError(NO_ROOM, "too_long")
            rulings.update(await _ask(inputs, part, selector, models))
            if left := await asyncio.to_thread(_unsettled, inputs, part, dict(rulings)):
                refused = [rulings.get(key) for key in left]
                rulings.update(await _ask(inputs, left, selector, models, refused))
        except ModelError as error:
            failures.append(NO_ROOM if error.cause == "too_long" else str(error))

    parts = await asyncio.to_thread(_parts, statements, selector)
    await asyncio.gather(*map(settle, parts))
    return {key: rulings[key] for key in statements if key in rulings}, min(failures, default="")


def _parts(statements: Part[Key], selector: Selector) -> list[Part[Key]]:
    """Split the statements into parts that are quick to judge and fit the judge's context."""
    count = min(MOST_PARTS, ceil(len(statements) / PART_STATEMENTS))
    return [piece for part in _split(statements, count) for piece in _fitted(part, selector)]


def _fitted(part: Part[Key], selector: Selector) -> list[Part[Key]]:
    """Halve a part until each piece fits in one call with its sources."""
    if len(part) == 1 or selector.fits(list(part.values())):
        return [part]
    return [piece for half in _split(part, 2) for piece in _fitted(half, selector)]


def _split(part: Part[Key], count: int) -> list[Part[Key]]:
    items, size = list(part.items()), len(part)
    return [dict(items[size * at // count : size * (at + 1) // count]) for at in range(count)]


def _unsettled(inputs: CheckInput, part: Part[Key], rulings: dict[Key, Ruling]) -> Part[Key]:
    """Return the statements that have no ruling, or one that code cannot confirm."""
    return {
        key: statement
        for key, statement in part.items()
        if key not in rulings
        or rulings[key].miscalculations()
        or not all(one.stands(inputs.evidence) for one in rulings[key].parts or [rulings[key]])
    }


async def _ask(
    inputs: CheckInput,
    part: Part[Key],
    selector: Selector,
    models: Models,
    refused: Sequence[Ruling | None] = (),
) -> dict[Key, Ruling]:
    """Make one call. `refused` has the judge's first rulings, if it is being asked again."""
    statements = list(part.values())
    numbers = await asyncio.to_thread(selector.choose, statements)
    seen = inputs.images.keys() & numbers
    messages = await asyncio.to_thread(prompts.for_judge, inputs, numbers, statements, refused)
    shape = prompts.ClaimJudgements if inputs.is_message else prompts.Judgements
    # The model that read an image is known to see, and the usual judge is not.
    judge = models.for_images() if seen else models.for_checking()
    try:
        reply = await judge.structured(shape, messages)
    except ModelError as error:
        if not seen or error.cause not in ("no_images", "too_long"):
            raise
        return await _ask(replace(inputs, images={}), part, selector, models, refused)
    if reply is None:
        raise ModelError(UNREADABLE)
    keys = dict(enumerate(part, 1))
    found: dict[Key, list[Ruling]] = {}
    for finding in reply.findings:
        if finding.statement in keys:
            ruling = Ruling.model_validate(finding.model_dump())
            for quote in ruling.quotes:
                quote.is_seen = quote.source in seen and not quote.span_in(inputs.evidence)
            found.setdefault(keys[finding.statement], []).append(ruling)
    return {
        key: Ruling.gravest(each).model_copy(update={"parts": each if inputs.is_message else []})
        for key, each in found.items()
    }
