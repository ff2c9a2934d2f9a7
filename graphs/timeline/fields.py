"""What a person may change in a state, and the update that makes the change.

A graph says which keys are open to change. The shape of each value decides what fields it has.
"""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from graphs.evidence import is_passage
from graphs.narration import Editable
from graphs.timeline.state_text import holds_passages
from graphs.tools.tables.pasted import split_tables

QUESTION = "question"
CORRECTED = "This answers the corrected question: "
NEW_TABLE = "A pasted table is kept as a file, so I cannot add or change one here. Send it anew."

Json = dict[str, Any]
Values = Mapping[str, Any]
Editables = Sequence[Editable] | None  # None stands for the usual ones


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    value: Any
    key: str = ""  # of the state
    url: str | None = None  # of a passage

    @property
    def identity(self) -> Hashable:
        """A passage is one field, however many places in the state hold it."""
        return self.name if self.url is None else (self.url, self.value)


def fields_in(values: Values, editable: Editables = None) -> list[Field]:
    """Return each editable field once, with a title of its own."""
    distinct: dict[Hashable, Field] = {}
    for field in _every_field(values, editable):
        distinct.setdefault(field.identity, field)
    fields, titles = [], Counter[str]()
    for field in distinct.values():
        titles[field.title] += 1
        count = titles[field.title]
        fields.append(replace(field, title=f"{field.title} ({count})") if count > 1 else field)
    return fields


def edited(values: Values, changes: Values, by: str, editable: Editables = None) -> Json:
    """Return the state update that puts `changes`, by field name, into `values`."""
    chosen = {
        field.identity: changes[field.name]
        for field in _every_field(values, editable)
        if changes.get(field.name, field.value) != field.value
    }
    editor = _Editor(lambda field: chosen.get(field.identity, field.value), by)
    return editor.update(values, editable)


def refusals(before: Values, after: Values) -> dict[str, str]:
    """Return why an edit cannot be made, by field name."""
    old, new = (split_tables(str(values.get(QUESTION, ""))).tables for values in (before, after))
    return {QUESTION: NEW_TABLE} if set(new) - set(old) else {}


def reworded(question: AnyMessage, text: str, by: str) -> AnyMessage:
    """Return the question in the editor's words and name, without its earlier corrections."""
    stale = ("corrections", "author")
    extras = {k: v for k, v in question.additional_kwargs.items() if k not in stale}
    if "speaker" in extras:
        extras["speaker"] = by
    if "notes" in extras:
        extras["notes"] = [note for note in extras["notes"] if not note.startswith(CORRECTED)]
    return question.model_copy(update={"content": text, "additional_kwargs": extras})


def handed_on(messages: Sequence[AnyMessage], changes: Values, specialists: Container[str]) -> str:
    """Return the question that `changes` put in a call to a specialist, or ""."""
    calls = messages[-1].tool_calls if messages and isinstance(messages[-1], AIMessage) else []
    for number, call in enumerate(calls):
        asked = changes.get(argument_name(number, QUESTION))
        if call["name"] in specialists and asked and asked != call["args"].get(QUESTION):
            return str(asked)
    return ""


def argument_name(call: int, argument: str) -> str:
    return f"call{call}.{argument}"


def form_of(fields: list[Field]) -> Json:
    """Return the JSON Schema of a form with these fields."""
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


def _every_field(values: Values, editable: Editables) -> list[Field]:
    fields: list[Field] = []

    def note(field: Field) -> Any:
        fields.append(field)
        return field.value

    _Editor(note, "").update(values, editable)
    return fields


def _usual(values: Values) -> list[Editable]:
    """Return what may be edited in a graph that declares nothing. No step follows its report."""
    evidence = [k for k in values if k not in ("answer", "evidence") and holds_passages(values[k])]
    question = Editable(QUESTION, until=("queries", "searched"))
    return [Editable("messages"), question, Editable("queries"), *map(Editable, evidence)]


class _Editor:
    """Walks a state, asks `choose` for each field's value, and rebuilds what has changed."""

    def __init__(self, choose: Callable[[Field], Any], by: str) -> None:
        self._choose, self._by = choose, by or "someone"
        self._key = ""
        self._tables: set[str] = set()  # the names of the thread's files that are tables

    def update(self, values: Values, editable: Editables) -> Json:
        update: Json = {}
        for each in _usual(values) if editable is None else editable:
            key = self._key = each.key
            if (value := values.get(key)) in (None, "", []) or any(map(values.get, each.until)):
                continue
            if isinstance(value, list) and isinstance(value[-1], BaseMessage):
                if messages := list(self._messages(value)):
                    update[key] = messages
                continue
            title = each.title or key.replace("_", " ").capitalize()
            new = self._field(key, title, value) if _kind(value) else self._within(value, key)
            if new != value:
                update[key] = new
        return update

    def _field(self, name: str, title: str, value: Any, url: str | None = None) -> Any:
        return self._choose(Field(name, title, value, self._key, url))

    def _messages(self, messages: list[AnyMessage]) -> Iterator[AnyMessage]:
        """Yield what has changed of the last message, or of the last request's results."""
        named = (file for m in messages for file in m.additional_kwargs.get("files", []))
        self._tables = {file["name"] for file in named if file.get("layout")}
        first = len(messages) - 1
        while first and all(isinstance(m, ToolMessage) for m in messages[first - 1 : first + 1]):
            first -= 1
        for message in messages[first:]:
            if (new := self._message(message)) != message:
                yield new

    def _message(self, message: AnyMessage) -> AnyMessage:
        if isinstance(message, HumanMessage):
            return self._question(message)
        if isinstance(message, AIMessage):
            calls = [
                {**call, "args": self._arguments(number, call["name"], call["args"])}
                for number, call in enumerate(message.tool_calls)
            ]
            return message.model_copy(update={"tool_calls": calls})
        return self._result(message) if isinstance(message, ToolMessage) else message

    def _question(self, message: AnyMessage) -> AnyMessage:
        """Edit a question's words, and the passages of the files that came with it."""
        text, extras = self._field(QUESTION, "Question", message.text), message.additional_kwargs
        if passages := extras.get("passages"):
            extras = {**extras, "passages": self._within(passages, "attached")}
            message = message.model_copy(update={"additional_kwargs": extras})
        return message if text == message.text else reworded(message, text, self._by)

    def _arguments(self, number: int, tool: str, arguments: Json) -> Json:
        return {
            name: self._field(argument_name(number, name), f"{tool}: {name}", value)
            for name, value in arguments.items()
        }

    def _result(self, message: ToolMessage) -> ToolMessage:
        name = f"result.{message.tool_call_id}"
        if isinstance(message.artifact, dict) and message.artifact.get("passages"):
            return message.model_copy(update={"artifact": self._within(message.artifact, name)})
        text = self._field(name, f"Result of {message.name}", message.text)
        if text == message.text:
            return message
        # The old artifact holds the working for a result that is no longer there.
        artifact = {"notes": [f"The result of {message.name} was edited by {self._by}."]}
        return message.model_copy(
            update={"content": text, "artifact": artifact, "status": "success"}
        )

    def _within(self, value: Any, name: str) -> Any:
        if is_passage(value):
            if value["origin"] == "file" and value["title"] in self._tables:
                return value  # SQL reads the file itself, so an edit would change no figure
            text = self._field(name, f"Passage from {value['title']}", value["text"], value["url"])
            if text.split() == value["text"].split():
                return value
            # With the original, a graph can put the edit in place of a copy that it finds later.
            original = value.get("original", value["text"])
            return {**value, "text": text, "edited_by": self._by, "original": original}
        if isinstance(value, dict):
            parts = enumerate(value.items())
            return {key: self._within(part, f"{name}.{n}") for n, (key, part) in parts}
        if isinstance(value, list):
            return [self._within(part, f"{name}.{n}") for n, part in enumerate(value)]
        return value
