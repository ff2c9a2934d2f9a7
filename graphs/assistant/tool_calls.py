"""Prepares the calls that a model asked for, before anyone approves or runs them."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolCall

from graphs.assistant.specialists import SPECIALISTS
from graphs.evidence import Passage
from graphs.sources.citations import cited_numbers, location_of, with_citations, without_citations
from graphs.text.links import is_web_link

_READ_NUMBERS = {"search", "read_source", "calculate", "query_table", "ask_back"}  # as they stand


def prepared(calls: list[ToolCall], passages: Sequence[Passage]) -> list[ToolCall]:
    """Return the tools' calls and then one for each specialist, with all of its questions."""
    names = {specialist.name for specialist in SPECIALISTS}
    handoffs: dict[str, ToolCall] = {}
    for call in (call for call in calls if call["name"] in names):
        first = handoffs.setdefault(call["name"], call)
        questions = (str(c["args"].get("question", "")) for c in calls if c["name"] == call["name"])
        if asked := without_citations(" ".join(dict.fromkeys(questions))).strip():
            handoffs[call["name"]] = {**first, "args": {**first["args"], "question": asked}}
    tools: list[ToolCall] = [
        call
        if call["name"] in _READ_NUMBERS
        else {**call, "args": _with_links(call["args"], passages)}
        for call in calls
        if call["name"] not in names
    ]
    return [*tools, *handoffs.values()]


def _with_links(value: Any, passages: Sequence[Passage]) -> Any:
    """Replace each citation by its source's name and link, since numbers mean nothing to a tool."""

    def links(run: str) -> str:
        named = (_reference(passages[n - 1], value) for n in cited_numbers(run, len(passages)))
        listed = "; ".join(dict.fromkeys(named))
        return f"({listed})" if listed else run

    match value:
        case dict():
            return {key: _with_links(item, passages) for key, item in value.items()}
        case list():
            return [_with_links(item, passages) for item in value]
        case str() if any(map(str.isalpha, value)) and not value.lstrip().startswith(("{", '["')):
            return with_citations(value, links)  # prose, and neither JSON nor a list of numbers
    return value


def _reference(passage: Passage, text: str) -> str:
    name = ", ".join(filter(None, [passage["title"], location_of(passage, innermost=True)]))
    if not is_web_link(link := passage.get("link") or passage["url"]):
        return name
    return link if name in text else f"{name}: {link}"
