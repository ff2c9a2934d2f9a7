"""Pairs each clause with its counterpart, and finds the words that differ between the two."""

from bisect import bisect, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain, pairwise, product
from typing import Literal, NamedTuple

from graphs.rows.changes.clauses import TOKEN, Clause, key_of

_EDITED, _MOVED = 0.35, 0.6  # the likeness that a pair needs in its place, and out of it
_HINT = 0.2  # of likeness, for the same number or first cell, and for facing each other alone
_LEAST_MOVED = 8  # tokens; a shorter clause that was moved and edited may be another
_SMALL_GAP = 900  # pairs, up to which all of those between two unchanged clauses are compared
_RARE = 20  # clauses that share a pair of words, past which it suggests nothing
_SHORT_RUN = 2  # tokens; so few between two edits are easier to read as part of them

Kind = Literal["same", "renumbered", "changed", "moved", "added", "removed"]


class Piece(NamedTuple):
    """A run of text that is in both versions, or only in the old or the new one."""

    side: Literal["both", "old", "new"]
    text: str


@dataclass(frozen=True)
class Pair:
    """A clause in both versions, or in one. A moved one has a second pair where it `has_left`."""

    old: Clause | None
    new: Clause | None
    is_moved: bool = False
    has_left: bool = False

    @property
    def is_reworded(self) -> bool:
        old, new = self.old, self.new
        if old and new and len(old.cells) == len(new.cells) > 0:
            return list(map(key_of, old.cells)) != list(map(key_of, new.cells))
        if old and new and old.cells and new.cells:  # a reader of PDFs may see empty columns
            return [key_of(c) for c in old.cells if c] != [key_of(c) for c in new.cells if c]
        return not (old and new) or (old.key != new.key and key_of(old.text) != key_of(new.text))

    @property
    def kind(self) -> Kind:
        if not (self.old and self.new):
            return "removed" if self.old else "added"
        if self.is_moved or self.is_reworded:
            return "moved" if self.is_moved else "changed"
        return "same" if key_of(self.old.text) == key_of(self.new.text) else "renumbered"


def align(old: list[Clause], new: list[Clause]) -> list[Pair]:
    """Pair up every clause of both versions, in an order that keeps the order of each."""
    matcher = SequenceMatcher(None, [c.key for c in old], [c.key for c in new], autojunk=False)
    kept = [(i + n, j + n) for i, j, size in matcher.get_matching_blocks() for n in range(size)]
    kept = [(-1, -1), *kept, (len(old), len(new))]
    targets, sources = dict(kept), {j: i for i, j in kept}
    for likeness, i, j in _candidates(old, new, kept):
        if i in targets or j in sources:
            continue
        at = bisect(kept, (i, j))
        is_long = min(len(old[i].key), len(new[j].key)) >= _LEAST_MOVED
        if kept[at - 1][1] < j < kept[at][1]:
            insort(kept, (i, j))
        elif not (old[i].key == new[j].key or (is_long and likeness >= _MOVED)):
            continue
        targets[i], sources[j] = j, i

    pairs = []
    for (after_i, after_j), (until_i, until_j) in pairwise(kept):
        for i in range(after_i + 1, until_i):
            has_left = i in targets
            pairs.append(Pair(old[i], new[targets[i]] if has_left else None, has_left, has_left))
        for j in range(after_j + 1, until_j):
            pairs.append(Pair(old[sources[j]] if j in sources else None, new[j], j in sources))
        if until_i < len(old):
            pairs.append(Pair(old[until_i], new[until_j]))
    return pairs


def word_edits(old: str, new: str) -> list[Piece]:
    """Return pieces that spell the old text without the new ones, and the reverse."""
    before, after = ([each[0] for each in TOKEN.finditer(text)] for text in (old, new))
    steps = SequenceMatcher(None, key_of(old), key_of(new), autojunk=False).get_opcodes()
    pieces: list[Piece] = []
    gone = come = ""
    for index, (tag, i1, i2, j1, j2) in enumerate(steps):
        is_between = 0 < index < len(steps) - 1
        is_noise = is_between and len(gone.split() + come.split()) > 2 * _SHORT_RUN
        if tag != "equal" or (is_noise and i2 - i1 <= _SHORT_RUN):
            gone, come = gone + "".join(before[i1:i2]), come + "".join(after[j1:j2])
            continue
        kept = "".join(after[j1:j2])
        if (gone or come) and before[i1][0].isspace() != kept[0].isspace():
            gone += " " if before[i1][0].isspace() else ""
            come += " " if kept[0].isspace() else ""
            kept = kept.lstrip()
        pieces += [*_replacement(gone, come), Piece("both", kept)]
        gone = come = ""
    return [piece for piece in (*pieces, *_replacement(gone, come)) if piece.text]


def _replacement(gone: str, come: str) -> list[Piece]:
    """Return one edit's pieces. A space that opens both sides is no part of the edit."""
    space = " " if gone[:1] == come[:1] == " " else ""
    start = len(space)
    return [Piece("both", space), Piece("old", gone[start:]), Piece("new", come[start:])]


def _candidates(
    old: list[Clause], new: list[Clause], kept: list[tuple[int, int]]
) -> list[tuple[float, int, int]]:
    """Return (likeness, old index, new index) for similar unpaired clauses, likeliest first."""
    gaps = [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in pairwise(kept)]
    ours = {i: _words(old[i]) for gap, _ in gaps for i in gap}
    theirs = {j: _words(new[j]) for _, gap in gaps for j in gap}
    near = {pair for a, b in gaps if len(a) * len(b) <= _SMALL_GAP for pair in product(a, b)}
    facing = {(a[0], b[0]) for a, b in gaps if len(a) == len(b) == 1}
    holders = defaultdict(list)
    for j in theirs:
        for sign in _signs(new[j]):
            holders[sign].append(j)
    far = set()
    for i in ours:
        rare = (holders[sign] for sign in _signs(old[i]) if len(holders[sign]) <= _RARE)
        far |= {(i, j) for j, _ in Counter(chain.from_iterable(rare)).most_common(5)}
    found = []
    for i, j in near | far:
        likeness = 2 * len(ours[i] & theirs[j]) / (len(ours[i]) + len(theirs[j]) or 1)
        name = old[i].cells[:1] or old[i].label
        is_namesake = (i, j) in near and name and name == (new[j].cells[:1] or new[j].label)
        likeness += (_HINT if is_namesake else 0) + (_HINT if (i, j) in facing else 0)
        if old[i].key == new[j].key:
            found.append((likeness + 1, i, j))
        elif likeness >= _EDITED:
            found.append((likeness, i, j))
    return sorted(found, key=lambda each: (-each[0], abs(each[1] - each[2]), each))


def _words(clause: Clause) -> set[object]:
    """Return a clause's words and, since any two long clauses share many, their pairs too."""
    words = [token.casefold() for token in clause.key if token[0].isalnum()]
    return {*words, *pairwise(words)} if len(words) > _LEAST_MOVED else {*words}


def _signs(clause: Clause) -> Iterator[object]:
    """Yield what a moved clause is looked up by: its whole text, and each pair of tokens."""
    yield clause.key
    yield from dict.fromkeys(pairwise(clause.key))
