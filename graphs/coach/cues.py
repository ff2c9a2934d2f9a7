"""What code can tell from a message. It stands in for a model, and overrules one on pain."""

import re
from typing import Literal

from graphs.coach.activity import Sport, folded
from graphs.coach.importing.typed import reports

Agent = Literal["data", "planner", "chat"]

SEE_A_PROFESSIONAL = (
    "Pain is a reason to stop and see a doctor or physiotherapist, and I cannot judge it. "
    "With chest pain, fainting or trouble breathing, get medical help at once."
)
RACES = {
    r"half[ -]?marathon|halbmarathon|semi-marathon|media maraton": 21_097.5,
    r"marath?on": 42_195.0,
}
SPORT_WORDS: dict[Sport, str] = {
    "swim": r"\bswim|\bswam",
    "ride": r"\bride|\briding|\bcycl|\bbik(e|ing)",
    "run": r"\brun|\bran\b|marathon|\bjog",
}
# "My test runs" and "can I run docker" are about work, so these words need the sport beside them.
_OWN = re.compile(
    r"\bmy ((last|latest|recent|long|longest|weekly|easy|half|next|morning|left|right)[ -]){0,2}"
    r"(training(?! (data|set|job|loop|run|script))|session(?=\W*$)|"
    r"workouts?|runs?|running|rides?|riding|cycling|swims?"
    r"|swimming|pace|mileage|race(?! condition)|marathon|\d+ ?k|heart rate|strava|knee|shin|calf"
    r"|achilles|ankle)\b"
    r"|\b(training|running|cycling|swim|marathon|\d+ ?km?) plan\b"
    r"|\bplan for an? (half[ -])?(marathon|race|\d+ ?km?)\b"
    r"|\b(did|have|should|can) i (run|ride|swim|train|cycle)\b"
    r"(?=\W*$| (today|tomorrow|yesterday|this|last|more|less|\d+ ?(km?|miles?))\b)"
    r"|\bsync\b.*\bstrava|\bcoach\b[,:]"
)
_UNDO = re.compile(
    r"\b(delete|remove|undo)\b.*\b(last|latest|that) (run|ride|swim|session|activity)\b"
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
    r"\b(pain(ful|s)?|hurts?|hurting|aches?|aching|injur\w+|swollen|sprain\w*|strained|sore|tore|torn"
    r"|fracture\w*|splints|tendin\w+|limp\w*|dizzy|faint\w*|numb|tight chest|short of breath|weh"
    r"|\w*schmerz\w*|douleur\w*|mal au\w*|dolor\w*|duele\w*)\b|疼|痛"
)
_RECOVERED = re.compile(
    r"(\b(no|no more|no longer|not|without)|n.t) (pain|injur\w+|hurt\w*|sore)|pain.free"
)


def is_about_training(text: str) -> bool:
    return bool(_OWN.search(folded(text)) or reports(text))


def mentions_pain(text: str) -> bool:
    return bool(_PAIN.search(_RECOVERED.sub("", folded(text))))


def wants_undo(text: str) -> bool:
    return bool(_UNDO.search(folded(text)))


def wants_a_list(text: str) -> bool:
    return bool(_RECENT.search(folded(text)))


def wants_figures(text: str) -> bool:
    return bool(_DATA.search(folded(text)))


def sport_in(text: str) -> Sport | None:
    return next((s for s, words in SPORT_WORDS.items() if re.search(words, folded(text))), None)


def route(text: str) -> list[Agent]:
    """The agents that the message calls for, in order."""
    if wants_undo(text):
        return ["data"]
    agents: list[Agent] = ["data"] if reports(text) or wants_figures(text) else []
    if _PLAN.search(folded(text)):
        agents.append("planner")
    return agents if agents == ["data"] and not reports(text) else [*agents, "chat"]
