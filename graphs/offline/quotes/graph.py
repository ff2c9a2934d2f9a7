"""The graph that answers in the sources' own words when no model can write.

follow_names -> search -> quote
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.events import Answer, Found, Searching, emit
from graphs.evidence import PUBLIC, Passage
from graphs.nesting import Subgraph, Update, call_unsaved
from graphs.offline.quotes import NOTHING_FOUND, ThreadFiles, quote_best, quote_latest
from graphs.offline.quotes.leads import leads
from graphs.offline.shortcuts import NEEDS_MODEL
from graphs.sources.approval import Round, permit_if_free
from graphs.sources.audiences import audience_of
from graphs.sources.budget import budget_for, fitting
from graphs.sources.open import open_source
from graphs.sources.passages import interleave, source_of, without
from graphs.sources.search import Scope, find
from graphs.sources.store import ToolResult
from graphs.text.links import canonical, without_links
from graphs.text.queries import new_queries

MAX_NAMES = 5
LATEST_MESSAGES = "I am quoting the latest messages, since none stands out as an answer:"


@dataclass
class Quoting:
    question: str
    passages: list[Passage]
    supplied: Sequence[str] = ()  # the addresses of the thread's files and links, the newest first
    read_in_part: Sequence[str] = ()  # those that may be opened again for their beginning
    searched: Sequence[str] = ()  # with none, no names are followed
    scope: Scope = "all"
    permit: dict[str, Any] | None = None  # `Permit.stored()`
    already_said: str = ""  # in digging deeper, what is not to be quoted again
    names: list[str] = field(default_factory=list)
    results: ToolResult = field(default_factory=ToolResult)  # of searching for the names
    answer: Answer = field(default_factory=lambda: Answer(text=NOTHING_FOUND))


async def run(state: Quoting) -> Quoting:
    """Run the graph as one step of its caller. It asks nobody, so it needs no checkpoints."""
    return Quoting(**await call_unsaved(_graph(), state)) if state.passages else state


def with_reason(answer: Answer, reason: str, context: Context) -> Answer:
    """Note why the answer only quotes. With no model and no quote, say what takes a model."""
    has_model = context.profile.has_model
    text = answer.text if has_model or answer.claims else f"{answer.text}\n\n{NEEDS_MODEL}"
    notes, has_failed = [*answer.notes, reason], has_model and bool(reason)
    return answer.model_copy(update={"text": text, "notes": notes, "retryable": has_failed})


@cache
def _graph() -> Subgraph:
    graph = StateGraph(Quoting, context_schema=Context)
    graph.add_sequence([follow_names, search, quote]).add_edge(START, "follow_names")
    return graph.compile(checkpointer=False)


def follow_names(state: Quoting, runtime: Runtime[Context]) -> Update:
    """Choose names in the best passages, since an answer may need a second source."""
    if not state.searched:
        return {}
    # A name from a private document must not go to a search engine.
    settings = runtime.context.settings
    is_local = settings.chosen_search_provider == "docs"
    public = [p for p in state.passages if is_local or audience_of(p, settings) == PUBLIC]
    names = leads(without_links(state.question), public, sources=4 if state.already_said else 2)
    return {"names": new_queries(names, searched=state.searched, limit=MAX_NAMES)}


async def search(state: Quoting, runtime: Runtime[Context]) -> Update:
    """Look the names up, unless a person would have to be asked first."""
    names, context = state.names, runtime.context.with_permit(state.permit)
    if not names or (permit := await permit_if_free(Round(names, state.scope), context)) is None:
        return {}
    emit(Searching(queries=names))
    context, room = context.with_permit(permit), budget_for("standard", context).found
    share = room.scaled(min(1, 2 / len(names)))
    found = await asyncio.gather(*(find(name, share, context, scope=state.scope) for name in names))
    for findings in found:
        emit(Found.among(findings.passages))
    new = interleave(without(findings.passages, state.passages) for findings in found)
    results = ToolResult(
        notes=[problem for findings in found for problem in findings.problems][:2],
        suggestions=[each.stored() for findings in found for each in findings.suggestions],
        fallbacks=["search" for findings in found if findings.failed or findings.fell_back],
    )
    return {"passages": [*state.passages, *fitting(new, room.scaled(2 / 3))], "results": results}


async def quote(state: Quoting, runtime: Runtime[Context]) -> Update:
    context, passages, newest = runtime.context, state.passages, state.supplied[:1]
    opening = [p for address in newest for p in passages if source_of(p) == canonical(address)]
    if newest and newest[0] in state.read_in_part:  # the evidence has only scattered parts of it
        opening = (await open_source(newest[0], context)).passages
    thread, said = ThreadFiles(state.supplied, opening), state.already_said
    answer = await quote_best(context.library, state.question, passages, seen=said, thread=thread)
    if not answer.claims and all(passage["origin"] == "message" for passage in passages):
        answer = quote_latest(passages, LATEST_MESSAGES)  # as for "catch me up"
    return {"answer": answer}
