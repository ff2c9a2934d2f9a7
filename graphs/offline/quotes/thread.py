"""What a question is likeliest to be about: what was supplied with it, and what was just quoted."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphs.evidence import Passage
from graphs.offline.quotes.scoring import Match
from graphs.sources.links import canonical
from graphs.sources.selection import key_of, source_of

_NEAR = 0.75  # in meaning; enough for a supplied passage, even with none of the question's words
_BESIDE_CLOSEST = 0.7  # of the closest passage's closeness, which a supplied one must reach
_FOLLOWS = 0.5  # of a follow-up's words


@dataclass(frozen=True)
class Thread:
    supplied: Sequence[str] = ()  # the addresses of its files and links, the newest first
    opening: Sequence[Passage] = ()  # how the newest of them begins
    cited: Sequence[str] = ()  # the keys of what its latest answers rest on, the newest first

    def leading(self, found: Sequence[Match]) -> list[Match]:
        """The matches that go before all others."""
        return self._supplied(found) or self._followed_up(found)

    def _supplied(self, found: Sequence[Match]) -> list[Match]:
        """In "How much does it cost?" only the file beside it says what "it" is."""
        sources = list(map(canonical, self.supplied))
        closest = max((match.closeness or 0 for match in found), default=0)
        near = [m for m in found if source_of(m.passage) in sources and _is_near(m, closest)]
        rivals = [match for match in near if match.rivals(near[0])]
        newest = min((source_of(m.passage) for m in rivals), key=sources.index, default="")
        return [match for match in rivals if source_of(match.passage) == newest]

    def _followed_up(self, found: Sequence[Match]) -> list[Match]:
        """A follow-up leaves its subject out, so its meaning is no guide and its words decide."""
        least = max([_FOLLOWS, *(match.share for match in found)])
        holders = {key_of(match.passage): match for match in found if match.share >= least}
        return [holders[key] for key in self.cited if key in holders][:1]


def _is_near(match: Match, closest: float) -> bool:
    if match.closeness is None:
        return match.answers
    is_close = match.answers or match.closeness >= _NEAR
    return is_close and match.closeness >= closest * _BESIDE_CLOSEST
