"""What research asks of a model: a plan, a reflection and a draft.

This is where `graphs.offline` stands in if the model is small or missing, so no node needs to know.
"""

from collections.abc import Sequence
from functools import partial

from graphs.context import Context
from graphs.events import Working, emit
from graphs.evidence import Passage
from graphs.models import ModelError
from graphs.offline import research as offline
from graphs.research import prompts
from graphs.research.prompts import Plan, Reflection
from graphs.research.state import State, effort_of, limits
from graphs.sources.budget import fits, fitting, lookup_room
from graphs.sources.open import contents_of, open_whole
from graphs.sources.passages import distinct
from graphs.sources.search import coverage
from graphs.sources.supplied import best_parts
from graphs.text.queries import as_asked


async def plan(state: State, context: Context, channels: list[str], objection: str = "") -> Plan:
    """Return the plan for a question that names `channels`.

    It has no queries if the question itself will do as the only one, which saves a call.
    """
    limit, is_worded = limits(effort_of(state), context).queries, bool(as_asked(state["question"]))
    needs_queries = bool((is_worded and limit > 1) or state["deeper"] or objection)
    if context.profile.is_capable:
        # Only a model can tell that a question is about what the thread has, or about when.
        has_sources = state["supplied"] or state["kept"] or channels
        if not (needs_queries or (is_worded and has_sources)):
            return Plan(queries=[], channels=channels)
        emit(Working(label="Planning"))
        return await ask_for_plan(state, context, limit, objection)

    prompt = partial(prompts.planning, state, context, objection)
    queries = await offline.plan(prompt, limit, context) if needs_queries and not channels else []
    files = [] if state["deeper"] else state["supplied"]
    scope = await offline.scope(state["question"], files, bool(state.get("has_new_files")), context)
    return Plan(queries=queries, scope=scope, channels=channels)


async def ask_for_plan(state: State, context: Context, limit: int, objection: str = "") -> Plan:
    """Have a capable model plan, with the team's sources and the thread's files in view."""
    reach = f"{await coverage(context)}\n{await _files(state, context)}".strip()
    asked = prompts.plan(state, context, limit, reach, objection)
    return await context.models.structured(Plan, asked, fast=True) or Plan(queries=[])


async def reflect(state: State, context: Context, limit: int) -> Reflection | None:
    """Return what is missing from the evidence, or None if the reply cannot be read."""
    if context.profile.is_capable:
        asked = prompts.reflect(state, context, limit)
        return await context.models.structured(Reflection, asked, fast=True)
    short = await offline.reflect(partial(prompts.reading, state, context), limit, context)
    return Reflection(**short.model_dump()) if short else None


async def write(
    state: State, context: Context, more: str = "", memories: Sequence[Passage] = ()
) -> str:
    """Return Markdown in which `[n]` cites the nth passage. `more` adds to the instructions."""
    if context.profile.is_capable:
        draft = str((await context.models.chat(prompts.write(state, context, more, memories))).text)
    else:
        is_long = effort_of(state) == "deep" or state["deeper"]
        draft = await offline.write(partial(prompts.reading, state, context), is_long, context)
    if not draft.strip():
        raise ModelError("The model returned no answer.")
    return draft.strip()


async def _files(state: State, context: Context) -> str:
    """Describe the thread's files, since the things to search for may be named only there."""
    files, room = await open_whole(state["supplied"], context), lookup_room(context)
    shown = [passage for file in files for passage in file]
    if not fits(shown, room):
        best = await best_parts(files, state["question"], room, context)
        shown = fitting(distinct([*(file[0] for file in files), *best]), room)
    return prompts.files(list(map(contents_of, files)), shown)
