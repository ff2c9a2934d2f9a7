"""What is left of rebuilding prompts by running a node, now that they are recorded."""

from graphs.context import Context
from graphs.nesting import Subgraph
from graphs.timeline.account import _thread_of, _with_calls
from graphs.timeline.prompts import REPLY, load
from graphs.timeline.steps import Step


class Rehearsed(Exception):
    """Raise it from `Models.overheard` to stop a call."""


async def prompts_of(step: Step, graph: Subgraph, context: Context) -> list[str]:
    """The recorded prompts alone, one for each call."""
    calls = await load(context.database, _thread_of(step), _with_calls(step))
    return [
        "\n\n".join(f"[{role}]\n{text}" for role, text in call.messages if role != REPLY)
        for call in calls
    ]
