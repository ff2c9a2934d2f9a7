"""The assistant's wiring."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime, get_runtime

from graphs.assistant.act import act
from graphs.assistant.answer import deliver
from graphs.assistant.condense import condense, is_long
from graphs.assistant.drafts import check_input
from graphs.assistant.extras import extras_of
from graphs.assistant.handoff import handoff
from graphs.assistant.specialists import SPECIALISTS, VARIANTS, node_for
from graphs.assistant.state import State, open_calls, this_turn
from graphs.assistant.think import think
from graphs.check.graph import add_check
from graphs.context import Context
from graphs.nesting import Nest, nest


def build(nest: Nest = nest) -> StateGraph[State, Context, State, State]:
    """Think, use tools and think again, until there is an answer or a specialist gives one.

    (condense) -> think <-> act
                    |'-------'--> a specialist
                    '-----------> check, for an answer from sources
    """
    specialists = [*SPECIALISTS, *VARIANTS]
    subgraphs = {each.name: nest(each.name, each.build(nest)) for each in specialists}
    names = list(subgraphs)
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(condense)
    graph.add_node(think)
    graph.add_node(act)
    add_check(graph, nest, check_input, deliver)
    for specialist in specialists:
        graph.add_node(specialist.name, handoff(specialist, subgraphs))

    graph.add_conditional_edges(START, first_step)
    graph.add_edge("condense", "think")
    graph.add_conditional_edges("think", after_think, ["act", *names, "check", END])
    graph.add_conditional_edges("act", next_step, ["think", "act", *names])
    for name in names:
        graph.add_conditional_edges(name, after_specialist, ["think", "act", END])
    return graph


async def first_step(state: State) -> Literal["condense", "think"]:
    runtime: Runtime[Context] | None = get_runtime(Context)  # None while a state is being edited
    return "condense" if runtime and is_long(state["messages"], runtime.context) else "think"


async def after_think(state: State) -> str:
    step = await next_step(state)
    return "check" if step == "think" and state.get("draft") else step


async def after_specialist(state: State) -> str:
    step = await next_step(state)
    return step if step in ("think", END) else "act"  # which hands on the message's next request


async def next_step(state: State) -> str:
    if "answer" in extras_of(state["messages"][-1]):
        return END
    if calls := open_calls(state["messages"]):
        name = calls[0]["name"]
        is_handoff = any(specialist.name == name for specialist in SPECIALISTS)
        return node_for(name, this_turn(state["messages"])[0]) if is_handoff else "act"
    return "think"
