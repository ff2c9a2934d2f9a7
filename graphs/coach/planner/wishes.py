"""What a request for a plan says about the goal and the person."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from graphs.coach.training import descriptions
from graphs.coach.training.activity import Sport, folded
from graphs.coach.training.plan import Goal
from graphs.coach.training.profile import AthleteProfile
from graphs.coach.training.units import read_distance
from graphs.coach.wording.days import DATE, WEEKDAYS, read_day
from graphs.coach.wording.pain import mentions_pain
from graphs.coach.wording.phrases import sport_in
from graphs.context import Context
from graphs.errors import Failure
from graphs.models import ModelError

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_MARATHONS = {"half marathon": 21.0975, "marathon": 42.195}
_RACE = r"(?:half[ -]?)?marathon|[1-9]\d{0,2}(?:\.\d)? ?(?:km?|miles?)"
_NAMED_RACE = re.compile(rf"(?:^|\b(?:an?|my|new|week) |(?=half|marathon))({_RACE})\b(?! a week)")
_RACE_DAY = re.compile(rf"(?:{_RACE}|plan|race) (?:on|for) ({DATE})\b")
_NEVER_ON = re.compile(
    r"(?:\b(?:never|can.?t|cannot) (?:(?:run|ride|cycle|swim|train) )?|\bplan\b.*\bnot )"
    r"on ((?:\w+days?(?:,| or| and)* ?)+)"
)
_ABOUT_THEM = re.compile(r"(?:^|\bi )(?:can )?(?:never|can.?t|cannot)\b")


class Wishes(BaseModel):
    """What a request for a training plan states. Leave out whatever it does not."""

    race: str = Field("", description="Such as: half marathon")
    sport: Sport | None = None
    race_km: float | None = Field(None, gt=0, le=1000)
    race_date: date | None = Field(None, description="As stated, even if it is past.")
    weeks: int | None = Field(None, ge=1, description="The length of the plan.")
    weekly_hours: float | None = Field(None, gt=0, le=60)
    weekly_km: float | None = Field(None, gt=0, le=1000, description="What they say they do now.")
    injury: str = Field("", description="A lasting injury, which is kept in their profile.")
    sore: bool = Field(False, description="Passing soreness, tiredness or illness.")
    days_off: list[Weekday] = Field(
        [], description="Days on which they never train, by the request, profile or memories."
    )
    afresh: bool = Field(False, description="They want a new plan, not a change to theirs.")

    @property
    def weekdays_off(self) -> list[int]:
        return sorted({WEEKDAYS.index(day) for day in self.days_off})


@dataclass(frozen=True)
class Background:
    """What makes a request clear."""

    profile: AthleteProfile = field(default_factory=AthleteProfile)
    goal: Goal | None = None  # of the plan in force
    memories: Sequence[str] = ()
    conversation: str = ""


async def wishes_in(
    question: str, context: Context, background: Background | None = None
) -> Wishes:
    """A capable model reads them, or else the documented wording does. Raises `Failure`."""
    background, wishes = background or Background(), None
    if context.profile.is_capable:
        with suppress(ModelError):
            asked = [("human", _prompt(question, background, context.today))]
            wishes = await context.models.structured(Wishes, asked, fast=True)
    wishes = wishes or _read(question, background, context.today)
    if wishes.race_date and wishes.race_date < context.today:
        raise Failure(f"The race date, {wishes.race_date}, is past. Ask again with one to come.")
    if len(wishes.weekdays_off) == len(WEEKDAYS):
        raise Failure("That leaves no day to train on. Ask again, and name a day that is free.")
    return wishes


def unapplied(memories: Sequence[str], days_off: Sequence[int]) -> list[str]:
    """The memories that name a day on which the plan may have training."""
    free = [day for number, day in enumerate(WEEKDAYS) if number not in days_off]
    return [fact for fact in memories if any(day in folded(fact) for day in free)]


def with_wishes(profile: AthleteProfile, wishes: Wishes) -> AthleteProfile:
    injuries = list(dict.fromkeys(filter(None, [*profile.injuries, wishes.injury[:200]])))
    hours = wishes.weekly_hours or profile.weekly_hours
    return profile.model_copy(update={"weekly_hours": hours, "injuries": injuries[-12:]})


def with_goal(profile: AthleteProfile, goal: Goal, today: date) -> AthleteProfile:
    """The profile once a plan is saved. Its own race stays, unless the plan is for that race."""
    if not goal.race_metres and not goal.race_date:
        return profile
    is_over = bool(profile.race_date and profile.race_date < today)
    if is_over or not (profile.goal or profile.race_date):
        return profile.model_copy(update={"goal": goal.name[:200], "race_date": goal.race_date})
    if _is_same_race(_goal_in(profile, goal.sport), goal):
        return profile.model_copy(update={"race_date": goal.race_date or profile.race_date})
    return profile


def goal_of(
    wishes: Wishes, profile: AthleteProfile, current: Goal | None, usual: Sport, today: date
) -> Goal:
    """The request comes first, then the plan in force, then the profile."""
    own = _goal_in(profile, usual)
    known = [goal for goal in ((own, current) if wishes.afresh else (current, own)) if goal]
    known = [goal for goal in known if wishes.sport in (None, goal.sport)]
    goal = Goal(
        name=wishes.race[:200] or "general fitness",
        sport=wishes.sport or usual,
        race_metres=wishes.race_km and round(wishes.race_km * 1000, 1),
    )
    if wishes.race or wishes.race_km:
        known = [each for each in known if _is_same_race(each, goal)]
    days = (each.race_date for each in known if _is_same_race(each, known[0]))
    day = wishes.race_date or next((day for day in days if day and day >= today), None)
    return (known[0] if known else goal).model_copy(update={"race_date": day})


def _is_same_race(one: Goal | None, other: Goal) -> bool:
    if one and one.race_metres and other.race_metres:
        return abs(one.race_metres - other.race_metres) <= 0.01 * other.race_metres
    return bool(one and folded(one.name) == folded(other.name))


def _goal_in(profile: AthleteProfile, usual: Sport) -> Goal | None:
    if not (profile.goal or profile.race_date):
        return None
    race, km = _race_in(profile.goal)
    return Goal(
        name=race or profile.goal or "your race",
        sport=sport_in(profile.goal) or ("run" if race in _MARATHONS else usual),
        race_date=profile.race_date,
        race_metres=km and round(km * 1000, 1),
    )


def _race_in(text: str) -> tuple[str, float | None]:
    """Its name and its kilometres."""
    if not (named := _NAMED_RACE.search(folded(text))):
        return "", None
    name = re.sub("half[ -]?", "half ", named[1])
    return name, _MARATHONS.get(name) or read_distance(name) / 1000


def _prompt(question: str, background: Background, today: date) -> str:
    goal = background.goal
    lines = [
        descriptions.calendar_around(today),
        *(f"Profile: {fact}" for fact in background.profile.facts()),
        f"Plan in force: {goal.name}, race date {goal.race_date or 'not set'}"
        if goal
        else "No plan in force.",
        *(f"Memory: {fact}" for fact in background.memories),
        background.conversation and f"Conversation:\n{background.conversation[-2000:]}",
        f"A request for a training plan: {question}",
    ]
    return "\n".join(filter(None, lines))


def _read(text: str, background: Background, today: date) -> Wishes:
    words = folded(text)
    race, km = _race_in(text)
    try:
        named = _RACE_DAY.search(words)  # any other date may be a day off
        day = read_day(named[1], today, ahead=True) if named else None
    except ValueError:
        raise Failure(f"That race date does not exist. Ask again, with one like {today}.") from None
    weeks = re.search(r"\b([1-9]\d?)[ -]week .*plan", words)
    hours = re.search(r"(?<![\d.,])((?:[1-5]\d|[1-9])(?:[.,]\d)?) hours? a week", words)
    is_new = re.search(r"\b(?:make|create) (?:me )?an?\b", words)
    own = [fact for fact in background.memories if _ABOUT_THEM.search(folded(fact))]
    standing = folded("\n".join([text, *background.profile.preferences, *own]))
    never = " ".join(_NEVER_ON.findall(standing))
    return Wishes.model_validate(
        {
            "race": race,
            "race_km": km and min(km, 1000),
            "sport": "run" if race in _MARATHONS else sport_in(words.partition(" plan")[0]),
            "race_date": day,
            "weeks": weeks and weeks[1],
            "weekly_hours": hours and hours[1].replace(",", "."),
            "sore": mentions_pain(text),
            "days_off": [day for day in WEEKDAYS if day in never],
            "afresh": bool(is_new) and not re.search(r"\b(?:adjust|change|update) my\b", words),
        }
    )
