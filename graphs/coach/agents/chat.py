"""The chat agent: everyday questions and feedback. It can read, and cannot write."""

from langgraph.runtime import Runtime

from graphs.coach.agents.supervisor import parsed_request
from graphs.coach.asker import last_week, progress_of, records_of, remembered
from graphs.coach.planner.notation import write_plan
from graphs.coach.state import State
from graphs.context import Context
from graphs.events import Working, emit
from graphs.models import ModelError
from graphs.nesting import Update

INSTRUCTIONS = """\
You are a friendly endurance coach. Reply in the person's language, in at most {words} words. Use \
only the figures given, and calculate nothing. You cannot change data or plans. Do not diagnose: \
for pain, advise seeing a professional."""


async def chat(state: State, runtime: Runtime[Context]) -> Update:
    """Add the model's advice, unless the model is missing or has just failed."""
    context, sections, notes = runtime.context, list(state["sections"]), list(state["notes"])
    emit(Working(label="Chat"))
    reading = await parsed_request(state, context)
    if context.models.missing:
        notes.append(context.models.missing)
    elif not reading["problem"]:
        try:
            sections.append(await _advice(state, runtime))
        except ModelError as error:
            if not sections:
                raise
            notes.append(str(error))
    return {"done": [*state["done"], "chat"], "sections": sections, "notes": notes}


async def _advice(state: State, runtime: Runtime[Context]) -> str:
    context = runtime.context
    profile, shown = context.profile, "\n\n".join(state["sections"])
    memories = (await remembered(runtime))[: profile.most_memories]
    parts = [
        await _known(context),
        "\n- ".join(["They asked you to remember:", *memories]) if memories else "",
        state["conversation"]
        and f"Conversation:\n{state['conversation'][-profile.advice_history_chars :]}",
        f"Request: {state['question']}",
        shown
        and f"This is done, and they can see it. Add a comment without repeating it:\n{shown}",
    ]
    instructions = INSTRUCTIONS.format(words=50 if shown else profile.advice_words)
    messages = [("system", instructions), ("human", "\n\n".join(filter(None, parts)))]
    return (await context.models.chat(messages, max_tokens=profile.advice_max_tokens)).text.strip()


async def _known(context: Context) -> str:
    """Describe the asker's profile, last seven days and plan, for the prompt."""
    records, today = records_of(context), context.today
    profile, plan = await records.profile(), await records.plan()
    lines = [f"Today is {today:%A %Y-%m-%d}.", *profile.facts()]
    if plan:
        lines.append(await progress_of(plan, context))
    lines.append(await last_week(context))
    if plan and (ahead := plan.from_day(today)):
        weeks = write_plan(ahead, profile.units, dated=True)[:2]
        lines += ["", "Planned next:", *(f"- {week}" for week in weeks)]
    return "\n".join(lines)
