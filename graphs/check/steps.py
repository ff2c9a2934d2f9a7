"""The check as the steps of a graph, which keeps `draft` and `verdicts` in its state.

judge -> (revise -> rejudge) -> check
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from langgraph.runtime import Runtime, get_runtime

from graphs.check import judging
from graphs.check.case import Case
from graphs.check.repairing import repair
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Working, emit
from graphs.models import Models
from graphs.text import counted

Update = dict[str, Any]


def verdicts_in(state: Mapping[str, Any]) -> Verdicts:
    return Verdicts.model_validate(state.get("verdicts") or {})


async def judge(case: Case, context: Context) -> Update:
    if not context.profile.has_judge:
        return {"verdicts": {}}
    emit(Working(label="Checking statements"))
    return {"verdicts": (await judging.judge(case, context.models)).stored()}


async def revise(case: Case, verdicts: Verdicts, context: Context) -> Update:
    if not (context.profile.has_judge and verdicts.faults):
        return {}
    emit(Working(label="Correcting", detail=counted(len(verdicts.faults), "statement")))
    draft, verdicts = await repair(case, verdicts, context.models)
    return {"draft": draft, "verdicts": verdicts.stored()}


async def rejudge(case: Case, verdicts: Verdicts, context: Context) -> Update:
    if not context.profile.has_judge:
        return {}
    emit(Working(label="Checking the corrections"))
    return {"verdicts": (await judging.judge(case, context.models, verdicts)).stored()}


async def judge_and_repair(case: Case, models: Models) -> tuple[Case, Verdicts]:
    """All of the steps before `check` in one, for a caller that is not at the first of them."""
    verdicts = await judging.judge(case, models)
    if verdicts.faults:
        draft, verdicts = await repair(case, verdicts, models)
        case = replace(case, draft=draft)
        if verdicts.corrected or verdicts.removed:
            verdicts = await judging.judge(case, models, verdicts)
    return case, verdicts


def first_step() -> Literal["judge", "check"]:
    """Where a draft goes. An edit of the state has no runtime, so then `judge` decides."""
    runtime: Runtime[Context] | None = get_runtime(Context)
    return (
        "check"
        if runtime and runtime.context and not runtime.context.profile.has_judge
        else "judge"
    )


def needs_repair(state: Mapping[str, Any]) -> bool:
    return bool(verdicts_in(state).faults)


def after_revise(state: Mapping[str, Any]) -> Literal["rejudge", "check"]:
    """A run that 0.1 paused before `revise` has no verdicts, so all of its draft is judged."""
    verdicts = verdicts_in(state)
    has_changed = verdicts.corrected or verdicts.removed
    return "rejudge" if has_changed or not verdicts.rulings else "check"
