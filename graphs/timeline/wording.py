"""A graph's state in plain words, whatever its keys."""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage

from graphs.citations.numbering import title_of

_FIRST = ("messages", "queries", "gap", "found", "draft", "answer", "question", "passages")


def is_passage(value: Any) -> bool:
    return isinstance(value, dict) and {"title", "url", "text", "origin"} <= value.keys()


def in_brief(values: Mapping[str, Any], limit: int = 200) -> str:
    """One line, with what tells most first."""
    line = " · ".join(_brief(key, value) for key, value in _filled(values))
    line = " ".join(line.split()) or "nothing"
    return line if len(line) <= limit else line[: limit - 1] + "…"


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
    keys = [*(key for key in _FIRST if key in values), *(k for k in values if k not in _FIRST)]
    return [(key, values[key]) for key in keys if values[key]]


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
    if isinstance(value, dict):
        return "".join(f"{indent}{key}:{_full(part, depth + 1)}" for key, part in _filled(value))
    if isinstance(value, list | tuple):
        return "".join(f"{indent}-{_full(part, depth + 1)}" for part in value)
    return f" {value}"
