"""The `write` node, and `quote`, which answers if there is no draft."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime, get_runtime

from graphs.context import Context
from graphs.events import Answer, Writing, emit
from graphs.models import ModelError
from graphs.nesting import Update
from graphs.offline.quotes import graph as quoting
from graphs.offline.shortcuts import recalled
from graphs.research import researcher
from graphs.research.answer import deliver
from graphs.research.state import State, adding, results_of, updated
from graphs.sources.memory import as_passages, facts_for, in_digest
from graphs.tools.arithmetic.in_text import work_out

Writer = Callable[[State, Context], Coroutine[Any, Any, str]]


async def write(state: State, runtime: Runtime[Context]) -> Update:
    return await drafted(state, runtime.context, write_with_memories)


async def drafted(state: State, context: Context, writer: Writer) -> Update:
    """Return the update with the draft, which is empty if the model is missing or fails.

    With no evidence the writer is not asked, since it would answer from memory.
    """
    if state["quoting"] or not state["passages"]:
        return {"draft": ""}
    if not (draft := state.get("early_draft")):
        emit(Writing())
        try:
            draft = await writer(state, context)
        except ModelError as error:
            return {"draft": "", "quoting": str(error)}
    worked = work_out(draft, context.settings)
    results = replace(results_of(state), calculations=worked.calculations)
    return {"draft": worked.text, "results": results.stored(), "early_draft": ""}


async def write_with_memories(state: State, context: Context) -> str:
    """Number remembered facts after the passages, as the check does. No state holds them."""
    facts = in_digest(await facts_for(get_runtime(Context)), state["question"])
    return await researcher.write(state, context, memories=as_passages(facts))


async def quote(state: State, runtime: Runtime[Context]) -> Update:
    """Answer with the best passages in their own words, or else with a remembered fact."""
    context, results = runtime.context, results_of(state)
    done = await quoting.run(
        quoting.Quoting(
            state["question"],
            state["passages"],
            state["supplied"],
            read_in_part=results.read_in_part,
            searched=[] if results.breakdowns else state["searched"],
            scope=state["scope"],
            permit=state.get("permit"),
            already_said=state["conversation"] if state["deeper"] else "",
        )
    )
    state = updated(state, {"passages": done.passages, **adding(state, done.results)})
    answer = quoting.with_reason(done.answer, state["quoting"], context)
    if not answer.claims and (told := recalled(await facts_for(runtime), state["question"])):
        answer = Answer(text=told.text)
    elif not answer.claims:
        answer = answer.model_copy(update={"outcome": "not_found"})
    return deliver(answer, state, context)
