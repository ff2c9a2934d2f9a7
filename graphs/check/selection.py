"""Chooses the passages that one call of the check is shown."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import chain, zip_longest

from graphs.check.inputs import CheckInput
from graphs.check.statements import Statement
from graphs.models.usage import estimate_tokens
from graphs.sources.citations import shown
from graphs.sources.ranking import Bm25

USUAL_TOKENS = 3000  # filled with passages that might matter; cited ones may go beyond it
_INSTRUCTION_TOKENS = 1000
_MATCHES = 3
_SEARCH_RESULTS, _ALL_SEARCH_RESULTS = 3, 6  # of each search, and of all together


class Selector:
    """Picks the passages for a batch of statements.

    `generous` fills all the room that the model has, for a call that is seldom made.
    """

    def __init__(self, inputs: CheckInput, context_tokens: int, *, generous: bool = False) -> None:
        self._inputs, self._is_generous = inputs, generous
        self._sizes = {
            n: estimate_tokens(shown(n, one)) for n, one in enumerate(inputs.evidence, 1)
        }
        rest = estimate_tokens(inputs.asked + inputs.text) + _INSTRUCTION_TOKENS
        self._room = context_tokens * 3 // 4 - rest  # the last quarter is for the reply
        self._usual = self._room if generous else min(self._room, USUAL_TOKENS)
        self._all_fit = sum(self._sizes.values()) <= self._usual
        self._keywords = Bm25(() if self._all_fit else inputs.evidence)
        self._best: dict[str, list[int]] = {}

    def fits(self, statements: Sequence[Statement]) -> bool:
        """Return True if one call has room for what each statement cites, or its best match."""
        needed = {n for one in statements for n in _cited([one]) or self._matches(one)[:1]}
        return sum(self._sizes[number] for number in needed) <= self._room

    def choose(self, statements: Sequence[Statement], quoted: Sequence[int] = ()) -> list[int]:
        """Return the passages to show: those cited, the best matches, then others that fit."""
        if self._all_fit:
            return list(self._sizes)
        cited = [*quoted, *_cited(statements)]
        # Each statement's best match, then each one's second best, and so on.
        matches = list(chain(*zip(*map(self._matches, statements), strict=True)))
        tool_results = range(len(self._inputs.passages) + 1, len(self._sizes) + 1)
        passages = enumerate(self._inputs.passages, 1)
        memories = [number for number, passage in passages if passage["origin"] == "memory"]
        uncited = [one for one in statements if not _cited([one])]
        of_uncited = [number for one in uncited for number in self._matches(one)]
        needed = [
            *cited,
            *of_uncited[::_MATCHES],
            *tool_results,
            *memories,
            *matches[: len(statements)],
        ]
        # An uncited statement may say that the sources lack something.
        if uncited:
            needed += [*self._best_results(), *of_uncited]
        needed += self._inputs.images
        near = [number + step for number in cited for step in (-1, 1)]
        wanted = [*_cited(list(self._inputs.statements.values())), *matches, *near]
        wanted += self._best_results()
        if self._is_generous:
            wanted += self._sizes

        chosen, used = set(), 0
        for numbers, limit in ((needed, self._room), (wanted, self._usual)):
            for number in numbers:
                size = self._sizes.get(number)
                if size and number not in chosen and used + size <= limit:
                    chosen.add(number)
                    used += size
        return sorted(chosen)

    def _best_results(self) -> list[int]:
        """Return the first results of each search in turn, the latest search first."""
        searched = reversed(list(self._inputs.searched.items()))
        # Where results were merged, a query's own best is found again by its words.
        lists = [
            [*self._best_for(query)[:1], *found[:_SEARCH_RESULTS]] for query, found in searched
        ]
        best = filter(None, chain(*zip_longest(*lists)))
        return list(dict.fromkeys(best))[:_ALL_SEARCH_RESULTS]

    def _matches(self, statement: Statement) -> list[int]:
        """Return the passages that share the statement's rarest words."""
        return self._best_for(statement.labelled)

    def _best_for(self, text: str) -> list[int]:
        if text not in self._best:
            scores = dict(enumerate(self._keywords.scores(text), 1))
            self._best[text] = nlargest(_MATCHES, scores, key=scores.__getitem__)
        return self._best[text]


def _cited(statements: Sequence[Statement]) -> list[int]:
    return [number for statement in statements for number in (*statement.cited, *statement.row)]
