"""0.1's way to choose evidence, with fixed sizes. `graphs.sources` does this now."""

from collections.abc import Collection, Sequence

from graphs.evidence import Passage
from graphs.models import Models
from graphs.search.ranking import select
from graphs.sources.budget import Room, shortened, within
from graphs.sources.selection import distinct

ROOM = {"quick": Room(2500, 10), "standard": Room(5000, 20), "deep": Room(12_000, 48)}
_SMALL_ROOM = {"quick": Room(600, 3), "standard": Room(850, 4), "deep": Room(1300, 6)}


def room(depth: str, digging: bool, models: Models) -> Room:
    if not models.available:
        return ROOM["standard"]
    tokens, passages = (_SMALL_ROOM if models.small else ROOM)[depth].scaled(1.5 if digging else 1)
    return Room(min(tokens, models.context_tokens * 2 // 5), passages)


def fit(
    passages: Sequence[Passage],
    queries: Sequence[str],
    room: Room,
    *,
    pinned: Collection[str] = (),
    keep_all: bool = False,
) -> list[Passage]:
    """The best passages that fit. What a person supplied has first call on half of the room."""

    def ranked(pool: list[Passage]) -> list[Passage]:
        return select(pool, queries, budget_chars=room.tokens * 3, limit=room.passages)

    own = [p for p in passages if keep_all or p["origin"] == "file" or p["url"] in pinned]
    supplied = [*(p for p in passages if "edited_by" in p), *ranked(own)]
    found = ranked([p for p in passages if p not in supplied])
    order = distinct([*within(supplied, room.scaled(0.5)), *found, *supplied])
    return within((shortened(passage, room.tokens) for passage in order), room)
