"""The graphs that the assistant can hand a question to. Add yours here."""

from dataclasses import replace

from graphs.coach.graph import COACH
from graphs.research.graph import RESEARCH
from graphs.research.narration import NARRATION
from graphs.settings import GraphSettings
from graphs.specialist import Specialist

SPECIALISTS: list[Specialist] = [replace(RESEARCH, narration=NARRATION), COACH]


def specialists(settings: GraphSettings) -> dict[str, Specialist]:
    """Those that are switched on, by name."""
    return {s.name: s for s in SPECIALISTS if s is not COACH or settings.footnote_coach}
