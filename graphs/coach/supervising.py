"""The supervisor: it picks the next agent, and does none of the work."""

from contextlib import suppress
from datetime import timedelta
from typing import Literal

from langgraph.runtime import Runtime
from pydantic import BaseModel

from graphs.coach import cues, wording
from graphs.coach.importing.typed import reports
from graphs.coach.state import State, Update, progress_of, reader, zone_of
from graphs.context import Context
from graphs.models import ModelError

INSTRUCTIONS = """\
You supervise a training coach's agents. Pick the next one, or end when the request is met.
- data: syncs, logs a session, shows recent activities and trends.
- planner: makes or changes a training plan.
- chat: answers questions and gives feedback. It also sums up after the planner.
Each runs at most once. Follow the order in which things were asked."""


class NextAgent(BaseModel):
    """Who works next."""

    agent: Literal["data", "planner", "chat", "end"]


async def supervisor(state: State, runtime: Runtime[Context]) -> Update:
    context, question, done = runtime.context, state["question"], state["done"]
    if len(done) >= context.settings.coach_max_steps or "chat" in done:
        return {"agent": ""}
    by_rule = next((agent for agent in cues.route(question) if agent not in done), "")
    must_log = not done and (reports(question) or cues.wants_undo(question))
    # A small model picks worse than the rules do, and takes half a minute over it.
    if must_log or context.models.small or not context.models.available:
        return {"agent": by_rule}
    request = (
        f"{await digest(context)}\n\nConversation:\n{state['conversation'][-1500:]}\n\n"
        f"Request: {question}\nAlready run: {', '.join(done) or 'none'}"
    )
    choice = None
    with suppress(ModelError):
        messages = [("system", INSTRUCTIONS), ("human", request)]
        choice = await context.models.structured(NextAgent, messages, fast=True)
    if choice is None:
        return {"agent": by_rule}
    if choice.agent == "end" or choice.agent in done:
        return {"agent": "" if done else "chat"}
    return {"agent": choice.agent}


async def digest(context: Context) -> str:
    """The goal, the plan's progress and the last seven days."""
    mine, today, zone = reader(context), context.today, zone_of(context)
    profile, plan = await mine.profile(), await mine.plan()
    lines = [f"Today is {today:%A %Y-%m-%d}.", *profile.facts()]
    if plan:
        lines.append(await progress_of(plan, context))
    week = await mine.between(today - timedelta(6), today, zone)
    listed = wording.sessions(week[-14:], profile.units, zone) or "nothing recorded"
    return "\n".join([*lines, f"Last 7 days:\n{listed}"])
