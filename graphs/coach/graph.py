"""The coach's wiring."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from graphs.coach.agents.chat import chat
from graphs.coach.agents.data import data
from graphs.coach.agents.supervisor import supervisor
from graphs.coach.narration import NARRATION
from graphs.coach.planner import graph as planning
from graphs.coach.planner.approval import PLAN_CARD
from graphs.coach.state import State
from graphs.coach.wording.pain import SEE_A_PROFESSIONAL, mentions_pain
from graphs.coach.wording.phrases import WORDING, is_about_training
from graphs.context import Context
from graphs.events import Answer
from graphs.nesting import Builder, Nest, Update, call, nest
from graphs.specialist import Brief, Report, Specialist
from graphs.text.phrases import shorten

ONLY_IN_PRIVATE = "Your training is private, so I coach only in a direct message. Ask me there."
NOT_UNDERSTOOD = (
    "I logged and changed nothing for “{unread}”. Your own words need a capable model. "
    "Without one, I can act on:\n{wording}"
)


def build(nest: Nest = nest) -> Builder:
    """A supervisor sends a request through its agents, one at a time.

    prepare -> supervisor -> report
                 ^   '-> data, planner or chat -.
                 '------------------------------'
    """
    subgraph = nest("planner", planning.build())

    async def planner(state: State) -> Update:
        made = await call(
            subgraph, {"question": state["question"], "conversation": state["conversation"]}
        )
        return {
            "done": [*state["done"], "planner"],
            "sections": [*state["sections"], made["outcome"]],
            "attachments": [*state["attachments"], *made["attachments"]],
            "has_saved_plan": bool(made["attachments"]),  # only a saved plan has a calendar file
        }

    graph = StateGraph(State, context_schema=Context, input_schema=Brief, output_schema=Report)
    for node in (prepare, supervisor, data, planner, chat, report):
        graph.add_node(node)

    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", after_prepare)
    graph.add_conditional_edges("supervisor", chosen_agent, ["data", "planner", "chat", "report"])
    for agent in ("data", "planner", "chat"):
        graph.add_edge(agent, "supervisor")
    graph.add_edge("report", END)
    return graph


async def prepare(state: State, runtime: Runtime[Context]) -> Update:
    """Clear what the last request left in the state, and refuse a request outside a DM."""
    return {
        "conversation": state.get("conversation", ""),
        "reading": None,
        "agent": "",
        "done": [],
        "sections": [] if runtime.context.place.direct else [ONLY_IN_PRIVATE],
        "notes": [],
        "attachments": [],
        "buttons": [],
        "has_saved_plan": False,
        "answer": {},
    }


async def report(state: State) -> Update:
    """Join the agents' sections into one answer, and say what was not understood."""
    reading, sections = state.get("reading"), list(state["sections"])
    if (reading and reading["request"].get("pain")) or mentions_pain(state["question"]):
        sections.insert(0, SEE_A_PROFESSIONAL)
    if reading and reading["unread"]:
        unread = shorten(". ".join(reading["unread"]), 200)
        sections.append(NOT_UNDERSTOOD.format(unread=unread, wording=WORDING))
    problem = reading["problem"] if reading else ""
    answer = {
        "text": "\n\n".join(filter(None, sections)) or "I have nothing to add.",
        "notes": [*state["notes"], problem] if problem else state["notes"],
        "attachments": state["attachments"],
        "buttons": state.get("buttons", []),
        # Only if nothing was done, so that Retry cannot log or delete a second time.
        "retryable": bool(problem) and state["done"] == ["chat"],
        "settles": [PLAN_CARD] if state.get("has_saved_plan") else [],
    }
    return {"answer": Answer.model_validate(answer).stored()}


def after_prepare(state: State) -> Literal["supervisor", "report"]:
    return "report" if state["sections"] else "supervisor"


def chosen_agent(state: State) -> str:
    return state["agent"] or "report"


class Arguments(BaseModel):
    question: str = Field(description="The person's message, word for word.")


COACH = Specialist(
    name="coach",
    description=(
        "The person's own running, cycling, swimming or walking. It logs a session that they "
        "tell of, removes one that they take back, and has their history, totals, trends and "
        "training plan. It also gives advice."
    ),
    arguments=Arguments,
    build=build,
    recognises=is_about_training,
    narration=NARRATION,
)
