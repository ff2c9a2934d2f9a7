"""Holding the draft against its evidence."""

import asyncio
import re

from langgraph.runtime import Runtime

from graphs.citations.check import check as check_citations
from graphs.citations.numbering import find_citations
from graphs.compat.doubtful import doubtful
from graphs.context import Context
from graphs.events import Working, emit
from graphs.models import ModelError
from graphs.research import prompts
from graphs.research.ending import deliver
from graphs.research.state import State, Update

MAX_JUDGED = 30

_PRESENT = re.compile(
    r"\b(as of|today|now|current\w*|so far|this year|ago|heute|aujourd|hoy)\b|截至|目前|今", re.I
)


async def judge(state: State, runtime: Runtime[Context]) -> Update:
    """Ask the model, in one call, about the sentences that comparing words cannot settle."""
    context = runtime.context
    claims = await asyncio.to_thread(
        doubtful,
        state["draft"],
        state["passages"],
        question=state["question"],
        given=_given(state["draft"], context),
    )
    claims.sort(key=lambda claim: not claim.problem)
    sentences = [claim.sentence for claim in claims[:MAX_JUDGED]]
    if not sentences:
        return {"judged": {}}
    emit(Working(label="Checking citations"))
    try:
        reply = await context.models.structured(
            prompts.Verdicts, prompts.judge(state, context, sentences)
        )
    except ModelError:
        reply = None
    if reply is None:
        note = (
            "The model could not review the doubtful sentences, so only their words were checked."
        )
        return {"judged": {}, "notes": [*state["notes"], note]}
    return {
        "judged": {
            sentences[verdict.claim - 1]: verdict.supported
            for verdict in reply.verdicts
            if 1 <= verdict.claim <= len(sentences)
        }
    }


async def revise(state: State, runtime: Runtime[Context]) -> Update:
    """One chance to mend what the judge faulted. Whatever is left of it, `check` marks."""
    context = runtime.context
    faults = [sentence for sentence, supported in state["judged"].items() if not supported]
    emit(Working(label="Revising"))
    try:
        revised = (await context.models.chat(prompts.revise(state, context, faults))).text
    except ModelError:
        return {}
    # A reply with no citation is a refusal or a remark, not the draft.
    return {"draft": revised.strip()} if any(find_citations(revised)) else {}


def check(state: State, runtime: Runtime[Context]) -> Update:
    """Compare each sentence with its passages, number the sources and mark what is not found."""
    emit(Working(label="Checking citations"))
    answer = check_citations(
        state["draft"],
        state["passages"],
        question=state["question"],
        given=_given(state["draft"], runtime.context),
        judged=state["judged"],
    )
    return deliver(answer, state)


def _given(draft: str, context: Context) -> list[str]:
    """The writer was told the date, which excuses it only where the draft speaks of the present."""
    today = context.today
    if not _PRESENT.search(draft):
        return []
    names_the_day = (
        today.isoformat() in draft or f"{today:%B}" in draft or f"{today.month}月" in draft
    )
    return [today.isoformat() if names_the_day else str(today.year)]
