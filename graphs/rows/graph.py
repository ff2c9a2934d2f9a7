"""The graph for row-by-row work: a questionnaire, a grid, or all of something."""

import asyncio
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, NotRequired

from langgraph.config import get_config
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from graphs.check.markup import literal
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Working, ask_person, emit
from graphs.models import ModelError
from graphs.narration import Editable, Narration, Values, Wording
from graphs.nesting import Builder, Nest, Update, nest
from graphs.plugins.contract import Plugin
from graphs.rows.batches import TOOLS, StoredResults, batches_of, do_batch, estimate_calls
from graphs.rows.card import card_for, edited
from graphs.rows.job import FEW_CELLS, Job, JobRow, RowResult
from graphs.rows.plan import Planner, recognises
from graphs.rows.prompts import RowPlan
from graphs.rows.report import JobReport
from graphs.specialist import Brief, Report, Specialist
from graphs.text.phrases import counted, shorten

DECLINED = "That was not approved, so I did none of it."
ALL_DONE = "Every row is done. To change one, say “redo row 12” and what you know about it."
_BATCHES_A_STEP = 8  # as many as may call the model at once


class Arguments(BaseModel):
    question: str = Field(description="The whole request, with every row and column named.")


class JobRequest(Brief):
    column: NotRequired[str]  # a heading in the file, from `footnote fill`
    objection: NotRequired[str]  # why a person rejected the last proposal


class State(JobRequest, Report):
    # The job that is proposed. Until it is approved, the earlier job stands.
    plan: dict[str, Any]  # `RowPlan`
    proposal: dict[str, Any]  # `Job.stored()`
    problem: str  # why a person's edit of the proposal could not be used

    # These two outlive their question, so that a row can be done again.
    job: dict[str, Any]
    results: StoredResults

    labels: list[str]  # of the rows that this run is for
    waiting: list[str]  # of those, the ones not yet tried
    is_approved: bool  # by a person, on a card
    halt: str  # why the run ended early
    can_wrap_up: bool  # see `Conversation.wrap_up`


def build(_: Nest = nest) -> Builder:
    """Show what was understood, then do the rows side by side, some dozens to a step.

    plan -> approve -> work -> deliver
      ^------'  ^-'    ^-'
    """
    graph = StateGraph(State, context_schema=Context, input_schema=JobRequest, output_schema=Report)
    for node in (plan, approve, work, deliver):
        graph.add_node(node)

    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", after_plan)
    graph.add_conditional_edges("approve", after_approval)
    graph.add_conditional_edges("work", after_work)
    graph.add_edge("deliver", END)
    return graph


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """Propose a job, or end with the reason why there is none."""
    context = runtime.context
    emit(Working(label="Finding the rows"))
    fresh: Update = {"answer": {}, "evidence": [], "made_files": [], "waiting": [], "proposal": {}}
    fresh |= {"objection": "", "problem": "", "halt": "", "can_wrap_up": False}
    planner = await _planner(state, context)
    if planner.earlier is None:
        fresh |= {"job": {}, "results": {}}
    try:
        if _is_retry(state, planner):
            understood = RowPlan(kind="redo")
        else:
            said = state.get("conversation", "")
            understood = await planner.understand(said, state.get("column", ""))
        return fresh | await _propose(understood, planner, state)
    except ModelError:
        raise
    except Failure as failure:  # trying again would not help
        return fresh | _ending(literal(str(failure)))


async def approve(state: State, runtime: Runtime[Context]) -> Update:
    """Ask a person about the job, unless it is small. An edit that doubles it is shown again."""
    context, job = runtime.context, Job.model_validate(state["proposal"])
    understood, rows = RowPlan.model_validate(state["plan"]), job.labelled(state["labels"])
    is_guarded = not set(TOOLS).isdisjoint(context.settings.approve_tools)
    if len(rows) * job.width <= FEW_CELLS and not (is_guarded or state["problem"]):
        return _begin(state, is_approved=False)
    calls = estimate_calls(rows, job, context)
    card = card_for(understood, job, rows, calls, state["problem"], is_harmless=not is_guarded)
    decision = ask_person(card)
    if decision.choice == "approve":
        return _begin(state, is_approved=True)
    if decision.choice != "edit":
        objection = shorten(decision.reason.strip(), 1000)
        can_replan = objection and context.profile.is_capable
        return {"objection": objection} if can_replan else _ending(DECLINED)
    try:
        changed = edited(understood, job, decision.arguments)
        update = await _propose(changed, await _planner(state, context), state)
    except Failure as failure:
        return {"problem": str(failure)}
    now = Job.model_validate(update["proposal"])
    if estimate_calls(now.labelled(update["labels"]), now, context) > 2 * calls:
        return update | {"problem": "That edit makes the job much larger."}
    return update | _begin({**state, **update}, is_approved=True)


async def work(state: State, runtime: Runtime[Context]) -> Update:
    """Do the next batches side by side."""
    context, job = runtime.context, Job.model_validate(state["job"])
    if state["is_approved"]:
        context.lift_caps()
    batches = batches_of(job.labelled(state["waiting"]), job, context)[:_BATCHES_A_STEP]
    total, new = len(state["labels"]), StoredResults()
    before = total - len(state["waiting"])
    # Evidence opens the step that made a cell by the checkpoint from which that step started.
    start = {"checkpoint": max(get_config()["configurable"]["checkpoint_map"].values())}

    def note(done: StoredResults) -> None:
        new.update({label: result | start for label, result in done.items()})
        label = "Reading" if job.kind == "list" else "Answering"
        emit(Working(label=label, detail=f"{before + len(new)} of {total}"))

    async def collect(rows: Sequence[JobRow]) -> None:
        note(await do_batch(rows, job, note))

    note({})
    await asyncio.gather(*map(collect, batches))
    waiting = [label for label in state["waiting"] if label not in new]
    halt = await _reason_to_halt(new, job, job.labelled(waiting), context) if waiting else ""
    results = state["results"] | new
    for label, earlier in state["results"].items():
        # A row that fails when it is done again keeps the answer that it had.
        if (failure := results[label].get("failure")) and "failure" not in earlier:
            results[label] = earlier
            halt = halt or f"I could not redo row {label}. {literal(failure)}"
    return {"results": results, "waiting": waiting, "halt": halt}


async def deliver(state: State, runtime: Runtime[Context]) -> Update:
    job = Job.model_validate(state["job"])
    results = {label: RowResult.model_validate(each) for label, each in state["results"].items()}
    names_rows = state["plan"]["kind"] == "redo" and state["plan"]["rows"]
    redone = job.labelled(state["labels"]) if names_rows and not state["halt"] else []
    report = await JobReport(job, results, redone, state["halt"], runtime.context).write()
    return report | {"can_wrap_up": False}


def after_plan(state: State) -> Literal["approve", "__end__"]:
    return "__end__" if state["answer"] else "approve"


def after_approval(state: State) -> Literal["plan", "approve", "work", "__end__"]:
    if state["answer"]:
        return "__end__"
    if state["waiting"]:
        return "work"
    return "plan" if state["objection"] else "approve"


def after_work(state: State) -> Literal["work", "deliver"]:
    return "work" if state["waiting"] and not state["halt"] else "deliver"


async def _planner(state: State, context: Context) -> Planner:
    """Return a planner, which knows the earlier job only if its sources may still be shown."""
    earlier = Job.model_validate(state["job"]) if state.get("job") else None
    if earlier and await context.visible(earlier.audiences) != set(earlier.audiences):
        earlier = None
    request = state["question"]
    if objection := state.get("objection"):
        request += f"\nThey rejected a first plan, and said: {objection}"
    message = state.get("asked") or state["question"]
    files = state.get("files", [])
    return Planner(context, request, state.get("question_id", ""), message, files, earlier)


def _is_retry(state: State, planner: Planner) -> bool:
    """Return True if the request that made the earlier job has come again, with rows still open."""
    job = planner.earlier
    if job is None or state.get("is_corrected") or state.get("objection"):
        return False
    return job.request_id == planner.request_id and bool(job.open_rows(state["results"]))


async def _propose(understood: RowPlan, planner: Planner, state: State) -> Update:
    """Return the state's update for a plan. Raises `Failure` if the job cannot be done today."""
    job, labels = await planner.make_job(understood)
    labels = labels or [row.label for row in job.open_rows(state["results"])]
    if not labels:
        raise Failure(ALL_DONE)
    if calls := estimate_calls(job.labelled(labels), job, planner.context):
        try:
            await planner.context.require_allowance(calls)
        except Failure as failure:
            raise Failure(f"That takes about {counted(calls, 'model call')}. {failure}") from None
    job = job.model_copy(update={"request_id": planner.request_id})
    return {"plan": understood.model_dump(), "proposal": job.stored(), "labels": labels}


def _begin(state: Values, *, is_approved: bool) -> Update:
    """Return the update that makes the proposal the thread's job."""
    return {
        "job": state["proposal"],
        "proposal": {},
        "results": state["results"] if state["plan"]["kind"] == "redo" else {},
        "waiting": state["labels"],
        "is_approved": is_approved,
        "can_wrap_up": True,
    }


def _ending(text: str) -> Update:
    return {"answer": Answer(text=text).stored(), "proposal": {}}


async def _reason_to_halt(
    new: StoredResults, job: Job, waiting: Sequence[JobRow], context: Context
) -> str:
    """Return why the waiting rows should not be started, or "" to go on."""
    if context.is_stopped:
        return "I stopped early."
    if all("failure" in result for result in new.values()):
        return "I stopped early, since row after row failed."
    following = [*chain(*batches_of(waiting, job, context)[:_BATCHES_A_STEP])]
    try:
        await context.require_allowance(estimate_calls(following, job, context))
    except Failure as failure:
        return f"I stopped early. {literal(str(failure))}"
    return ""


def _planned(given: Values, result: Values) -> str:
    if not result.get("proposal"):
        return f"Planned nothing. {result['answer']['text']}"
    return f"Planned {counted(len(result['labels']), 'row')} of {result['proposal']['title']}."


def _approved(given: Values, result: Values) -> str:
    return "Showed the job." if result.get("is_approved", True) else "Began the small job unasked."


def _worked(given: Values, result: Values) -> str:
    done = [label for label in given["waiting"] if label not in result["waiting"]]
    lines = [f"Did {counted(len(done), 'row')}."]
    for label in done:
        row = RowResult.model_validate(result["results"][label])
        values = (shorten(cell.value or cell.status, 30) for line in row.lines for cell in line)
        lines.append(f"Row {label}: {row.failure or '; '.join(values) or 'nothing'}")
    return "\n".join(lines)


ROWS = Specialist(
    name="row_by_row",
    description=(
        "Do work that has many rows, each with its own search and check: fill in an attached"
        " questionnaire, answer the same questions for each of several documents or things, or list"
        " all of something across the documents. Also redoes or finishes rows of such a job."
    ),
    arguments=Arguments,
    build=build,
    recognises=recognises,
    narration=Narration(
        steps={
            "plan": Wording("Find the rows and columns", _planned),
            "approve": Wording("Ask for approval of the job", _approved),
            "work": Wording("Answer and check the next rows", _worked),
            "deliver": Wording("Put the results together", "Put the results together."),
        },
        editable=[Editable("question", until=["labels"])],
    ),
    defaults={"column": "", "objection": ""},
)
PLUGIN = Plugin(
    name="rows",
    specialists=[ROWS],
    help="Attach a questionnaire and say `fill this in`, or ask for a grid across documents.",
)
