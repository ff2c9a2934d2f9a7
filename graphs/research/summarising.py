"""The `summarise` node: goes through supplied sources that are too long to read whole."""

import asyncio

from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.models import ModelError
from graphs.research import prompts
from graphs.research.queries import as_asked
from graphs.research.state import State, Update
from graphs.sources import summary
from graphs.sources.budget import MAX_PASSAGES, Room, budget_for, left_after, within
from graphs.sources.opening import open_source
from graphs.sources.selection import address_of, distinct
from graphs.sources.supplied import read_in_part


async def summarise(state: State, runtime: Runtime[Context]) -> Update:
    """Take notes on each section, if the question needs all of a source and not a few places."""
    context = runtime.context
    wanted = await _to_read_through(state, context)
    opened = await asyncio.gather(*(open_source(address, context) for address in wanted))
    sources = {a: one.passages for a, one in zip(wanted, opened, strict=True) if one.passages}
    if not sources:
        return {"may_summarise": False}

    budget, share = budget_for(state["depth"], context), 1 / len(sources)
    whole = [p for p in state["passages"] if address_of(p) in state.get("whole", [])]
    left = left_after(whole, Room(budget.total, MAX_PASSAGES))
    room = left.scaled(2 / 3 * share)
    summaries = await asyncio.gather(
        *(
            summary.summarise(source, state["question"], room, context, share=share)
            for source in sources.values()
        )
    )
    noted = [passage for one in summaries for passage in one.passages]
    notes = [note for one in summaries for note in one.notes]
    left = Room(left.tokens - summary.tokens_in_notes(notes), left.passages)
    rest = [p for p in state["passages"] if address_of(p) not in state.get("whole", [])]
    untrue = set(map(read_in_part, sources))
    return {
        "may_summarise": False,
        "passages": [*whole, *within(distinct([*noted, *rest]), left)],
        "section_notes": notes,
        "fell_back": state.get("fell_back", False) or any(one.fell_back for one in summaries),
        "partial": {a: line for a, line in state.get("partial", {}).items() if a not in sources},
        "problems": [problem for problem in state["problems"] if problem not in untrue],
        "notes": [*state["notes"], *(remark for one in summaries for remark in one.remarks)],
    }


async def _to_read_through(state: State, context: Context) -> list[str]:
    addresses = list(state.get("partial", {}))
    try:
        choice = await context.models.structured(
            prompts.Reading, prompts.choose_reading(state, context), fast=True
        )
    except ModelError:
        return []
    if choice is None:  # a question that only points at a link can mean nothing else
        return [] if as_asked(state["question"]) else addresses
    return [address for n, address in enumerate(addresses, 1) if n in choice.read_through]
