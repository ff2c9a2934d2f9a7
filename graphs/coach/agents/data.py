"""The data agent: it syncs, logs and deletes sessions, and shows figures that code works out."""

import asyncio
from datetime import date, datetime

from langgraph.runtime import Runtime

from graphs.coach.agents.logbook import change_log
from graphs.coach.agents.supervisor import parsed_request
from graphs.coach.planner.notation import write_plan
from graphs.coach.request import CoachRequest, Figures
from graphs.coach.state import (
    State,
    Update,
    progress_of,
    records,
    zone_of,
)
from graphs.coach.strava.link import Link, sync
from graphs.coach.training import descriptions
from graphs.coach.training.activity import SPORTS, Activity
from graphs.coach.training.trend_views import draw_trend
from graphs.coach.training.trends import trend, weeks_back
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Attachment, Working, emit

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
        text, charts = await show(wanted, context)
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
    link = Link(context.settings, context.database, context.asker.id)
    if not context.settings.strava_enabled or not await link.exists():
        return []
    emit(Working(label="Data", detail="syncing with Strava"))
    try:
        synced = await sync(link)
    except Failure as failure:
        return [f"{failure} These figures are from what I already had."]
    notes = [f"Synced with Strava: {synced.added:,} new."]
    if synced.unreadable:
        notes.append(f"{synced.unreadable:,} of its activities could not be read.")
    if synced.limited_until:
        again = datetime.fromtimestamp(synced.limited_until, zone_of(context))
        notes.append(f"Strava's rate limit cut that short. Ask again after {again:%H:%M}.")
    return notes


async def show(wanted: Figures, context: Context) -> tuple[str, list[Attachment]]:
    """Markdown, and any charts."""
    if wanted.view == "plan":
        return await _planned(wanted, context), []
    if not await records(context).count():
        return NOTHING_YET, []
    if wanted.view == "total" or (wanted.view == "recent" and wanted.first):
        return await _period(wanted, context), []
    if wanted.view == "recent":
        return await _latest(wanted, context), []
    return await _trends(wanted, context)


async def _latest(wanted: Figures, context: Context) -> str:
    mine = records(context)
    latest = await mine.latest(10, wanted.sport) or await mine.latest(10)
    listed = descriptions.sessions(latest, (await mine.profile()).units, zone_of(context))
    return f"Your latest sessions:\n{listed}"


async def _period(wanted: Figures, context: Context) -> str:
    mine, zone = records(context), zone_of(context)
    first, last = max(wanted.first or _EARLIEST, _EARLIEST), wanted.last or context.today
    if first > context.today:
        return f"{first} is still to come."
    last = max(first, min(last, context.today))
    done = _of_sport(await mine.between(first, last, zone), wanted)
    when = descriptions.period(first if wanted.first or not done else done[0].day(zone), last)
    if not done:
        return f"I have no {wanted.sport or 'session'} of yours {when}."
    units = (await mine.profile()).units
    lines = descriptions.total_lines(done, units, when)
    if wanted.view == "recent":
        more = f"The last {MOST_LISTED}:\n" * (len(done) > MOST_LISTED)
        lines.append(more + descriptions.sessions(done[-MOST_LISTED:], units, zone))
    return "\n\n".join(lines)


async def _planned(wanted: Figures, context: Context) -> str:
    mine, today = records(context), context.today
    if not (plan := await mine.plan()):
        return NO_PLAN
    units, ahead = (await mine.profile()).units, plan.from_day(today)
    if not wanted.first:
        weeks = (
            "\n".join(f"- {week}" for week in write_plan(ahead, units, dated=True)) if ahead else ""
        )
        return f"{await progress_of(plan, context)}\n\n{weeks or 'It has ended.'}"
    first, last = wanted.first, wanted.last or wanted.first
    if due := [session for session in plan.sessions if first <= session.day <= last]:
        return f"Your plan for {plan.goal.name}:\n{descriptions.planned(due, units)}"
    following = [session for session in plan.sessions if session.day > last][:1]
    then = (
        f"Next:\n{descriptions.planned(following, units)}" if following else "The plan ends before."
    )
    return f"Nothing is planned {descriptions.period(first, last)}. {then}"


async def _trends(wanted: Figures, context: Context) -> tuple[str, list[Attachment]]:
    mine, today, zone = records(context), context.today, zone_of(context)
    units, weeks = (await mine.profile()).units, min(max(wanted.weeks, 2), 104)
    lately = _of_sport(await mine.between(weeks_back(today, weeks), today, zone), wanted)
    if not (sports := [sport for sport in SPORTS if any(a.sport == sport for a in lately)]):
        listed = await _latest(wanted, context)
        return f"I have nothing of that kind from the last {weeks} weeks. {listed}", []
    first, last = await mine.first_and_last_day(zone)
    trends = [trend(lately, sport, weeks, today, zone, (first, last)) for sport in sports]
    parts = [descriptions.trend_table(each, units) for each in trends]
    if last < weeks_back(today, 1):
        parts.append(f"Nothing is recorded since {last}.")
    if plan := await mine.plan():
        parts.append(await progress_of(plan, context))
    return "\n\n".join(parts), [await asyncio.to_thread(draw_trend, each, units) for each in trends]


def _of_sport(activities: list[Activity], wanted: Figures) -> list[Activity]:
    return [activity for activity in activities if wanted.sport in (None, activity.sport)]
