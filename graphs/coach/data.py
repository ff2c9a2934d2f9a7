"""The data agent: it syncs, logs and deletes sessions, and shows figures."""

from datetime import datetime

from langgraph.runtime import Runtime

from graphs.coach import wording
from graphs.coach.request import CoachRequest, Figures, ToldSession
from graphs.coach.showing import show
from graphs.coach.state import State, Update, logged_before_correction, records, request_of, zone_of
from graphs.coach.strava.link import Link
from graphs.coach.strava.sync import sync
from graphs.coach.supervising import reading_of
from graphs.coach.typed_sessions import session_of
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Pause, Working, ask_person, emit

UNDO = "If that is wrong, say “delete my last session”."
REPLACED = "That replaces what I had logged before your correction:"
NOT_CORRECTED = "So I logged nothing either, since a session might then count twice."


async def data(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    emit(Working(label="Data"))
    reading = await reading_of(state, context)
    request = CoachRequest.model_validate(reading["request"])
    sections = [await _delete(reading["to_delete"], context)] if request.delete else []
    notes = await _sync(context)
    if request.log and request.delete and not reading["to_delete"]:
        sections.append(NOT_CORRECTED)
    elif request.log:
        sections.append(await _log(request.log, state, context, is_partial=bool(reading["unread"])))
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


async def _log(told: list[ToldSession], state: State, context: Context, *, is_partial: bool) -> str:
    mine, zone = records(context), zone_of(context)
    sound, lines = [], []
    for each in told:
        try:
            sound.append(session_of(each, context.today, zone))
        except Failure as failure:
            lines.append(f"The {each.sport} is not logged. {failure}")
    if sound:
        units, keys = (await mine.profile()).units, {session.key for session in sound}
        wrong = [s for s in await logged_before_correction(state, context) if s.key not in keys]
        if lines or is_partial:  # a session whose correction was not understood stays
            wrong = [s for s in wrong if s.sport in {session.sport for session in sound}]
        for session in wrong:
            await mine.remove(session.key)
        if wrong:
            lines.insert(0, f"{REPLACED}\n{wording.sessions(wrong, units, zone)}")
        verb = "Logged" if await mine.log(sound, request_of(state, context)) else "Already logged"
        lines = [f"{verb}:\n{wording.sessions(sound, units, zone)}", *lines, UNDO]
    return "\n\n".join(lines)


async def _delete(key: str, context: Context) -> str:
    """Only what was typed: a file would bring its sessions back."""
    if not key:
        return "I can delete only a session that you told me in words, and see none like that."
    mine = records(context)
    if not (session := await mine.activity(key)):
        return "That session is already deleted."
    listed = wording.sessions([session], (await mine.profile()).units, zone_of(context))
    if context.repeats_work:
        text = f"This run repeats an earlier request, which may have meant another one.\n{listed}"
        pause = Pause(kind="approval", title="Delete this session?", text=text)
        if ask_person(pause).choice == "reject":
            return "Nothing was deleted."
    await mine.remove(key)
    return f"Deleted:\n{listed}"
