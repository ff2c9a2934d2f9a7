"""A step as a person reads it: what happened, what the model was sent, and the raw state."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.context import Context
from graphs.events import Decision
from graphs.nesting import Subgraph
from graphs.text.phrases import shorten
from graphs.timeline.prompts import REPLY, ModelCall, load
from graphs.timeline.state_text import in_brief, in_full, written
from graphs.timeline.steps import Step

log = logging.getLogger(__name__)

NOT_RECORDED = "The prompts of this step were not recorded."
STARTED_EARLY = "This step made no call of its own. These were made ahead, in the step before."
_ROLES = {"system": "Instructions", "human": "Person", "ai": "Model", "tool": "Tool result"}
_DECIDED = {
    "approve": "Approved",
    "edit": "Edited and approved",
    "reject": "Rejected",
    "continue": "Continued",
    "finish": "Wrapped up",
}


def purpose_of(step: Step) -> str:
    """Return what the step is for: "Plan the searches"."""
    if step.is_edit:
        return "Edit the run"
    return step.wording.to_do if step.wording else f"Run “{step.node.replace('_', ' ')}”"


def summary_of_step(step: Step, limit: int = 300, hide: Callable[[str], str] = str) -> str:
    """Return what happened in a step, in about `limit` characters, and who decided.

    `hide` removes secrets, before a cut could make one unrecognisable.
    """
    if step.is_edit:
        return _edit_told(step, limit, hide)
    if step.after is None:
        return f"{_unfinished(step)}: {purpose_of(step)}."
    lines = filter(None, hide(_done(step)).splitlines())
    return "\n".join(
        [shorten("\n".join(lines), limit), *(hide(_decided(d)) for d in step.decisions)]
    )


def raw_state(step: Step) -> str:
    parts = {
        "CAME OUT": in_full(step.result) if step.after else "It has not finished.",
        "WENT IN": in_full(step.given) if step.given else "",
    }
    return "\n\n".join(f"{title}\n{text}" for title, text in parts.items() if text)


async def prompts_told(step: Step, database: AsyncEngine) -> str:
    """Return the step's model calls as plain text, which is empty if it made none."""
    stamp = _with_calls(step)
    if not (calls := await load(database, _thread_of(step), stamp)):
        return NOT_RECORDED if _made_calls(stamp) else ""
    preface = [] if _made_calls(step.stamp) or step.earlier_calls else [STARTED_EARLY]
    numbered = (f"{_heading(c, n, len(calls))}\n\n{_written(c)}" for n, c in enumerate(calls, 1))
    return "\n\n".join([*preface, *numbered])


async def account_of(step: Step, graph: Subgraph, context: Context) -> str:
    """Return all of a step, as plain text."""
    parts = [
        summary_of_step(step, 4000),
        await prompts_told(step, context.database),
        raw_state(step),
    ]
    return "\n\n".join(filter(None, parts))


def _done(step: Step) -> str:
    if wording := step.wording:
        try:
            done = wording.done
            return done if isinstance(done, str) else done(step.given, step.result)
        except Exception:  # an older version of the graph may have stored another shape
            log.warning("could not word the step %s", step.name, exc_info=True)
    what = (
        purpose_of(step) if wording else f"Ran “{step.name.rpartition('/')[2].replace('_', ' ')}”"
    )
    return f"{what}: {in_brief(step.result, 1000)}" if any(step.result.values()) else f"{what}."


def _unfinished(step: Step) -> str:
    if errors := [repr(task.error) for task in step.before.tasks if task.error]:
        return "Stopped" if all("CancelledError" in error for error in errors) else "Failed"
    if any(task.interrupts for task in step.before.tasks):
        return "Paused for a decision"
    return "Not finished"


def _decided(decision: Decision) -> str:
    who = f" by {decision.by}" if decision.by else ""
    end = f": {shorten(decision.reason, 200)}" if decision.reason else "."
    return f"{_DECIDED[decision.choice]}{who}{end}"


def _edit_told(step: Step, limit: int, hide: Callable[[str], str]) -> str:
    if step.stamp.get("erased"):
        return (
            "A message or file was deleted or edited, so the steps that came after it are erased."
        )
    who, changes = step.stamp.get("edited_by") or "Someone", step.changes
    room = max(limit // max(len(changes), 1), 60)
    lines = [
        f"{who} changed “{field.title}” to: {shorten(hide(written(new)), room)}"
        for field, new in changes
    ]
    return shorten("\n".join(lines), 2 * limit) or f"{who} edited the run."


def _with_calls(step: Step) -> Mapping[str, Any]:
    if step.earlier_calls and not step.is_edit:
        return {"prompts": [*step.earlier_calls, *step.stamp.get("prompts", ())]}
    is_early = step.wording and step.wording.starts_early and not _made_calls(step.stamp)
    return (step.before.metadata or {}) if is_early and any(step.result.values()) else step.stamp


def _made_calls(stamp: Mapping[str, Any]) -> bool:
    return bool(stamp.get("prompts") or stamp.get("cost", {}).get("model_calls"))


def _thread_of(step: Step) -> str:
    return str(step.before.config["configurable"]["thread_id"])


def _heading(call: ModelCall, number: int, count: int) -> str:
    which = f"CALL {number} OF {count}" if count > 1 else "SENT"
    tools = f"\nTools offered: {', '.join(call.tools)}" if call.tools else ""
    return f"{which} TO {call.model or 'THE MODEL'}{tools}"


def _written(call: ModelCall) -> str:
    parts = [f"[{_ROLES.get(role, role.title())}]\n{text}" for role, text in call.messages]
    is_answered = call.messages and call.messages[-1][0] == REPLY
    return "\n\n".join(parts if is_answered else [*parts, "[No reply was recorded]"])
