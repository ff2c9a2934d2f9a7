"""Chooses the passages that one call of the check is shown."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import chain

from graphs.check.citations.draft import Statement
from graphs.check.inputs import CheckInput
from graphs.models.usage import estimate_tokens
from graphs.sources.numbering import shown
from graphs.sources.ranking import Bm25

USUAL_TOKENS = 12_000  # filled with passages that might matter; cited ones may go beyond it
_INSTRUCTION_TOKENS = 1000
_MATCHES = 3


class Selector:
    """Picks the passages for a batch of statements.

    `generous` fills all the room that the model has, for a call that is seldom made.
    """

    def __init__(self, case: CheckInput, context_tokens: int, *, generous: bool = False) -> None:
        self._case, self._is_generous = case, generous
        self._sizes = {n: estimate_tokens(shown(n, one)) for n, one in enumerate(case.evidence, 1)}
        rest = estimate_tokens(case.asked + case.text) + _INSTRUCTION_TOKENS
        self._room = context_tokens * 3 // 4 - rest  # the last quarter is for the reply
        self._usual = self._room if generous else min(self._room, USUAL_TOKENS)
        self._all_fit = sum(self._sizes.values()) <= self._usual
        self._keywords = Bm25(() if self._all_fit else case.evidence)
        self._best: dict[str, list[int]] = {}

    def fits(self, statements: Sequence[Statement]) -> bool:
        """Whether one call has room for what each statement cites, or else its best match."""
        needed = {n for one in statements for n in _cited([one]) or self._matches(one)[:1]}
        return sum(self._sizes[number] for number in needed) <= self._room

    def choose(self, statements: Sequence[Statement], quoted: Sequence[int] = ()) -> list[int]:
        """What the statements cite, their best matches, and then what lies near."""
        if self._all_fit:
            return list(self._sizes)
        cited = [*quoted, *_cited(statements)]
        matches = list(chain(*zip(*map(self._matches, statements), strict=True)))
        results = range(len(self._case.passages) + 1, len(self._sizes) + 1)
        of_uncited = [n for one in statements if not _cited([one]) for n in self._matches(one)[:1]]
        needed = [*cited, *of_uncited, *results, *matches[: len(statements)]]
        near = [number + step for number in cited for step in (-1, 1)]
        wanted = [*_cited(list(self._case.statements.values())), *matches, *near]
        wanted += self._sizes if self._is_generous else ()

        chosen, used = set(), 0
        for numbers, limit in ((needed, self._room), (wanted, self._usual)):
            for number in numbers:
                size = self._sizes.get(number)
                if size and number not in chosen and used + size <= limit:
                    chosen.add(number)
                    used += size
        return sorted(chosen)

    def _matches(self, statement: Statement) -> list[int]:
        """The passages that share its rarest words."""
        if statement.labelled not in self._best:
            scores = dict(enumerate(self._keywords.scores(statement.labelled), 1))
            self._best[statement.labelled] = nlargest(_MATCHES, scores, key=scores.__getitem__)
        return self._best[statement.labelled]


def _cited(statements: Sequence[Statement]) -> list[int]:
    return [number for statement in statements for number in (*statement.cited, *statement.row)]
