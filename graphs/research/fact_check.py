"""Check this: verdicts on the claims in someone's message, which is never ours to correct."""

from dataclasses import replace

from langgraph.runtime import Runtime

from graphs.check.claims import claims_in
from graphs.check.inputs import CheckInput
from graphs.context import Context
from graphs.events import Answer
from graphs.narration import Wording
from graphs.nesting import Builder, Nest, Update, nest
from graphs.offline.quotes import NOTHING_FOUND
from graphs.research import graph as research
from graphs.research.answer import report
from graphs.research.narration import NARRATION
from graphs.research.plan import first_round, start
from graphs.research.reflect import after_round
from graphs.research.search import finished_round
from graphs.research.state import State, updated


def build(nest: Nest = nest) -> Builder:
    """Research in which the message's claims take the place of a draft."""
    return research.build(
        nest,
        plan=plan,
        reflect=reflect,
        write=write,
        quote=quote,
        check_input=check_input,
        deliver=deliver,
    )


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """Plan as research does, but read no channel: one that the message names is part of a claim."""
    fresh = start(state, runtime.context)
    return fresh | await first_round(updated(state, fresh), runtime.context, reads_channels=False)


async def reflect(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    return await after_round(state, await finished_round(state, context), context, writer=None)


def write(state: State) -> Update:
    return {"draft": claims_in(state["question"]) if state["passages"] else ""}


def quote(state: State, runtime: Runtime[Context]) -> Update:
    return deliver(Answer(text=NOTHING_FOUND), state, runtime.context)


def check_input(state: State, context: Context) -> CheckInput:
    message, today, asker = claims_in(state["question"]), context.today, context.asker.name
    return CheckInput(message, state["passages"], today=today, asker=asker, is_message=True)


def deliver(answer: Answer, state: State, context: Context) -> Update:
    return report(answer.model_copy(update={"notes": [*answer.notes, state["quoting"]]}), state)


_STEPS = {**NARRATION.steps, "write": Wording("Take the claims", "Took the message's claims.")}
FACT_CHECK = replace(
    research.RESEARCH,
    name="fact_check",
    build=build,
    narration=replace(NARRATION, steps=_STEPS),
    is_default=False,
    variant_of=research.RESEARCH.name,
)
