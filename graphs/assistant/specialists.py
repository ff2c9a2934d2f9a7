"""The graphs that the assistant can hand a question to. Add yours here."""

from graphs.research.graph import RESEARCH
from graphs.settings import GraphSettings
from graphs.specialist import Specialist

SPECIALISTS: list[Specialist] = [RESEARCH]


def specialists(settings: GraphSettings) -> dict[str, Specialist]:
    """Those that are switched on, by name."""
    return {s.name: s for s in SPECIALISTS if s.name != "coach" or settings.footnote_coach}
