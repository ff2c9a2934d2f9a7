"""Deciding whether to search again."""

import asyncio

from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.events import Pause, Reflecting, Writing, ask_person, emit
from graphs.models import ModelError
from graphs.nesting import Update
from graphs.research import researcher
from graphs.research.lookups import key_for, label_of
from graphs.research.prompts import Reflection
from graphs.research.search import finished_round, gather, is_down
from graphs.research.state import (
    LookupResult,
    Opening,
    State,
    adding,
    effort_of,
    limits,
    results_of,
    updated,
)
from graphs.research.write import Writer, write_with_memories
from graphs.sources.budget import tokens_in
from graphs.sources.passages import address_of, key_of
from graphs.sources.store import ToolResult
from graphs.sources.web_guard import with_consent
from graphs.text.queries import new_queries

MAX_GAP_CHARS = 300
MAX_OPENINGS = 3
MAX_EARLY_TOKENS = 25_000  # of evidence; a draft from more is too costly to throw away


async def reflect(state: State, runtime: Runtime[Context]) -> Update:
    """Keep the best of a round, and look for what is still missing."""
    context = runtime.context
    found = await finished_round(state, context)
    return await after_round(state, found, context, writer=write_with_memories)


async def after_round(
    state: State, found: dict[str, LookupResult], context: Context, *, writer: Writer | None
) -> Update:
    """Gather the round and look for a gap. Meanwhile `writer` drafts, in case there is none."""
    gathered = await gather(state, found, context)
    state = updated(state, gathered)
    if is_down(found) or not _may_fill_a_gap(state):
        return gathered
    emit(Reflecting())
    if writer is None or not _drafts_early(state, found, context):
        return gathered | await _find_gap(state, context)

    drafting = asyncio.create_task(writer(state, context))
    try:
        update = gathered | await _find_gap(state, context)
        if update["queries"] or update.get("openings"):
            return update
        emit(Writing())
        return update | {"early_draft": await drafting}
    except ModelError as error:
        return gathered | {"queries": [], "gap": "", "quoting": str(error)}
    finally:
        drafting.cancel()
        await asyncio.gather(drafting, return_exceptions=True)


def offer_more(state: State, runtime: Runtime[Context]) -> Update:
    """Ask whether to go on, when deep research has used its rounds and a gap is still open."""
    rounds = limits(effort_of(state), runtime.context).rounds
    steps = [*state["queries"], *map(label_of, state["openings"])]
    following = "\n".join(f"- {step}" for step in steps)
    decision = ask_person(
        Pause(
            kind="continue",
            title="Keep researching?",
            text=f"Still open: {state['gap']}\n\nI would search next:\n{following}",
            finish="Answer now",
        )
    )
    if decision.choice == "continue":
        context = runtime.context.with_permit(state.get("permit"))
        return {
            "rounds_left": rounds,
            "permit": with_consent(state["queries"], decision, context).stored(),
        }
    noted = adding(state, ToolResult(notes=[f"Left open: {state['gap']}"]))
    return noted | {"queries": [], "openings": []}


def _may_fill_a_gap(state: State) -> bool:
    if state["queries"] or state["quoting"] or not state["searched"]:
        return False
    if state["scope"] == "thread" and state["supplied"] and not results_of(state).read_in_part:
        return False  # the question is about what was supplied, and all of that is read
    return bool(state["rounds_left"]) or state["effort"] == "deep"  # which can offer to go on


def _drafts_early(state: State, found: dict[str, LookupResult], context: Context) -> bool:
    """Return True if the model can draft while it reflects, and a gap is unlikely."""
    return (
        context.settings.research_early_draft
        and context.profile.is_capable
        and effort_of(state) != "deep"
        and not results_of(state).read_in_part
        and all(each["passages"] and not each.get("is_weak") for each in found.values())
        and 0 < tokens_in(state["passages"]) <= MAX_EARLY_TOKENS
    )


async def _find_gap(state: State, context: Context) -> Update:
    limit = limits(effort_of(state), context).queries
    try:
        reflection = await researcher.reflect(state, context, limit)
    except ModelError as error:
        # The writer may be another model, so it still gets its turn.
        note = f"I could not look for gaps in the evidence. {error}"
        noted = adding(state, ToolResult(notes=[note], fallbacks=["reflect"]))
        return noted | {"queries": [], "gap": ""}
    if reflection is None or reflection.sufficient or reflection.is_exhausted:
        return {"queries": [], "gap": ""}
    update = _directions(reflection, state)
    searched = state["searched"] if update["scope"] == state["scope"] else []
    queries = new_queries(reflection.queries, searched=searched, limit=limit)
    steps = [*queries, *map(label_of, update["openings"])]
    gap = " ".join((reflection.gap or "; ".join(steps)).split())[:MAX_GAP_CHARS]
    if gap:
        emit(Reflecting(gap=gap))
    return update | {"queries": queries, "gap": gap}


def _directions(reflection: Reflection, state: State) -> Update:
    """Return what to keep, what to open and where to search. Only numbered sources open."""
    numbered = dict(enumerate(state["passages"], 1))
    keep = [key_of(numbered[number]) for number in reflection.keep if number in numbered]
    openings: list[Opening] = []
    for wanted in reflection.open:
        if (passage := numbered.get(wanted.source)) is None:
            continue
        address, section = address_of(passage), wanted.section.strip()[:MAX_GAP_CHARS]
        opening = Opening(address=address, section=section, title=passage["title"])
        is_read = address in results_of(state).read_whole or key_for(opening) in state["searched"]
        if not is_read and opening not in openings:
            openings.append(opening)
    return {
        "kept": list(dict.fromkeys([*keep, *state["kept"]])),
        "openings": openings[:MAX_OPENINGS],
        "scope": state["scope"] if state.get("within") else reflection.scope or state["scope"],
    }
