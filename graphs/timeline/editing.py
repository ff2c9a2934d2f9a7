"""What a person may change in a state, and the update that makes the change.

It goes by shape, so it fits any graph: `question`, `queries`, the latest messages, and passages
wherever they lie.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from graphs.timeline.wording import is_passage

MOST_PASSAGES = 30  # a form holds 100 blocks

Json = dict[str, Any]
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    value: Any


def fields_in(values: Values) -> list[Field]:
    fields: list[Field] = []

    def note(field: Field) -> Any:
        fields.append(field)
        return field.value

    _Editor(note, "").update(values)
    return fields


def edited(values: Values, changes: Values, by: str) -> Json:
    """The state update that puts `changes`, by field name, into `values`."""
    return _Editor(lambda field: changes.get(field.name, field.value), by).update(values)


def reworded(question: AnyMessage, text: str, by: str) -> AnyMessage:
    """Changed words are the editor's, not the first speaker's."""
    extras = question.additional_kwargs
    spoken = {**extras, "speaker": by} if "speaker" in extras else extras
    return question.model_copy(update={"content": text, "additional_kwargs": spoken})


def form_of(fields: list[Field]) -> Json:
    """A JSON Schema."""
    properties = {field.name: {"title": field.title, **_kind(field.value)} for field in fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _kind(value: Any) -> Json:
    match value:
        case bool():
            return {"type": "boolean"}
        case int() | float():
            return {"type": "number"}
        case str():
            return {"type": "string"}
        case list() if all(isinstance(item, str) for item in value):
            return {"type": "array", "items": {"type": "string"}}
    return {}


class _Editor:
    """Walks a state, asks `choose` for each field's value, and rebuilds what has changed."""

    def __init__(self, choose: Callable[[Field], Any], by: str) -> None:
        self._choose, self._by = choose, by or "someone"
        self._passages = 0

    def update(self, values: Values) -> Json:
        update: Json = {}
        for key, value in sorted(values.items(), key=lambda item: item[0] != "found"):
            if key == "messages":
                if messages := list(self._messages(value)):
                    update[key] = messages
                continue
            # Once there are queries or evidence, a new question would be answered from the old.
            is_planned = values.get("queries") or values.get("searched")
            if value and (key == "queries" or (key == "question" and not is_planned)):
                new = self._choose(Field(key, key.capitalize(), value))
            else:
                new = value if key in ("answer", "evidence") else self._within(value, key)
            if new != value:
                update[key] = new
        return update

    def _messages(self, messages: list[AnyMessage]) -> Iterator[AnyMessage]:
        """The last message, or all the results of the last request."""
        for message in reversed(messages):
            if message is not messages[-1] and not isinstance(message, ToolMessage):
                return
            if (new := self._message(message)) != message:
                yield new
            if not isinstance(message, ToolMessage):
                return

    def _message(self, message: AnyMessage) -> AnyMessage:
        if isinstance(message, HumanMessage):
            text = self._choose(Field("question", "Question", message.text))
            return message if text == message.text else reworded(message, text, self._by)
        if isinstance(message, AIMessage):
            calls = [
                {**call, "args": self._arguments(number, call["name"], call["args"])}
                for number, call in enumerate(message.tool_calls)
            ]
            return message.model_copy(update={"tool_calls": calls})
        return self._result(message) if isinstance(message, ToolMessage) else message

    def _arguments(self, number: int, tool: str, arguments: Json) -> Json:
        return {
            name: self._choose(Field(f"call{number}.{name}", f"{tool}: {name}", value))
            for name, value in arguments.items()
        }

    def _result(self, message: ToolMessage) -> ToolMessage:
        name = f"result.{message.tool_call_id}"
        if isinstance(message.artifact, dict) and message.artifact.get("passages"):
            return message.model_copy(update={"artifact": self._within(message.artifact, name)})
        text = self._choose(Field(name, f"Result of {message.name}", message.text))
        if text == message.text:
            return message
        # The old artifact holds the working for a result that is no longer there.
        artifact = {"notes": [f"The result of {message.name} was edited by {self._by}."]}
        return message.model_copy(
            update={"content": text, "artifact": artifact, "status": "success"}
        )

    def _within(self, value: Any, name: str) -> Any:
        if is_passage(value):
            self._passages += 1
            if self._passages > MOST_PASSAGES:
                return value
            text = self._choose(Field(name, f"Passage from {value['title']}", value["text"]))
            same = text.split() == value["text"].split()
            return value if same else {**value, "text": text, "edited_by": self._by}
        if isinstance(value, dict):
            parts = enumerate(value.items())
            return {key: self._within(part, f"{name}.{n}") for n, (key, part) in parts}
        if isinstance(value, list):
            return [self._within(part, f"{name}.{n}") for n, part in enumerate(value)]
        return value
