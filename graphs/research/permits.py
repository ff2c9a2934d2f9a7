"""The step before a round that needs a person's approval, or other words for the web."""

from collections.abc import Awaitable, Callable

from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Send

from graphs.context import Context
from graphs.research.search import searches
from graphs.research.state import State, Update, adding
from graphs.sources.approval import Round, ask_permit, permit_if_free
from graphs.sources.store import ToolResult

Route = str | list[Send]


def by_permit(router: Callable[[State], Route]) -> Callable[[State], Awaitable[Route]]:
    """Return a router that sends a round which may not start as it stands to `permit` first."""

    async def route(state: State) -> Route:
        if isinstance(step := router(state), str):
            return step
        runtime: Runtime[Context] | None = get_runtime(Context)
        if runtime is None:  # a person is editing the state, so its queries are their own
            return "permit" if state.get("asks_first") else step
        free = await permit_if_free(_round(state), runtime.context.with_permit(state.get("permit")))
        return "permit" if free is None else searches({**state, "permit": free.stored()})

    route.__name__ = router.__name__
    return route


async def permit(state: State, runtime: Runtime[Context]) -> Update:
    """Ask for what the round needs. If that is refused, none of it runs."""
    ruling = await ask_permit(_round(state), runtime.context.with_permit(state.get("permit")))
    if not ruling.refusal:
        return {"permit": ruling.permit.stored(), "queries": ruling.queries}
    nothing: Update = {key: [] for key in ("queries", "links", "openings", "channels")}
    return nothing | adding(state, ToolResult(notes=[ruling.refusal]))


def _round(state: State) -> Round:
    return Round(
        state["queries"],
        "documents" if state.get("within") else state["scope"],
        [*state["links"], *(each["address"] for each in state["openings"])],
        [each["name"] for each in state["channels"]],
    )
