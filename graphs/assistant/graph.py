"""The assistant's wiring."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime, get_runtime

from graphs.assistant.acting import act
from graphs.assistant.checking import after_judge, check, judge, rejudge, revise
from graphs.assistant.condensing import condense, is_long
from graphs.assistant.extras import extras_of
from graphs.assistant.handoff import handoff
from graphs.assistant.specialists import SPECIALISTS
from graphs.assistant.state import State, open_calls
from graphs.assistant.thinking import think
from graphs.check.steps import after_revise
from graphs.context import Context
from graphs.nesting import Nest, nest


def build(nest: Nest = nest) -> StateGraph[State, Context, State, State]:
    """Think, use tools and think again, until there is an answer or a specialist gives one.

    (condense) -> think <-> act
                    '--------'--> a specialist

    An answer from sources goes on: think -> judge -> (revise -> rejudge) -> check
    """
    names = [specialist.name for specialist in SPECIALISTS]
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(condense)
    graph.add_node(think)
    graph.add_node(act)
    for node in (judge, revise, rejudge, check):
        graph.add_node(node)
    for specialist in SPECIALISTS:
        graph.add_node(specialist.name, handoff(specialist, nest))

    graph.add_conditional_edges(START, first_step)
    graph.add_edge("condense", "think")
    graph.add_conditional_edges("think", after_think, ["act", *names, "judge", END])
    graph.add_conditional_edges("act", next_step, ["think", "act", *names])
    for name in names:
        graph.add_conditional_edges(name, next_step, ["think", END])
    graph.add_conditional_edges("judge", after_judge)
    graph.add_conditional_edges("revise", after_revise)
    graph.add_edge("rejudge", "check")
    graph.add_edge("check", END)
    return graph


async def first_step(state: State) -> Literal["condense", "think"]:
    runtime: Runtime[Context] | None = get_runtime(Context)  # None while a state is being edited
    return "condense" if runtime and is_long(state["messages"], runtime.context) else "think"


async def after_think(state: State) -> str:
    step = await next_step(state)
    return "judge" if step == "think" and state.get("draft") else step


async def next_step(state: State) -> str:
    if "answer" in extras_of(state["messages"][-1]):
        return END
    if calls := open_calls(state["messages"]):
        name = calls[0]["name"]
        return name if any(specialist.name == name for specialist in SPECIALISTS) else "act"
    return "think"
