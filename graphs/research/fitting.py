"""Fitting a question, its conversation and its evidence to the model that will read them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.models import Models
from graphs.research.settings import Effort, Limits
from graphs.search.ranking import select, terms

MAX_QUESTION_TOKENS = 4000
_BYTES_A_TOKEN = 3  # cautious for English, and right for Chinese, where a character is a token


class Room(NamedTuple):
    tokens: int
    passages: int


ROOM: dict[Effort, Room] = {
    "quick": Room(2500, 10),
    "standard": Room(5000, 20),
    "deep": Room(12_000, 48),
}
# A small model reads some 18 tokens a second, so each passage is a wait of several seconds.
_SMALL_ROOM: dict[Effort, Room] = {
    "quick": Room(600, 3),
    "standard": Room(850, 4),
    "deep": Room(1300, 6),
}
_SMALL_LIMITS = Limits(queries=2, rounds=2)


def limits(depth: Effort, context: Context) -> Limits:
    """The configured limits, which a small model only gets in full for deep research."""
    allowed = context.settings.research_limits(depth)
    if context.models.small and depth != "deep":
        return Limits(*map(min, allowed, _SMALL_LIMITS))
    return allowed


def room(depth: Effort, digging: bool, models: Models) -> Room:
    """How much evidence to keep. Digging deeper needs space for the old and the new."""
    if not models.available:
        return ROOM["standard"]
    tokens, passages = (_SMALL_ROOM if models.small else ROOM)[depth]
    if digging:
        tokens, passages = tokens * 3 // 2, passages * 3 // 2
    return Room(min(tokens, models.context_tokens * 2 // 5), passages)


def fit(
    passages: Sequence[Passage],
    queries: Sequence[str],
    room: Room,
    *,
    pinned: Collection[str] = (),
    keep_all: bool = False,
) -> list[Passage]:
    """The best passages that fit in `room`.

    What a person supplied (an edit, a file, a page in `pinned`) has first call on half of it,
    and needs no word in common with the question, which may only say "summarise this".
    """
    pool = _distinct(passages)
    edited = [p for p in pool if "edited_by" in p]
    supplied = [p for p in pool if keep_all or p["origin"] == "file" or p["url"] in pinned]
    supplied = _distinct([*edited, *_ranked(supplied, queries, room)])
    found = _ranked([p for p in pool if p not in supplied], queries, room)
    half = Room(room.tokens // 2, (room.passages + 1) // 2)
    return _within(_distinct([*_within(supplied, half), *found, *supplied]), room)


def bears_on(question: str, passage: Passage) -> bool:
    """Whether a passage has a third of the question's words, or three of them."""
    asked = set(terms(question))
    shared = len(asked.intersection(terms(f"{passage['title']} {passage['text']}")))
    return shared > 0 and shared >= min(3, len(asked) / 3)


def recent(conversation: str, models: Models) -> str:
    """The end of the conversation."""
    tokens = 100 if models.small else 1500
    if models.available:
        tokens = min(tokens, models.context_tokens // 10)
    end = conversation.strip().encode(errors="replace")[-tokens * _BYTES_A_TOKEN :]
    return end.decode(errors="ignore")


def refuse_oversized(question: str, models: Models) -> None:
    most = MAX_QUESTION_TOKENS
    if models.available:
        most = min(most, models.context_tokens // 5)
    if (tokens := _tokens(question)) > most:
        raise Failure(
            f"That question is too long to research. Keep it to about "
            f"{len(question) * most // tokens:,} characters, and attach long text as a file."
        )


def _ranked(passages: Sequence[Passage], queries: Sequence[str], room: Room) -> list[Passage]:
    budget = room.tokens * _BYTES_A_TOKEN
    return list(select(passages, queries, budget_chars=budget, limit=room.passages))


def _within(passages: Iterable[Passage], room: Room) -> list[Passage]:
    kept: list[Passage] = []
    left = room.tokens
    for passage in passages:
        cost = _tokens(passage["title"] + passage["text"])
        if cost > left and not kept:
            # One passage may be all there is, as when a person pastes a page into an edit.
            text = passage["text"]
            return [{**passage, "text": text[: len(text) * left // cost]}]
        if cost <= left and len(kept) < room.passages:
            kept.append(passage)
            left -= cost
    return kept


def _distinct(passages: Iterable[Passage]) -> list[Passage]:
    return list({(p["url"], p["text"]): p for p in passages}.values())


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1
