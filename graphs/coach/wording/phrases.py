"""Reads requests in the coach's documented wording, which needs no model."""

import re
from datetime import date

from graphs.coach.request import CoachRequest, Deletion, Figures
from graphs.coach.training.activity import Sport
from graphs.coach.training.units import UNIT
from graphs.coach.wording.days import DATE, PERIOD, read_period
from graphs.coach.wording.sessions import VERBS, clauses_of, sessions_in

WORDING = """\
- “ran 8 km in 42:10 today”, “a 30 minute jog” and “delete my last session”
- “how is my training going?” and “show my recent runs”
- “how far did I run in December?”
- “make a half marathon plan for 14 March” and “adjust my plan”
- “show my plan” and “what is my run tomorrow?”"""

_SPORTS: dict[Sport, str] = {"run": "run", "ride": "rid|cycl", "swim": "swim", "walk": "walk"}
_SESSION = r"(?:session|run|ride|swim|walk)s?"
_TRAINING = r"(?:training|running|cycling|swimming|walking)"
_WHEN = rf"(?: (?:in |on |for )?(?P<period>{PERIOD}))?"
_WEEKS = r"(?: over (?P<weeks>\d{1,3}) weeks)?"
_RACE = rf"(?:(?:half[ -])?marathon|[\d.]+ ?(?:km?|miles?)|{_TRAINING})"
_MAKE = r"make (?:me )?an? (?:new )?(?:\d\d?[ -]week )?"
_NEW = r"i(?:'ve| have)? never (?:run|ran)(?: before)?"
_WORDS = {
    "delete": rf"delete my last {_SESSION}",
    "trends": rf"(?:how(?: is|'s) my {_TRAINING} going|see how my {_TRAINING} is going){_WEEKS}",
    "recent": rf"show my recent {_SESSION}",
    "total": rf"how far did i (?:run|ride|cycle|swim|walk){_WHEN}",
    "plan": rf"(?:show|what(?: is|'s)) my (?:(?:{_RACE} )?plan|{_SESSION}(?= )){_WHEN}",
    # What stands around this is for the planner, whose card says which wishes it can follow.
    "planner": rf"{_NEW}|(?:.*, )?(?:adjust my (?:{_RACE} )?plan\b|{_MAKE}(?:{_RACE} )+plan\b"
    rf"|{_MAKE}plan(?:\??$|,| for (?:{DATE}|an? {_RACE}))).*",
}
_PHRASES = {
    name: re.compile(rf"(?:coach[,:] )?(?:please )?(?:{words})\??")
    for name, words in _WORDS.items()
}
# These reach the coach even if the rest is not understood, so that it says nothing was logged.
_OPENING = re.compile(rf"coach[,:]|(?:i )?(?:{'|'.join(VERBS)}) [\d.,]+ ?(?:{UNIT})\b(?! of)")


def read_phrases(text: str, today: date) -> tuple[CoachRequest, list[str]]:
    """Return what the message asks for, and its clauses that are not in the documented wording."""
    clauses = clauses_of(text)
    told = sessions_in(clauses, today)
    request, unread = CoachRequest(log=[session for _, session in told][:14]), []
    for clause in clauses:
        if clause not in dict(told[:14]) and not _read_into(request, clause, today):
            unread.append(clause)
    return request, unread


def is_about_training(text: str) -> bool:
    """Return True if the message has the coach's wording or starts with "coach:"."""
    clauses = clauses_of(text)
    _, unread = read_phrases(text, date.max.replace(year=3000))  # any day will do
    return unread != clauses or any(map(_OPENING.match, clauses))


def sport_in(text: str) -> Sport | None:
    words = text.lower()
    return next((s for s, stem in _SPORTS.items() if re.search(rf"\b(?:{stem})", words)), None)


def _read_into(request: CoachRequest, clause: str, today: date) -> bool:
    for name, phrase in _PHRASES.items():
        if not (match := phrase.fullmatch(clause)):
            continue
        if name == "planner":
            request.plan = True
        elif name == "delete":
            request.delete = Deletion(sport=sport_in(clause))
        else:
            said = {key: words for key, words in match.groupdict().items() if words}
            figures = Figures.model_validate({**said, "view": name, "sport": sport_in(clause)})
            try:
                if period := said.get("period"):
                    figures.first, figures.last = read_period(period, today, ahead=name == "plan")
            except ValueError:
                return False
            request.show = [*request.show, figures][:4]
        return True
    return False
