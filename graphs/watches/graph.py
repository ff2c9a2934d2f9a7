"""A watch's run: research that keeps only what the thread has not seen."""

from dataclasses import replace
from functools import partial

from langgraph.runtime import Runtime

from graphs.context import HERE, Context
from graphs.events import Answer
from graphs.nesting import Builder, Nest, Update, nest
from graphs.offline.quotes import graph as quoting
from graphs.offline.quotes import quote_latest
from graphs.plugins.contract import Plugin
from graphs.research import graph as research
from graphs.research import researcher
from graphs.research.answer import check_input
from graphs.research.answer import deliver as deliver_research
from graphs.research.plan import first_round, start
from graphs.research.reflect import after_round
from graphs.research.search import finished_round, gather
from graphs.research.state import State, adding, results_of, updated
from graphs.research.write import drafted
from graphs.sources.channels.names import MOST_CHANNELS, channels_named
from graphs.sources.store import ToolResult
from graphs.watches import news, pages

NOTHING_NEW = "Nothing new since the last check."
NOTHING_NEW_IN_PART = "I could not search everything, and found nothing new in the rest."
WILL_REPEAT = "Since a search failed, I will look at this again on the next run."
WRITE_NEWS = "The sources are what is new since the last answer. Report only that."


def build(nest: Nest = nest) -> Builder:
    """Research whose `reflect` drops what is old, and whose report notes what was seen."""
    return research.build(
        nest,
        plan=plan,
        reflect=reflect,
        write=write,
        quote=quote,
        check_input=partial(check_input, has_memories=False),
        deliver=deliver,
    )


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """Read the channels that the question names, or else search. Old evidence is no news."""
    context, seen = runtime.context, state.get("seen", [])
    fresh = start(updated(state, {"known": [], "cited": [], "files": []}), context)
    fresh |= {"seen": seen, "newly_seen": []}
    state = updated(state, fresh)
    named = await channels_named(state["question"], context.channels)
    if named and await _wants_digest(named, state, context):
        return fresh | {"channels": await news.digests_for(named[:MOST_CHANNELS], seen, context)}
    return fresh | await first_round(state, context, reads_channels=False)


async def reflect(state: State, runtime: Runtime[Context]) -> Update:
    context, seen = runtime.context, state["seen"]
    found = await finished_round(state, context, news.without_manual)
    noted = {"newly_seen": news.newly_seen(found, state)}
    found, notes = await news.only_news(found, state, context)
    noted |= adding(state, ToolResult(notes=notes))
    state = updated(state, noted)
    if seen and not (state["passages"] or any(result["passages"] for result in found.values())):
        return noted | await gather(state, found, context)  # with nothing new, no call is made
    return noted | await after_round(state, found, context, writer=_write_news)


async def write(state: State, runtime: Runtime[Context]) -> Update:
    return await drafted(state, runtime.context, _write_news)


async def quote(state: State, runtime: Runtime[Context]) -> Update:
    context, passages = runtime.context, state["passages"]
    if passages and all(passage["origin"] == "message" for passage in passages):
        answer = quote_latest(passages, "These are the new messages:")
    else:
        asked = quoting.Quoting(state["question"], passages, state["supplied"])
        answer = (await quoting.run(asked)).answer
    if state["seen"] and not answer.claims:
        has_failed = results_of(state).breakdowns
        answer = Answer(text=NOTHING_NEW_IN_PART if has_failed else NOTHING_NEW, is_unchanged=True)
        return deliver(answer, state, context)
    return deliver(quoting.with_reason(answer, state["quoting"], context), state, context)


def deliver(answer: Answer, state: State, context: Context) -> Update:
    """Return the report and what it has seen. A partial one is not broadcast, so notes nothing."""
    results = results_of(state)
    is_partial = bool(results.breakdowns)
    is_down = is_partial and set(results.breakdowns) >= set(state["searched"])
    notes = [*results.notes, WILL_REPEAT] if is_partial and answer.sources else results.notes
    results = replace(results, notes=notes, fallbacks=results.fallbacks if is_down else [])
    answer = answer.model_copy(update={"is_partial": is_partial})
    changed = pages.without_unchanged(state["newly_seen"], state["seen"])
    seen = [] if is_partial else [*changed, *news.report_entries(answer)]
    state = updated(state, {"results": results.stored()})
    return deliver_research(answer, state, context) | {"newly_seen": seen}


async def _write_news(state: State, context: Context) -> str:
    return await researcher.write(state, context, WRITE_NEWS if state["seen"] else "")


async def _wants_digest(named: list[str], state: State, context: Context) -> bool:
    """Return False if "this channel" only says where the watch's news should go."""
    if named != [HERE] or news.has_digested(state["seen"]) or not context.profile.is_capable:
        return True
    return bool((await researcher.ask_for_plan(state, context, limit=1)).channels)


WATCH = replace(
    research.RESEARCH, name="watch", build=build, is_default=False, variant_of="research"
)
PLUGIN = Plugin(name="watches", specialists=[WATCH])
