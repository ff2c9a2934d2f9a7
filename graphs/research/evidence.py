"""Which passages research holds on to, from one round to the next."""

from collections.abc import Mapping
from typing import Any

from graphs.context import Context
from graphs.evidence import Passage
from graphs.research.state import LINKS, LookupResult, State, effort_of
from graphs.sources.budget import (
    MAX_PASSAGES,
    TokenBudget,
    budget_for,
    fitting,
    left_after,
    shortened,
)
from graphs.sources.passages import (
    address_of,
    by_section,
    distinct,
    interleave,
    key_of,
    without,
)
from graphs.sources.store import KEPT_SHARE, ToolResult
from graphs.sources.summary import tokens_in_notes

_DIGGING = 1.5  # times the room, to hold the old and the new


def evidence_so_far(state: Mapping[str, Any]) -> list[Passage]:
    """Return an unfinished run's passages, with those of a round that it has not gathered."""
    found = (result["passages"] for result in (state.get("found") or {}).values())
    return distinct([*state.get("passages", []), *interleave(found)])[:MAX_PASSAGES]


def merge(
    state: State, found: dict[str, LookupResult], results: ToolResult, context: Context
) -> list[Passage]:
    """Return the evidence after a round. When room is short, it goes to these in turn:

    1. what a person edited, sources read whole, and what section notes rest on;
    2. what reflection kept, or an earlier answer cited;
    3. what reflection opened;
    4. in equal shares, the earlier evidence and this round's, where each query has an equal share.
    """
    budget = budget_for(effort_of(state), context)
    supplied = found[LINKS]["passages"] if LINKS in found else []
    opened = [result["passages"] for result in found.values() if result.get("opened")]
    searched = [result["passages"] for result in found.values() if not result.get("opened")]
    # Everything is named by its key from here on, so an edit stands in for each of its copies.
    pool = distinct(
        [*supplied, *state["passages"], *interleave([*opened, *searched])], _edits(found)
    )
    current = {key_of(passage): passage for passage in pool}
    left = TokenBudget(budget.total - tokens_in_notes(results.section_notes), MAX_PASSAGES)
    chosen: list[Passage] = []

    def take(wanted: list[Passage], room: TokenBudget) -> list[Passage]:
        nonlocal left
        held = [current[key] for key in map(key_of, wanted) if key in current]
        taken = fitting(without(held, chosen), TokenBudget(*map(min, room, left)))
        chosen.extend(taken)
        left = left_after(taken, left)
        return taken

    noted = {key for note in results.section_notes for key in note["keys"]}
    for passage in [p for p in pool if "edited_by" in p]:  # a person may paste in a whole page
        current[key_of(passage)] = shortened(passage, budget.found.tokens)
        take([passage], left)
    take([p for p in pool if address_of(p) in results.read_whole or key_of(p) in noted], left)
    fixed = set(map(key_of, chosen))

    room = budget.found.scaled(_DIGGING if state["deeper"] else 1)
    keep = [current[key] for key in state["kept"] if key in current]
    kept = take(keep, room.scaled(KEPT_SHARE))
    read = take(interleave(opened), budget.found)
    new = interleave(without(passages, chosen) for passages in searched)
    rest = take(interleave([without(state["passages"], chosen), new]), left_after(kept, room))

    # Sources that were read through stay in reading order.
    in_order = [p for key, p in current.items() if key in fixed]
    in_order += [current[key] for one in opened for key in map(key_of, one) if key in current]
    taken = set(map(key_of, chosen))
    return distinct(
        p for p in [*in_order, *by_section([*kept, *read, *rest])] if key_of(p) in taken
    )


def _edits(found: dict[str, LookupResult]) -> list[Passage]:
    return [p for result in found.values() for p in result["passages"] if "edited_by" in p]
