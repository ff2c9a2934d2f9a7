"""The `think` node: the model answers, or asks for tools."""

import asyncio
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, ToolCall
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime

from graphs.assistant.answer import finished, is_sourced
from graphs.assistant.correcting import original_id
from graphs.assistant.evidence import has_images
from graphs.assistant.exports import export_request, only_sends_last, with_files
from graphs.assistant.extras import extras_of
from graphs.assistant.handoff import as_tool
from graphs.assistant.prompts import prompt
from graphs.assistant.specialists import SPECIALISTS, default_specialist, specialists
from graphs.assistant.state import State, reply, this_turn
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Drafting, Writing, emit
from graphs.models import ModelError
from graphs.offline import triage
from graphs.offline.quotes import quote_best
from graphs.offline.shortcuts import conclude, memory_change, recognised, request, shortcut
from graphs.plugins.registry import all_plugins
from graphs.sources.finding import coverage
from graphs.sources.memory import DIGEST_FACTS, Fact, Memory, digest
from graphs.sources.store import cited_lately, results_in
from graphs.sources.words import terms
from graphs.tools.arithmetic import is_expression


async def think(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    messages, context = state["messages"], runtime.context
    turn = this_turn(messages)
    step = await _next_step(messages, runtime)
    if isinstance(step, Answer):
        step = await asyncio.to_thread(with_files, step, messages, context)
    noted = []
    if len(turn) == 1 and (notes := await _retract(turn[0], step, context)):
        extras = extras_of(turn[0]) | {"notes": [*results_in(turn).notes, *notes]}
        noted = [turn[0].model_copy(update={"additional_kwargs": extras})]
        if isinstance(step, Answer):
            step = step.model_copy(update={"notes": [*step.notes, *notes]})
    if isinstance(step, str):
        return {"draft": step} | ({"messages": noted} if noted else {})
    message = reply(step, str(uuid4())) if isinstance(step, Answer) else step
    # A turn that was stopped during its check has left its draft behind.
    cleared = {"draft": "", "verdicts": {}} if state.get("draft") else {}
    return {"messages": [*noted, message], **cleared}


async def _retract(
    asked: AnyMessage, step: AIMessage | Answer | str, context: Context
) -> list[str]:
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


async def _next_step(
    messages: Sequence[AnyMessage], runtime: Runtime[Context]
) -> AIMessage | Answer | str:
    turn, context = this_turn(messages), runtime.context
    if only_sends_last(turn) or (len(turn) > 1 and "shortcut" in extras_of(turn[1])):
        return conclude(turn)
    if len(turn) == 1 and (call := requested(turn[0])):
        return call
    facts = await Memory(runtime.store, context.place).facts() if runtime.store else []
    if len(turn) == 1 and not context.profile.is_capable:
        offered, default = specialists(context.settings), default_specialist(context.settings)
        if step := shortcut(messages, facts, list(offered.values()), default, context):
            return step
    return await call_model(messages, facts, context)


async def call_model(
    messages: Sequence[AnyMessage], facts: list[Fact], context: Context
) -> AIMessage | Answer | str:
    """Return the model's tool calls or its answer. One from sources is a draft, to be checked."""
    turn = this_turn(messages)
    memories = digest(facts, turn[0].text)
    if context.profile.is_small and len(turn) == 1 and not _names_a_tool(turn[0].text, context):
        asked = prompt(messages, context, memories, triage.INSTRUCTIONS, with_tool_calls=False)
        return await triage.triage(messages, asked, default_specialist(context.settings), context)
    reach = "" if context.profile.is_small else await coverage(context)
    # What rests on sources is not shown before it is checked.
    has_sources = bool(results_in(turn).passages)
    try:
        said = await context.models.chat(
            prompt(messages, context, f"{reach}\n{memories}"),
            tools=tools_for_turn(messages, facts, context),
            on_text=lambda text: emit(Writing() if has_sources else Drafting(text=text)),
        )
    except ModelError as error:
        text, offered = turn[0].text, specialists(context.settings).values()
        if len(turn) == 1 and (call := memory_change(text) or recognised(text, offered)):
            return call
        if not (found := results_in(turn[1:]).passages):
            raise
        quoted = await quote_best(context.library, text, found)
        notes = [*quoted.notes, str(error)]
        return quoted.model_copy(update={"notes": notes, "question": text, "retryable": True})

    if said.tool_calls:
        calls = one_handoff(said.tool_calls)
        # Our own id: a server that repeats its ids would overwrite earlier messages.
        return said.model_copy(update={"tool_calls": calls, "id": str(uuid4())})
    if said.text.strip():
        has_evidence = bool(results_in(messages).passages or cited_lately(messages))
        if has_evidence and await asyncio.to_thread(is_sourced, said.text, messages, context):
            return str(said.text)
        return finished(Answer(text=said.text), messages, context)
    if results_in(turn).calculations:
        return conclude(turn)
    raise Failure("The model sent back an empty reply. Try again, or put the question another way.")


def tools_for_turn(
    messages: Sequence[AnyMessage], facts: list[Fact], context: Context
) -> list[Any]:
    """The tools that the model is told about: those that could be of use."""
    if context.profile.is_small and (named := _names_a_tool(this_turn(messages)[0].text, context)):
        return named
    useful = {
        "read_source": not context.profile.is_small,
        "read_channel": context.channels is not None and not context.profile.is_small,
        "look_at_image": has_images(messages),
        "query_table": any(file["layout"] for file in results_in(messages).files),
        "summarise_column": False,  # SQL does the same; this one is for the documented wording
        "recall": len(facts) > DIGEST_FACTS,
    }
    return [
        *(tool for tool in context.tools if useful.get(tool.name, True)),
        *map(as_tool, specialists(context.settings).values()),
    ]


def _names_a_tool(question: str, context: Context) -> list[BaseTool]:
    """Each tool costs a small model seconds of reading, so it gets those that are asked for."""
    words = set(terms(question))
    return [
        tool
        for tool in context.tools
        if tool.metadata and words.issuperset(terms(tool.name.replace("_", " ")))
    ]


def one_handoff(calls: list[ToolCall]) -> list[ToolCall]:
    """A specialist's answer ends the turn, so it goes last and gets all its questions at once."""
    names = {specialist.name for specialist in SPECIALISTS}
    handoffs = [call for call in calls if call["name"] in names]
    if not handoffs:
        return calls
    first = handoffs[0]
    questions = (str(c["args"].get("question", "")) for c in handoffs if c["name"] == first["name"])
    if asked := " ".join(dict.fromkeys(questions)).strip():
        first = {**first, "args": {**first["args"], "question": asked}}
    return [*(call for call in calls if call["name"] not in names), first]
