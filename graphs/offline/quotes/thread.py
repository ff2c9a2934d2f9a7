"""Puts the files and links that came with a question before other sources."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphs.evidence import Passage
from graphs.offline.quotes.scoring import Match
from graphs.sources.passages import source_of
from graphs.text.links import canonical

_NEAR = 0.75  # in meaning; enough for a supplied passage, even with none of the question's words
_BESIDE_CLOSEST = 0.7  # of the closest passage's closeness, which a supplied one must reach


@dataclass(frozen=True)
class ThreadFiles:
    supplied: Sequence[str] = ()  # the addresses of its files and links, the newest first
    opening: Sequence[Passage] = ()  # how the newest of them begins

    def leading(self, found: Sequence[Match]) -> list[Match]:
        """Return the matches that go first: only the file says what "it" is in "What is it?"."""
        sources = list(map(canonical, self.supplied))
        closest = max((match.closeness or 0 for match in found), default=0)
        near = [m for m in found if source_of(m.passage) in sources and _is_near(m, closest)]
        rivals = [match for match in near if match.rivals(near[0])]
        newest = min((source_of(m.passage) for m in rivals), key=sources.index, default="")
        return [match for match in rivals if source_of(match.passage) == newest]


def _is_near(match: Match, closest: float) -> bool:
    if match.closeness is None:
        return match.answers
    is_close = match.answers or match.closeness >= _NEAR
    return is_close and match.closeness >= closest * _BESIDE_CLOSEST
