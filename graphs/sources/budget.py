"""How much evidence a model is shown."""

from collections.abc import Iterable
from typing import NamedTuple

from graphs.context import Context
from graphs.evidence import Passage
from graphs.models.usage import estimate_tokens

MAX_PASSAGES = 900  # a citation has at most three digits
_LABEL_TOKENS = 4  # a passage's number and the punctuation around its title
_LOOKUP_TOKENS = 2400  # for one search by the assistant
_OTHER_TOKENS = 2500  # instructions, the question and the reply, where the context is tight


class TokenBudget(NamedTuple):
    """How much evidence still fits in a prompt."""

    tokens: int
    passages: int

    def scaled(self, share: float) -> "TokenBudget":
        return TokenBudget(int(self.tokens * share), max(1, int(self.passages * share)))


class Budget(NamedTuple):
    """How one prompt's evidence is shared out."""

    found: TokenBudget  # for what searches find
    supplied: int  # tokens of files and links that are read whole
    total: int  # tokens of evidence in one prompt


_SHARE_OF_CONTEXT = {"quick": 0.06, "standard": 0.12, "deep": 0.24}
_SHARE_OF_CAP = {"quick": 0.125, "standard": 0.25, "deep": 0.5}
_LEAST_TOKENS = {"quick": 2500, "standard": 5000, "deep": 12_000}
# A small model reads some 18 tokens a second, so each passage is a wait of several seconds.
_SMALL_ROOM = {
    "quick": TokenBudget(600, 3),
    "standard": TokenBudget(850, 4),
    "deep": TokenBudget(1300, 6),
}
# With no model to read them, more passages cost nothing, and quoting has more to choose from.
_QUOTING = Budget(TokenBudget(12_000, 48), supplied=12_000, total=24_000)


def budget_for(effort: str, context: Context) -> Budget:
    """Return the budget for `quick`, `standard` or `deep` work with this run's model."""
    profile, cap = context.profile, context.settings.evidence_max_tokens
    if not profile.has_model:
        return _QUOTING
    window = context.models.context_tokens
    total = min(cap, window * 3 // 5, max(window * 2 // 5, window - _OTHER_TOKENS))
    if not profile.is_capable:
        tokens, passages = _SMALL_ROOM[effort]
        total = min(total, tokens * 3 // 2)
        return Budget(TokenBudget(min(tokens, total), passages), total * 2 // 3, total)
    share = min(window * _SHARE_OF_CONTEXT[effort], cap * _SHARE_OF_CAP[effort])
    found = min(max(int(share), _LEAST_TOKENS[effort]), total)
    return Budget(TokenBudget(found, MAX_PASSAGES), total * 5 // 6, total)


def lookup_room(context: Context, share: float = 1) -> TokenBudget:
    """Return the room for one look-up by the assistant. Each later call of the turn pays for it."""
    room = budget_for("quick", context).found
    return TokenBudget(min(room.tokens, int(_LOOKUP_TOKENS * share)), room.passages)


def tokens_of(passage: Passage) -> int:
    """Return the tokens that a passage takes in a prompt, with its label."""
    label = f"{passage['title']} {passage.get('section', '')} {passage.get('place', '')}"
    label += f"{passage.get('source', '')}{passage.get('path', '')}{passage.get('modified', '')}"
    return estimate_tokens(f"{label} {passage['text']}") + _LABEL_TOKENS


def tokens_in(passages: Iterable[Passage]) -> int:
    return sum(map(tokens_of, passages))


def fits(passages: list[Passage], room: TokenBudget) -> bool:
    return len(passages) <= room.passages and tokens_in(passages) <= room.tokens


def left_after(passages: list[Passage], room: TokenBudget) -> TokenBudget:
    return TokenBudget(room.tokens - tokens_in(passages), room.passages - len(passages))


def fitting(passages: Iterable[Passage], room: TokenBudget) -> list[Passage]:
    """Return the earliest passages that fit, each of them whole."""
    kept: list[Passage] = []
    left = room.tokens
    for passage in passages:
        if len(kept) >= room.passages:
            break
        if (tokens := tokens_of(passage)) <= left:
            kept.append(passage)
            left -= tokens
    return kept


def shortened(passage: Passage, tokens: int) -> Passage:
    """Return the passage, cut to its opening if all of it takes more than `tokens`."""
    if (needed := tokens_of(passage)) <= tokens:
        return passage
    label = tokens_of({**passage, "text": ""}) + 1
    length = len(passage["text"]) * max(tokens - label, 0) // max(needed - label, 1)
    original = passage.get("original", passage["text"])  # so that it keeps its key
    return {**passage, "text": passage["text"][:length], "original": original}
