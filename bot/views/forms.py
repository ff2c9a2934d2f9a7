"""Makes a modal's inputs from a JSON Schema, and reads the arguments back from them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bot.views.blocks import input_block, option, plain, section, slack_length
from bot.views.form_values import explain, read_json, read_number, schema_errors
from graphs.errors import Failure

ACTION_ID = "value"
MAX_INPUT = 3000
_PART = 2500  # of a longer value, leaving room to type
_MAX_INPUTS = 95  # of a modal's 100 blocks
_MAX_BYTES = 240_000  # of its 250 kB
_MAX_OPTIONS = 100

Json = dict[str, Any]
Kind = Literal["text", "number", "choice", "lines", "json"]
_ABSENT: Any = object()


@dataclass(frozen=True)
class _Field:
    """One argument, with its schema and its present value."""

    name: str
    schema: Json
    value: Any
    required: bool
    nullable: bool

    @property
    def label(self) -> str:
        return str(self.schema.get("title") or self.name).strip()[:200] or "Value"

    @property
    def choices(self) -> list[Any]:
        return (
            [True, False] if self.schema.get("type") == "boolean" else self.schema.get("enum", [])
        )

    @property
    def kind(self) -> Kind:
        """The simplest input that can hold the present value without changing it."""
        value, unset = self.value, self.value is _ABSENT or self.value is None
        if 0 < len(self.choices) <= _MAX_OPTIONS:
            return "choice"
        declared = self.schema.get("type")
        if declared in ("number", "integer"):
            return "number"
        if declared == "string" or (declared is None and isinstance(value, str)):
            return "text" if unset or isinstance(value, str) else "json"
        items = self.schema.get("items")
        if isinstance(items, dict) and items.get("type") == "string":
            return "lines" if unset or _is_lines(value) else "json"
        return "json"

    @property
    def text(self) -> str:
        if self.value is _ABSENT or self.value is None:
            return ""
        if self.kind == "lines":
            return "\n".join(self.value)
        if self.kind != "json" and isinstance(self.value, str):
            return self.value
        return json.dumps(self.value, ensure_ascii=False, indent=2)

    def block_id(self, part: int = 0) -> str:
        name = self.name[:240] or " "
        return f"{name} (part {part + 1})" if part else name


def form_blocks(schema: Mapping[str, Any], values: Mapping[str, Any]) -> list[Json]:
    """Return the inputs, filled in with `values`. Raises `Failure` if no modal could hold them."""
    blocks = [block for field in _fields(schema, values) for block in _inputs(field)]
    require_room(blocks)
    return blocks or [section(plain("There are no arguments to edit."))]


def require_room(blocks: list[Json]) -> None:
    """Raises `Failure` if no modal could hold these blocks."""
    size = len(json.dumps(blocks, ensure_ascii=False).encode(errors="replace"))
    if len(blocks) > _MAX_INPUTS or size > _MAX_BYTES:
        raise Failure(
            "These arguments are too large for a form. Reject the call and say what to change."
        )


def read_form(
    schema: Mapping[str, Any], values: Mapping[str, Any], state_values: Mapping[str, Any]
) -> tuple[Json, dict[str, str]]:
    """Return the edited arguments, and errors by block id, given what `form_blocks` was given."""
    fields = _fields(schema, values)
    arguments: Json = {}
    errors: dict[str, str] = {}
    for field in fields:
        try:
            if (value := _read(field, state_values)) is not _ABSENT:
                arguments[field.name] = value
            elif field.required:
                raise Failure("Fill this in.")
        except Failure as failure:
            errors[field.block_id()] = str(failure)

    by_name = {field.name: field for field in fields}
    unread = bool(errors)
    for error in schema_errors(schema, arguments):
        if error.path:
            field = by_name[str(error.path[0])]
            errors.setdefault(field.block_id(), explain(error, f"“{field.label}”"))
        elif fields and not unread:
            errors.setdefault(fields[0].block_id(), explain(error, "This form"))
    return arguments, errors


def _fields(schema: Mapping[str, Any], values: Mapping[str, Any]) -> list[_Field]:
    top, _ = _simplified(dict(schema), schema)
    properties, required = top.get("properties", {}), top.get("required", [])
    fields = []
    for name in dict.fromkeys([*properties, *required, *values]):
        own, nullable = _simplified(properties.get(name), schema)
        fields.append(_Field(name, own, values.get(name, _ABSENT), name in required, nullable))
    return fields


def _simplified(schema: Any, root: Mapping[str, Any]) -> tuple[Json, bool]:
    """Return the schema behind local references and "or null", and whether null is allowed."""
    own = dict(schema) if isinstance(schema, dict) else {}
    nullable = False
    for _ in range(10):  # references may go round in a circle
        options = own.pop("anyOf", None) or own.pop("oneOf", None) or own.pop("allOf", [])
        others = [o for o in options if isinstance(o, dict) and o.get("type") != "null"]
        nullable |= len(others) < len(options)
        if len(others) == 1:
            own = others[0] | own
        elif (reference := own.pop("$ref", "")).startswith("#/"):
            target: Any = root
            for key in reference.split("/")[1:]:
                target = target.get(key) if isinstance(target, Mapping) else None
            own = (target if isinstance(target, dict) else {}) | own
    if isinstance(types := own.get("type"), list):
        nullable |= "null" in types
        others = [name for name in types if name != "null"]
        own["type"] = others[0] if len(others) == 1 else None
    return own, nullable


def _is_lines(value: Any) -> bool:
    """Return True for a list that can be written one item a line and read back the same."""
    return isinstance(value, list) and all(
        isinstance(item, str) and item.strip().splitlines() == [item] for item in value
    )


def _parts(text: str) -> list[tuple[str, str]]:
    """Cut a long value into each input's text and the space after it, which Slack might trim."""
    parts = []
    limit = MAX_INPUT
    while slack_length(text[: MAX_INPUT + 1]) > limit:
        limit = _PART
        head = text[: _PART if slack_length(text[:_PART]) <= _PART else _PART // 2]
        cuts = (head.rfind(space, len(head) // 2) for space in "\n ")
        shown = head[: next((cut for cut in cuts if cut > 0), len(head))].rstrip()
        rest = text[len(shown) :].lstrip()
        parts.append((shown, text[len(shown) : len(text) - len(rest)]))
        text = rest
    return [*parts, (text, "")]


def _inputs(field: _Field) -> list[Json]:
    """Return a field's input, or several if its value is too long for one."""
    if field.kind == "choice":
        elements = [_choice(field)]
    else:
        elements = [_text_input(field, text) for text, _ in _parts(field.text)]
    how = {"lines": "One a line.", "json": "As JSON."}.get(field.kind, "")
    hint = f"{how} {field.schema.get('description', '')}".strip()
    is_split = len(elements) > 1
    may_have_no_lines = field.kind == "lines" and not field.schema.get("minItems")
    may_be_empty = field.nullable or may_have_no_lines or field.value == "" or is_split
    return [
        input_block(
            field.block_id(part),
            f"{field.label} (part {part + 1} of {len(elements)})" if is_split else field.label,
            optional=may_be_empty or not field.required,
            hint="" if part else hint,
            action_id=ACTION_ID,
            **element,
        )
        for part, element in enumerate(elements)
    ]


def _text_input(field: _Field, text: str) -> Json:
    # Numbers too: a number input could round a big integer.
    multiline = field.kind in ("lines", "json") or "\n" in text or len(text) > 60
    return {"type": "plain_text_input", "multiline": multiline, "initial_value": text}


def _choice(field: _Field) -> Json:
    element: Json = {"type": "static_select", "options": []}
    for index, choice in enumerate(field.choices):
        if isinstance(choice, bool):
            label = "Yes" if choice else "No"
        else:
            label = choice if isinstance(choice, str) and choice.strip() else json.dumps(choice)
        element["options"].append(option(label, str(index)))
        # True equals 1, but is another choice.
        if choice == field.value and isinstance(choice, bool) == isinstance(field.value, bool):
            element["initial_option"] = element["options"][-1]
    return element


def _read(field: _Field, state_values: Mapping[str, Any]) -> Any:
    """Return a field's new value, or `_ABSENT`. One left alone comes back exactly as it was."""
    empty = None if field.nullable and (field.required or field.value is None) else _ABSENT
    if field.kind == "choice":
        if field.block_id() not in state_values:
            return field.value
        chosen = state_values[field.block_id()][ACTION_ID].get("selected_option")
        return field.choices[int(chosen["value"])] if chosen else empty

    text, changed = "", False
    for part, (shown, space) in enumerate(_parts(field.text)):
        state = state_values.get(field.block_id(part), {ACTION_ID: {"value": shown}})
        typed = state[ACTION_ID].get("value") or ""
        edited = typed.replace("\r\n", "\n").strip() != shown.replace("\r\n", "\n").strip()
        changed |= edited
        text += (typed if edited else shown) + (space if typed else "")
    if not changed and not (field.kind == "number" and isinstance(field.value, str)):
        return empty if field.value is _ABSENT else field.value
    if field.kind == "lines":
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return lines if lines or field.required else empty
    if not text.strip():
        return empty
    if field.kind == "text":
        return text
    return read_number(text) if field.kind == "number" else read_json(text)
