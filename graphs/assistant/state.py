"""What a thread stores. Every key here, and in a message's `additional_kwargs`, is permanent."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, Unpack, cast
from uuid import uuid4

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    ToolCall,
    ToolMessage,
)
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import add_messages
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from graphs.assistant.extras import Extras, extras_of
from graphs.check.graph import CheckState
from graphs.context import Person
from graphs.events import Answer
from graphs.sources.store import ToolResult

CLOSED = "(Stopped or dropped before it was answered. Do not act on it unless asked again.)"


def merge(messages: list[AnyMessage], writes: Sequence[Any]) -> list[AnyMessage]:
    for write in writes:
        if isinstance(write, list) and any(isinstance(each, RemoveMessage) for each in write):
            write = _without_needless_removals(messages, write)
        messages = cast(list[AnyMessage], add_messages(cast(Any, messages), write))
    return messages


def _without_needless_removals(messages: list[AnyMessage], write: list[Any]) -> list[Any]:
    """Drop removals of messages that are not there, such as a stopped step's.

    Removing it then would raise, at this and every later reading of the thread.
    """
    ids = {REMOVE_ALL_MESSAGES, *(message.id for message in messages)}
    return [each for each in write if not isinstance(each, RemoveMessage) or each.id in ids]


class State(CheckState):
    """An answer from sources waits in `draft`, so that no unchecked text joins the thread."""

    # A plain reducer would store the whole list again at every step.
    messages: Annotated[list[AnyMessage], DeltaChannel(merge, snapshot_frequency=40)]
    sums: NotRequired[list[str]]  # the working of the figures that code put in `draft`


def question(key: str, text: str, **extras: Unpack[Extras]) -> HumanMessage:
    """Return a person's message. Extras that are empty are left out."""
    facts = {name: value for name, value in extras.items() if value}
    return HumanMessage(text, id=key, additional_kwargs=facts)


def writer_of(message: AnyMessage) -> Person:
    extras = extras_of(message)
    return Person(extras.get("author", ""), extras.get("speaker", ""))


def is_by(message: AnyMessage, person: Person) -> bool:
    """Return True if the person wrote it. Names count only where no id was stored."""
    writer = writer_of(message)
    return writer.id == person.id if writer.id else writer.name in (person.name, "")


def reply(answer: Answer, key: str) -> AIMessage:
    """Return the message that ends a turn. Its content is the answer's text."""
    details = answer.stored()
    del details["text"]
    return AIMessage(answer.text, id=key, additional_kwargs={"answer": details})


def tool_result(
    call: ToolCall, text: str, artifact: Any = None, *, failed: bool = False
) -> ToolMessage:
    return ToolMessage(
        text,
        id=str(uuid4()),
        name=call["name"],
        tool_call_id=call["id"],
        artifact=artifact.stored() if isinstance(artifact, ToolResult) else artifact,
        status="error" if failed else "success",
    )


def answer_in(message: AnyMessage) -> Answer | None:
    details = extras_of(message).get("answer")
    return None if details is None else Answer.model_validate({**details, "text": message.text})


def this_turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Return the latest question and all that has followed it."""
    asked = (i for i in reversed(range(len(messages))) if isinstance(messages[i], HumanMessage))
    return messages[next(asked, 0) :]


def asked_back(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return the turn before this one, if it ended by asking which reading was meant."""
    earlier = messages[: len(messages) - len(this_turn(messages))]
    answer = extras_of(earlier[-1]).get("answer", {}) if earlier else {}
    return list(this_turn(earlier)) if answer.get("outcome") == "asks_back" else []


def whole_question(messages: Sequence[AnyMessage]) -> str:
    """Return the latest question. If it answers asking back, the original comes before it."""
    return " ".join(m.text for m in [*asked_back(messages)[:1], *this_turn(messages)[:1]])


def open_calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    """Return this turn's tool calls that have no result yet."""
    closed = set()
    for message in reversed(messages):
        if not isinstance(message, ToolMessage):
            calls = message.tool_calls if isinstance(message, AIMessage) else []
            return [call for call in calls if call["id"] not in closed]
        closed.add(message.tool_call_id)
    return []


def with_closed_requests(past: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return earlier messages with each request that got no answer marked as closed."""
    marked, is_answered = [], False
    for message in reversed(past):
        extras = extras_of(message)
        if isinstance(message, HumanMessage) and not ("overheard" in extras or "summary" in extras):
            closed = message.model_copy(update={"content": f"{message.text}\n{CLOSED}"})
            message, is_answered = message if is_answered else closed, False
        is_answered |= "answer" in extras
        marked.append(message)
    return marked[::-1]
