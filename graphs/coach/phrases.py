"""The wording that the coach understands without a model. Whatever else is said, it says so."""

import re
from datetime import date

from graphs.coach.activity import Sport
from graphs.coach.days import DATE, DAY, PERIOD, read_period
from graphs.coach.request import CoachRequest, Deletion, Figures
from graphs.coach.typed_sessions import clauses_of, sessions_in
from graphs.coach.units import UNIT

WORDING = """\
- “ran 8 km in 42:10 today” and “delete my last session”
- “how is my training going?” and “show my recent runs”
- “how far did I run in December?”
- “make a half marathon plan for 14 March” and “adjust my plan”
- “show my plan” and “what is my run tomorrow?”"""

_SPORTS: dict[Sport, str] = {"run": "run", "ride": "rid|cycl", "swim": "swim"}
_SESSION = r"(?:session|activity|activities|workout|run|ride|swim)s?"
_TRAINING = r"(?:training|running|cycling|swimming)"
_WHEN = rf"(?: (?:in |on |for )?(?P<period>{PERIOD}))?"
_WEEKS = r"(?: (?:over|for|in)(?: the last)? (?P<weeks>\d{1,3}) weeks)?"
_RACE = rf"(?:(?:half[ -])?marathon|[\d.]+ ?(?:km?|miles?)|{_TRAINING}|race)"
_MAKE = r"(?:make|create) (?:me )?an? (?:new )?(?:\d\d?[ -]week )?"
_WORDS = {
    "delete": rf"(?:delete|remove|undo) my (?:last|latest) {_SESSION}",
    "trends": rf"(?:how(?: is|'s) my {_TRAINING}(?: going)?|see how my {_TRAINING} is going"
    rf"|show my (?:{_TRAINING} )?trends?|sync (?:with )?strava){_WEEKS}",
    "recent": rf"(?:show|list) my (?:recent |latest |last )?{_SESSION}{_WHEN}",
    "total": rf"how (?:far|much|many (?:km|miles)) (?:did|have) i (?:run|ride|cycle|swim){_WHEN}",
    "plan": rf"(?:show|what(?: is|'s)) my (?:(?:{_RACE} )?plan|next {_SESSION}"
    rf"|{_SESSION}(?= )){_WHEN}",
    # What stands around this is for the planner, whose card says which wishes it can follow.
    "planner": rf"(?:.*, )?(?:(?:adjust|change|update) my (?:{_RACE} )?plan\b"
    rf"|{_MAKE}(?:(?:{_RACE} )+plan\b|plan for an? {_RACE})"
    rf"|{_MAKE}plan(?:\??$|,| for (?:{DATE}))).*",
}
_PHRASES = {
    name: re.compile(rf"(?:coach[,:] )?(?:can you )?(?:please )?(?:{words})\??")
    for name, words in _WORDS.items()
}
# Near misses. They only send a message to the coach, which then shows its wording. Any that is
# missed here goes to a web search, with no word that nothing was logged.
_LENGTH = rf"(?:\d ?(?:{UNIT})\b(?! (?:of|rows|run rate))|marathon)"
_SPORT_NOUN = r"(?:run|jog|ride|bike|swim)\b"
_OF_ONESELF = rf"(?:^|\b(?:i|we|just|and|ai|hoy|ayer|{DAY}),? )"
_DID = rf"{_OF_ONESELF}(?:ran|jogged|rode|cycled|biked|swam|couru|pedale|nage|corri|nade)"
_NEAR_MISSES = (
    r"^coach[,:]",
    r"\bmy (?:(?:last|latest|next|long|longest|weekly|easy|half|left|right)[ -]){0,2}(?:runs?"
    r"|running|rides?|swims?|cycling|swimming|workouts?|pace|mileage|marathon|\d\d? ?k|heart rate"
    r"|strava|knee|shin|calf|achilles|ankle|training(?: plan|\W*$| (?:been|go)))\b",
    rf"{_DID} (?:(?:an?|about|for|easy|half) ?-?)*[\d.,]*(?:{_LENGTH}|\d ?min|\dh|hours?\b)",
    rf"^(?:(?:i|just) )*(?:did|finished|log) (?:an? )?[\d.,]*{_LENGTH}(?:\W*$| (?:in|at|{DAY})\b)",
    rf"^(?!wh|how).*{_LENGTH} (?:(?:easy|long|tempo|trail) )?{_SPORT_NOUN}",
    rf"\bwent for an? {_SPORT_NOUN}",
    r"^(?=.*\d ?k?m\b).*\bge(?:laufen|radelt|schwommen)\b",
    r"\b(?:an?|my) (?:(?:half[ -])?marathon|running|cycling|swim|(?:5|10) ?k) (?:training )?plan\b",
    r"\b(?:plan|train|training) for an? (?:(?:half[ -])?marathon|(?:5|10) ?k)\b",
    r"\b(?:did|have|should|can) i (?:run|ride|swim|train|cycle)"
    rf"(?:\W*$| (?:in |on )?(?:{PERIOD})\b)",
)
_ABOUT_TRAINING = re.compile("|".join(_NEAR_MISSES))


def read_phrases(text: str, today: date) -> tuple[CoachRequest, list[str]]:
    """What the message asks for in the documented wording, and its clauses that are not in it."""
    clauses = clauses_of(text)
    told = sessions_in(clauses, today)
    request, unread = CoachRequest(log=list(told.values())), []
    for clause in clauses:
        if clause not in told and not _read_into(request, clause, today):
            unread.append(clause)
    return request, unread


def is_about_training(text: str) -> bool:
    """Whether a message is the coach's, where no capable model can tell."""
    clauses = clauses_of(text)
    _, unread = read_phrases(text, date.max.replace(year=3000))  # any day will do
    return unread != clauses or any(map(_ABOUT_TRAINING.search, clauses))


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
