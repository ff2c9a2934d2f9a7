"""Gets the permit for a step's tool calls, and carries it from one step of a turn to the next."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, ToolCall, ToolMessage

from graphs.assistant.state import this_turn
from graphs.context import Context, Permit
from graphs.events import Decision
from graphs.sources.approval import TOOLS
from graphs.sources.store import results_in
from graphs.sources.web_guard import clear, reaches_web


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
