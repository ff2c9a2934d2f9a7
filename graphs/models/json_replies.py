"""Asks a model for JSON, and reads its reply however that is wrapped or spelled."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Schema = TypeVar("Schema", bound=BaseModel)

_MAX_CHARACTERS = 200_000
_MAX_CANDIDATES = 20
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,\s*+(?=[\]}}])", re.DOTALL)
_OPENING = re.compile(r"[\[{]")
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


class MalformedReply(Exception):
    """Says what was wrong with a reply, in words meant for the model."""


@cache
def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return schema.model_json_schema()


@cache
def json_instruction(schema: type[BaseModel]) -> str:
    """Return the words that ask for `schema`. Most servers enforce one without showing it."""
    root = json_schema(schema)
    return f"Reply with one JSON object ({schema.__name__}) and nothing else: {_sketch(root, root)}"


def _sketch(node: dict[str, Any], root: dict[str, Any], depth: int = 0) -> str:
    """Return a schema in a fraction of its tokens: {"queries": [string] (what to search for)}."""
    if depth > 12:
        return "…"
    if "$ref" in node:
        return _sketch(root["$defs"][node["$ref"].rpartition("/")[2]], root, depth + 1)
    if options := node.get("anyOf") or node.get("oneOf"):
        return " | ".join(_sketch(option, root, depth + 1) for option in options)
    if "enum" in node or "const" in node:
        values = node.get("enum") or [node["const"]]
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
    if "items" in node:
        return f"[{_sketch(node['items'], root, depth + 1)}]"
    if "properties" not in node:
        return str(node.get("format") or node.get("type", "any"))
    fields = []
    for name, field in node["properties"].items():
        described = f" ({field['description']})" if "description" in field else ""
        fields.append(f'"{name}": {_sketch(field, root, depth + 1)}{described}')
    return "{" + ", ".join(fields) + "}"


def read_json(schema: type[Schema], text: str) -> Schema:
    """Return the first JSON value in `text` that fits `schema`. Raises `MalformedReply`."""
    problem = None
    for candidate in _bracketed(text[:_MAX_CHARACTERS]):
        for value in _interpretations(schema, _decode(candidate)):
            try:
                return schema.model_validate(value)
            except ValidationError as error:
                problem = problem or "; ".join(
                    f"{'.'.join(map(str, each['loc']))}: {each['msg']}"
                    for each in error.errors()[:5]
                )
    raise MalformedReply(problem or "it held no complete JSON object with those fields")


def _bracketed(text: str) -> Iterator[str]:
    """Yield each outermost {…} or […]. One that never closes was cut off, and ends the search."""
    position = 0
    for _ in range(_MAX_CANDIDATES):
        if not (opening := _OPENING.search(text, position)):
            return
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += _NESTING.get(token[0], 0)
            if depth == 0:
                position = token.end()
                yield text[opening.start() : position]
                break
        else:
            return


def _decode(candidate: str) -> object:
    """Return the value of JSON or of a Python literal, or else None."""
    without_last_commas = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", candidate)
    try:
        return json.loads(without_last_commas, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(candidate)  # Single quotes, True and None.
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _interpretations(schema: type[BaseModel], value: object) -> Iterator[object]:
    """Yield the objects that a value may stand for. Models add or omit a level of nesting."""
    fields = json_schema(schema).get("properties", {})
    if isinstance(value, list) and len(fields) == 1:
        yield dict.fromkeys(fields, value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return
    # Where every field has a default, any stray object would otherwise pass.
    if not value or value.keys() & fields.keys():
        yield value
    else:
        yield from (v for v in value.values() if isinstance(v, dict) and v.keys() & fields.keys())
