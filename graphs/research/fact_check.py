"""Check this: verdicts on the claims in someone's message, which is never ours to correct."""

import asyncio
from dataclasses import replace

from langgraph.graph import END
from langgraph.runtime import Runtime

from graphs.check.claims import claims_in, verdict_list
from graphs.check.graph import add_check, first_step
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer
from graphs.narration import Wording
from graphs.nesting import Nest, nest
from graphs.offline.quotes import NOTHING_FOUND
from graphs.research.graph import RESEARCH, Graph, search_loop
from graphs.research.narration import NARRATION
from graphs.research.plan import first_round, start
from graphs.research.reflect import after_round
from graphs.research.search import finished_round
from graphs.research.state import State, Update, updated
from graphs.research.write import finished, report


def build(_: Nest = nest) -> Graph:
    """plan -> search -> reflect -> write -> judge -> check"""
    graph = search_loop(plan, reflect)
    graph.add_node(write)
    graph.add_node(quote)
    add_check(graph, _check_input, _deliver, repairs=False)
    graph.add_conditional_edges("write", first_step)
    graph.add_edge("quote", END)
    return graph


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """A channel that the message names is part of a claim, and no request to read it."""
    fresh = start(state, runtime.context)
    return fresh | await first_round(updated(state, fresh), runtime.context, reads_channels=False)


async def reflect(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    return await after_round(state, await finished_round(state, context), context, draft=None)


def write(state: State) -> Update:
    return {"draft": claims_in(state["question"])}


async def quote(state: State, runtime: Runtime[Context]) -> Update:
    """With no model, compare each claim's figures and wording."""
    answer = Answer(text=NOTHING_FOUND)
    if state["passages"]:
        given = _check_input(state, runtime.context)
        answer = await asyncio.to_thread(verdict_list, given, Verdicts())
    answer = answer.model_copy(update={"notes": [*answer.notes, state["quoting"]]})
    return _deliver(answer, state, runtime.context)


def _check_input(state: State, context: Context) -> CheckInput:
    message, today, asker = claims_in(state["question"]), context.today, context.asker.name
    return CheckInput(message, state["passages"], today=today, asker=asker, is_message=True)


def _deliver(answer: Answer, state: State, context: Context) -> Update:
    return report(finished(answer, state), state)


_STEPS = {**NARRATION.steps, "write": Wording("Take the claims", "Took the message's claims.")}
FACT_CHECK = replace(
    RESEARCH,
    name="fact_check",
    build=build,
    narration=replace(NARRATION, steps=_STEPS),
    is_default=False,
    variant_of=RESEARCH.name,
)
