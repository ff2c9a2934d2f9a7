"""The graphs that the assistant can hand a question to. Add yours here."""

from graphs.coach.graph import COACH
from graphs.research.graph import RESEARCH
from graphs.settings import GraphSettings
from graphs.specialist import Specialist

SPECIALISTS: list[Specialist] = [RESEARCH, COACH]


def specialists(settings: GraphSettings) -> dict[str, Specialist]:
    """Those that are switched on, by name."""
    return {s.name: s for s in SPECIALISTS if s is not COACH or settings.footnote_coach}
