"""The research graph's wiring."""

from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel, Field

from graphs.check.steps import after_revise, first_step
from graphs.context import Context
from graphs.nesting import Nest, nest
from graphs.research.checking import after_judge, check_node, judge, rejudge, revise
from graphs.research.ending import admit, quote_sources
from graphs.research.evidence import evidence_so_far
from graphs.research.narration import NARRATION
from graphs.research.permits import by_permit, permit
from graphs.research.planning import approve_plan, decline, plan, prepare
from graphs.research.reflecting import offer_more, reflect
from graphs.research.searching import follow_names, gather, search, searches
from graphs.research.state import Lookup, Request, State
from graphs.research.summarising import summarise
from graphs.research.writing import write
from graphs.settings.research import Effort
from graphs.specialist import Report, Specialist


def build(_: Nest = nest) -> StateGraph[Any, Any, Any, Any]:
    """Answer from sources, searching again while gaps remain. Deep effort adds the bracketed.

    prepare -> plan -> (approve_plan) -> search -> gather -> reflect -> write -> judge -> check
                                           ^  ^------------ (offer_more)  |        |        ^
                                           '-- follow_names <-- no model -'      revise -> rejudge
                                                    '-> quote

    `summarise` follows `gather` once, if a supplied file or link is too long to read whole.
    """
    graph = StateGraph(State, context_schema=Context, input_schema=Request, output_schema=Report)
    for node in (prepare, plan, approve_plan, decline, permit):
        graph.add_node(node)
    graph.add_node(search, input_schema=Lookup)
    for node in (gather, summarise, reflect, offer_more, write, judge, revise, rejudge):
        graph.add_node(node)
    for node in (follow_names, admit):
        graph.add_node(node)
    graph.add_node("check", check_node)
    graph.add_node("quote", quote_sources)

    graph.add_edge(START, "prepare")
    graph.add_edge("prepare", "plan")
    graph.add_conditional_edges(
        "plan", by_permit(after_plan), ["approve_plan", "permit", "search", "decline"]
    )
    graph.add_conditional_edges(
        "approve_plan", by_permit(after_approval), ["permit", "search", "plan", "decline"]
    )
    graph.add_conditional_edges("permit", after_permit, ["search", "write", "quote", "admit"])
    graph.add_edge("search", "gather")
    with_evidence = ["reflect", "write", "follow_names", "quote", "admit", "permit", "search"]
    graph.add_conditional_edges("gather", by_permit(after_gather), ["summarise", *with_evidence])
    graph.add_conditional_edges("summarise", by_permit(after_gather), with_evidence)
    graph.add_conditional_edges(
        "reflect",
        by_permit(after_reflect),
        ["permit", "search", "offer_more", "write", "follow_names", "admit"],
    )
    graph.add_conditional_edges(
        "offer_more", by_permit(after_offer), ["permit", "search", "write", "admit"]
    )
    graph.add_conditional_edges("write", after_write, ["check", "judge", "follow_names"])
    graph.add_conditional_edges("judge", after_judge)
    graph.add_conditional_edges("revise", after_revise)
    graph.add_edge("rejudge", "check")
    graph.add_conditional_edges(
        "follow_names", by_permit(after_names), ["permit", "search", "quote"]
    )
    for last in ("check", "quote", "admit", "decline"):
        graph.add_edge(last, END)
    return graph


def after_plan(state: State) -> str | list[Send]:
    if state["depth"] == "deep" and state["queries"]:
        return "approve_plan"
    return searches(state) or "decline"


def after_approval(state: State) -> str | list[Send]:
    return "plan" if state["objection"] else searches(state) or "decline"


def after_permit(state: State) -> str | list[Send]:
    return searches(state) or (
        "quote" if state["quoting"] and state["passages"] else _conclude(state)
    )


def after_gather(state: State) -> str | list[Send]:
    if added_by_an_edit := searches(state):
        return added_by_an_edit
    if state.get("may_summarise"):
        return "summarise"
    if state["quoting"] and state["passages"]:
        return "quote" if state["hopped"] else "follow_names"
    # Past the last round a gap could not be filled, but deep research can offer to go on.
    may_go_on = state["rounds_left"] or state["depth"] == "deep"
    if state["old"] and not state["passages"]:
        return "admit"  # a watch with nothing new
    if state.get("scope") == "thread" and state["pinned"] and not state.get("partial"):
        return _conclude(state)  # the question is about what was supplied, and all of that is read
    if may_go_on and state["searched"] and not (state["quoting"] or state["search_down"]):
        return "reflect"
    return _conclude(state)


def after_reflect(state: State) -> str | list[Send]:
    if state["quoting"]:
        return "follow_names"
    has_more = state["queries"] or state.get("openings")
    if has_more and state["depth"] == "deep" and not state["rounds_left"]:
        return "offer_more"
    return searches(state) or _conclude(state)


def after_offer(state: State) -> str | list[Send]:
    return searches(state) or _conclude(state)


def after_write(state: State) -> Literal["check", "judge", "follow_names"]:
    return first_step() if state["draft"] else "follow_names"


def after_names(state: State) -> str | list[Send]:
    return searches(state) or "quote"


def _conclude(state: State) -> Literal["write", "admit"]:
    return "write" if state["passages"] else "admit"


class Arguments(BaseModel):
    question: str = Field(description="The whole question with its links, clear on its own.")
    effort: Effort | None = Field(None, description="Only if the person asks for one.")


RESEARCH = Specialist(
    name="research",
    description="Research a question of fact in sources and answer it with citations.",
    arguments=Arguments,
    build=build,
    narration=NARRATION,
    is_default=True,
    evidence_so_far=evidence_so_far,
)
