"""The nodes that hold the draft against its evidence. `graphs.check` does the work."""

import asyncio
from typing import Literal

from langgraph.runtime import Runtime

from graphs.check import steps
from graphs.check.case import Case
from graphs.check.claims import verdict_list
from graphs.check.reviews import conclude
from graphs.context import Context
from graphs.events import Working, emit
from graphs.research.ending import deliver
from graphs.research.state import State, Update


async def judge(state: State, runtime: Runtime[Context]) -> Update:
    """Have a model judge every statement of the draft."""
    return await steps.judge(_case(state, runtime.context), runtime.context)


async def revise(state: State, runtime: Runtime[Context]) -> Update:
    """Correct the statements that failed, once."""
    context = runtime.context
    return await steps.revise(_case(state, context), steps.verdicts_in(state), context)


async def rejudge(state: State, runtime: Runtime[Context]) -> Update:
    """Judge the statements that were changed."""
    context = runtime.context
    return await steps.rejudge(_case(state, context), steps.verdicts_in(state), context)


def check(state: State, runtime: Runtime[Context]) -> Update:
    """Confirm the verdicts in code, number the sources and mark what still fails."""
    emit(Working(label="Checking citations"))
    finish = verdict_list if state.get("checking_message") else conclude
    return deliver(finish(_case(state, runtime.context), steps.verdicts_in(state)), state)


async def check_node(state: State, runtime: Runtime[Context]) -> Update:
    """`check`, after the judge's steps if the run is one that 0.1 paused just before it."""
    context = runtime.context
    if "verdicts" not in state and context.profile.has_judge:
        emit(Working(label="Checking statements"))
        case, verdicts = await steps.judge_and_repair(_case(state, context), context.models)
        state = {**state, "draft": case.draft, "verdicts": verdicts.stored()}
    return await asyncio.to_thread(check, state, runtime)


def after_judge(state: State) -> Literal["revise", "check"]:
    """Someone else's message gets verdicts, and is not ours to correct."""
    return "revise" if steps.needs_repair(state) and not state.get("checking_message") else "check"


def _case(state: State, context: Context) -> Case:
    question = "" if state.get("checking_message") else state["question"]
    return Case(
        state["draft"], state["passages"], question, today=context.today, asker=context.asker.name
    )
