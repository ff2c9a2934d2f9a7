"""The data agent. A model may choose what to show; code works out every figure."""

import asyncio
import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from graphs.coach import cues, wording
from graphs.coach.activity import SPORTS, Sport
from graphs.coach.chart import draw_trend
from graphs.coach.importing.typed import read_sessions, reports
from graphs.coach.state import State, Update, progress_of, reader, records, zone_of
from graphs.coach.strava.link import Link
from graphs.coach.strava.sync import sync
from graphs.coach.trends import trend, weeks_back
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Attachment, Working, emit
from graphs.models import ModelError

NOTHING_YET = (
    "I have no training of yours yet. Drop Strava's activities.csv or export zip, or a GPX, TCX or "
    "FIT file here, or tell me: “ran 8 km in 42:10 today”."
)
UNDO = "If that is wrong, say “delete my last session”."


class Figures(BaseModel):
    """Which training figures the person wants to see."""

    view: Literal["trends", "recent"] = "trends"
    sport: Sport | None = None
    weeks: int = Field(8, description="How far back.")


async def data(state: State, runtime: Runtime[Context]) -> Update:
    context, question = runtime.context, state["question"]
    emit(Working(label="Data"))
    notes = await _sync(context)
    sections: list[str] = []
    charts: list[Attachment] = []
    if cues.wants_undo(question):
        sections.append(await _undo(question, context))
    elif reports(question):
        sections.append(await _log(question, context))
    if not sections or ("?" in question and cues.wants_figures(question)):
        text, charts = await _show(await _wanted(question, context), context)
        sections.append(text)
    return {
        "done": [*state["done"], "data"],
        "sections": [*state["sections"], *sections],
        "notes": [*state["notes"], *notes],
        "attachments": [*state["attachments"], *(chart.stored() for chart in charts)],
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


async def _log(question: str, context: Context) -> str:
    mine, zone = records(context), zone_of(context)
    try:
        told = read_sessions(question, context.today, zone)
    except Failure as failure:
        return str(failure)
    verb = "Logged" if await mine.add(told) else "Already logged"
    return f"{verb}:\n{wording.sessions(told, (await mine.profile()).units, zone)}\n\n{UNDO}"


async def _undo(question: str, context: Context) -> str:
    """Only what was typed: a file would bring its sessions back."""
    mine, sport = records(context), cues.sport_in(question)
    typed = [activity for activity in await mine.latest(20, sport) if activity.source == "typed"]
    if not typed:
        return "I can delete only a session that you told me in words, and see none lately."
    await mine.remove(typed[0].key)
    return (
        f"Deleted:\n{wording.sessions(typed[:1], (await mine.profile()).units, zone_of(context))}"
    )


async def _wanted(question: str, context: Context) -> Figures:
    if context.models.available and not context.models.small:
        with suppress(ModelError):
            if chosen := await context.models.structured(Figures, [("human", question)], fast=True):
                return chosen
    period = re.search(r"(\d{1,3}) (week|month)s", question.lower())
    return Figures(
        view="recent" if cues.wants_a_list(question) and not period else "trends",
        sport=cues.sport_in(question),
        weeks=int(period[1]) * (4 if period[2] == "month" else 1) if period else 8,
    )


async def _show(wanted: Figures, context: Context) -> tuple[str, list[Attachment]]:
    mine, today, zone = reader(context), context.today, zone_of(context)
    units, weeks = (await mine.profile()).units, min(max(wanted.weeks, 2), 104)
    if not (latest := await mine.latest(10, wanted.sport) or await mine.latest(10)):
        return NOTHING_YET, []
    listed = f"Your latest sessions:\n{wording.sessions(latest, units, zone)}"
    if wanted.view == "recent":
        return listed, []
    lately = await mine.between(weeks_back(today, weeks), today, zone)
    sports = [s for s in SPORTS if wanted.sport in (None, s) and any(a.sport == s for a in lately)]
    if not sports:
        return f"I have nothing of that kind from the last {weeks} weeks. {listed}", []
    trends = [trend(lately, sport, weeks, today, zone) for sport in sports]
    parts = [wording.trend_table(each, units) for each in trends]
    if plan := await mine.plan():
        parts.append(await progress_of(plan, context))
    return "\n\n".join(parts), [await asyncio.to_thread(draw_trend, each, units) for each in trends]
