"""The last step of every path: the answer with its small print."""

import asyncio

from langgraph.runtime import Runtime

from graphs.check.case import Case
from graphs.check.claims import claims_in, verdict_list
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer, Source
from graphs.offline.quotes import NOTHING_FOUND, quote_best
from graphs.offline.quotes.messages import quote_latest
from graphs.offline.quotes.thread import Thread
from graphs.research.disagreement import disagreements
from graphs.research.novelty import NOTHING_NEW, report_entries
from graphs.research.report import condense
from graphs.research.searching import MAX_PROBLEMS
from graphs.research.state import State, Update
from graphs.sources.links import canonical
from graphs.sources.opening import open_source
from graphs.sources.selection import source_of

NOTHING_NEW_IN_PART = "I could not search everything, and found nothing new in the rest."
WILL_REPEAT = "Since a search failed, I will look at this again on the next run."
LATEST_MESSAGES = "I am quoting the latest messages, since none stands out as an answer:"


async def quote_sources(state: State, runtime: Runtime[Context]) -> Update:
    """Without a writer, the best passages speak for themselves."""
    context, question, passages = runtime.context, state["question"], state["passages"]
    if state.get("checking_message"):
        case = Case(claims_in(question), passages)
        answer = await asyncio.to_thread(verdict_list, case, Verdicts())
    elif passages and state["watching"] and _are_messages(state):
        answer = quote_latest(passages, "These are the new messages:")
    else:
        seen = state["background"] if state["digging"] else ""
        thread = await _thread(state, context)
        answer = await quote_best(context.library, question, passages, seen=seen, thread=thread)
        if passages and _are_messages(state) and not answer.claims:  # as for "catch me up"
            answer = quote_latest(passages, LATEST_MESSAGES)
    if state["old"] and not answer.claims:  # what is new to the watch does not answer it
        return admit(state)
    notes, has_failed = [*answer.notes, state["quoting"]], context.profile.has_model
    answer = answer.model_copy(update={"notes": notes, "retryable": has_failed})
    return await asyncio.to_thread(deliver, answer, state)


def admit(state: State) -> Update:
    """Say that there is no evidence. The writer is not asked: it would answer from memory."""
    if state["old"]:
        text = NOTHING_NEW_IN_PART if state.get("search_failed") else NOTHING_NEW
        return deliver(Answer(text=text, is_unchanged=True), state)
    return deliver(Answer(text=NOTHING_FOUND), state)


def deliver(answer: Answer, state: State) -> Update:
    is_partial = state["watching"] and state.get("search_failed", False)
    # A watch makes up for it on its next run.
    fell_back = state["search_down"] or (state.get("fell_back", False) and not state["watching"])
    notes = [
        *disagreements(answer, state["passages"]),
        *answer.notes,
        "This answer cites none of the sources." if state["draft"] and not answer.sources else "",
        *state["notes"],
        *state["problems"][:MAX_PROBLEMS],
        WILL_REPEAT if is_partial and answer.sources else "",
    ]
    answer = answer.model_copy(
        update={
            "notes": list(dict.fromkeys(filter(None, notes))),
            "suggestions": [Source.model_validate(item) for item in state["suggestions"]],
            "researched": bool(answer.sources),
            "question": state["question"],
            "retryable": answer.retryable or fell_back,
            "is_partial": is_partial,
        }
    )
    if not state.get("checking_message"):  # a list of verdicts has no summary
        answer = condense(answer, state["question"])
    update = {"answer": answer.stored(), "evidence": state["passages"]}
    if state["watching"]:
        # A partial report is not broadcast, so its news must still be new next time.
        update["newly_seen"] = [] if is_partial else state["newly_seen"] + report_entries(answer)
    return update


async def _thread(state: State, context: Context) -> Thread:
    if not (supplied := state["pinned"]):
        return Thread()
    opening = [p for p in state["passages"] if source_of(p) == canonical(supplied[0])]
    # Of a long source the evidence has scattered parts. A watch must keep to those that are new.
    if supplied[0] in state.get("partial", {}) and not state["old"]:
        opening = (await open_source(supplied[0], context)).passages
    return Thread(supplied, opening)


def _are_messages(state: State) -> bool:
    return all(passage["origin"] == "message" for passage in state["passages"])
