"""The data agent's writing: it checks, logs and deletes the sessions that a person tells of."""

from collections import Counter
from datetime import date, datetime, time, tzinfo
from hashlib import sha256

from graphs.coach.asker import listed, records_of, zone_of
from graphs.coach.request import CoachRequest, ToldSession
from graphs.coach.state import ParsedRequest, State
from graphs.coach.store.dedup import twin_of
from graphs.coach.training import descriptions
from graphs.coach.training.activity import MAX_SECONDS, Activity
from graphs.coach.training.units import Units, clock, read_clock, read_distance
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
EXAMPLE = '"ran 8 km in 42:10 today"'
_FASTEST = {"run": 11, "ride": 30, "swim": 2.6, "walk": 5}  # metres a second
_SLOWEST = {"run": 0.3, "ride": 0.5, "swim": 0.05, "walk": 0.1}
_SHORTEST = {"run": 50, "ride": 200, "swim": 20, "walk": 50}  # metres


async def change_log(
    request: CoachRequest, reading: ParsedRequest, state: State, context: Context
) -> tuple[list[str], list[Button]]:
    """Delete and log as asked. Return what to say, and a button for each session."""
    lines = [await _delete(reading["to_delete"].split(), context)] if request.delete else []
    if request.log and request.delete and not (reading["to_delete"] or state.get("is_corrected")):
        return [*lines, NOT_CORRECTED], []
    records, request_id = records_of(context), _request_id(state.get("question_id"), context)
    sessions, problems = _sessions(request.log, request_id or context.thread, context)

    # A correction takes back what it no longer tells of, unless that may be in a part not read.
    keys, sports = {new.key for new in sessions}, {new.sport for new in sessions}
    dropped = [old for old in await logged_before_correction(state, context) if old.key not in keys]
    is_all_read = not (problems or reading["unread"])
    retracted = [old for old in dropped if is_all_read or old.sport in sports]
    in_doubt = [old for old in dropped if old not in retracted]
    for session in retracted:
        await records.remove(session.key)

    matches = await _matches(sessions, context)
    logged = [session for session in sessions if session not in matches]
    for session in logged:
        await records.log(session, request_id)

    units = await records.units()
    for heading, group in ((RETRACTED, retracted), ("Logged:", logged), (STILL_LOGGED, in_doubt)):
        if group:
            lines.append(f"{heading}\n{await listed(group, context)}")
    for session, twin in matches.items():
        told = f"the {descriptions.brief(session, units)}"
        lines.append(MATCHED.format(told=told, match=await listed([twin], context)))
    undo = _buttons(UNDO, "Undo", [*logged, *in_doubt], request_id, units)
    add = _buttons(ADD, "Add anyway", list(matches), request_id, units)
    return [*lines, *problems], undo + add


async def logged_before_correction(state: State, context: Context) -> list[Activity]:
    """Return what an earlier wording of this question logged, if the question was corrected."""
    request_id = _request_id(state.get("question_id"), context)
    if not (request_id and state["is_corrected"]):
        return []
    return await records_of(context).logged_by(request_id)


async def retract(question_id: str, context: Context) -> list[str]:
    """Remove what a question logged, now that its correction is no longer for the coach."""
    records, notes = records_of(context), []
    for session in await records.logged_by(_request_id(question_id, context) or ""):
        await records.remove(session.key)
        line = descriptions.session_line(session, await records.units(), zone_of(context))
        notes.append(f"{RETRACTED} {line}")
    return notes


def _request_id(question_id: str | None, context: Context) -> str | None:
    """Name a question within its thread, so that a fork never takes back what the original did."""
    return f"{context.thread} {question_id}" if question_id else None


def _sessions(
    told: list[ToldSession], request_id: str, context: Context
) -> tuple[dict[Activity, bool], list[str]]:
    """Return the valid sessions, each with its `is_extra`, and what is wrong with the others.

    A key is the same when a step runs again, and differs between two tellings of a like session.
    """
    sessions, problems, seen = {}, [], Counter[str]()
    origin = sha256(request_id.encode()).hexdigest()[:10]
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
        stored = await records_of(context).between(session.day(zone), session.day(zone), zone)
        if is_extra or any(other.key == session.key for other in stored):
            continue
        free = (other for other in stored if other.key not in own and other not in matches.values())
        if twin := twin_of(session, free):
            matches[session] = twin
    return matches


def _buttons(
    action: str, verb: str, sessions: list[Activity], request_id: str | None, units: Units
) -> list[Button]:
    is_alone = len(sessions) == 1
    return [
        Button(
            label=verb if is_alone else f"{verb} {n}: {descriptions.brief(session, units)}",
            action=action,
            subject={"session": session._asdict(), "request": request_id},
        )
        for n, session in enumerate(sessions, 1)
    ]


async def _delete(keys: list[str], context: Context) -> str:
    """Delete typed sessions, and say which. An imported one would come back with its file."""
    if not keys:
        return "I can delete only a session that you told me in words, and see none like that."
    records = records_of(context)
    sessions = [session for session in await records.typed() if session.key in keys]
    if not sessions:
        return "That session is already deleted."
    lines = await listed(sessions, context)
    if context.repeats_work:
        text = f"This run repeats an earlier request, which may have meant another one.\n{lines}"
        pause = Pause(kind="approval", title="Delete this session?", text=text)
        if ask_person(pause).choice == "reject":
            return "Nothing was deleted."
    for key in keys:
        await records.remove(key)
    return f"Deleted:\n{lines}"


def session_of(told: ToldSession, today: date, zone: tzinfo) -> Activity:
    """Return the session as an activity at noon on its day.

    Raises `Failure` rather than guess at a day or a unit, or store an impossible pace.
    """
    if (day := told.day) is None:
        raise Failure(f"I log one finished session on one day. Name the day, like {today}.")
    if not date(1971, 1, 1) <= day <= today:
        raise Failure(f"I cannot log a session on {day}. Name a day up to {today}.")
    try:
        metres = read_distance(told.distance) if told.distance.strip() else 0
        seconds = _seconds(told, metres)
    except ValueError:
        metres = seconds = 0
    if not (metres or seconds):
        raise Failure(f"I need its distance, its time or both: {EXAMPLE}.")
    if 0 < metres < max(_SHORTEST[told.sport], seconds * _SLOWEST[told.sport]):
        if metres < 200:
            raise Failure(
                f"Did you mean {metres:g} miles or {metres:g} km? I read “{told.distance}” as "
                f"{metres:g} metres. Say it again with the unit written out."
            )
        raise Failure(f"Was it really {told.distance} in {clock(seconds)}? Say it like {EXAMPLE}.")
    too_fast = seconds and metres / seconds > _FASTEST[told.sport]
    if too_fast or metres > 1_000_000 or seconds > MAX_SECONDS:
        raise Failure(f"That distance and time do not fit together. Say it like {EXAMPLE}.")
    return Activity(
        key=f"typed:{day}:{told.sport}:{metres:.0f}:{seconds:.0f}",
        source="typed",
        started=int(datetime.combine(day, time(12), zone).timestamp()),
        sport=told.sport,
        name="",
        metres=metres,
        seconds=seconds,
        heart_rate=told.heart_rate,
    ).checked()


def _seconds(told: ToldSession, metres: float) -> float:
    """Return the time as it was told, or as the pace gives it, or 0."""
    if told.time or not told.pace:
        return read_clock(told.time or "0:00")
    taken, _, per = (part.strip() for part in told.pace.partition("/"))
    per_metres = read_distance(per if per[:1].isdigit() else f"1 {per}")  # "100 m" or "km"
    return read_clock(taken) * metres / (per_metres or 1)
