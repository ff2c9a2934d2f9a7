"""The supervisor: it reads the request once, sends it through the agents and does no other work."""

from datetime import timedelta
from math import isclose

from langgraph.runtime import Runtime

from graphs.coach.request import CoachRequest, Deletion
from graphs.coach.state import (
    ParsedRequest,
    State,
    Update,
    logged_before_correction,
    progress_of,
    records,
    zone_of,
)
from graphs.coach.training import descriptions
from graphs.coach.wording.phrases import read_phrases
from graphs.context import Context
from graphs.models import ModelError

INSTRUCTIONS = """\
You take a person's message to their endurance coach and fill in a form. Code does the rest.
Log only what they say they have done, never a wish, a question or someone else's session.
Copy figures as they are stated, and calculate none. A half marathon is 21.0975 km, a marathon \
42.195 km. Weeks begin on Monday.
List every session on its own, even two that are alike, such as the way there and the way back. \
A time alone is enough. A jog or a run-walk is a run.
To correct a logged session, delete it and log the right one, with the figures that they do not \
correct. Delete nothing unless they ask, or take back a session that they told of.
The conversation is there to make the message clear: act on the message alone."""


async def supervisor(state: State, runtime: Runtime[Context]) -> Update:
    context, done = runtime.context, state["done"]
    reading = await parsed_request(state, context)
    retracts = bool(await logged_before_correction(state, context))
    agents = CoachRequest.model_validate(reading["request"]).agents(retracts=retracts)
    if reading["unread"] and "chat" not in agents:
        agents.append("chat")
    left = [agent for agent in agents if agent not in done]
    is_over = not left or len(done) >= context.settings.coach_max_steps
    return {"agent": "" if is_over else left[0], "reading": reading}


async def parsed_request(state: State, context: Context) -> ParsedRequest:
    """The request as it was read, unless an edit has changed the question since."""
    question = state["question"]
    if (earlier := state.get("reading")) and earlier["question"] == question:
        return earlier
    request, unread = read_phrases(question, context.today)
    problem = ""
    # A small model fills in the form worse than the documented wording does.
    if (unread or request.plan) and context.profile.is_capable:
        try:
            if filled := await _filled_in(state, context):
                request, unread = filled, []
        except ModelError as error:
            problem = str(error)
    # Chosen here and checkpointed, so that a step which runs twice deletes no other session.
    doomed = await _to_delete(request.delete, context) if request.delete else []
    return ParsedRequest(
        question=question,
        request=request.model_dump(mode="json", exclude_defaults=True),
        unread=unread,
        to_delete=" ".join(doomed),
        problem=problem,
    )


async def _to_delete(wanted: Deletion, context: Context) -> list[str]:
    fitting = [
        session.key
        for session in await records(context).typed()
        if wanted.sport in (None, session.sport)
        and wanted.day in (None, session.day(zone_of(context)))
        and (not wanted.km or isclose(wanted.km * 1000, session.metres, rel_tol=0.02, abs_tol=50))
    ]
    return fitting[: wanted.count]


async def _filled_in(state: State, context: Context) -> CoachRequest | None:
    parts = [
        descriptions.calendar_around(context.today),
        await _last_week(context),
        state["conversation"] and f"Conversation:\n{state['conversation'][-3000:]}",
        f"Message: {state['question']}",
    ]
    messages = [("system", INSTRUCTIONS), ("human", "\n\n".join(filter(None, parts)))]
    return await context.models.structured(CoachRequest, messages, fast=True)


async def digest(context: Context) -> str:
    """The goal, the plan's progress and the last seven days."""
    mine = records(context)
    profile, plan = await mine.profile(), await mine.plan()
    lines = [f"Today is {context.today:%A %Y-%m-%d}.", *profile.facts()]
    if plan:
        lines.append(await progress_of(plan, context))
    return "\n".join([*lines, await _last_week(context)])


async def _last_week(context: Context) -> str:
    mine, today, zone = records(context), context.today, zone_of(context)
    week = await mine.between(today - timedelta(6), today, zone)
    listed = descriptions.sessions(week[-14:], (await mine.profile()).units, zone)
    return f"Last 7 days:\n{listed or 'nothing recorded'}"
