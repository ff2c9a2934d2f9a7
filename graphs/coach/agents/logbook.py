"""Logging and deleting the sessions that a person tells of in words."""

from collections import Counter
from hashlib import sha256

from graphs.coach.request import CoachRequest, ToldSession
from graphs.coach.state import (
    ParsedRequest,
    State,
    logged_before_correction,
    records,
    request_of,
    zone_of,
)
from graphs.coach.store.dedup import twin_of
from graphs.coach.training import descriptions
from graphs.coach.training.activity import Activity
from graphs.coach.training.units import Units
from graphs.coach.wording.sessions import session_of
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Button, Pause, ask_person

UNDO, ADD = "coach.undo", "coach.add"
RETRACTED = "Removed what I had logged before your correction:"
STILL_LOGGED = "I could not tell whether your correction takes this back, so it is still logged:"
NOT_CORRECTED = "So I logged nothing either, since a session might then count twice."
MATCHED = (
    "I have not logged {told}, since it looks like one that I have:\n{match}\n\n"
    "If it was another session, add it with the button, or say it again with “anyway”."
)


async def change_log(
    request: CoachRequest, reading: ParsedRequest, state: State, context: Context
) -> tuple[list[str], list[Button]]:
    """Delete and log as asked. Return what to say, and a button for each session."""
    lines = [await _delete(reading["to_delete"].split(), context)] if request.delete else []
    earlier = await logged_before_correction(state, context)
    if request.log and request.delete and not (reading["to_delete"] or state.get("is_corrected")):
        return [*lines, NOT_CORRECTED], []
    mine, zone = records(context), zone_of(context)
    name = request_of(state.get("question_id"), context)
    units = (await mine.profile()).units
    sessions, problems = _sessions(request.log, name or context.thread, context)

    dropped = [old for old in earlier if old.key not in {new.key for new in sessions}]
    sports, is_clear = {new.sport for new in sessions}, not (problems or reading["unread"])
    retracted = [old for old in dropped if is_clear or old.sport in sports]
    in_doubt = [old for old in dropped if old not in retracted]
    for session in retracted:
        await mine.remove(session.key)

    matches = await _matches(sessions, context)
    logged = [session for session in sessions if session not in matches]
    for session in logged:
        await mine.log(session, name)

    for heading, listed in ((RETRACTED, retracted), ("Logged:", logged), (STILL_LOGGED, in_doubt)):
        if listed:
            lines.append(f"{heading}\n{descriptions.sessions(listed, units, zone)}")
    for session, twin in matches.items():
        match = descriptions.sessions([twin], units, zone)
        lines.append(MATCHED.format(told=f"the {descriptions.brief(session, units)}", match=match))
    undo = _buttons(UNDO, "Undo", [*logged, *in_doubt], name, units)
    return [*lines, *problems], undo + _buttons(ADD, "Add anyway", list(matches), name, units)


async def retract(question_id: str, context: Context) -> list[str]:
    """Remove what a question logged, now that its correction is no longer for the coach."""
    mine, notes = records(context), []
    for session in await mine.logged_by(request_of(question_id, context) or ""):
        await mine.remove(session.key)
        line = descriptions.session_line(session, (await mine.profile()).units, zone_of(context))
        notes.append(f"{RETRACTED} {line}")
    return notes


def _sessions(
    told: list[ToldSession], request: str, context: Context
) -> tuple[dict[Activity, bool], list[str]]:
    """Return the sound sessions, each with whether it is said to be extra, and any problems.

    A key is the same when a step runs again, and differs between two tellings of a like session.
    """
    sessions, problems, seen = {}, [], Counter[str]()
    origin = sha256(request.encode()).hexdigest()[:10]
    for each in told:
        try:
            session = session_of(each, context.today, zone_of(context))
        except Failure as failure:
            problems.append(f"The {each.sport} is not logged. {failure}")
            continue
        seen[session.key] += 1
        key = f"{session.key}:{origin}:{seen[session.key]}"
        sessions[session._replace(key=key)] = each.is_extra
    return sessions, problems


async def _matches(sessions: dict[Activity, bool], context: Context) -> dict[Activity, Activity]:
    """Pair each session with a stored one that it may repeat. No stored one is used twice."""
    matches: dict[Activity, Activity] = {}
    zone, own = zone_of(context), {session.key for session in sessions}
    for session, is_extra in sessions.items():
        stored = await records(context).between(session.day(zone), session.day(zone), zone)
        if is_extra or any(other.key == session.key for other in stored):
            continue
        free = (other for other in stored if other.key not in own and other not in matches.values())
        if twin := twin_of(session, free):
            matches[session] = twin
    return matches


def _buttons(
    action: str, verb: str, sessions: list[Activity], request: str | None, units: Units
) -> list[Button]:
    return [
        Button(
            label=f"{verb} {n}: {descriptions.brief(session, units)}" if sessions[1:] else verb,
            action=action,
            subject={"session": session._asdict(), "request": request},
        )
        for n, session in enumerate(sessions, 1)
    ]


async def _delete(keys: list[str], context: Context) -> str:
    """Only what was typed: a file would bring its sessions back."""
    if not keys:
        return "I can delete only a session that you told me in words, and see none like that."
    mine = records(context)
    if not (sessions := [session for key in keys if (session := await mine.activity(key))]):
        return "That session is already deleted."
    listed = descriptions.sessions(sessions, (await mine.profile()).units, zone_of(context))
    if context.repeats_work:
        text = f"This run repeats an earlier request, which may have meant another one.\n{listed}"
        pause = Pause(kind="approval", title="Delete this session?", text=text)
        if ask_person(pause).choice == "reject":
            return "Nothing was deleted."
    for key in keys:
        await mine.remove(key)
    return f"Deleted:\n{listed}"
