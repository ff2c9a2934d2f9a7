"""One round of searches: its permit, its parallel tasks, and what is kept of it."""

import asyncio
from collections.abc import Callable

from langgraph.runtime import Runtime
from langgraph.types import Send

from graphs.context import Context
from graphs.errors import Failure
from graphs.nesting import Update
from graphs.research.evidence import merge
from graphs.research.lookups import key_for, look_up
from graphs.research.state import (
    LINKS,
    Lookup,
    LookupResult,
    State,
    adding,
    effort_of,
    no_round,
    results_of,
)
from graphs.sources.approval import Round, ask_permit
from graphs.sources.passages import is_relevant
from graphs.sources.store import ToolResult
from graphs.sources.supplied import read_in_part
from graphs.text.queries import new_queries

MAX_SEARCHES = 20  # at once, whatever an edit asks for
MAX_PROBLEMS = 4


def searches(state: State) -> list[Send]:
    """Return a task for each query, source and channel, and one for what was supplied."""
    return [Send("search", lookup) for lookup in _lookups(state)]


def round_of(state: State) -> Round:
    return Round(
        state["queries"],
        "documents" if state.get("within") else state["scope"],
        [*state["links"], *(each["address"] for each in state["openings"])],
        [each["name"] for each in state["channels"]],
    )


async def permit(state: State, runtime: Runtime[Context]) -> Update:
    """Ask for the approval that the round needs. If that is refused, none of it runs."""
    ruling = await ask_permit(round_of(state), runtime.context.with_permit(state.get("permit")))
    if not ruling.refusal:
        return {"permit": ruling.permit.stored(), "queries": ruling.queries}
    return no_round() | adding(state, ToolResult(notes=[ruling.refusal]))


async def search(state: Lookup, runtime: Runtime[Context]) -> Update:
    return {"found": await look_up(state, runtime.context), "just_searched": True}


async def finished_round(
    state: State,
    context: Context,
    sift: Callable[[LookupResult], LookupResult] = lambda result: result,
) -> dict[str, LookupResult]:
    """Return the round's results after `sift`. Raises `Failure` if nothing is left to go by."""
    found = {key: sift(result) for key, result in state["found"].items()}
    if _is_stranded(state, found) and not state.get("just_searched"):
        # Retry resumes at this step, and must not fail on what an earlier attempt stored.
        again = await asyncio.gather(*(look_up(lookup, context) for lookup in _lookups(state)))
        found = {key: sift(result) for each in again for key, result in each.items()}
    if _is_stranded(state, found):
        what = "Every search failed, so I have nothing to answer from." if _queries(found) else ""
        raise Failure(" ".join([what, *_problems(found)]).strip())
    return found


async def gather(state: State, found: dict[str, LookupResult], context: Context) -> Update:
    """Merge the round into the evidence, keeping the best that the model has room for."""
    if not found:
        return {}
    results, queries, down = found.values(), _queries(found), _unreached(found)
    partial = {key: line for each in results for key, line in each.get("partial", {}).items()}
    failures = sum(found[query]["failed"] for query in queries)
    new = ToolResult(
        notes=[
            *(result["account"] for result in results if "account" in result),
            *_failure_notes(failures, len(queries), bool(state["searched"])),
            *_problems(found),
            *map(read_in_part, partial),
        ],
        details=[detail for result in results for detail in result.get("details", [])],
        suggestions=[each for result in results for each in result["suggestions"]],
        section_notes=[note for result in results for note in result.get("section_notes", [])],
        read_whole=[address for result in results for address in result.get("whole", [])],
        read_in_part=list(partial),
        outlines=list(partial.values()),
        breakdowns=down,
        fallbacks=[key for key in found if key in down or found[key].get("fell_back")],
    )
    update = adding(state, new)
    if LINKS in found:  # in the order in which they were read, which decided what fits
        read = {*new.read_whole, *partial, *found[LINKS].get("noted", [])}
        update["supplied"] = [address for address in state["links"] if address in read]
    searched = [*state["searched"], *queries, *map(key_for, state["openings"])]
    unmatched = [query for query in queries if found[query].get("is_weak")]
    so_far = ToolResult.read(update["results"])
    return update | {
        **no_round(),
        # None are left, unless a person added one after the round began.
        "queries": new_queries(state["queries"], searched=searched, limit=MAX_SEARCHES),
        "gap": "",
        "found": None,
        "searched": searched,
        "unmatched": [*state.get("unmatched", []), *unmatched],
        "rounds_left": max(state["rounds_left"] - 1, 0),
        "passages": await asyncio.to_thread(merge, state, found, so_far, context),
    }


def is_down(found: dict[str, LookupResult]) -> bool:
    """Return True if no query reached the search service, so another round would only wait."""
    return 0 < len(_unreached(found)) == len(_queries(found))


def _unreached(found: dict[str, LookupResult]) -> list[str]:
    return [key for key in _queries(found) if found[key]["failed"] or found[key].get("down")]


def _queries(found: dict[str, LookupResult]) -> list[str]:
    return [key for key, result in found.items() if key != LINKS and not result.get("opened")]


def _problems(found: dict[str, LookupResult]) -> list[str]:
    problems = (problem for result in found.values() for problem in result["problems"])
    return list(dict.fromkeys(problems))[:MAX_PROBLEMS]


def _lookups(state: State) -> list[Lookup]:
    queries, openings = new_queries(state["queries"], limit=MAX_SEARCHES), state["openings"]
    effort, question = effort_of(state), state["question"]
    is_all_read = set(state["supplied"]) <= set(results_of(state).read_whole)
    supplied = state["links"] or ([] if is_all_read else state["supplied"])
    # Queries find much the same, so each may bring twice its share.
    share, scope = min(1, 2 / (len(queries) or 1)), state["scope"]
    lookups = [
        Lookup(
            query=query,
            scope=scope,
            within=state.get("within", ""),
            supplied=supplied,
            effort=effort,
            share=share,
        )
        for query in queries
    ]
    if lookups:
        lookups[0]["announce"] = queries
    wanted = f"{question} {state['gap']}"
    lookups += [
        Lookup(query=wanted, opening=one, effort=effort, share=1 / len(openings))
        for one in openings
    ]
    channels = state["channels"]
    lookups += [
        Lookup(query=question, channel=one, effort=effort, share=1 / len(channels))
        for one in channels
    ]
    if state["links"]:
        lookups.append(
            Lookup(
                query=question,
                links=state["links"],
                effort=effort,
                reads_through=not state.get("seen"),
            )
        )
    return [{**lookup, "permit": state.get("permit", {})} for lookup in lookups]


def _is_stranded(state: State, found: dict[str, LookupResult]) -> bool:
    """Return True if the first round failed outright, and no earlier evidence can stand in."""
    if state["searched"] or not found:
        return False
    if any(result["passages"] or not result["failed"] for result in found.values()):
        return False
    return state["deeper"] or not any(
        passage["origin"] == "file" or is_relevant(state["question"], passage)
        for passage in state["passages"]
    )


def _failure_notes(failures: int, searches: int, later: bool) -> list[str]:
    if not failures:
        return []
    kind = "follow-up " if later else ""
    if searches == 1:
        return [f"The {kind}search failed."]
    return [f"{failures} of {searches} {kind}searches failed."]
