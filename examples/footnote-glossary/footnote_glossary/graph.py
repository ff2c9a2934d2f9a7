"""A graph that adds a term once the person has approved it: read -> confirm."""

import re
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from footnote_glossary.terms import save_terms
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Pause, ask_person
from graphs.narration import Editable, Narration, Wording
from graphs.nesting import Nest
from graphs.specialist import Brief, Report, Specialist

DEFINITION = re.compile(r"define (.+?) as (.+)", re.IGNORECASE)


class Arguments(BaseModel):
    question: str = Field(description="The request, written as: define TERM as MEANING")


class Entry(BaseModel):
    term: str
    meaning: str


class State(Brief, Report):
    term: str
    meaning: str


async def read(state: State) -> dict[str, Any]:
    if not (asked := DEFINITION.fullmatch(state["question"].strip())):
        raise Failure("Write it as: define TERM as MEANING.")
    return {"term": asked[1], "meaning": asked[2]}


async def confirm(state: State, runtime: Runtime[Context]) -> Report:
    entry = Entry(term=state["term"], meaning=state["meaning"])
    decision = ask_person(
        Pause(
            kind="approval",
            title="Add this to the glossary, for everyone to read?",
            arguments=entry.model_dump(),
            form=Entry.model_json_schema(),
            topic=f"glossary/{entry.term.casefold()}",
        )
    )
    if decision.choice == "reject":
        return {"answer": Answer(text="Nothing was added.").stored()}
    if decision.choice == "edit":
        entry = Entry.model_validate(decision.arguments)
    await save_terms({entry.term: entry.meaning}, runtime.context)
    return {"answer": Answer(text=f"Added {entry.term}: {entry.meaning}").stored()}


def build(nest: Nest) -> StateGraph[Any, Any, Any, Any]:
    graph = StateGraph(State, context_schema=Context, input_schema=Brief, output_schema=Report)
    graph.add_node(read)
    graph.add_node(confirm)
    return graph.add_edge(START, "read").add_edge("read", "confirm")


DEFINE = Specialist(
    name="define",
    description="Add a term to the team's glossary, when the person asks for that.",
    arguments=Arguments,
    build=build,
    recognises=lambda text: bool(DEFINITION.fullmatch(text)),
    narration=Narration(
        steps={
            "read": Wording("Read the definition", lambda _, update: f"Read “{update['term']}”."),
            "confirm": Wording("Ask for approval", "Asked for approval."),
        },
        editable=[Editable("meaning")],
    ),
)
