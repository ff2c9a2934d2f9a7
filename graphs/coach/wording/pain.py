"""Spots words for pain, so that the advice to see someone does not depend on the model."""

import re

from graphs.coach.training.activity import folded

SEE_A_PROFESSIONAL = (
    "Pain is a reason to stop and see a doctor or physiotherapist, and I cannot judge it. "
    "With chest pain, fainting or trouble breathing, get medical help at once."
)
_PAIN = re.compile(
    r"\b(pain(ful|s)?|hurts?|hurting|aches?|aching|injur\w+|swollen|sprain\w*|strained|sore|tore|torn"
    r"|fracture\w*|splints|tendin\w+|limp\w*|dizzy|faint\w*|numb|tight chest|short of breath|weh"
    r"|\w*schmerz\w*|douleur\w*|mal au\w*|dolor\w*|duele\w*)\b|疼|痛"
)
_RECOVERED = re.compile(
    r"(\b(no|no more|no longer|not|without)|n.t) (pain|injur\w+|hurt\w*|sore)|pain.free"
)


def mentions_pain(text: str) -> bool:
    """Return True if the text speaks of pain or an injury, other than as in "no more pain"."""
    return bool(_PAIN.search(_RECOVERED.sub("", folded(text))))
