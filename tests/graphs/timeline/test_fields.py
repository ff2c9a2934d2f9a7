"""The fields that a state offers, and how a graph's declarations are used."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from graphs.narration import Editable, Narration, Wording
from graphs.timeline.fields import edited, fields_in
from graphs.timeline.history import History
from graphs.timeline.step_text import NOT_RECORDED, prompts_told, summary_of_step


def passage(text):
    return {"title": "Oslo", "url": "https://example.org", "text": text, "origin": "page"}


def test_a_passage_in_several_places_is_one_field_and_its_edit_reaches_them_all():
    one, two = passage("One."), passage("Two.")
    state = {"found": {"a": [one, two], "b": [one]}, "passages": [one]}
    first, second = fields_in(state)
    assert (first.title, second.title) == ("Passage from Oslo", "Passage from Oslo (2)")
    new = {**one, "text": "New.", "edited_by": "Alice", "original": "One."}
    assert edited(state, {first.name: "New."}, "Alice") == {
        "found": {"a": [new, two], "b": [new]},
        "passages": [new],
    }


class Poem(TypedDict):
    topic: str
    verse: str
    question: str


async def test_a_graph_declares_its_wording_and_its_fields():
    graph = StateGraph(Poem)
    graph.add_sequence(
        [
            ("compose", lambda state: {"verse": f"O {state['topic']}"}),
            ("polish_it", lambda state: {"verse": state["verse"] + "!"}),
            ("sign", lambda state: {}),
        ]
    ).add_edge(START, "compose")
    compiled = graph.compile(InMemorySaver())
    await compiled.ainvoke({"topic": "rain", "question": "?"}, {"configurable": {"thread_id": "t"}})
    narration = Narration(
        steps={
            "compose": Wording("Compose", lambda given, result: f"Wrote about {given['topic']}."),
            "sign": Wording("Sign it", lambda given, result: given["missing"]),
        },
        editable=[Editable("topic", "Subject", until=["verse"]), Editable("verse")],
    )
    history = History(compiled, "t", narrations={"": narration})
    sign, polish, compose, _ = [step async for step in history.steps()]

    assert [summary_of_step(step) for step in (compose, polish, sign)] == [
        "Wrote about rain.",
        "Ran “polish it”: verse: O rain!",
        "Sign it.",
    ]
    assert [field.title for field in compose.fields] == ["Subject", "Verse"]
    assert [field.title for field in polish.fields] == ["Verse"]

    compose.after.metadata["cost"] = {"model_calls": 1}  # as 0.1 stored it
    assert await prompts_told(compose, database=None) == NOT_RECORDED
