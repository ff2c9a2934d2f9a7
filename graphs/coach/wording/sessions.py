"""Reads a session that is told in the documented wording, from text in lower case."""

import re
from datetime import date

from graphs.coach.request import ToldSession
from graphs.coach.training.activity import SPORTS, Sport
from graphs.coach.training.units import (
    DURATION,
    UNIT,
    clock,
    read_clock,
    read_duration,
)
from graphs.coach.wording.days import DAY, read_day

VERBS: dict[str, Sport] = {
    "ran": "run",
    "jogged": "run",
    "rode": "ride",
    "cycled": "ride",
    "biked": "ride",
    "swam": "swim",
    "walked": "walk",
}
_SPORTS: dict[str, Sport] = {**VERBS, "run-walk": "run", "jog": "run", **{s: s for s in SPORTS}}
_STEMS: dict[Sport, str] = {"run": "run", "ride": "(rid|cycl)", "swim": "swim", "walk": "walk"}
_PARTS = re.compile(
    rf"\b(?:(?P<day>{DAY})"
    r"|(?:at )?(?P<pace>\d\d?:[0-5]\d ?/ ?(?:km|mi|100 ?m))"
    r"|(?P<clock>(?<!at )\d{1,3}(?::[0-5]\d){1,2})"
    rf"|{DURATION}"
    r"|(?P<extra>anyway)"
    r"|(?P<pulse>\d{2,3}) ?bpm"
    rf"|(?P<distance>\d{{1,6}}(?:[.,]\d{{1,3}})?[ -]?(?:{UNIT}))"
    rf"|(?P<sport>{'|'.join(_SPORTS)}))\b"
)
# Any other word could change the meaning ("not", "should", "of cable"), so it is not read.
_FILLER = re.compile(r"(?:[\s,.!]|\b(?:i|an?|in|on|and|for|did|went)(?!\w))*")


def told_in(clause: str, today: date) -> ToldSession | None:
    """Return the clause's session, if no part of it is said twice and no other word is there."""
    parts: dict[str, str] = {}
    for match in _PARTS.finditer(clause):
        found = {name: words for name, words in match.groupdict().items() if words}
        if parts.keys() & found.keys():
            return None
        parts |= found
    if not ("sport" in parts and _FILLER.fullmatch(_PARTS.sub("", clause))):
        return None
    sport = _SPORTS[parts["sport"]]
    seconds = read_clock(parts.get("clock", "0:00")) or read_duration(parts)
    distance, is_past = parts.get("distance", ""), parts["sport"] in VERBS
    is_lately = parts.get("day", "today") in ("today", "yesterday")
    # "10 km run on Sunday" and "30 min run on Sunday" may be still to come.
    is_finished = is_past or (seconds and (distance or is_lately))
    if not (is_finished and (seconds or distance)):
        return None
    try:
        day = read_day(parts.get("day", "today"), today, ahead=False)
    except ValueError:
        day = None
    return ToldSession(
        sport=sport,
        day=day,
        distance=distance,
        time=clock(seconds) if seconds else "",
        pace=parts.get("pace", ""),
        heart_rate=int(parts.get("pulse", 0)) or None,
        is_extra="extra" in parts,
    )


def sport_in(text: str) -> Sport | None:
    """Return the sport that words such as "my recent rides" or "cycling" name."""
    words = text.lower()
    return next((sport for sport, stem in _STEMS.items() if re.search(rf"\b{stem}", words)), None)
