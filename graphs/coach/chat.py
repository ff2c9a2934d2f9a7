"""The chat agent: everyday questions and feedback. It can read, and cannot write."""

from langgraph.runtime import Runtime

from graphs.coach.plans.notation import write_plan
from graphs.coach.state import State, Update, reader
from graphs.coach.supervising import digest
from graphs.context import Context
from graphs.events import Working, emit
from graphs.models import ModelError

INSTRUCTIONS = """\
You are a friendly endurance coach. Reply in the person's language, in at most {words} words. Use \
only the figures given, and calculate nothing. You cannot change data or plans. Do not diagnose: \
for pain, advise seeing a professional."""


async def chat(state: State, runtime: Runtime[Context]) -> Update:
    context, done = runtime.context, [*state["done"], "chat"]
    emit(Working(label="Chat"))
    known = await _known(context)
    if not context.models.available:
        sections = state["sections"] or [f"Advice needs a model. Here is what I have.\n\n{known}"]
        return {
            "done": done,
            "sections": sections,
            "notes": [*state["notes"], context.models.missing],
        }

    small, shown = context.models.small, "\n\n".join(state["sections"])
    parts = [
        known,
        state["conversation"]
        and f"Conversation:\n{state['conversation'][-(400 if small else 3000) :]}",
        f"Request: {state['question']}",
        shown
        and f"This is done, and they can see it. Add a comment without repeating it:\n{shown}",
    ]
    instructions = INSTRUCTIONS.format(words=50 if small or shown else 150)
    try:
        messages = [("system", instructions), ("human", "\n\n".join(filter(None, parts)))]
        reply = await context.models.chat(messages, max_tokens=160 if small else None)
    except ModelError as error:
        if not shown:
            raise
        return {"done": done, "notes": [*state["notes"], str(error)]}
    return {"done": done, "sections": [*state["sections"], reply.text.strip()]}


async def _known(context: Context) -> str:
    mine = reader(context)
    plan = await mine.plan()
    ahead = plan and plan.from_day(context.today)
    weeks = write_plan(ahead, (await mine.profile()).units)[:2] if ahead else []
    coming = "".join(f"\n- Week of {week}" for week in weeks)
    return await digest(context) + (f"\n\nPlanned next:{coming}" if coming else "")
