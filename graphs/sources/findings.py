"""What a search or an opened address brings back."""

from dataclasses import dataclass, field

from graphs.events import Source
from graphs.evidence import Passage


@dataclass(frozen=True)
class Findings:
    passages: list[Passage] = field(default_factory=list)
    suggestions: list[Source] = field(default_factory=list)  # Google's, to show with the answer
    problems: list[str] = field(default_factory=list)  # plain sentences for the reader
    failed: bool = False  # it found nothing because of a fault, not for want of a match
    fell_back: bool = False  # one search failed, and the passages are from the others
    is_weak: bool = False  # nothing matched well, and the passages are only the nearest
