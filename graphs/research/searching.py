"""One round of searches, and what is kept of it."""

import asyncio
from collections import ChainMap
from itertools import chain

from langgraph.runtime import Runtime
from langgraph.types import Send

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import PUBLIC
from graphs.research.evidence import merge
from graphs.research.leads import leads
from graphs.research.lookups import look_up
from graphs.research.queries import new_queries
from graphs.research.state import LINKS, Lookup, Result, State, Update
from graphs.research.watching import newly_seen, only_news, without_manual
from graphs.sources.audiences import audience_of
from graphs.sources.links import without_links
from graphs.sources.selection import is_relevant
from graphs.sources.supplied import read_in_part

MAX_SEARCHES = 20  # at once, whatever an edit asks for
MAX_NAMES = 5
MAX_PROBLEMS = 4
MAX_SUGGESTIONS = 5  # Gemini's terms ask for no more


def searches(state: State) -> list[Send]:
    """One parallel task for each query and each source to open, and one for what was supplied."""
    return [Send("search", lookup) for lookup in _lookups(state)]


async def search(state: Lookup, runtime: Runtime[Context]) -> Update:
    return {"found": await look_up(state, runtime.context), "just_searched": True}


async def gather(state: State, runtime: Runtime[Context]) -> Update:
    """Merge the round into the evidence, keeping the best that the model has room for."""
    context = runtime.context
    found = without_manual(state["found"], state, context)
    if _is_stranded(state, found) and not state.get("just_searched"):
        # Retry resumes at this step, and must not fail on what an earlier attempt stored.
        again = await asyncio.gather(*(look_up(lookup, context) for lookup in _lookups(state)))
        found = without_manual(dict(ChainMap(*again)), state, context)
    results = list(found.values())
    queries = [query for query in found if query != LINKS and not found[query].get("opened")]
    problems = list(dict.fromkeys(chain(state["problems"], *(r["problems"] for r in results))))
    if _is_stranded(state, found):
        what = "Every search failed, so I have nothing to answer from." if queries else ""
        raise Failure(" ".join([what, *problems[:MAX_PROBLEMS]]).strip())

    down = [_is_down(found[query], state, context) for query in queries]
    fell_back = any(down) or any(result.get("fell_back") for result in results)
    seen = newly_seen(found, state)
    found, judging = await only_news(found, state, context)
    supplied = _supplied(found[LINKS], state, context) if LINKS in found else {}
    problems += map(read_in_part, supplied.get("partial", {}))
    whole = supplied.get("whole", state.get("whole", []))
    searched = [*state["searched"], *queries]
    failures = sum(found[query]["failed"] for query in queries)
    notes = [*state["notes"], *(result["account"] for result in results if "account" in result)]
    suggestions = chain(state["suggestions"], *(result["suggestions"] for result in results))
    return supplied | {
        # None are left, unless a person added one after the round began.
        "queries": new_queries(state["queries"], searched=searched, limit=MAX_SEARCHES),
        "links": [],
        "openings": [],
        "channels": [],
        "opened": [*state.get("opened", []), *state.get("openings", [])],
        "found": None,
        "searched": searched,
        "rounds_left": max(state["rounds_left"] - 1, 0),
        "passages": await asyncio.to_thread(merge, state, found, whole, context),
        "newly_seen": seen,
        "search_down": bool(down) and all(down),
        "search_failed": any(down) or state.get("search_failed", False),
        "fell_back": fell_back or state.get("fell_back", False),
        "problems": list(dict.fromkeys(problems)),
        "notes": notes + judging + _failure_notes(failures, len(queries), bool(state["searched"])),
        "suggestions": list({s["url"]: s for s in suggestions}.values())[:MAX_SUGGESTIONS],
    }


def follow_names(state: State, runtime: Runtime[Context]) -> Update:
    """With no model to reflect, look up what the best passages name."""
    if state["search_down"] or not state["searched"]:
        return {"queries": [], "hopped": True}
    # A name from a private document must not go to a search engine.
    settings = runtime.context.settings
    is_local = settings.chosen_search_provider == "docs"
    public = [p for p in state["passages"] if is_local or audience_of(p, settings) == PUBLIC]
    names = leads(without_links(state["question"]), public, sources=4 if state["digging"] else 2)
    return {
        "queries": new_queries(names, searched=state["searched"], limit=MAX_NAMES),
        "hopped": True,
    }


def _lookups(state: State) -> list[Lookup]:
    queries, openings = new_queries(state["queries"], limit=MAX_SEARCHES), state.get("openings", [])
    depth, question = state["depth"], state["question"]
    is_all_read = set(state["pinned"]) <= set(state.get("whole", []))
    supplied = state["links"] or ([] if is_all_read else state["pinned"])
    # Queries find much the same, so each may bring twice its share.
    share, scope = min(1, 2 / (len(queries) or 1)), state.get("scope", "all")
    lookups = [
        Lookup(query=query, scope=scope, supplied=supplied, depth=depth, share=share)
        for query in queries
    ]
    if lookups:
        lookups[0]["announce"] = queries
    wanted = f"{question} {state['gap']}"
    lookups += [
        Lookup(query=wanted, opening=one, depth=depth, share=1 / len(openings)) for one in openings
    ]
    channels = state.get("channels", [])
    lookups += [
        Lookup(query=question, channel=one, depth=depth, share=1 / len(channels))
        for one in channels
    ]
    if state["links"]:
        lookups.append(Lookup(query=question, links=state["links"], depth=depth))
    return [{**lookup, "permit": state.get("permit", {})} for lookup in lookups]


def _supplied(result: Result, state: State, context: Context) -> Update:
    """What became of the files and links."""
    whole, partial = result.get("whole", []), result.get("partial", {})
    # In the order in which they were read, which decided what fits.
    readable = [address for address in state["links"] if address in whole or address in partial]
    return {
        "pinned": readable,
        "whole": whole,
        "partial": partial,
        "may_summarise": bool(partial) and context.profile.is_capable and not state["old"],
    }


def _is_stranded(state: State, found: dict[str, Result]) -> bool:
    """Whether the first round failed outright, with no evidence from before to fall back on."""
    if state["searched"] or not found:
        return False
    if any(result["passages"] or not result["failed"] for result in found.values()):
        return False
    return state["digging"] or not any(
        passage["origin"] == "file" or is_relevant(state["question"], passage)
        for passage in state["passages"]
    )


def _is_down(result: Result, state: State, context: Context) -> bool:
    """When documents stand in for an unreachable web, another round would only wait for it."""
    has_web = context.settings.chosen_search_provider != "docs"
    wanted_web = has_web and state.get("scope", "all") in ("all", "web")
    only_documents = all(p["origin"] in ("document", "file") for p in result["passages"])
    return result["failed"] or (wanted_web and only_documents and bool(result["problems"]))


def _failure_notes(failures: int, searches: int, later: bool) -> list[str]:
    if not failures:
        return []
    kind = "follow-up " if later else ""
    if searches == 1:
        return [f"The {kind}search failed."]
    return [f"{failures} of {searches} {kind}searches failed."]
