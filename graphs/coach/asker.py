"""What the coach knows of the person who is asking."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from langgraph.runtime import Runtime

from graphs.coach.store.records import TrainingRecords
from graphs.coach.training import descriptions
from graphs.coach.training.activity import Activity
from graphs.coach.training.plan import TrainingPlan
from graphs.coach.training.trends import completion
from graphs.context import Context
from graphs.sources.memory import facts_for

MOST_MEMORIES = 60


def records_of(context: Context) -> TrainingRecords:
    return TrainingRecords(context.database, context.asker.id)


def zone_of(context: Context) -> ZoneInfo:
    return ZoneInfo(context.asker.timezone)


async def listed(activities: Sequence[Activity], context: Context) -> str:
    """Write the sessions as a Markdown list, in the asker's units and time zone."""
    units, zone = await records_of(context).units(), zone_of(context)
    return "\n".join(f"- {descriptions.session_line(each, units, zone)}" for each in activities)


async def last_week(context: Context) -> str:
    """List the sessions of the last seven days, for a prompt."""
    today = context.today
    week = await records_of(context).between(today - timedelta(6), today, zone_of(context))
    return f"Last 7 days:\n{await listed(week[-14:], context) or 'nothing recorded'}"


async def progress_of(plan: TrainingPlan, context: Context) -> str:
    """Say how many of the plan's sessions the asker has done."""
    today, zone = context.today, zone_of(context)
    since = await records_of(context).between(plan.sessions[0].day - timedelta(1), today, zone)
    return descriptions.progress(plan, completion(plan, since, today, zone))


async def remembered(runtime: Runtime[Context]) -> list[str]:
    """Return what the asker has had Footnote remember in this DM, newest first."""
    facts = await facts_for(runtime)
    return [fact.text for fact in facts[:MOST_MEMORIES]]
