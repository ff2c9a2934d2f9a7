"""Declares tools to a provider, and keeps one that it refuses from breaking a call."""

import json
import logging
import re
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from graphs.models.failures import ModelError
from graphs.models.request import ModelRequest, with_instruction

JsonSchema = dict[str, Any]
Declaration = dict[str, Any]
"""A tool in OpenAI's form: {"type": "function", "function": {"name": …, "parameters": …}}."""

_UNIONS = ("anyOf", "oneOf", "allOf")
_NOT_AT_THE_TOP = (*_UNIONS, "not", "enum", "const", "$schema", "$id")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_PLAIN_KEYWORDS = ("description", "properties", "required", "items")

_declared: dict[tuple[int, str, str], Declaration] = {}

log = logging.getLogger(__name__)

Tools = Sequence[Declaration]
IsRefused = Callable[[Tools], Awaitable[bool]]

_BY_POSITION = re.compile(
    r"(?:function_?declarations|tools)[\[.](\d+)(?!\]?\.function_?decl)", re.I
)
_BY_NAME = re.compile(r"schema for (?:function|tool) ['\"`]([\w-]+)", re.IGNORECASE)
_TOO_MANY = re.compile(r"(?:maximum (?:length|number of items is)|at most) (\d+)", re.IGNORECASE)
_MAY_BE_A_TOOL = re.compile(r"schema|grammar|declaration|an invalid argument", re.IGNORECASE)
_HARMLESS = {
    "type": "function",
    "function": {"name": "wait", "parameters": {"type": "object", "properties": {}}},
}


def declaration(tool: BaseTool | Declaration) -> Declaration:
    """Return the tool with its schema intact, but for what providers refuse. Do not change it."""
    if not isinstance(tool, BaseTool):
        return _rewritten(convert_to_openai_tool(tool), _portable)
    key = (id(tool), tool.name, tool.description)
    if key not in _declared:  # Converting takes milliseconds, and every call sends every tool.
        _declared[key] = _rewritten(convert_to_openai_tool(tool), _portable)
        weakref.finalize(tool, _declared.pop, key, None)
    return _declared[key]


def plainer(tool: Declaration) -> Declaration:
    """Return the tool in the small part of JSON Schema that every provider reads."""
    return _rewritten(tool, lambda schema: _each(schema, _plain))


def name_of(tool: Declaration) -> str:
    return str(tool["function"]["name"])


def _rewritten(tool: Declaration, rewrite: Callable[[JsonSchema], JsonSchema]) -> Declaration:
    function = tool["function"]
    return tool | {"function": function | {"parameters": rewrite(function.get("parameters", {}))}}


def _portable(schema: JsonSchema) -> JsonSchema:
    """Return the schema as one object, as arguments must be, with a union's fields side by side."""
    properties = dict(schema.get("properties") or {})
    required = list(schema.get("required") or ())
    for union in _UNIONS:
        options = [_portable(option) for option in schema.get(union, ())]
        for option in options:
            for name, field in option["properties"].items():
                if properties.setdefault(name, field) != field:
                    properties[name] = {"anyOf": [properties[name], field]}
        if needs := [set(option.get("required", ())) for option in options]:
            needed = set.union(*needs) if union == "allOf" else set.intersection(*needs)
            required += [name for name in properties if name in needed]
    top = {key: value for key, value in schema.items() if key not in (*_NOT_AT_THE_TOP, "required")}
    top |= {"type": "object", "properties": properties}
    if required := [name for name in dict.fromkeys(required) if name in properties]:
        top["required"] = required
    return dict(_each(top, _with_items))


def _with_items(node: JsonSchema) -> JsonSchema:
    """Give an array the `items` without which Gemini refuses it."""
    return ({"items": {}} | node) if "array" in _types_of(node) else node


def _types_of(node: JsonSchema) -> list[Any]:
    return node["type"] if isinstance(node.get("type"), list) else [node.get("type")]


def _plain(node: JsonSchema) -> JsonSchema:
    options = [option for union in _UNIONS for option in node.get(union, ())]
    node = next((o for o in options if isinstance(o, dict) and "type" in o), {}) | node
    plain = {key: node[key] for key in _PLAIN_KEYWORDS if key in node}
    if kind := next((kind for kind in _types_of(node) if kind in _TYPES), None):
        plain["type"] = kind
    if "items" in plain and not (isinstance(plain["items"], dict) and plain["items"]):
        plain["items"] = {"type": "string"}
    values = node.get("enum") or ([node["const"]] if "const" in node else [])
    if values and all(value and isinstance(value, str) for value in values):
        plain["enum"] = values
    elif values:
        choices = f"One of {json.dumps(values, ensure_ascii=False)}."
        plain["description"] = f"{plain.get('description', '')} {choices}".strip()
    return plain


def _each(node: Any, rewrite: Callable[[JsonSchema], JsonSchema]) -> Any:
    """Rewrite a schema and those within it, innermost first."""
    if isinstance(node, list):
        return [_each(item, rewrite) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    for key in node.keys() & {*_UNIONS, "items", "prefixItems", "additionalProperties"}:
        node[key] = _each(node[key], rewrite)
    for key in node.keys() & {"properties", "patternProperties"}:
        node[key] = {name: _each(field, rewrite) for name, field in node[key].items()}
    return rewrite(node)


class ToolRefusals:
    """A refused tool is sent in a plainer form. If that is refused too, it is left out."""

    def __init__(self) -> None:
        self._plain: set[str] = set()
        self.left_out: dict[str, str] = {}  # the reason for each, by name

    def applied(self, request: ModelRequest) -> ModelRequest:
        """Return the request with its refused tools made plainer or left out."""
        tools = [
            plainer(tool) if name_of(tool) in self._plain else tool
            for tool in request.tools
            if name_of(tool) not in self.left_out
        ]
        if len(tools) == len(request.tools):
            return replace(request, tools=tools)
        names = ", ".join(name for name in map(name_of, request.tools) if name in self.left_out)
        notice = f"These tools exist, but you cannot use them. Say so if one is needed: {names}."
        return replace(request, tools=tools, messages=with_instruction(request.messages, notice))

    async def learn(self, sent: Tools, error: ModelError, is_refused: IsRefused) -> bool:
        """Find the tools that a refusal was about. Return True if there were any."""
        if not sent:
            return False
        if surplus := _past_the_limit(sent, error.reason):
            self._leave_out(surplus, error)
            return True
        refused = _named(sent, error.reason)
        may_be_a_tool = _MAY_BE_A_TOOL.search(error.reason)
        if not refused and may_be_a_tool and not await is_refused([_HARMLESS]):
            refused = await _bisect(sent, is_refused)
        self._plain.update(map(name_of, refused))
        self._leave_out([tool for tool in refused if plainer(tool) == tool], error)
        return bool(refused)

    def _leave_out(self, tools: Tools, error: ModelError) -> None:
        for name in map(name_of, tools):
            log.warning("The tool %s is left out, since it was refused: %s", name, error.detail)
            self.left_out[name] = error.detail


def _past_the_limit(sent: Tools, reason: str) -> Tools:
    """Return the tools beyond a refusal's limit: the largest, which Footnote's own are not."""
    limit = _TOO_MANY.search(reason)
    if not limit or not re.search(r"['`]tools['`]|function declarations", reason):
        return []
    return sorted(sent, key=lambda tool: len(str(tool)))[int(limit[1]) :]


def _named(sent: Tools, reason: str) -> Tools:
    """Return the tools that a refusal gives by name or position."""
    positions, names = set(map(int, _BY_POSITION.findall(reason))), _BY_NAME.findall(reason)
    return [tool for at, tool in enumerate(sent) if at in positions or name_of(tool) in names]


async def _bisect(tools: Tools, is_refused: IsRefused) -> Tools:
    """Find the refused tools by halves, for a service that does not name them."""
    if not await is_refused(tools):
        return []
    if not (half := len(tools) // 2):
        return tools
    return [*await _bisect(tools[:half], is_refused), *await _bisect(tools[half:], is_refused)]
