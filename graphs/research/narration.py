"""The research graph's steps in plain words, and what a person may edit in them."""

from collections.abc import Sequence

from graphs.check.narration import STEPS as CHECK_STEPS
from graphs.evidence import Passage
from graphs.narration import Editable, Narration, Values, Wording
from graphs.research.state import LINKS
from graphs.text import counted


def _prepared(given: Values, result: Values) -> str:
    known = result.get("passages")
    start = f", with {_passages(known)} that the thread already had" if known else ""
    return f"Started {result['depth']} research{start}: {result['question']}"


def _planned(given: Values, result: Values) -> str:
    plans = [f"search for {_quoted(result['queries'])}"] if result.get("queries") else []
    plans += (
        [f"read {counted(len(result['links']), 'supplied source')}"] if result.get("links") else []
    )
    plans += [f"read #{channel['name']}" for channel in result.get("channels", [])]
    return f"Planned to {' and '.join(plans)}." if plans else "Planned no searches."


def _shown_plan(given: Values, result: Values) -> str:
    return f"Asked before searching for {_quoted(given['queries'])}."


def _searched(given: Values, result: Values) -> str:
    lines = []
    for query, found in result["found"].items():
        what = query if found.get("opened") else f"Searched for “{query}”"
        what = "Read the supplied files and links" if query == LINKS else what
        outcome = "that failed" if found["failed"] else f"found {_passages(found['passages'])}"
        lines.append(f"{what}, and {outcome}.")
    return "\n".join(lines)


def _gathered(given: Values, result: Values) -> str:
    return f"Kept {_passages(result['passages'])} as evidence."


def _summarised(given: Values, result: Values) -> str:
    if not (notes := result.get("section_notes")):
        return "Took no notes on the long sources."
    return f"Went through the long sources, and took {counted(len(notes), 'note')}."


def _reflected(given: Values, result: Values) -> str:
    plans = [f"search for {_quoted(result['queries'])}"] if result.get("queries") else []
    if openings := result.get("openings"):
        plans.append(f"read {_quoted([each['section'] or each['title'] for each in openings])}")
    if not plans:
        return "Looked over the evidence, and planned no more searches."
    gap = f" Still missing: {result['gap']}" if result.get("gap") else ""
    return f"Looked over the evidence, and planned to {' and '.join(plans)}.{gap}"


def _written(given: Values, result: Values) -> str:
    if not result["draft"]:
        return f"Could not write a draft. {result.get('quoting', '')}"
    return f"Wrote a draft from {_passages(given['passages'])}: {result['draft']}"


def _followed(given: Values, result: Values) -> str:
    names = result["queries"]
    return f"Chose to look up {_quoted(names)}." if names else "Found no names to look up."


def _passages(passages: Sequence[Passage]) -> str:
    sources = len({passage["url"] for passage in passages})
    return (
        f"{counted(len(passages), 'passage')} in {counted(sources, 'source')}"
        if sources
        else "nothing"
    )


def _quoted(queries: Sequence[str]) -> str:
    return ", ".join(f"“{query}”" for query in queries)


NARRATION = Narration(
    steps={
        "prepare": Wording("Start the research", _prepared),
        "plan": Wording("Plan the searches", _planned),
        "approve_plan": Wording("Ask for approval of the plan", _shown_plan),
        "permit": Wording("Decide what may be searched", "Decided what may be searched and read."),
        "decline": Wording("End without searching", "Ended without searching."),
        "search": Wording("Search", _searched),
        "gather": Wording("Choose the evidence", _gathered),
        "summarise": Wording("Go through long sources", _summarised),
        "reflect": Wording("Look for gaps in the evidence", _reflected),
        "offer_more": Wording("Ask whether to search on", "Asked whether to search on."),
        "write": Wording("Write a draft", _written, starts_early=True),
        **CHECK_STEPS,
        "check": Wording("Check the citations", "Checked the citations and numbered the sources."),
        "follow_names": Wording("Follow names in the evidence", _followed),
        "quote": Wording("Quote the best passages", "Quoted the passages that fit best."),
        "admit": Wording("Say that nothing was found", "Found nothing new to answer from."),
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
