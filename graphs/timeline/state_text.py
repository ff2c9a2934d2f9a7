"""A graph's state in plain words, whatever its keys."""

import json
import re
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage

from graphs.evidence import is_passage
from graphs.sources.citations import title_of
from graphs.text.phrases import shorten
from graphs.text.rows import row_cells

MOST_LISTED = 8
_BOLD = re.compile(r"\*\*(\S(?:[^*\n]*\S)?)\*\*")


def holds_passages(value: Any) -> bool:
    return _count_passages(value) > 0


def in_brief(values: Mapping[str, Any], limit: int = 200) -> str:
    """Return a state or an update on one line."""
    line = " · ".join(_brief(key, value) for key, value in _filled(values))
    return shorten(" ".join(line.split()) or "nothing", limit)


def without_markup(markdown: str) -> str:
    """Remove the stars of bold text and the frames of tables, since History shows plain text."""
    lines = []
    for line in _BOLD.sub(r"\1", markdown).splitlines():
        if not line.startswith("|"):
            lines.append(line)
        elif line.strip("|-: "):  # not the rule under the header
            lines.append(" · ".join(row_cells(line)))
    return "\n".join(lines)


def written(value: Any) -> str:
    """Return a field's value on one line."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return " ".join(text.split())


def listed(values: Mapping[str, Any], form: Mapping[str, Any]) -> str:
    """Return a form's first few values under their titles, one a line."""
    titles = {name: each.get("title", name) for name, each in form.get("properties", {}).items()}
    lines = [shorten(f"{titles.get(name, name)}: {written(v)}", 200) for name, v in values.items()]
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return "\n".join([*lines[:MOST_LISTED], *more])


def in_full(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{key}:{_full(value, 1)}" for key, value in _filled(values)) or "nothing"


def said(message: BaseMessage) -> str:
    if isinstance(message, RemoveMessage):
        return "(an earlier message removed)"
    if isinstance(message, AIMessage) and message.tool_calls:
        calls = (
            f"{call['name']}({json.dumps(call['args'], ensure_ascii=False)})"
            for call in message.tool_calls
        )
        return " ".join([message.text, *calls]).strip()
    return str(message.text)


def speaker(message: BaseMessage) -> str:
    if isinstance(message, HumanMessage):
        return str(message.additional_kwargs.get("speaker", "Person"))
    return "Footnote" if isinstance(message, AIMessage) else message.name or message.type


def _filled(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in values.items() if value]


def _brief(key: str, value: Any) -> str:
    match value:
        case [*_, BaseMessage() as last]:
            return said(last)
        case [str(), *_]:
            return f"{key}: {'; '.join(map(str, value))}"
        case {"text": str(text)}:
            return f"{key}: {text}"
        case list():
            return f"{key}: {len(value)}"
        case dict():
            passages = _count_passages(value)
            return f"{key}: {passages} passages" if passages else f"{key}: {', '.join(value)}"
    return f"{key}: {value}"


def _count_passages(value: Any) -> int:
    if is_passage(value):
        return 1
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sum(map(_count_passages, parts))


def _full(value: Any, depth: int) -> str:
    indent = "\n" + "  " * depth
    if is_passage(value):
        return f" {title_of(value)} ({value['url']}): {value['text']}"
    if isinstance(value, BaseMessage):
        artifact = getattr(value, "artifact", None)
        details = _full(artifact, depth) if isinstance(artifact, dict) else ""
        return f" {speaker(value)}: {said(value)}{details}"
    if isinstance(value, dict) and value.keys() == {"name", "content"}:  # an `Attachment`
        return f" {value['name']} (a file)"
    if isinstance(value, dict):
        return "".join(f"{indent}{key}:{_full(part, depth + 1)}" for key, part in _filled(value))
    if isinstance(value, list | tuple):
        return "".join(f"{indent}-{_full(part, depth + 1)}" for part in value)
    return f" {value}"
