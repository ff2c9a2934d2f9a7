"""Reads from a thread's state where its words came from, for the guard on the web.

It errs towards private: whatever any call of the thread could have seen counts as seen by all.
"""

import asyncio
import contextvars
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import StateSnapshot

from graphs.assistant.extras import extras_of
from graphs.assistant.hidden_sources import WITHHELD
from graphs.assistant.specialists import SPECIALISTS
from graphs.assistant.state import is_by, question, writer_of
from graphs.context import Context, Person, Provenance
from graphs.evidence import PUBLIC
from graphs.nesting import Subgraph
from graphs.sources.audiences import audience_of, passages_in
from graphs.sources.memory import Memory
from graphs.sources.search import overview
from graphs.sources.store import results_in
from graphs.text.links import links_in
from graphs.tools.arithmetic import tools as arithmetic

# These tell a model nothing but what it gave them, or passages, which carry their own audience.
_PLAIN_TOOLS = {
    *("search", "read_source", "research", "ask_back"),
    *(tool.name for tool in arithmetic.TOOLS),
}


async def read_provenance(
    graph: Subgraph, config: RunnableConfig, context: Context, edits: Sequence[str] = ()
) -> Provenance:
    """Return the provenance of the run under way. `edits` are queries that the asker wrote in."""
    # Outside the calling node, whose own config LangGraph would otherwise go by.
    reading = graph.aget_state(config, subgraphs=True)
    state = await asyncio.create_task(reading, context=contextvars.Context())
    # A specialist that runs by itself, as in Studio, has only its question.
    messages = state.values.get("messages") or [question("", state.values.get("question", ""))]
    passages = list(passages_in(list(_values_within(state))))

    matches = results_in(messages).matches
    # Any question may bring those, so they are like the overview until an answer cites them.
    read = [passage for passage in passages if not any(passage is each for each in matches)]

    asked = [m for m in messages if isinstance(m, HumanMessage) and not _brief(m).get("deeper")]
    said = [message for message in asked if "is_chosen" not in extras_of(message)]
    askers = [context.asker, *map(writer_of, said[-1:])]
    own = [message for message in said if _is_typed_by(message, askers)]
    if not context.profile.is_capable and _is_personal(messages):
        own = []  # nothing here can tell a question for the web from one about the file or them
    others = [message for message in said if message not in own]
    has_read_private = (
        not all(map(_is_an_answer, others))
        or bool(results_in(messages).files)
        or any(message.text == WITHHELD for message in messages)  # later answers may repeat it
        or any(audience_of(passage, context.settings) != PUBLIC for passage in read)
        or any(isinstance(m, ToolMessage) and m.name not in _PLAIN_TOOLS for m in messages)
    )
    store = graph.store if _may_know_memories(messages) else None
    is_incidental = not has_read_private and bool(
        others
        or matches
        or (context.profile.is_capable and await overview(context))
        or (store and await Memory(store, context.place).facts())
    )
    by_people = (message for message in said if _is_by_a_person(message))
    return Provenance(
        is_private=has_read_private or is_incidental,
        is_incidental=is_incidental,
        typed=[*edits, *(message.text for message in own)],
        is_own_question=bool(own) and own[-1] is asked[-1],
        links=[link for message in by_people for link in links_in(message.text)],
        passages=passages,
    )


def queries_in(fields: Mapping[str, Any]) -> list[str]:
    """Return the queries among the fields of a step that a person has edited."""
    chosen = (v for name, v in fields.items() if name.rpartition(".")[2] in ("query", "queries"))
    return [
        str(query) for value in chosen for query in (value if isinstance(value, list) else [value])
    ]


def _values_within(state: StateSnapshot) -> Iterator[Any]:
    yield state.values
    for task in state.tasks:
        if isinstance(task.state, StateSnapshot):
            yield from _values_within(task.state)


def _brief(message: AnyMessage) -> Any:
    """Return the flags of a question that a button or a watch asked, in nobody's own words."""
    return extras_of(message).get("handoff", {}).get("brief", {})


def _may_know_memories(messages: Sequence[AnyMessage]) -> bool:
    """Return True if a model that writes queries may have seen remembered facts.

    A handoff goes past the assistant, and research shows them only to its writer.
    """
    questions = [message for message in messages if isinstance(message, HumanMessage)]
    has_written = any(not _brief(message).get("watch") for message in questions[:-1])
    return has_written or any("handoff" not in extras_of(message) for message in questions)


def _is_typed_by(message: AnyMessage, askers: Sequence[Person]) -> bool:
    if "summary" in extras_of(message) or _brief(message).get("fact_check"):
        return False
    return any(is_by(message, asker) for asker in askers)


def _is_an_answer(message: AnyMessage) -> bool:
    """Return whether it is one of Footnote's own, from outside the state, as above in a DM."""
    extras = extras_of(message)
    return "overheard" in extras and extras.get("speaker") == "Footnote"


def _is_by_a_person(message: AnyMessage) -> bool:
    extras = extras_of(message)
    return not ("summary" in extras or _is_an_answer(message) or extras.get("author") == "app")


def _is_personal(messages: Sequence[AnyMessage]) -> bool:
    """Return whether the thread is about a file, or is with a specialist such as the coach."""
    others = [specialist for specialist in SPECIALISTS if not specialist.is_default]
    # People do not thread their DMs, so the exchange above counts as part of this one.
    above = [message.text for message in messages if extras_of(message).get("overheard")]
    return bool(results_in(messages).files) or any(
        any(message.name == each.name for message in messages)
        or (each.recognises and any(map(each.recognises, above)))
        for each in others
    )
