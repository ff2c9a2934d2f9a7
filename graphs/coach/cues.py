"""What code can tell from a message. It stands in for a model, and overrules one on pain."""

import re
from typing import Literal

from graphs.coach.activity import Sport, folded
from graphs.coach.importing.typed import reports

Agent = Literal["data", "planner", "chat"]

RACES = {
    r"half[ -]?marathon|halbmarathon|semi-marathon|media maraton": 21_097.5,
    r"marath?on": 42_195.0,
}
SPORT_WORDS: dict[Sport, str] = {
    "swim": r"\bswim|\bswam",
    "ride": r"\bride|\briding|\bcycl|\bbik(e|ing)",
    "run": r"\brun|\bran\b|marathon|\bjog",
}
_TRAINING = (
    r"(training|workouts?|runs?|running|rides?|riding|cycling|swims?|swimming|pace|mileage|race"
    r"|marathon|\d+ ?k|heart rate|strava|activities|knee|shin|calf|achilles|ankle)"
)
_OWN = re.compile(
    rf"\bmy (\S+ ){{0,2}}{_TRAINING}\b|\b(training|running|cycling|swim|marathon|\d+ ?km?) plan\b"
    rf"|\bplan for an? (\S+ )?{_TRAINING}|\b(did|have|should|can) i (run|ride|swim|train|cycle)\b"
    r"|\bsync\b.*\bstrava|\bcoach\b[,:]"
)
_PLAN = re.compile(
    r"\b(make|create|build|write|give|need|want|adjust|change|update|revise|new|redo|move)\b.*\bplan"
    r"|^\W*plan\b"
)
_DATA = re.compile(
    r"\b(how\b.*\b(going|doing|been|much|far|many)|how.s my|trends?|progress|volume|mileage|recent"
    r"|latest|sync|summary|stats|chart|show|list|longest|pace|heart rate)\b"
)
_RECENT = re.compile(r"\b(recent|latest|list|last (run|ride|swim|session|activit))")
_PAIN = re.compile(
    r"\b(pain\w*|hurts?|hurting|aches?|aching|injur\w+|swollen|sprain\w*|dizzy|faint\w*|numb"
    r"|schmerz\w*|douleur\w*|dolor\w*|duele)\b|疼|痛"
)


def is_about_training(text: str) -> bool:
    return bool(_OWN.search(folded(text)) or reports(text))


def mentions_pain(text: str) -> bool:
    return bool(_PAIN.search(re.sub(r"\b(no|without) (pain|injur\w+)|pain.free", "", folded(text))))


def wants_a_list(text: str) -> bool:
    return bool(_RECENT.search(folded(text)))


def wants_figures(text: str) -> bool:
    return bool(_DATA.search(folded(text)))


def sport_in(text: str) -> Sport | None:
    return next((s for s, words in SPORT_WORDS.items() if re.search(words, folded(text))), None)


def route(text: str) -> list[Agent]:
    """The agents that the message calls for, in order."""
    agents: list[Agent] = ["data"] if reports(text) or wants_figures(text) else []
    if _PLAN.search(folded(text)):
        agents.append("planner")
    return agents if agents == ["data"] and not reports(text) else [*agents, "chat"]
