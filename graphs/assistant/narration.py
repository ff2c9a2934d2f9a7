"""The assistant's steps in plain words."""

import json

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    ToolCall,
    ToolMessage,
)
from langgraph.graph import START

from graphs.assistant.extras import extras_of
from graphs.assistant.specialists import SPECIALISTS, VARIANTS
from graphs.assistant.state import answer_in, open_calls
from graphs.check import narration as check
from graphs.narration import Editable, Narration, Values, Wording
from graphs.sources.passages import tally
from graphs.sources.store import results_in
from graphs.text.phrases import counted, shorten
from graphs.timeline.state_text import without_markup

ARGUMENT_CHARS = 120


def narrations() -> dict[str, Narration]:
    """Return each graph's narration by its name. The assistant's own has the empty name."""
    graphs = [*SPECIALISTS, *VARIANTS]
    steps = {
        START: Wording("Take the question", _asked),
        "condense": Wording("Summarise older messages", "Summarised the thread's older messages."),
        "think": Wording("Answer, or choose a tool", _thought),
        "act": Wording("Run the chosen tools", _ran),
        "check": Wording(check.CHECK.to_do, _thought),
        **{s.name: Wording(f"Hand the question to {s.name}", _handed_back) for s in graphs},
    }
    # Once there is a draft, a new question or result would be answered with the old one.
    own = Narration(steps, [Editable("messages", until=("draft",))])
    return {
        "": own,
        "check": check.NARRATION,
        **{specialist.name: specialist.narration for specialist in graphs},
    }


def _asked(given: Values, result: Values) -> str:
    *earlier, question = result["messages"]
    who = extras_of(question).get("speaker") or "You"
    if said := extras_of(question).get("corrections"):
        how = (
            f"said “{shorten(each, ARGUMENT_CHARS)}”" if each else "made an edit" for each in said
        )
        return f"{who} {', then '.join(how)}, so the question became: {question.text}"
    if any(isinstance(message, RemoveMessage) for message in earlier):
        return f"The question was run again: {question.text}"
    read = sum(isinstance(message, HumanMessage) for message in earlier)
    after = f", after {counted(read, 'earlier message')}" if read else ""
    return f"{who} asked{after}: {question.text}"


def _thought(given: Values, result: Values) -> str:
    if result.get("draft"):
        return f"Wrote a draft: {result['draft']}"
    message = result["messages"][-1]
    if not (isinstance(message, AIMessage) and message.tool_calls):
        return _answered(message)
    names = {specialist.name for specialist in SPECIALISTS}
    plans = (
        f"hand the question to {call['name']}" if call["name"] in names else f"use {_call(call)}"
        for call in message.tool_calls
    )
    return f"Decided to {' and '.join(plans)}."


def _ran(given: Values, result: Values) -> str:
    if not result.get("messages"):
        return "Went on to the next request."
    calls = {call["id"]: call for call in open_calls(given["messages"])}
    return "\n".join(
        f"{_call(calls[message.tool_call_id])} gave no result. {message.text}"
        if message.status == "error"
        else f"Ran {_call(calls[message.tool_call_id])}, which gave: {_outcome(message)}"
        for message in result["messages"]
        if isinstance(message, ToolMessage)
    )


def _outcome(message: ToolMessage) -> str:
    """Return a tool's text, or a count of its passages if the text only introduces them."""
    passages = results_in([message]).passages
    return tally(passages) if passages and message.text.endswith(":") else message.text


def _handed_back(given: Values, result: Values) -> str:
    last = result["messages"][-1]
    for answer in results_in([last]).answers:
        return f"Answered one request: {without_markup(answer['text'])}"
    return _answered(last) if answer_in(last) else f"{last.name} gave no answer. {last.text}"


def _answered(message: AnyMessage) -> str:
    return f"Answered: {without_markup(message.text)}"


def _call(call: ToolCall) -> str:
    arguments = (
        f"{name}: {shorten(json.dumps(value, ensure_ascii=False), ARGUMENT_CHARS)}"
        for name, value in call["args"].items()
    )
    return f"{call['name']}({', '.join(arguments)})"
