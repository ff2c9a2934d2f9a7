"""Asking a person before a tool runs."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from graphs.assistant.state import is_by
from graphs.context import Context
from graphs.events import Decision, Pause, ask_person
from graphs.sources.store import ToolResult

MAY_HAVE_RUN = (
    "This was approved before, but I was interrupted and cannot tell whether it ran. "
    "Check before you approve it again."
)


@dataclass(frozen=True)
class Approval:
    call: ToolCall  # with a person's edits
    refusal: str = ""
    edited_by: str = ""
    decision: Decision | None = None  # the approval


def needs_approval(call: ToolCall, question: AnyMessage, context: Context) -> bool:
    """Whether it is named in APPROVE_TOOLS, or its tool has `needs_approval` in its metadata.

    That is a bool, or a function of the arguments and the person's question.
    """
    if call["name"] in context.settings.approve_tools:
        return True
    tool = next((tool for tool in context.tools if tool.name == call["name"]), None)
    rule = (tool.metadata or {}).get("needs_approval") if tool else False
    # A question is good for one run: in a replay it is old, and may be someone else's.
    is_theirs = is_by(question, context.asker)
    request = question.text if is_theirs and not context.repeats_work else ""
    return bool(rule(call["args"], request) if callable(rule) else rule)


def review(call: ToolCall, form: dict[str, Any], context: Context, *, repeatable: bool) -> Approval:
    """Pause for approval. Unless `repeatable`, one approval is good for one try."""
    verdict, warning = Approval(call), ""
    while True:
        decision = ask_person(
            Pause(
                kind="approval",
                title=f"Run {call['name']}?",
                text=warning,
                arguments=verdict.call["args"],
                form=form,
            )
        )
        who = decision.by or "the person"
        if decision.choice not in ("approve", "edit"):
            outcome = "It may have run once, and was not repeated" if warning else "Not run"
            reason = f" Reason: {decision.reason}" if decision.reason else ""
            return Approval(call, refusal=f"{outcome}: rejected by {who}.{reason}")
        if decision.choice == "edit":
            verdict = Approval({**call, "args": decision.arguments}, edited_by=who)
        if repeatable or decision.ticket == context.ticket:
            return replace(verdict, decision=decision)
        warning = MAY_HAVE_RUN


def result(call: ToolCall, text: str, artifact: Any = None, *, failed: bool = False) -> ToolMessage:
    return ToolMessage(
        text,
        id=str(uuid4()),
        name=call["name"],
        tool_call_id=call["id"],
        artifact=artifact.stored() if isinstance(artifact, ToolResult) else artifact,
        status="error" if failed else "success",
    )


def corrected(messages: list[AnyMessage], verdict: Approval) -> list[AIMessage]:
    """The request as edited, to replace the original, so that the record shows what ran."""
    if not verdict.edited_by:
        return []
    request = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    calls = [verdict.call if c["id"] == verdict.call["id"] else c for c in request.tool_calls]
    return [request.model_copy(update={"tool_calls": calls})]
