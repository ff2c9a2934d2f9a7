"""The chat agent: everyday questions and feedback. It can read, and cannot write."""

from langgraph.runtime import Runtime

from graphs.coach.agents.supervisor import digest, parsed_request
from graphs.coach.planner.notation import write_plan
from graphs.coach.state import State, Update, records, remembered
from graphs.coach.wording.phrases import WORDING
from graphs.context import Context
from graphs.events import Working, emit
from graphs.models import ModelError
from graphs.text.phrases import shorten

INSTRUCTIONS = """\
You are a friendly endurance coach. Reply in the person's language, in at most {words} words. Use \
only the figures given, and calculate nothing. You cannot change data or plans. Do not diagnose: \
for pain, advise seeing a professional."""


async def chat(state: State, runtime: Runtime[Context]) -> Update:
    context, sections, notes = runtime.context, list(state["sections"]), list(state["notes"])
    emit(Working(label="Chat"))
    reading = await parsed_request(state, context)
    if problem := reading["problem"] or context.models.missing:
        notes.append(problem)
    else:
        try:
            sections.append(await _advice(state, runtime))
        except ModelError as error:
            if not sections:
                raise
            notes.append(str(error))
    if reading["unread"]:
        unread = shorten(". ".join(reading["unread"]), 200)
        sections.append(
            f"I logged and changed nothing for “{unread}”. Your own words need a capable model. "
            f"Without one, I can act on:\n{WORDING}"
        )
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
    mine = records(context)
    plan = await mine.plan()
    ahead = plan and plan.from_day(context.today)
    weeks = write_plan(ahead, (await mine.profile()).units, dated=True)[:2] if ahead else []
    coming = "".join(f"\n- {week}" for week in weeks)
    return await digest(context) + (f"\n\nPlanned next:{coming}" if coming else "")
