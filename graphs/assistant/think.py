"""The `think` node: the model answers, or asks for tools."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.runtime import Runtime

from graphs.assistant.answer import finished, last_message
from graphs.assistant.corrections import original_id
from graphs.assistant.drafts import has_sources, needs_check
from graphs.assistant.evidence import citable, has_images, with_matches
from graphs.assistant.exports import only_sends_last
from graphs.assistant.extras import extras_of
from graphs.assistant.handoff import as_tool
from graphs.assistant.prompts import prompt
from graphs.assistant.specialists import default_specialist, specialists
from graphs.assistant.state import State, this_turn
from graphs.assistant.tool_calls import prepared
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Drafting, Reflecting, Writing, emit
from graphs.models import ModelError
from graphs.nesting import Update
from graphs.offline import triage
from graphs.offline.quotes import quote_best
from graphs.offline.shortcuts import (
    conclude,
    export_request,
    memory_change,
    recognised,
    request,
    shortcut,
)
from graphs.plugins.registry import all_plugins
from graphs.sources.memory import DIGEST_FACTS, Fact, digest, facts_for
from graphs.sources.search import coverage
from graphs.sources.store import results_in
from graphs.tools.arithmetic import is_expression
from graphs.tools.arithmetic.in_text import OPENING, WorkedOut, work_out

_ONE_STEP = ("add", "subtract", "multiply", "divide")

Step = AIMessage | Answer | WorkedOut | None
"""Tool calls, an answer, a draft to check, or nothing to add to the answers that the turn holds."""


async def think(state: State, runtime: Runtime[Context]) -> Update:
    messages, context = state["messages"], runtime.context
    asked = stored = this_turn(messages)[0]
    is_first = asked is messages[-1]
    call = requested(asked) if is_first else None
    if is_first and not call:
        asked = await with_matches(messages, context)
        messages = [*messages[:-1], asked]
    step = call or await _next_step(messages, runtime)
    if is_first and (notes := await _retract(asked, step, context)):
        extras = extras_of(asked) | {"notes": [*results_in([asked]).notes, *notes]}
        asked = asked.model_copy(update={"additional_kwargs": extras})
        if isinstance(step, Answer):
            step = step.model_copy(update={"notes": [*step.notes, *notes]})
    changed = [] if asked is stored else [asked]
    if isinstance(step, WorkedOut):
        draft = {"draft": step.text, "sums": step.calculations}
        return draft | ({"messages": changed} if changed else {})
    if not isinstance(step, AIMessage):
        ending = partial(last_message, step, messages, context)
        step = ending() if is_first else await asyncio.to_thread(ending)  # a tool may want a file
    # A turn that was stopped during its check has left its draft behind.
    cleared = {"draft": "", "verdicts": {}} if state.get("draft") else {}
    return {"messages": [*changed, step], **cleared}


async def _retract(asked: AnyMessage, step: Step, context: Context) -> list[str]:
    """Have each plugin that a corrected question no longer goes to undo its work for it."""
    if (original := original_id(str(asked.id))) == asked.id:
        return []
    called = {call["name"] for call in step.tool_calls} if isinstance(step, AIMessage) else set()
    return [
        note
        for plugin in all_plugins()
        if plugin.retract and called.isdisjoint(each.name for each in plugin.specialists)
        for note in await plugin.retract(original, context)
    ]


def requested(question: AnyMessage) -> AIMessage | None:
    """Return the tool call that needs no model to choose it: a handoff, a sum or a file."""
    text = question.text.strip()
    if chosen := extras_of(question).get("handoff"):
        return request(chosen["name"], {"question": text, **chosen.get("args", {})})
    return (
        request("calculate", {"expression": text}) if is_expression(text) else export_request(text)
    )


async def _next_step(messages: Sequence[AnyMessage], runtime: Runtime[Context]) -> Step:
    turn, context = this_turn(messages), runtime.context
    if only_sends_last(turn) or (len(turn) > 1 and "shortcut" in extras_of(turn[1])):
        return conclude(turn)
    if _only_asks_back(turn):
        return None
    facts = await facts_for(runtime)
    if not context.profile.is_capable:
        return await _offline_step(messages, facts, context)
    tools = tools_for_turn(messages, facts, context)
    return await _call_model(messages, facts, tools, context, await coverage(context))


async def _offline_step(
    messages: Sequence[AnyMessage], facts: list[Fact], context: Context
) -> Step:
    """Take the step without a capable model. A small one calls only tools that are named."""
    turn, default = this_turn(messages), default_specialist(context.settings)
    tools = triage.tools_named(turn[0].text, context)
    if len(turn) == 1:
        offered = list(specialists(context.settings).values())
        if step := shortcut(messages, facts, offered, default, context):
            return step
        if not tools:
            memories = digest(facts, turn[0].text)
            asked = prompt(messages, context, memories, triage.INSTRUCTIONS, with_tool_calls=False)
            return await triage.triage(messages, asked, default, context)
    return await _call_model(messages, facts, tools, context)


def _only_asks_back(turn: Sequence[AnyMessage]) -> bool:
    is_alone = len(turn) > 2 and isinstance(turn[-2], AIMessage)
    return is_alone and turn[-1].name == "ask_back" and bool(results_in(turn[-1:]).answers)


async def _call_model(
    messages: Sequence[AnyMessage],
    facts: list[Fact],
    tools: Sequence[Any],
    context: Context,
    reach: str = "",
) -> Step:
    """Return the model's tool calls or its answer. One from sources is a draft, to be checked."""
    turn = this_turn(messages)
    found = results_in(turn[1:]).passages or results_in(turn).matches
    # What rests on sources is not shown before it is checked.
    is_held = has_sources(messages, context)
    if found:
        emit(Reflecting())
    try:
        said = await context.models.chat(
            prompt(messages, context, digest(facts, turn[0].text), reach=reach),
            tools=tools,
            on_text=lambda text: emit(
                Writing() if is_held or OPENING in text else Drafting(text=text)
            ),
        )
    except ModelError as error:
        text, offered = turn[0].text, specialists(context.settings).values()
        if len(turn) == 1 and (call := memory_change(text) or recognised(text, offered)):
            return call
        if not found:
            raise
        quoted = await quote_best(context.library, text, found)
        notes = [*quoted.notes, str(error)]
        return quoted.model_copy(update={"notes": notes, "question": text, "retryable": True})
    return await _read_reply(said, messages, facts, context)


async def _read_reply(
    said: AIMessage, messages: Sequence[AnyMessage], facts: list[Fact], context: Context
) -> Step:
    turn = this_turn(messages)
    if said.tool_calls:
        calls = prepared(said.tool_calls, await asyncio.to_thread(citable, messages, context))
        # Our own id: a server that repeats its ids would overwrite earlier messages.
        return said.model_copy(update={"tool_calls": calls, "id": str(uuid4())})
    if said.text.strip():
        worked = work_out(said.text, context.settings)
        if worked.failed and not any(message.name == "calculate" for message in turn):
            return _calculating(worked.failed[0])
        if needs_check(worked.text, messages, facts, context):
            return worked
        return finished(
            Answer(text=worked.text, calculations=worked.calculations), messages, context
        )
    if results_in(turn).answers:
        return None
    if results_in(turn).calculations:
        return conclude(turn)
    raise Failure("The model sent back an empty reply. Try again, or put the question another way.")


def _calculating(expression: str) -> AIMessage:
    """Return the call whose result tells the model why a sum in its reply has no value."""
    call = request("calculate", {"expression": expression})
    return call.model_copy(update={"additional_kwargs": {}})  # no shortcut: the model goes on


def tools_for_turn(
    messages: Sequence[AnyMessage], facts: list[Fact], context: Context
) -> list[Any]:
    """Return the tools that a capable model is told about: those that could be of use."""
    useful = {
        "read_channel": context.channels is not None,
        "list_documents": context.settings.has_sources,
        "look_at_image": has_images(messages),
        "query_table": any(file["layout"] for file in results_in(messages).files),
        "summarise_column": False,  # SQL does the same; this one is for the documented wording
        # `calculate` does the work of these, and each costs tokens in every call.
        **{name: name in context.settings.approve_tools for name in _ONE_STEP},
        "ask_back": context.is_attended,
        "recall": len(facts) > DIGEST_FACTS,
    }
    return [
        *(tool for tool in context.tools if useful.get(tool.name, True)),
        *map(as_tool, specialists(context.settings).values()),
    ]
