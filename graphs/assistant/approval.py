"""What a tool call needs before it runs: a person's approval, and a permit for the web."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from graphs.assistant.state import is_by, this_turn
from graphs.context import Context, Permit
from graphs.events import Decision, Pause, ask_person
from graphs.sources.approval import TOOLS
from graphs.sources.store import results_in
from graphs.sources.web_guard import clear, reaches_web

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
    """Return True if APPROVE_TOOLS names the tool, or its metadata has `needs_approval`.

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


def corrected(messages: list[AnyMessage], verdict: Approval) -> list[AIMessage]:
    """Return the model's request with a person's edits, so that the thread shows what ran."""
    if not verdict.edited_by:
        return []
    request = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    calls = [verdict.call if c["id"] == verdict.call["id"] else c for c in request.tool_calls]
    return [request.model_copy(update={"tool_calls": calls})]


async def permit_for(
    calls: Sequence[ToolCall],
    messages: Sequence[AnyMessage],
    context: Context,
    approval: Decision | None = None,
) -> Permit:
    """Return the permit for calls that need no approval, or that have `approval`. It may pause."""
    permit = Permit.model_validate([{}, *results_in(this_turn(messages)).permits][-1])
    # Each call is approved by itself, so an earlier approval does not carry over.
    permit = permit.model_copy(update={"tools": tuple(call["name"] for call in calls if approval)})
    searches = [
        (query, scope)
        for call in calls
        if call["name"] == "search" and isinstance(query := call["args"].get("query"), str)
        if not any(call["args"].get(limit) for limit in ("within", "since", "until"))
        if await reaches_web(scope := call["args"].get("scope", "all"), context)
    ]
    queries = [query for query, _ in searches]
    widest = "web" if any(scope == "web" for _, scope in searches) else "all"
    return await clear(
        queries, widest, context.with_permit(permit), after=approval, may_ask=not approval
    )


def permitted(call: ToolCall, permit: Permit) -> ToolCall:
    """Return the call with the permit, in place of any that the model wrote."""
    return {**call, "args": {**call["args"], "permit": permit}} if call["name"] in TOOLS else call


def noted(result: ToolMessage, permit: Permit) -> ToolMessage:
    """Return a search's result with its permit, so that the turn's next step knows it."""
    if result.name != "search" or not (permit.web or permit.is_web_refused):
        return result
    artifact = {**(result.artifact or {}), "permits": [permit.stored()]}
    return result.model_copy(update={"artifact": artifact})
