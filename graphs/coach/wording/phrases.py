"""Reads a whole message in the documented wording, and says which parts of it are not."""

import re
from datetime import date

from graphs.coach.request import MOST_LOGGED, MOST_SHOWN, CoachRequest, Deletion, Figures
from graphs.coach.training.activity import folded
from graphs.coach.training.units import UNIT
from graphs.coach.wording.days import DAY, PERIOD, read_period
from graphs.coach.wording.plans import RACE, asks_for_plan, is_wish
from graphs.coach.wording.sessions import VERBS, sport_in, told_in

WORDING = """\
- “ran 8 km in 42:10 today”, “a 30 minute jog” and “delete my last session”
- “how is my training going?” and “show my recent runs”
- “how far did I run in December?”
- “make a half marathon plan for 14 March” and “adjust my plan”
- “show my plan” and “what is my run tomorrow?”"""

_MAX_LENGTH = 600
_VERB = rf"(?:i )?(?:{'|'.join(VERBS)})"
_CLAUSE_END = re.compile(
    rf"(?<=[.!?;])\s+|\n|,? (?:and )?then |(?<!^coach)(?:,| and)+ (?={_VERB}\b)"
    r"|(?<!^coach)(?<!^please), (?:and )?(?=(?:please )?(?:make (?:me )?an?|adjust my) )"
)
_ADDRESS = re.compile(r"^(?:coach[,:] )?(?:please,? )?")
_SESSION = r"(?:session|run|ride|swim|walk)s?"
_TRAINING = r"(?:training|running|cycling|swimming|walking)"
_WHEN = rf"(?: (?:in |on |for )?(?P<period>{PERIOD}))?"
_DELETE = re.compile(rf"delete my last {_SESSION}\??")
_VIEWS = {
    "trends": rf"(?:how(?: is|'s) my {_TRAINING} going|see how my {_TRAINING} is going)"
    r"(?: over (?P<weeks>\d{1,3}) weeks)?",
    "recent": rf"show my recent {_SESSION}",
    "total": rf"how far did i (?:run|ride|cycle|swim|walk){_WHEN}",
    "plan": rf"(?:show|what(?: is|'s)) my (?:(?:{RACE} |{_TRAINING} )?plan|{_SESSION}(?= )){_WHEN}",
}
_SESSION_START = re.compile(rf"{_VERB} [\d.,]+ ?(?:{UNIT})\b(?! of)")


def read_phrases(text: str, today: date) -> tuple[CoachRequest, list[str]]:
    """Return what the message asks for, and its clauses that are not in the documented wording."""
    request = CoachRequest()
    unread = [clause for clause in clauses_of(text) if not _read_into(request, clause, today)]
    if request.plan:  # the planner reads wishes, but it logs no session that is told with one
        unread = [each for each in unread if _SESSION_START.match(each) or not is_wish(each)]
    return request, unread


def is_about_training(text: str) -> bool:
    """Return True if the message has the coach's wording or starts with "coach:"."""
    request, unread = read_phrases(text, date(3000, 1, 1))  # any day will do
    # These reach the coach even if the rest is not understood, so that it says nothing was logged.
    is_begun = any(
        clause.startswith(("coach:", "coach,")) or _SESSION_START.match(clause) for clause in unread
    )
    return is_begun or request != CoachRequest()


def clauses_of(text: str) -> list[str]:
    """Cut a message where one request ends and the next begins, and put it in lower case."""
    parts = _CLAUSE_END.split(folded(text[:_MAX_LENGTH]).replace("’", "'"))
    tidied = (" ".join(part.split()).rstrip(".!;") for part in parts)
    clauses = [clause for clause in tidied if clause]
    if clauses and len(text) > _MAX_LENGTH:
        clauses[-1] += "…"  # cut short, so it is reported as unread
    return clauses


def _read_into(request: CoachRequest, clause: str, today: date) -> bool:
    """Add what the clause asks for. Return False if it is not understood or the form is full."""
    words = _ADDRESS.sub("", clause)
    if (told := told_in(words, today)) and len(request.log) < MOST_LOGGED:
        if request.log and not re.search(rf"\b(?:{DAY})\b", words):
            told.day = request.log[-1].day  # "ran 5 km yesterday and swam 1 km"
        request.log.append(told)
    elif (figures := _figures_in(words, today)) and len(request.show) < MOST_SHOWN:
        request.show.append(figures)
    elif _DELETE.fullmatch(words) and not request.delete:
        request.delete = Deletion(sport=sport_in(words))
    elif asks_for_plan(words):
        request.plan = True
    else:
        return False
    return True


def _figures_in(clause: str, today: date) -> Figures | None:
    """Return the figures that a clause asks to see, if it does."""
    for view, phrase in _VIEWS.items():
        if not (match := re.fullmatch(rf"{phrase}\??", clause)):
            continue
        said = {name: words for name, words in match.groupdict().items() if words}
        figures = Figures.model_validate({**said, "view": view, "sport": sport_in(clause)})
        if period := said.get("period"):
            try:
                figures.first, figures.last = read_period(period, today, ahead=view == "plan")
            except ValueError:
                return None
        return figures
    return None
