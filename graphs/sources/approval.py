"""Gets approval for a round of searching and reading, in a graph that does that without tools.

`APPROVE_TOOLS` names actions, so a round asks for the tools whose work it does. Its queries then
pass the guard on the web.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphs.context import Context, Permit
from graphs.events import Pause, ask_person
from graphs.sources.passages import FILE
from graphs.sources.web_guard import clear, queries_form, without_asking

TOOLS = ("search", "read_source", "read_channel")


@dataclass(frozen=True)
class Round:
    """What a graph is about to search for and read."""

    queries: Sequence[str] = ()
    scope: str = "all"
    addresses: Sequence[str] = ()  # of the files, links and documents to open
    channels: Sequence[str] = ()  # by name


class Clearance(NamedTuple):
    """What may be done of a round."""

    permit: Permit
    queries: list[str]  # with a person's edits
    refusal: str = ""  # for the reader; none of the round may then run


async def permit_if_free(planned: Round, context: Context) -> Permit | None:
    """Return the round's permit, or None if a person or a model must be asked for it."""
    if _to_approve(planned, context):
        return None
    return await without_asking(planned.queries, planned.scope, context)


async def ask_permit(planned: Round, context: Context) -> Clearance:
    """Return what may be done of the round. It may pause, so do nothing costly before it."""
    queries, decision = list(planned.queries), None
    if wanted := _to_approve(planned, context):
        decision = ask_person(_card(wanted))
        if decision.choice not in ("approve", "edit"):
            refusal = f"I did not run {' or '.join(wanted)}: it was not approved."
            return Clearance(context.permit, [], refusal)
        if decision.choice == "edit":
            queries = list(decision.arguments.get("queries", queries))
        context = context.with_permit(context.permit.with_tools(*wanted))
    on_queries = decision if "search" in wanted else None
    permit = await clear(queries, planned.scope, context, after=on_queries, may_ask=not wanted)
    return Clearance(permit, queries)


def _to_approve(planned: Round, context: Context) -> dict[str, list[str]]:
    """Return what the round would do, by the name of each tool that needs approval."""
    addresses = [address for address in planned.addresses if not address.startswith(FILE)]
    messages = [each for each in addresses if context.channels and context.channels.is_link(each)]
    work = (
        list(planned.queries),
        [address for address in addresses if address not in messages],
        [*planned.channels, *messages],
    )
    wanted = zip(TOOLS, work, strict=True)
    return {tool: each for tool, each in wanted if each and tool in context.settings.approve_tools}


def _card(wanted: dict[str, list[str]]) -> Pause:
    queries = wanted.get("search", [])
    reading = [each for tool in TOOLS[1:] for each in wanted.get(tool, [])]
    lines = [
        "These words may go to an outside search service." if queries else "",
        "\n".join(["I would read:", *(f"- `{each}`" for each in reading)]) if reading else "",
    ]
    return Pause(
        kind="approval",
        title=f"Run {' and '.join(wanted)}?",
        text="\n\n".join(filter(None, lines)),
        arguments={"queries": queries} if queries else {},
        form=queries_form(len(queries)) if queries else {},
    )
