"""One round of searches, and what is kept of it."""

import asyncio
from collections import ChainMap
from itertools import chain

from langgraph.runtime import Runtime
from langgraph.types import Send

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Found, Searching, Source, Working, emit
from graphs.research.fitting import ROOM, fit, room
from graphs.research.leads import leads
from graphs.research.novelty import fingerprints, news
from graphs.research.queries import fresh, without_links
from graphs.research.state import LINKS, Lookup, Result, State, Update
from graphs.search.web import used_in_part

MAX_SEARCHES = 20  # at once, whatever an edit asks for
MAX_NAMES = 5
MAX_PROBLEMS = 4
MAX_SUGGESTIONS = 5  # Gemini's terms ask for no more


def searches(state: State) -> list[Send]:
    """One parallel task for each query, and one for the question's links."""
    return [Send("search", lookup) for lookup in _lookups(state)]


async def search(state: Lookup, runtime: Runtime[Context]) -> Update:
    return {"found": await _look_up(state, runtime.context), "just_searched": True}


async def gather(state: State, runtime: Runtime[Context]) -> Update:
    """Merge the round into the evidence, keeping the best that the model has room for."""
    context, found = runtime.context, state["found"]
    if _is_stranded(state, found) and not state.get("just_searched"):
        # Retry resumes at this step, and must not fail on what an earlier attempt stored.
        again = await asyncio.gather(*(_look_up(lookup, context) for lookup in _lookups(state)))
        found = dict(ChainMap(*again))
    results = list(found.values())
    queries = [query for query in found if query != LINKS]
    problems = list(dict.fromkeys(chain(state["problems"], *(r["problems"] for r in results))))
    if _is_stranded(state, found):
        what = "Every search failed, so I have nothing to answer from." if queries else ""
        raise Failure(" ".join([what, *problems[:MAX_PROBLEMS]]).strip())

    linked = found[LINKS]["passages"] if LINKS in found else []
    pinned = list(dict.fromkeys([*state["pinned"], *(passage["url"] for passage in linked)]))
    searched = [*state["searched"], *queries]
    fetched = [passage for result in results for passage in result["passages"]]
    old = set(state["old"])
    newly_seen = fingerprints(fetched) - old if state["watching"] else set()
    passages = await asyncio.to_thread(
        fit,
        state["passages"] + (news(fetched, old, state["question"]) if old else fetched),
        [without_links(state["question"]), *searched],
        # With no model to read them, more passages cost nothing and give names more to lead to.
        ROOM["deep"]
        if state["quoting"]
        else room(state["depth"], state["digging"], context.models),
        pinned=pinned,
    )
    kept = {passage["text"] for passage in passages}
    problems += [used_in_part(passage["url"]) for passage in linked if passage["text"] not in kept]
    failures = sum(found[query]["failed"] for query in queries)
    suggestions = chain(state["suggestions"], *(result["suggestions"] for result in results))
    return {
        # None are left, unless a person added one after the round began.
        "queries": fresh(state["queries"], searched=searched, limit=MAX_SEARCHES),
        "links": [],
        "found": None,
        "searched": searched,
        "rounds_left": max(state["rounds_left"] - 1, 0),
        "passages": passages,
        "pinned": pinned,
        "newly_seen": sorted(newly_seen.union(state["newly_seen"])),
        "search_down": bool(queries) and all(_is_down(found[q], context) for q in queries),
        "problems": list(dict.fromkeys(problems)),
        "notes": state["notes"] + _failure_notes(failures, len(queries), bool(state["searched"])),
        "suggestions": list({s["url"]: s for s in suggestions}.values())[:MAX_SUGGESTIONS],
    }


def follow_names(state: State, runtime: Runtime[Context]) -> Update:
    """With no model to reflect, look up what the best passages name."""
    if state["search_down"] or not state["searched"]:
        return {"queries": [], "hopped": True}
    # A name from a private document must not go to a search engine.
    is_local = runtime.context.settings.chosen_search_provider == "docs"
    public = [p for p in state["passages"] if is_local or p["origin"] not in ("document", "file")]
    names = leads(without_links(state["question"]), public, sources=4 if state["digging"] else 2)
    return {"queries": fresh(names, searched=state["searched"], limit=MAX_NAMES), "hopped": True}


def _lookups(state: State) -> list[Lookup]:
    queries = fresh(state["queries"], limit=MAX_SEARCHES)
    lookups = [Lookup(query=query) for query in queries]
    if lookups:
        lookups[0]["announce"] = queries
    if state["links"]:
        lookups.append(Lookup(query=state["question"], links=state["links"]))
    return lookups


async def _look_up(lookup: Lookup, context: Context) -> dict[str, Result]:
    query = lookup["query"]
    if queries := lookup.get("announce"):
        emit(Searching(queries=queries))
    if links := lookup.get("links"):
        emit(Working(label="Reading links"))
        findings = await context.library.read(links, query)
    else:
        findings = await context.library.search(query)
    titles = {passage["url"]: passage["title"] for passage in findings.passages}
    emit(Found(sources=[Source(title=title, url=url) for url, title in titles.items()]))
    # Checkpoints hold every result, so keep no more than one search could contribute.
    most = ROOM["deep" if links else "quick"]
    result = Result(
        passages=fit(findings.passages, [without_links(query)], most),
        suggestions=[suggestion.stored() for suggestion in findings.suggestions],
        problems=list(findings.problems),
        failed=findings.failed,
    )
    return {LINKS if links else query: result}


def _is_stranded(state: State, found: dict[str, Result]) -> bool:
    """Whether the first round failed outright, with no evidence from before to fall back on."""
    if state["searched"] or (state["passages"] and not state["digging"]):
        return False
    return bool(found) and all(r["failed"] and not r["passages"] for r in found.values())


def _is_down(result: Result, context: Context) -> bool:
    """When documents stand in for an unreachable web, another round would only wait for it."""
    wanted_web = context.settings.chosen_search_provider != "docs"
    only_documents = all(passage["origin"] == "document" for passage in result["passages"])
    return result["failed"] or (wanted_web and only_documents and bool(result["problems"]))


def _failure_notes(failures: int, searches: int, later: bool) -> list[str]:
    if not failures:
        return []
    kind = "follow-up " if later else ""
    if searches == 1:
        return [f"The {kind}search failed."]
    return [f"{failures} of {searches} {kind}searches failed."]
