"""The check, as steps to add to any graph or as a plain call, and the way to finish an answer.

judge -> (revise -> rejudge) -> check
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NotRequired

from langgraph.graph import END, StateGraph
from langgraph.runtime import Runtime, get_runtime
from typing_extensions import TypedDict

from graphs.check.answer import conclude
from graphs.check.background import with_images, with_memories
from graphs.check.claims import verdict_list
from graphs.check.inputs import CheckInput
from graphs.check.judge import judge_draft
from graphs.check.repair import repair
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer, Attachment, Source, Working, emit
from graphs.models import Models
from graphs.sources.memory import Memory
from graphs.sources.store import ToolResult
from graphs.text.phrases import counted

Update = dict[str, Any]

UNCITED = "This answer cites none of the sources."


class CheckState(TypedDict):
    """The keys that the check needs in its graph's state. Clear `verdicts` for each new draft."""

    draft: NotRequired[str]
    verdicts: NotRequired[dict[str, Any]]  # `Verdicts.stored()`


def add_check(
    graph: StateGraph[Any, Any, Any, Any],
    read: Callable[[Any, Context], CheckInput],
    deliver: Callable[[Answer, Any, Context], Update],
    *,
    repairs: bool = True,
    memories: bool = False,
) -> None:
    """Add the steps that end a graph with its checked draft. Route to them with `first_step`.

    `read` makes the input from the state, and `deliver` the last update from the answer. The steps
    join the graph's own, so History and breakpoints name them, and no evidence is stored twice.
    Set `memories` if the writer was shown the place's remembered facts.
    """

    async def prepared(state: Any, runtime: Runtime[Context]) -> CheckInput:
        context = runtime.context
        given = await asyncio.to_thread(read, state, context)
        if not (memories and runtime.store):
            return given
        return with_memories(given, await Memory(runtime.store, context.place).facts())

    async def judged(
        state: Any, runtime: Runtime[Context], label: str, earlier: Verdicts
    ) -> Update:
        context = runtime.context
        if not context.profile.has_judge:
            return {"verdicts": earlier.stored()}
        emit(Working(label=label))
        given = await with_images(await prepared(state, runtime), context)
        return {"verdicts": (await judge_draft(given, context.models, earlier)).stored()}

    async def judge(state: Any, runtime: Runtime[Context]) -> Update:
        return await judged(state, runtime, "Checking statements", Verdicts())

    async def revise(state: Any, runtime: Runtime[Context]) -> Update:
        context, verdicts = runtime.context, Verdicts.of(state)
        if not context.profile.has_judge:
            return {}
        emit(Working(label="Correcting", detail=counted(len(verdicts.faults), "statement")))
        draft, verdicts = await repair(await prepared(state, runtime), verdicts, context.models)
        return {"draft": draft, "verdicts": verdicts.stored()}

    async def rejudge(state: Any, runtime: Runtime[Context]) -> Update:
        return await judged(state, runtime, "Checking the corrections", Verdicts.of(state))

    async def check(state: Any, runtime: Runtime[Context]) -> Update:
        emit(Working(label="Checking citations"))
        given = await prepared(state, runtime)
        answer = await asyncio.to_thread(_answer, given, Verdicts.of(state))
        return await asyncio.to_thread(deliver, answer, state, runtime.context)

    for node in (judge, revise, rejudge, check) if repairs else (judge, check):
        graph.add_node(node)
    if repairs:
        graph.add_conditional_edges("judge", after_judge)
        graph.add_conditional_edges("revise", after_revise)
    graph.add_edge("rejudge" if repairs else "judge", "check")
    graph.add_edge("check", END)


def first_step(state: Any = None) -> Literal["judge", "check"]:
    """Route a draft into the check. An edit of the state has no runtime, so `judge` decides."""
    runtime: Runtime[Context] | None = get_runtime(Context)
    is_unjudged = runtime and runtime.context and not runtime.context.profile.has_judge
    return "check" if is_unjudged else "judge"


def after_judge(state: Any) -> Literal["revise", "check"]:
    return "revise" if Verdicts.of(state).faults else "check"


def after_revise(state: Any) -> Literal["rejudge", "check"]:
    return "rejudge" if Verdicts.of(state).has_changes else "check"


async def check_draft(given: CheckInput, context: Context, *, repairs: bool = True) -> Answer:
    """Run the whole check with no checkpoints or events, so any number can run side by side."""
    given, verdicts = await with_images(given, context), Verdicts()
    if context.profile.has_judge and repairs and not given.is_message:
        given, verdicts = await judge_and_repair(given, context.models)
    elif context.profile.has_judge:
        verdicts = await judge_draft(given, context.models)
    return await asyncio.to_thread(_answer, given, verdicts)


async def judge_and_repair(given: CheckInput, models: Models) -> tuple[CheckInput, Verdicts]:
    """Return the draft after at most one repair, with the verdicts on it."""
    verdicts = await judge_draft(given, models)
    if verdicts.faults:
        draft, verdicts = await repair(given, verdicts, models)
        given = replace(given, draft=draft)
        if verdicts.has_changes:
            verdicts = await judge_draft(given, models, verdicts)
    return given, verdicts


def finish(answer: Answer, results: ToolResult, question: str = "") -> Answer:
    """Add what the turn's tools did. With its `question`, the answer can be dug into further."""
    queries = list(dict.fromkeys([*results.queries, *answer.queries]))
    suggestions = {each["url"]: Source.model_validate(each) for each in results.suggestions}
    overridden = (
        f"“{title}” disagrees with the team answer, which overrides it."
        for claim in answer.claims
        for passage in claim.passages
        for title in passage.get("overrides", ())
    )
    update = {
        "notes": list(dict.fromkeys(filter(None, [*overridden, *answer.notes, *results.notes]))),
        "details": list(dict.fromkeys(filter(None, [*answer.details, *results.details]))),
        "calculations": [*results.calculations, *answer.calculations],
        "queries": queries,
        "attachments": [*map(Attachment.model_validate, results.attachments), *answer.attachments],
        "suggestions": [*answer.suggestions, *suggestions.values()][:5],  # as Gemini's terms ask
        "retryable": answer.retryable or bool(results.fallbacks),
    }
    if question:
        update |= {"question": question, "researched": bool(answer.sources) and not queries}
    return answer.model_copy(update=update)


def noting_no_citation(answer: Answer) -> Answer:
    """Say that it cites nothing. That is a warning only if no judge has ruled on its statements."""
    is_judged = bool(answer.claims) and all(claim.verdict for claim in answer.claims)
    field = "details" if is_judged else "notes"
    return answer.model_copy(update={field: [*getattr(answer, field), UNCITED]})


def _answer(given: CheckInput, verdicts: Verdicts) -> Answer:
    return (verdict_list if given.is_message else conclude)(given, verdicts)
