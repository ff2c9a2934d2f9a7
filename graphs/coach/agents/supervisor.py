"""The supervisor: it reads the request once, sends it through the agents and does no other work."""

from math import isclose

from langgraph.runtime import Runtime

from graphs.coach.agents.logbook import logged_before_correction
from graphs.coach.asker import last_week, records_of, zone_of
from graphs.coach.request import CoachRequest, Deletion
from graphs.coach.state import ParsedRequest, State
from graphs.coach.training import descriptions
from graphs.coach.wording.phrases import read_phrases
from graphs.context import Context
from graphs.models import ModelError
from graphs.nesting import Update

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
CUT_SHORT = "I stopped there, at the limit of COACH_MAX_STEPS. Ask for the rest in a new message."


async def supervisor(state: State, runtime: Runtime[Context]) -> Update:
    """Choose the first agent that the request calls for and that has not yet worked on it."""
    context, done = runtime.context, state["done"]
    reading = await parsed_request(state, context)
    request = CoachRequest.model_validate(reading["request"])
    is_for_data = bool(request.log or request.delete or request.show)
    needed = {
        "data": is_for_data or await logged_before_correction(state, context),
        "planner": request.plan,
        "chat": request.advice or request.plan or reading["unread"] or not is_for_data,
    }
    left = [agent for agent, is_needed in needed.items() if is_needed and agent not in done]
    is_over = not left or len(done) >= context.settings.coach_max_steps
    update: Update = {"agent": "" if is_over else left[0], "reading": reading}
    if is_over and ("planner" in left or (request.advice and "chat" in left)):
        update["sections"] = [*state["sections"], CUT_SHORT]
    return update


async def parsed_request(state: State, context: Context) -> ParsedRequest:
    """Return the stored reading of the question, or read it now if it is new or was edited."""
    question = state["question"]
    if (earlier := state.get("reading")) and earlier["question"] == question:
        return earlier
    request, unread = read_phrases(question, context.today)
    problem = ""
    # A small model fills in the form worse than the documented wording does.
    if (unread or request.plan) and context.profile.is_capable:
        try:
            if filled := await _read_by_model(state, context):
                request, unread = filled, []
        except ModelError as error:
            problem = str(error)
    # Chosen here and checkpointed, so that a step which runs twice deletes no other session.
    keys = await _to_delete(request.delete, context) if request.delete else []
    return ParsedRequest(
        question=question,
        request=request.model_dump(mode="json", exclude_defaults=True),
        unread=unread,
        to_delete=" ".join(keys),
        problem=problem,
    )


async def _to_delete(wanted: Deletion, context: Context) -> list[str]:
    """Return the keys of the last typed sessions that fit the description."""
    fitting = [
        session.key
        for session in await records_of(context).typed()
        if wanted.sport in (None, session.sport)
        and wanted.day in (None, session.day(zone_of(context)))
        and (not wanted.km or isclose(wanted.km * 1000, session.metres, rel_tol=0.02, abs_tol=50))
    ]
    return fitting[: wanted.count]


async def _read_by_model(state: State, context: Context) -> CoachRequest | None:
    parts = [
        descriptions.calendar_around(context.today),
        await last_week(context),
        state["conversation"] and f"Conversation:\n{state['conversation'][-3000:]}",
        f"Message: {state['question']}",
    ]
    messages = [("system", INSTRUCTIONS), ("human", "\n\n".join(filter(None, parts)))]
    return await context.models.structured(CoachRequest, messages, fast=True)
