"""Reads a request for a plan, and its wishes, in the documented wording."""

import re
from collections.abc import Sequence
from datetime import date

from graphs.coach.request import Wishes
from graphs.coach.training.activity import folded
from graphs.coach.training.plan import WEEKDAYS
from graphs.coach.training.units import read_distance
from graphs.coach.wording.days import DATE, read_day
from graphs.coach.wording.pain import mentions_pain
from graphs.coach.wording.sessions import sport_in
from graphs.errors import Failure

MARATHONS = {"half marathon": 21.0975, "marathon": 42.195}  # kilometres
RACE = r"(?:(?:half[ -]?)?marathon|[1-9]\d{0,2}(?:\.\d)? ?(?:km?|miles?))"

_PLAN = re.compile(
    r"\b(?:(?P<new>make (?:me )?an? (?:new )?)|adjust my )(?:(?P<weeks>[1-9]\d?)[ -]week )?"
    rf"(?:(?P<race>{RACE}) )?(?:(?P<sport>running|cycling|swimming|walking) )?(?:training )?plan"
    rf"(?: for an? (?P<race_after>{RACE}))?(?: (?:for|on) (?P<day>{DATE}))?\b"
)
_HOURS = re.compile(r"(?<![\d.,])((?:[1-5]\d|[1-9])(?:[.,]\d)?) hours? a week")
_TRAIN = r"(?:run|ride|cycle|swim|walk|train)"
_ON_DAYS = rf"on ((?:(?:{'|'.join(WEEKDAYS)})s?(?:,| or| and)* ?)+)"
_NEVER_ON = re.compile(rf"\bnever (?:{_TRAIN} )?{_ON_DAYS}")
_I_NEVER_ON = re.compile(rf"\bi can never {_TRAIN} {_ON_DAYS}")  # a memory may be about anyone
_NEVER_RUN = re.compile(r"\bi(?:.ve| have)? never run(?: before)?")
_RACE_IN_GOAL = re.compile(rf"(?:^|\b(?:an?|my) |(?=half|marathon))({RACE})\b(?! a week)")


def asks_for_plan(clause: str) -> bool:
    """Return True if a clause, in lower case, asks for a training plan to be made or adjusted.

    Words may follow the request, since the plan's card says which wishes were followed.
    """
    if not (asked := _PLAN.match(clause)):
        return bool(_NEVER_RUN.fullmatch(clause))
    names_training = asked["race"] or asked["race_after"] or asked["sport"] or asked["day"]
    runs_on = clause[asked.end() :].startswith(" ")  # "make a 12-week plan for onboarding"
    return bool(names_training) or not (asked["new"] and runs_on)


def is_wish(clause: str) -> bool:
    """Return True if a clause, in lower case, says something that `read_wishes` follows."""
    return bool(_HOURS.search(clause) or _NEVER_ON.search(clause)) or mentions_pain(clause)


def read_wishes(
    text: str, preferences: Sequence[str], memories: Sequence[str], today: date
) -> Wishes:
    """Return the wishes in a request, with the days off that preferences and memories add.

    The race and its date come only from the words that ask for the plan, since the rest of the
    message may tell of a past session or a day away. Raises `Failure` if that date does not exist.
    """
    words = " ".join(folded(text).split())
    asked = match.groupdict("") if (match := _PLAN.search(words)) else {}
    race, km = race_in(asked.get("race") or asked.get("race_after", ""))
    try:
        day = read_day(asked["day"], today, ahead=True) if asked.get("day") else None
    except ValueError:
        raise Failure(f"That race date does not exist. Ask again, with one like {today}.") from None
    is_running = race in MARATHONS or _NEVER_RUN.search(words)
    hours = _HOURS.search(words)
    never = _NEVER_ON.findall(folded("\n".join([words, *preferences])))
    never += _I_NEVER_ON.findall(folded("\n".join(memories)))
    return Wishes.model_validate(
        {
            "race": race,
            "race_km": km and min(km, 1000),
            "sport": "run" if is_running else sport_in(asked.get("sport", "")),
            "race_date": day,
            "weeks": asked.get("weeks") or None,
            "weekly_hours": hours and hours[1].replace(",", "."),
            "sore": mentions_pain(text),
            "days_off": [name for name in WEEKDAYS if name in " ".join(never)],
            "afresh": bool(asked.get("new")),
        }
    )


def race_in(goal: str) -> tuple[str, float | None]:
    """Return the name and kilometres of the race in a goal such as "Half marathon under 1:50"."""
    if not (named := _RACE_IN_GOAL.search(folded(goal))):
        return "", None
    name = re.sub("half[ -]?", "half ", named[1])
    return name, MARATHONS.get(name) or read_distance(name) / 1000
