"""Answers a help channel's question from the team's sources, in full or not at all.

    search -> write -> check -> conclude
      ^-------'  ^------'

Each loop is taken at most once. It keeps no checkpoints: it only reads, so it can start over.
"""

import asyncio
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphs.check.finish import finish
from graphs.check.graph import check_draft
from graphs.check.inputs import CheckInput
from graphs.context import Context, Permit
from graphs.errors import Failure
from graphs.events import Answer
from graphs.evidence import Passage
from graphs.helpdesk import prompts
from graphs.helpdesk.prompts import HelpReply
from graphs.models import ModelError
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.nesting import Subgraph, Update
from graphs.settings.search import MANUAL
from graphs.sources.budget import budget_for, fitting
from graphs.sources.citations import numbered, sources_of
from graphs.sources.passages import distinct, interleave
from graphs.sources.search import find
from graphs.sources.store import ToolResult

MOST_QUERIES, MOST_RELATED = 4, 3
MOST_SEARCHES = MOST_CHECKS = 2


@dataclass
class State:
    message: str  # as it was written
    queries: list[str]
    earlier: str = ""  # the thread before it
    passages: list[Passage] = field(default_factory=list)
    searches: int = 0
    checks: int = 0
    reply: HelpReply = field(default_factory=lambda: HelpReply(outcome="not_found"))
    checked: Answer | None = None
    faults: list[str] = field(default_factory=list)
    answer: Answer | None = None  # if it is not `is_complete`, whatever may help a person
    is_complete: bool = False


async def look_into(state: State, context: Context) -> tuple[Answer, bool]:
    """Return what was found, and whether it is a whole answer. Raises `Failure`."""
    # Nobody asked for this answer, so nothing goes to the web and the judge is never skipped.
    judged = context.settings.model_copy(update={"check_with_model": True})
    context = replace(context, settings=judged, permit=Permit(is_web_refused=True))
    done = await _compiled().ainvoke(state, context=context)
    return done["answer"], done["is_complete"]


def build() -> StateGraph[State, Context]:
    graph = StateGraph(State, context_schema=Context)
    for node in (search, write, check, conclude):
        graph.add_node(node)

    graph.add_edge(START, "search")
    graph.add_edge("search", "write")
    graph.add_conditional_edges("write", after_write)
    graph.add_conditional_edges("check", after_check)
    graph.add_edge("conclude", END)
    return graph


async def search(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    room = budget_for("standard", context).found
    queries = list(dict.fromkeys(filter(None, state.queries)))[:MOST_QUERIES]
    found = await asyncio.gather(*(find(q, room, context, scope="documents") for q in queries))
    if found and all(each.failed for each in found):
        raise Failure(" ".join(found[0].problems))
    # The manual's "back up the database" is no answer about the team's own database.
    wants_manual = "footnote" in f"{state.earlier} {state.message}".lower()
    ranked = interleave([each.passages for each in found])
    new = [passage for passage in ranked if wants_manual or passage.get("source") != MANUAL]
    passages = distinct([*state.passages, *fitting(distinct(new), room)])
    return {"passages": passages, "searches": state.searches + 1}


async def write(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    asked = tagged_prompt(
        prompts.WRITE.format(today=context.today.isoformat()),
        prompts.REWRITE.format(faults="\n".join(state.faults)) if state.faults else "",
        sources=numbered(state.passages) or "None were found.",
        earlier_messages=state.earlier,
        message=state.message,
    )
    if (reply := await context.models.structured(HelpReply, asked)) is None:
        raise ModelError(UNREADABLE)
    return {"reply": reply, "queries": reply.queries, "checked": None}


async def check(state: State, runtime: Runtime[Context]) -> Update:
    """Judge the text. A repair could cut it back to half an answer, so the writer gets it back."""
    context = runtime.context
    inputs = CheckInput(
        state.reply.text, state.passages, state.message, state.earlier, today=context.today
    )
    answer = await check_draft(inputs, context, repairs=False)
    if answer.retryable:
        raise Failure(" ".join(answer.notes))
    faults = [
        f"- {claim.sentence} ({claim.problem or 'No words of the sources were found for it.'})"
        for claim in answer.claims
        if claim.problem or claim.verdict not in ("supported", "absent")
    ]
    is_sound = bool(answer.claims and answer.sources) and not faults
    return {"checked": answer if is_sound else None, "faults": faults, "checks": state.checks + 1}


def conclude(state: State) -> Update:
    if state.checked and state.checked.is_supported and state.reply.outcome == "answered":
        return {"answer": finish(state.checked, ToolResult()), "is_complete": True}
    if state.checked:
        return {"answer": state.checked}
    numbers = [number for number in state.reply.related if 0 < number <= len(state.passages)]
    related = sources_of(state.passages[number - 1] for number in numbers)
    return {"answer": Answer(text="", sources=list(related.values())[:MOST_RELATED])}


def after_write(state: State) -> Literal["search", "check", "conclude"]:
    reply = state.reply
    if reply.outcome != "answered" and reply.queries and state.searches < MOST_SEARCHES:
        return "search"
    has_text = reply.outcome != "not_found" and reply.text.strip() and state.passages
    return "check" if has_text else "conclude"


def after_check(state: State) -> Literal["write", "conclude"]:
    may_pass = state.faults and state.reply.outcome == "answered" and state.checks < MOST_CHECKS
    return "write" if may_pass else "conclude"


@cache
def _compiled() -> Subgraph:
    return build().compile(checkpointer=False)
