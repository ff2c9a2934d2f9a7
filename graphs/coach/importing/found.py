"""The activities that were read from a file."""

from dataclasses import dataclass, field

from graphs.coach.activity import Activity


@dataclass
class Found:
    activities: list[Activity] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # "line 7: it has no date"
    notes: list[str] = field(default_factory=list)  # what had to be assumed
