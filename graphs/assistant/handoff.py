"""The nodes that hand a question to a specialist and pass its answer on unchanged."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Protocol

from langchain_core.messages import AIMessage, AnyMessage, ToolCall
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.runtime import Runtime
from pydantic import BaseModel, ValidationError

from graphs.assistant.answer import last_message
from graphs.assistant.approval import Approval, corrected, needs_approval, review
from graphs.assistant.corrections import original_id
from graphs.assistant.extras import extras_of
from graphs.assistant.prompts import as_text
from graphs.assistant.specialists import SPECIALISTS, node_for, specialists
from graphs.assistant.state import State, open_calls, this_turn, tool_result, whole_question
from graphs.check.finish import finish
from graphs.context import Context
from graphs.events import Answer
from graphs.nesting import Subgraph, Update, call, values_under_way
from graphs.sources.citations import without_citations
from graphs.sources.store import EvidenceStore, ToolResult, bounded, results_in
from graphs.specialist import Specialist
from graphs.timeline.fields import reworded

ANSWERED = "This is posted above your reply, so answer only the rest of the message:\n"
_NEED_NO_WORDS = {"remember", "forget", "send_as_file"}  # a note or a file shows what they did


class Node(Protocol):
    async def __call__(self, state: State, runtime: Runtime[Context]) -> Update: ...


def as_tool(specialist: Specialist) -> dict[str, Any]:
    """Return the tool by which the model calls a specialist. It is shared, so do not change it."""
    return _tool_schema(specialist.name, specialist.description, specialist.arguments)


@cache
def _tool_schema(name: str, description: str, arguments: type[BaseModel]) -> dict[str, Any]:
    tool = convert_to_openai_tool(arguments)
    tool["function"].update(name=name, description=description)
    return tool


def handoff(specialist: Specialist, subgraphs: Mapping[str, Subgraph]) -> Node:
    subgraph = subgraphs[specialist.name]  # LangGraph finds a node's subgraph among its variables
    form = as_tool(specialist)["function"]["parameters"]

    async def node(state: State, runtime: Runtime[Context]) -> Update:
        messages, turn = state["messages"], this_turn(state["messages"])
        request = open_calls(messages)[0]
        if request["name"] not in specialists(runtime.context.settings):
            problem = f"The {specialist.name} is switched off here."
            return {"messages": [tool_result(request, problem, failed=True)]}
        # A stored run may stand in a specialist's node with a question that its variant takes.
        chosen = node_for(request["name"], turn[0])
        graph = subgraph if chosen == specialist.name else subgraphs[chosen]
        verdict = Approval(request)
        if needs_approval(request, turn[0], runtime.context):
            verdict = await _review(request, form, graph, runtime.context)
        proposed, request = request["args"].get("question", ""), verdict.call
        if verdict.refusal:
            return {"messages": [tool_result(request, verdict.refusal, failed=True)]}
        at_card = _as_edited(turn, proposed, request["args"].get("question", ""), verdict.edited_by)
        try:
            arguments = specialist.arguments.model_validate(request["args"])
        except ValidationError:  # a model's slip in an option is not worth another call
            arguments = specialist.arguments.model_validate({"question": turn[0].text})

        brief = {
            **specialist.defaults,
            **extras_of(turn[0]).get("handoff", {}).get("brief", {}),
            **arguments.model_dump(mode="json", exclude_none=True),
            "asked": whole_question(at_card or messages),
            "conversation": as_text(messages[: len(messages) - len(turn)], runtime.context),
            **EvidenceStore.from_messages(messages).as_brief(),
            "has_new_files": any(not file.get("earlier") for file in results_in(turn[:1]).files),
            "question_id": original_id(str(turn[0].id)),
            "is_corrected": original_id(str(turn[0].id)) != turn[0].id,
            "seen": bounded(results_in(messages).seen),
        }
        report = await call(graph, brief)

        answer = Answer.model_validate(report["answer"])
        found = ToolResult(
            passages=report.get("evidence", []),
            seen=report.get("newly_seen", []),
            files=report.get("made_files", []),
        )
        inside = _as_edited(turn, brief["question"], answer.question, runtime.context.asker.name)
        edits = [*corrected(messages, verdict), *(inside or at_card)]
        if _has_other_requests(turn) and not runtime.context.is_stopped:
            held = replace(found, answers=[answer.stored()])
            return {
                "messages": [
                    *edits,
                    tool_result(request, ANSWERED + without_citations(answer.text), held),
                ]
            }

        before = results_in(turn)
        noted = answer.model_copy(update={"notes": [*before.notes, *answer.notes]})
        last = await asyncio.to_thread(
            last_message, finish(noted, before), messages, runtime.context
        )
        tables = (f"It can be queried as {file['name']}: {file['layout']}" for file in found.files)
        done = tool_result(request, " ".join(["Done. Its answer follows.", *tables]), found)
        return {"messages": [*edits, done, last]}

    return node


async def _review(
    request: ToolCall, form: dict[str, Any], graph: Subgraph, context: Context
) -> Approval:
    """Ask for approval. A fork from inside the specialist shows the question that runs there."""
    shown = request
    if running := (await values_under_way(graph)).get("question"):
        shown = {**request, "args": {**request["args"], "question": running}}
    verdict = review(shown, form, context, repeatable=True)
    return verdict if verdict.edited_by else replace(verdict, call=request)


def _has_other_requests(turn: Sequence[AnyMessage]) -> bool:
    """Return True if another call of this request is still to run, or to be answered from."""
    calls = next(m for m in reversed(turn) if isinstance(m, AIMessage)).tool_calls
    settled = _NEED_NO_WORDS | {specialist.name for specialist in SPECIALISTS}
    return len(open_calls(turn)) > 1 or any(call["name"] not in settled for call in calls)


def _as_edited(turn: Sequence[AnyMessage], before: str, after: str, by: str) -> list[AnyMessage]:
    """Return the thread's question reworded, if a person changed the specialist's.

    A message that asked for more than this keeps its words, or the rest would be lost.
    """
    if str(after).strip() in ("", str(before).strip()) or _has_other_requests(turn):
        return []
    return [reworded(turn[0], after, by)]
