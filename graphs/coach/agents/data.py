"""The data agent: it syncs, logs and deletes sessions, and shows figures that code works out."""

import asyncio
from datetime import date, datetime

from langgraph.runtime import Runtime

from graphs.coach.agents.logbook import change_log
from graphs.coach.agents.supervisor import parsed_request
from graphs.coach.asker import listed, progress_of, records_of, zone_of
from graphs.coach.planner.notation import write_plan
from graphs.coach.request import CoachRequest, Figures
from graphs.coach.state import State
from graphs.coach.strava.link import StravaLink
from graphs.coach.training import descriptions
from graphs.coach.training.activity import SPORTS, Activity
from graphs.coach.training.trend_views import draw_trend, trend_table
from graphs.coach.training.trends import trend, weeks_back
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Attachment, Working, emit
from graphs.nesting import Update

NOTHING_YET = (
    "I have no training of yours yet. Drop Strava's activities.csv or export zip, or a GPX, TCX or "
    "FIT file here, or tell me: “ran 8 km in 42:10 today”."
)
NO_PLAN = "You have no plan yet. Ask for one: “make a half marathon plan for 14 March”."
MOST_LISTED = 40
_EARLIEST = date(1971, 1, 1)


async def data(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    emit(Working(label="Data"))
    reading = await parsed_request(state, context)
    request = CoachRequest.model_validate(reading["request"])
    notes = await _sync(context)
    sections, buttons = await change_log(request, reading, state, context)
    attachments = list(state["attachments"])
    for wanted in request.show or ([] if sections else [Figures()]):
        text, charts = await _show(wanted, context)
        sections.append(text)
        attachments += [chart.stored() for chart in charts]
    return {
        "reading": reading,
        "done": [*state["done"], "data"],
        "sections": [*state["sections"], *sections],
        "notes": [*state["notes"], *notes],
        "attachments": attachments,
        "buttons": [button.stored() for button in buttons],
    }


async def _sync(context: Context) -> list[str]:
    """Fetch the asker's new activities from Strava, if it is linked, and return notes on that."""
    link = StravaLink(context.settings, context.database, context.asker.id)
    if not context.settings.strava_enabled or not await link.exists():
        return []
    emit(Working(label="Data", detail="syncing with Strava"))
    try:
        synced = await link.sync()
    except Failure as failure:
        return [f"{failure} These figures are from what I already had."]
    notes = [f"Synced with Strava: {synced.added:,} new."]
    if synced.unreadable:
        notes.append(f"{synced.unreadable:,} of its activities could not be read.")
    if synced.limited_until:
        again = datetime.fromtimestamp(synced.limited_until, zone_of(context))
        notes.append(f"Strava's rate limit cut that short. Ask again after {again:%H:%M}.")
    return notes


async def _show(wanted: Figures, context: Context) -> tuple[str, list[Attachment]]:
    """Return the wanted figures as Markdown, with any charts."""
    if wanted.view == "plan":
        return await _planned(wanted, context), []
    if not await records_of(context).count():
        return NOTHING_YET, []
    if wanted.view == "total" or (wanted.view == "recent" and wanted.first):
        return await _period(wanted, context), []
    if wanted.view == "recent":
        return await _latest(wanted, context), []
    return await _trends(wanted, context)


async def _latest(wanted: Figures, context: Context) -> str:
    records = records_of(context)
    latest = await records.latest(10, wanted.sport) or await records.latest(10)
    return f"Your latest sessions:\n{await listed(latest, context)}"


async def _period(wanted: Figures, context: Context) -> str:
    """Total the sessions of a period, and list them too if that was asked for."""
    records, zone = records_of(context), zone_of(context)
    first, last = max(wanted.first or _EARLIEST, _EARLIEST), wanted.last or context.today
    if first > context.today:
        return f"{first} is still to come."
    last = max(first, min(last, context.today))
    done = _of_sport(await records.between(first, last, zone), wanted)
    when = descriptions.period(first if wanted.first or not done else done[0].day(zone), last)
    if not done:
        return f"I have no {wanted.sport or 'session'} of yours {when}."
    lines = descriptions.total_lines(done, await records.units(), when)
    if wanted.view == "recent":
        heading = f"The last {MOST_LISTED}:\n" if len(done) > MOST_LISTED else ""
        lines.append(heading + await listed(done[-MOST_LISTED:], context))
    return "\n\n".join(lines)


async def _planned(wanted: Figures, context: Context) -> str:
    """Show the rest of the plan, or its sessions in the period that was named."""
    records, today = records_of(context), context.today
    if not (plan := await records.plan()):
        return NO_PLAN
    units, ahead = await records.units(), plan.from_day(today)
    if not wanted.first:
        weeks = write_plan(ahead, units, dated=True) if ahead else []
        coming = "\n".join(f"- {week}" for week in weeks) or "It has ended."
        return f"{await progress_of(plan, context)}\n\n{coming}"
    first, last = wanted.first, wanted.last or wanted.first
    if due := [session for session in plan.sessions if first <= session.day <= last]:
        return f"Your plan for {plan.goal.name}:\n{descriptions.planned(due, units)}"
    following = [session for session in plan.sessions if session.day > last][:1]
    then = (
        f"Next:\n{descriptions.planned(following, units)}" if following else "The plan ends before."
    )
    return f"Nothing is planned {descriptions.period(first, last)}. {then}"


async def _trends(wanted: Figures, context: Context) -> tuple[str, list[Attachment]]:
    records, today, zone = records_of(context), context.today, zone_of(context)
    units, weeks = await records.units(), min(max(wanted.weeks, 2), 104)
    lately = _of_sport(await records.between(weeks_back(today, weeks), today, zone), wanted)
    sports = [sport for sport in SPORTS if any(each.sport == sport for each in lately)]
    if not sports:
        latest = await _latest(wanted, context)
        return f"I have nothing of that kind from the last {weeks} weeks. {latest}", []
    first, last = await records.first_and_last_day(zone)
    trends = [trend(lately, sport, weeks, today, zone, (first, last)) for sport in sports]
    parts = [trend_table(each, units) for each in trends]
    if last < weeks_back(today, 1):
        parts.append(f"Nothing is recorded since {last}.")
    if plan := await records.plan():
        parts.append(await progress_of(plan, context))
    return "\n\n".join(parts), [await asyncio.to_thread(draw_trend, each, units) for each in trends]


def _of_sport(activities: list[Activity], wanted: Figures) -> list[Activity]:
    return [activity for activity in activities if wanted.sport in (None, activity.sport)]
