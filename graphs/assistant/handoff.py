"""The nodes that hand a question to a specialist and pass its answer on unchanged."""

from functools import cache
from typing import Any, Protocol
from uuid import uuid4

from langchain_core.messages import AnyMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.runtime import Runtime
from pydantic import BaseModel, ValidationError

from graphs.assistant.approval import Verdict, corrected, needs_approval, result, review
from graphs.assistant.correcting import original_id
from graphs.assistant.evidence import cited_in, evidence_in, file_names
from graphs.assistant.extras import extras_of
from graphs.assistant.prompts import as_text
from graphs.assistant.specialists import specialists
from graphs.assistant.state import State, gathered, open_calls, reply, this_turn
from graphs.context import Context
from graphs.events import Answer
from graphs.nesting import Nest, call
from graphs.specialist import Specialist
from graphs.timeline.editing import reworded
from graphs.watches.seen import bounded


class Node(Protocol):
    async def __call__(self, state: State, runtime: Runtime[Context]) -> dict[str, Any]: ...


def as_tool(specialist: Specialist) -> dict[str, Any]:
    """How the model sees a specialist. It is built once and shared, so do not change it."""
    return _tool_schema(specialist.name, specialist.description, specialist.arguments)


@cache
def _tool_schema(name: str, description: str, arguments: type[BaseModel]) -> dict[str, Any]:
    tool = convert_to_openai_tool(arguments)
    tool["function"].update(name=name, description=description)
    return tool


def handoff(specialist: Specialist, nest: Nest) -> Node:
    subgraph = nest(specialist.name, specialist.build(nest))
    form = as_tool(specialist)["function"]["parameters"]

    async def node(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
        messages, turn = state["messages"], this_turn(state["messages"])
        request = open_calls(messages)[0]
        if specialist.name not in specialists(runtime.context.settings):
            problem = f"The {specialist.name} is switched off here."
            return {"messages": [result(request, problem, failed=True)]}
        verdict = Verdict(request)
        if needs_approval(request, turn[0], runtime.context):
            verdict = review(request, form, runtime.context, repeatable=True)
        request = verdict.call
        if verdict.refusal:
            return {"messages": [result(request, verdict.refusal, failed=True)]}
        try:
            arguments = specialist.arguments.model_validate(request["args"])
        except ValidationError:  # a model's slip in an option is not worth another call
            arguments = specialist.arguments.model_validate({"question": turn[0].text})

        brief = {
            **extras_of(turn[0]).get("handoff", {}).get("brief", {}),
            **arguments.model_dump(mode="json", exclude_none=True),
            "conversation": as_text(messages[: len(messages) - len(turn)], runtime.context),
            "known": evidence_in(messages),
            "cited": cited_in(messages),
            "files": file_names(messages),
            "question_id": original_id(str(turn[0].id)),
            "is_corrected": original_id(str(turn[0].id)) != turn[0].id,
            "seen": bounded(gathered(messages, "seen")),
        }
        report = await call(subgraph, brief)

        answer = Answer.model_validate(report["answer"])
        sums = [*gathered(turn, "calculations"), *answer.calculations]
        notes = [*gathered(turn, "notes"), *answer.notes]
        found = {"passages": report.get("evidence", []), "seen": report.get("newly_seen", [])}
        return {
            "messages": [
                *corrected(messages, verdict),
                *_as_edited(turn[0], brief["question"], answer, runtime.context),
                result(request, "Done. Its answer follows.", found),
                reply(
                    answer.model_copy(update={"calculations": sums, "notes": notes}), str(uuid4())
                ),
            ]
        }

    return node


def _as_edited(
    question: AnyMessage, briefed: str, answer: Answer, context: Context
) -> list[AnyMessage]:
    """If a person changed the question inside the specialist, the thread must say so too."""
    if answer.question in ("", briefed.strip()):
        return []
    return [reworded(question, answer.question, context.asker.name)]
