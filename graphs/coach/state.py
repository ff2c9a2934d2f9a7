"""What the coach remembers between steps. What it knows of a person is in tables, not here."""

from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from graphs.coach.store.records import TrainingRecords
from graphs.coach.training import descriptions
from graphs.coach.training.activity import Activity
from graphs.coach.training.plan import TrainingPlan
from graphs.coach.training.trends import completion
from graphs.context import Context
from graphs.sources.memory import Memory

MOST_MEMORIES = 60

Update = dict[str, Any]


class ParsedRequest(TypedDict):
    """What the supervisor made of a question."""

    question: str
    request: dict[str, Any]  # a `CoachRequest`
    unread: list[str]  # clauses that neither the documented wording nor a model covered
    to_delete: str  # activities' keys, with spaces between
    problem: str  # why the model could not read it


class State(TypedDict):
    question: str
    conversation: str
    question_id: str  # this and the next are missing in a run that 0.1 paused
    is_corrected: bool
    reading: ParsedRequest | None  # missing in a run that 0.1 paused

    agent: str  # the next one; empty to end
    done: list[str]
    sections: list[str]  # Markdown, from each agent in turn
    notes: list[str]
    attachments: list[dict[str, Any]]
    buttons: list[dict[str, Any]]  # missing in a run that an earlier release paused
    has_saved_plan: bool  # missing in a run that 0.1 paused
    answer: dict[str, Any]


def records(context: Context) -> TrainingRecords:
    return TrainingRecords(context.database, context.asker.id)


def request_of(question_id: str | None, context: Context) -> str | None:
    """Names the request in its thread, so that a fork never takes back what the original did."""
    return f"{context.thread} {question_id}" if question_id else None


async def logged_before_correction(state: State, context: Context) -> list[Activity]:
    request = request_of(state.get("question_id"), context)
    return await records(context).logged_by(request) if request and state["is_corrected"] else []


async def progress_of(plan: TrainingPlan, context: Context) -> str:
    today, zone = context.today, zone_of(context)
    since = await records(context).between(plan.sessions[0].day - timedelta(1), today, zone)
    return descriptions.progress(plan, completion(plan, since, today, zone))


async def remembered(runtime: Runtime[Context]) -> list[str]:
    """What the person asked Footnote to remember in this DM, newest first."""
    facts = await Memory(runtime.store, runtime.context.place).facts() if runtime.store else []
    return [fact.text for fact in facts[:MOST_MEMORIES]]


def zone_of(context: Context) -> ZoneInfo:
    return ZoneInfo(context.asker.timezone)
