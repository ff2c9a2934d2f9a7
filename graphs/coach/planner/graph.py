"""The planner's wiring."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from graphs.coach.planner.approval import approve, save
from graphs.coach.planner.drafts import critique, draft, revise, study_athlete
from graphs.coach.planner.state import PlannerInput, PlannerOutput, State
from graphs.context import Context
from graphs.nesting import Builder


def build() -> Builder:
    """Improve a draft until nothing is wrong or the rounds are used, then ask before saving.

    study -> draft -> critique -> approve -> save
                       ^    v        |
                       revise <------'
    """
    graph = StateGraph(
        State, context_schema=Context, input_schema=PlannerInput, output_schema=PlannerOutput
    )
    graph.add_node("study", study_athlete)
    for node in (draft, critique, revise, approve, save):
        graph.add_node(node)

    graph.add_edge(START, "study")
    graph.add_conditional_edges("study", after_study, ["draft", END])
    graph.add_edge("draft", "critique")
    graph.add_conditional_edges("critique", after_critique)
    graph.add_edge("revise", "critique")
    graph.add_conditional_edges("approve", after_approval, ["save", "revise", END])
    graph.add_edge("save", END)
    return graph


def after_study(state: State) -> str:
    return END if state["outcome"] else "draft"


def after_critique(state: State) -> Literal["revise", "approve"]:
    best = state["best"]
    is_faulty = best and (best["findings"] or best["remarks"])
    return "revise" if is_faulty and state["rounds_left"] else "approve"


def after_approval(state: State) -> str:
    if state["approved"]:
        return "save"
    return "revise" if state["objection"] else END
