"""The check subgraph, which judges a draft against its sources and repairs it."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NotRequired

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from graphs.check.answer import conclude
from graphs.check.background import with_images, with_memories
from graphs.check.claims import verdict_list
from graphs.check.inputs import CheckInput
from graphs.check.judge import judge_draft
from graphs.check.repair import repair
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer, Working, emit
from graphs.evidence import Passage
from graphs.nesting import Builder, Nest, Subgraph, Update, call
from graphs.sources.memory import facts_for
from graphs.text.phrases import counted

Read = Callable[[Any, Context], CheckInput]
"""Makes the check's input from a graph's state."""
Deliver = Callable[[Answer, Any, Context], Update]
"""Makes a graph's last update from the checked answer and its state."""


class CheckState(TypedDict):
    """The keys that a graph shares with the check. Clear `verdicts` for each new draft."""

    draft: NotRequired[str]
    verdicts: NotRequired[dict[str, Any]]  # `Verdicts.stored()`


class State(CheckState):
    passages: list[Passage]
    setting: dict[str, Any]  # the rest of the `CheckInput`
    may_repair: bool


def build() -> Builder:
    """Judge each statement, and repair those that fail, once.

    judge -> (revise -> rejudge)
    """
    graph = StateGraph(State, context_schema=Context)
    for node in (judge, revise, rejudge):
        graph.add_node(node)

    graph.add_edge(START, "judge")
    graph.add_conditional_edges("judge", after_judge)
    graph.add_conditional_edges("revise", after_revise)
    graph.add_edge("rejudge", END)
    return graph


async def judge(state: State, runtime: Runtime[Context]) -> Update:
    emit(Working(label="Checking statements"))
    return await _judged(state, runtime)


async def revise(state: State, runtime: Runtime[Context]) -> Update:
    verdicts = Verdicts.of(state)
    emit(Working(label="Correcting", detail=counted(len(verdicts.faults), "statement")))
    draft, verdicts = await repair(await _input(state, runtime), verdicts, runtime.context.models)
    return {"draft": draft, "verdicts": verdicts.stored()}


async def rejudge(state: State, runtime: Runtime[Context]) -> Update:
    emit(Working(label="Checking the corrections"))
    return await _judged(state, runtime)


def after_judge(state: State) -> Literal["revise", "__end__"]:
    verdicts = Verdicts.of(state)
    is_due = state["may_repair"] and verdicts.faults and not verdicts.has_changes
    return "revise" if is_due else "__end__"


def after_revise(state: State) -> Literal["rejudge", "__end__"]:
    return "rejudge" if Verdicts.of(state).has_changes else "__end__"


def add_check(graph: Builder, nest: Nest, read: Read, deliver: Deliver) -> None:
    """End a graph with the node `check`, which runs the subgraph and then marks the draft."""
    subgraph = nest("check", build())

    async def check(state: Any, runtime: Runtime[Context]) -> Update:
        context = runtime.context
        given = await asyncio.to_thread(read, state, context)
        checked: Any = _state(given, Verdicts.of(state))
        if context.profile.has_judge:
            checked = await call(subgraph, checked)
        emit(Working(label="Checking citations"))
        answer = await asyncio.to_thread(_answer, await _input(checked, runtime), checked)
        shared = {"draft": checked["draft"], "verdicts": checked["verdicts"]}
        return shared | await asyncio.to_thread(deliver, answer, state, context)

    graph.add_node(check)
    graph.add_edge("check", END)


async def check_draft(given: CheckInput, context: Context, *, repairs: bool = True) -> Answer:
    """Return the checked answer. It stores and emits nothing, so many can run side by side."""
    checked: Any = _state(given, Verdicts(), repairs=repairs)
    if context.profile.has_judge:
        # A thread id of its own sets the run apart from the graph that it is called in.
        config: Any = {"configurable": {"thread_id": "unsaved"}}
        checked = await _unsaved().ainvoke(checked, config, context=context)
    return await asyncio.to_thread(_answer, _read(checked), checked)


@cache
def _unsaved() -> Subgraph:
    return build().compile(checkpointer=False)


async def _judged(state: State, runtime: Runtime[Context]) -> Update:
    given = await with_images(await _input(state, runtime), runtime.context)
    verdicts = await judge_draft(given, runtime.context.models, Verdicts.of(state))
    return {"verdicts": verdicts.stored()}


async def _input(state: State, runtime: Runtime[Context]) -> CheckInput:
    """Add remembered facts at each step, since no checkpoint may outlast one that is deleted."""
    given = _read(state)
    return with_memories(given, await facts_for(runtime)) if given.has_memories else given


def _state(given: CheckInput, verdicts: Verdicts, *, repairs: bool = True) -> State:
    return State(
        draft=given.draft,
        verdicts=verdicts.stored(),
        passages=list(given.passages),
        setting=given.setting(),
        may_repair=repairs and not given.is_message,
    )


def _read(state: State) -> CheckInput:
    return CheckInput.read(state["draft"], state["passages"], state["setting"])


def _answer(given: CheckInput, state: State) -> Answer:
    return (verdict_list if given.is_message else conclude)(given, Verdicts.of(state))
