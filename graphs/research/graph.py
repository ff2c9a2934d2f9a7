"""The wiring of research. Watches and Check this have the same, with steps of their own."""

from collections.abc import Callable
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Send
from pydantic import BaseModel, Field

from graphs.check.graph import Deliver, Read, add_check
from graphs.context import Context
from graphs.nesting import Builder, Nest, nest
from graphs.research.answer import check_input, deliver
from graphs.research.evidence import evidence_so_far
from graphs.research.narration import NARRATION
from graphs.research.plan import approve_plan, plan
from graphs.research.reflect import offer_more, reflect
from graphs.research.search import permit, round_of, search, searches
from graphs.research.state import Lookup, ResearchBrief, State
from graphs.research.write import quote, write
from graphs.settings.research import Effort
from graphs.sources.approval import permit_if_free
from graphs.specialist import Report, Specialist

Node = Callable[..., Any]
Route = str | list[Send]


def build(
    nest: Nest = nest,
    *,
    plan: Node = plan,
    reflect: Node = reflect,
    write: Node = write,
    quote: Node = quote,
    check_input: Read = check_input,
    deliver: Deliver = deliver,
) -> Builder:
    """Answer from sources, searching again while gaps remain.

    plan -> search -> reflect -> write -> check
              ^---------'          '----> quote, with no evidence or no model

    Three more nodes only ask a person, on the way to a search: `approve_plan` and `offer_more` in
    deep research, and `permit` if a round needs approval or would send private words to the web.
    """
    graph = StateGraph(
        State, context_schema=Context, input_schema=ResearchBrief, output_schema=Report
    )
    graph.add_node("plan", plan)
    graph.add_node(search, input_schema=Lookup)
    graph.add_node("reflect", reflect)
    graph.add_node("write", write)
    graph.add_node("quote", quote)
    add_check(graph, nest, check_input, deliver)
    for pause in (approve_plan, offer_more, permit):
        graph.add_node(pause)

    onward = ["permit", "search", "write"]
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", after_plan, ["approve_plan", *onward])
    graph.add_edge("search", "reflect")
    graph.add_conditional_edges("reflect", after_reflect, ["offer_more", *onward])
    graph.add_conditional_edges("write", after_write)
    graph.add_edge("quote", END)

    graph.add_conditional_edges(
        "approve_plan", after_approval, ["approve_plan", "permit", "search", END]
    )
    graph.add_conditional_edges("offer_more", next_round, onward)
    graph.add_conditional_edges("permit", search_or_write, ["search", "write"])
    return graph


async def after_plan(state: State) -> Route:
    is_shown_first = state["effort"] == "deep" and state["queries"]
    return "approve_plan" if is_shown_first else await next_round(state)


async def after_approval(state: State) -> Route:
    if state.get("is_replanned"):
        return "approve_plan"
    return await next_round(state) if searches(state) else END


async def after_reflect(state: State) -> Route:
    has_more = state["gap"] and (state["queries"] or state["openings"])
    is_at_limit = state["effort"] == "deep" and not state["rounds_left"]
    return "offer_more" if has_more and is_at_limit else await next_round(state)


async def next_round(state: State) -> Route:
    """Start the round's searches, by way of `permit` if they may not start as they stand."""
    if not (tasks := searches(state)):
        return "write"
    runtime: Runtime[Context] | None = get_runtime(Context)
    if runtime is None:  # a person is editing the state, so its queries are their own
        return "permit" if state.get("asks_first") else tasks
    free = await permit_if_free(round_of(state), runtime.context.with_permit(state.get("permit")))
    return "permit" if free is None else searches({**state, "permit": free.stored()})


def search_or_write(state: State) -> Route:
    return searches(state) or "write"


def after_write(state: State) -> Literal["check", "quote"]:
    return "check" if state["draft"] else "quote"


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
