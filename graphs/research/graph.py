"""The wiring of research, and of the search loop that it shares with watches and Check this."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel, Field

from graphs.check.graph import add_check, first_step
from graphs.context import Context
from graphs.nesting import Nest, nest
from graphs.research.evidence import evidence_so_far
from graphs.research.narration import NARRATION
from graphs.research.permits import by_permit, permit
from graphs.research.plan import approve_plan, plan
from graphs.research.reflect import offer_more, reflect
from graphs.research.search import search, searches
from graphs.research.state import Lookup, Request, State, Update
from graphs.research.write import check_input, deliver, quote, write
from graphs.settings.research import Effort
from graphs.specialist import Report, Specialist

Graph = StateGraph[Any, Any, Any, Any]
Node = Callable[..., Awaitable[Update]]


def build(_: Nest = nest) -> Graph:
    """Answer from sources, searching again while gaps remain.

    plan -> search -> reflect -> write -> the check
              ^---------'---------'-----> quote, with no evidence or no model
    """
    graph = search_loop(plan, reflect)
    graph.add_node(write)
    graph.add_node(quote)
    add_check(graph, check_input, deliver, memories=True)
    graph.add_conditional_edges("write", after_write)
    graph.add_edge("quote", END)
    return graph


def search_loop(plan: Node, reflect: Node) -> Graph:
    """Return a graph that gathers evidence. Add the `write` and `quote` that it leads to.

    Deep effort pauses in `approve_plan` and `offer_more`. Any round may pause in `permit`.
    """
    graph = StateGraph(State, context_schema=Context, input_schema=Request, output_schema=Report)
    graph.add_node("plan", plan)
    graph.add_node(approve_plan)
    graph.add_node(permit)
    graph.add_node(search, input_schema=Lookup)
    graph.add_node("reflect", reflect)
    graph.add_node(offer_more)

    searching, ending = ["permit", "search"], ["write", "quote"]
    graph.add_edge(START, "plan")
    graph.add_conditional_edges(
        "plan", by_permit(after_plan), ["approve_plan", *searching, "quote"]
    )
    graph.add_conditional_edges(
        "approve_plan", by_permit(after_approval), ["approve_plan", *searching, END]
    )
    graph.add_conditional_edges("permit", next_round, ["search", *ending])
    graph.add_edge("search", "reflect")
    graph.add_conditional_edges(
        "reflect", by_permit(after_reflect), ["offer_more", *searching, *ending]
    )
    graph.add_conditional_edges("offer_more", by_permit(next_round), [*searching, *ending])
    return graph


def after_plan(state: State) -> str | list[Send]:
    is_shown_first = state["effort"] == "deep" and state["queries"]
    return "approve_plan" if is_shown_first else searches(state) or "quote"


def after_approval(state: State) -> str | list[Send]:
    return "approve_plan" if state.get("is_replanned") else searches(state) or END


def after_reflect(state: State) -> str | list[Send]:
    has_more = state["gap"] and (state["queries"] or state["openings"])
    is_at_limit = state["effort"] == "deep" and not state["rounds_left"]
    return "offer_more" if has_more and is_at_limit else next_round(state)


def next_round(state: State) -> str | list[Send]:
    return searches(state) or ("write" if state["passages"] and not state["quoting"] else "quote")


def after_write(state: State) -> Literal["judge", "check", "quote"]:
    return first_step() if state["draft"] else "quote"


class Arguments(BaseModel):
    question: str = Field(description="The whole question with its links, clear on its own.")
    effort: Effort | None = Field(None, description="Only if the person asks for one.")


RESEARCH = Specialist(
    name="research",
    description="For a report, or a broad question that takes many sources. It is slow.",
    arguments=Arguments,
    build=build,
    narration=NARRATION,
    is_default=True,
    evidence_so_far=evidence_so_far,
    defaults={"effort": None, "deeper": False, "conversation": "", "asked": ""},
)
