"""The research graph's steps in plain words, and what a person may edit in them."""

from collections.abc import Sequence

from graphs.check.narration import CHECK
from graphs.narration import Editable, Narration, Values, Wording
from graphs.research.state import LINKS
from graphs.sources.passages import tally
from graphs.text.phrases import counted


def _planned(given: Values, result: Values) -> str:
    plans = [f"search for {_quoted(result['queries'])}"] if result.get("queries") else []
    if links := result.get("links"):
        plans.append(f"read {counted(len(links), 'supplied source')}")
    plans += [f"read #{channel['name']}" for channel in result.get("channels", [])]
    return f"Planned to {' and '.join(plans)}." if plans else "Planned no searches."


def _shown_plan(given: Values, result: Values) -> str:
    return f"Asked before searching for {_quoted(given['queries'])}."


def _searched(given: Values, result: Values) -> str:
    lines = []
    for query, found in result["found"].items():
        what = query if found.get("opened") else f"Searched for “{query}”"
        what = "Read the supplied files and links" if query == LINKS else what
        outcome = "that failed" if found["failed"] else f"found {tally(found['passages'])}"
        lines.append(f"{what}, and {outcome}.")
    return "\n".join(lines)


def _reflected(given: Values, result: Values) -> str:
    plans = [f"search for {_quoted(result['queries'])}"] if result.get("queries") else []
    if openings := result.get("openings"):
        plans.append(f"read {_quoted([each['section'] or each['title'] for each in openings])}")
    kept = f"Kept {tally(result.get('passages', given['passages']))} as evidence"
    if not plans:
        return f"{kept}, and planned no more searches."
    gap = f" Still missing: {result['gap']}" if result.get("gap") else ""
    return f"{kept}, and planned to {' and '.join(plans)}.{gap}"


def _written(given: Values, result: Values) -> str:
    if not given["passages"]:
        return "Had no evidence to write from."
    if not result["draft"]:
        return f"Could not write a draft. {result.get('quoting') or given['quoting']}"
    return f"Wrote a draft from {tally(given['passages'])}: {result['draft']}"


def _quoted_best(given: Values, result: Values) -> str:
    has_quotes = result["answer"].get("claims")
    return "Quoted the passages that fit best." if has_quotes else "Found nothing to answer from."


def _quoted(queries: Sequence[str]) -> str:
    return ", ".join(f"“{query}”" for query in queries)


NARRATION = Narration(
    steps={
        "plan": Wording("Plan the searches", _planned),
        "approve_plan": Wording("Ask for approval of the plan", _shown_plan),
        "permit": Wording("Decide what may be searched", "Decided what may be searched and read."),
        "search": Wording("Search", _searched),
        "reflect": Wording("Choose the evidence and look for gaps", _reflected),
        "offer_more": Wording("Ask whether to search on", "Asked whether to search on."),
        "write": Wording("Write a draft", _written, starts_early=True),
        "check": CHECK,
        "quote": Wording("Quote the best passages", _quoted_best),
    },
    editable=[
        # Once there are queries or evidence, a new question would be answered from the old.
        Editable("question", until=("queries", "searched", "channels")),
        Editable("queries"),
        Editable("found"),
        Editable("passages"),
        Editable("known"),
    ],
)
