"""Tools as providers are told about them."""

import json
import weakref
from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

Schema = dict[str, Any]
Declaration = dict[str, Any]
"""A tool in OpenAI's form: {"type": "function", "function": {"name": …, "parameters": …}}."""

_UNIONS = ("anyOf", "oneOf", "allOf")
_NOT_AT_THE_TOP = (*_UNIONS, "not", "enum", "const", "$schema", "$id")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_PLAIN_KEYWORDS = ("description", "properties", "required", "items")

_declared: dict[tuple[int, str, str], Declaration] = {}


def declaration(tool: BaseTool | Declaration) -> Declaration:
    """The tool's schema intact, but for what providers are known to refuse. Do not change it."""
    if not isinstance(tool, BaseTool):
        return _rewritten(convert_to_openai_tool(tool), _portable)
    key = (id(tool), tool.name, tool.description)
    if key not in _declared:  # Converting takes milliseconds, and every call sends every tool.
        _declared[key] = _rewritten(convert_to_openai_tool(tool), _portable)
        weakref.finalize(tool, _declared.pop, key, None)
    return _declared[key]


def plainer(tool: Declaration) -> Declaration:
    """The tool in the small part of JSON Schema that every provider reads."""
    return _rewritten(tool, lambda schema: _each(schema, _plain))


def name_of(tool: Declaration) -> str:
    return str(tool["function"]["name"])


def _rewritten(tool: Declaration, rewrite: Callable[[Schema], Schema]) -> Declaration:
    function = tool["function"]
    return tool | {"function": function | {"parameters": rewrite(function.get("parameters", {}))}}


def _portable(schema: Schema) -> Schema:
    """Arguments must be one object, so the fields of a union are offered side by side."""
    properties = dict(schema.get("properties") or {})
    required = list(schema.get("required") or ())
    for union in _UNIONS:
        options = [_portable(option) for option in schema.get(union, ())]
        for option in options:
            for name, field in option["properties"].items():
                is_new = properties.setdefault(name, field) == field
                properties[name] = field if is_new else {"anyOf": [properties[name], field]}
        needs = [option.get("required", []) for option in options]
        wanted = any if union == "allOf" else all
        required += [name for name in properties if needs and wanted(name in n for n in needs)]
    top = {key: value for key, value in schema.items() if key not in (*_NOT_AT_THE_TOP, "required")}
    top |= {"type": "object", "properties": properties}
    if required := [name for name in dict.fromkeys(required) if name in properties]:
        top["required"] = required
    return dict(_each(top, _with_items))


def _with_items(node: Schema) -> Schema:
    kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    return {"items": {}} | node if "array" in kinds else node


def _plain(node: Schema) -> Schema:
    options = [option for union in _UNIONS for option in node.get(union, ())]
    node = next((o for o in options if isinstance(o, dict) and "type" in o), {}) | node
    plain = {key: node[key] for key in _PLAIN_KEYWORDS if key in node}
    kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    if kind := next((kind for kind in kinds if kind in _TYPES), None):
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


def _each(node: Any, rewrite: Callable[[Schema], Schema]) -> Any:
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
