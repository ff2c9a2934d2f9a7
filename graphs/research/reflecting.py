"""Deciding whether to search again."""

import asyncio

from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.events import Pause, Reflecting, Writing, ask_person, emit
from graphs.models import ModelError
from graphs.research import prompts
from graphs.research.fitting import limits
from graphs.research.queries import fresh
from graphs.research.state import State, Update
from graphs.research.writing import compose

MAX_GAP_CHARS = 300


async def reflect(state: State, runtime: Runtime[Context]) -> Update:
    """Look for a gap, and meanwhile draft the answer in case there is none."""
    context = runtime.context
    emit(Reflecting())
    if not _drafts_early(state, context):
        return await _find_gap(state, context)

    drafting = asyncio.create_task(compose(state, context))
    try:
        update = await _find_gap(state, context)
        if update["queries"]:
            return update
        emit(Writing())
        return update | {"early_draft": await drafting}
    except ModelError as error:
        return {"queries": [], "gap": "", "quoting": str(error)}
    finally:
        drafting.cancel()
        await asyncio.gather(drafting, return_exceptions=True)


def offer_more(state: State, runtime: Runtime[Context]) -> Update:
    """Deep research has used its rounds and a gap is still open."""
    rounds = limits(state["depth"], runtime.context).rounds
    following = "\n".join(f"- {query}" for query in state["queries"])
    decision = ask_person(
        Pause(
            kind="continue",
            title="Keep researching?",
            text=f"Still open: {state['gap']}\n\nI would search next:\n{following}",
            finish="Answer now",
        )
    )
    if decision.choice == "continue":
        return {"rounds_left": rounds}
    return {"queries": [], "notes": [*state["notes"], f"Left open: {state['gap']}"]}


def _drafts_early(state: State, context: Context) -> bool:
    # A small model serves one call at a time, and deep research usually finds a gap.
    return (
        context.settings.research_early_draft
        and not context.models.small
        and state["depth"] != "deep"
        and bool(state["passages"])
    )


async def _find_gap(state: State, context: Context) -> Update:
    limit = limits(state["depth"], context).queries
    try:
        reflection = await context.models.structured(
            prompts.Reflection, prompts.reflect(state, context, limit), fast=True
        )
    except ModelError as error:
        # The writer may be another model, so it still gets its turn.
        note = f"I could not look for gaps in the evidence. {error}"
        return {"queries": [], "gap": "", "notes": [*state["notes"], note]}
    if reflection is None or reflection.sufficient:
        return {"queries": [], "gap": ""}
    queries = fresh(reflection.queries, searched=state["searched"], limit=limit)
    gap = " ".join((reflection.gap or "; ".join(queries)).split())[:MAX_GAP_CHARS]
    if gap:
        emit(Reflecting(gap=gap))
    return {"queries": queries, "gap": gap}
