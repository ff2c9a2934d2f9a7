"""What a request for a plan says about the goal and the person."""

import re
from contextlib import suppress
from datetime import date

from pydantic import BaseModel, Field, ValidationError

from graphs.coach import cues
from graphs.coach.activity import Sport, folded
from graphs.coach.importing.typed import written_date
from graphs.coach.plans.plan import Goal
from graphs.coach.profile import Profile
from graphs.coach.units import METRES_IN, unit_named
from graphs.context import Context
from graphs.errors import Failure
from graphs.models import ModelError

_LENGTH = r"(\d{1,3}(?:\.\d)?) ?(k|km|miles?)\b"
_DISTANCE = re.compile(
    rf"(?:^|\bfor (?:an? |the |my )?|\b(?=[\d.]+ ?\w+ (?:\w+ )?(?:plan|race)\b))"
    rf"{_LENGTH}(?! (?:a|per|each) week)"
)
_RACE_DAY = re.compile(
    r"(?:race|marathon|\dk|km|miles?|plan)(?: day)?,?"
    r"(?: is| is now| moved)? (?:on|for|to|is) (.{6,25})"
)
_HOURS = re.compile(r"\b(\d{1,2}(?:\.\d)?) ?(?:h|hours?) (?:a|per|each) week")


class Wishes(BaseModel):
    """What the request itself states. Leave out whatever it does not."""

    race: str = Field("", description="Such as: half marathon")
    sport: Sport | None = None
    race_km: float | None = Field(None, gt=0, le=1000)
    race_date: date | None = None
    weeks: int | None = Field(None, ge=1, description="The length of the plan.")
    weekly_hours: float | None = Field(None, gt=0, le=60)
    injury: str = ""


async def wishes_in(question: str, context: Context) -> Wishes:
    """What code can read is exact, so a model only fills the rest."""
    read = _read(question, context.today)
    if context.models.available and not context.models.small:
        with suppress(ModelError):
            asked = [
                ("human", f"Today is {context.today}. A request for a training plan: {question}")
            ]
            if told := await context.models.structured(Wishes, asked, fast=True):
                return told.model_copy(update=read.model_dump(exclude_defaults=True))
    return read


def with_wishes(profile: Profile, wishes: Wishes) -> Profile:
    injuries = list(dict.fromkeys(filter(None, [*profile.injuries, wishes.injury[:200]])))
    return profile.model_copy(
        update={
            "goal": profile.goal or wishes.race[:200],
            "race_date": wishes.race_date or profile.race_date,
            "weekly_hours": wishes.weekly_hours or profile.weekly_hours,
            "injuries": injuries[-12:],
        }
    )


def goal_of(
    wishes: Wishes, profile: Profile, current: Goal | None, usual: Sport, today: date
) -> Goal:
    """The request comes first, then the profile, then the plan in force."""
    known = _read(profile.goal, today)
    if not known.race and current:
        km = current.race_metres and current.race_metres / 1000
        known = Wishes(race=current.name, sport=current.sport, race_km=km)
    is_another = bool(wishes.race_km and known.race_km) and wishes.race_km != known.race_km
    day = wishes.race_date or (
        None if is_another else profile.race_date or (current and current.race_date)
    )
    km = wishes.race_km or known.race_km
    return Goal(
        name=wishes.race or known.race or profile.goal or "general fitness",
        sport=wishes.sport or known.sport or usual,
        race_date=day if day and day >= today else None,
        race_metres=km and round(km * 1000, 1),
    )


def _read(text: str, today: date) -> Wishes:
    words = folded(text)
    values: dict[str, object] = {"sport": cues.sport_in(text)}
    if named := next(
        ((m[0], d) for p, d in cues.RACES.items() if (m := re.search(p, words))), None
    ):
        values |= {"race": named[0].replace("-", " "), "race_km": named[1] / 1000}
    elif written := _DISTANCE.search(words):
        km = float(written[1]) * METRES_IN[unit_named(written[2])] / 1000
        values |= {
            "race": f"{written[1]} {written[2]}".replace(" k", "k", written[2] == "k"),
            "race_km": km,
        }
    for race_day in _RACE_DAY.finditer(words):  # any other date may be a day off
        try:
            values["race_date"] = values.get("race_date") or written_date(
                race_day[1], today, ahead=True
            )
        except ValueError:
            raise Failure(
                f"That race date does not exist. Ask again, with one like {today}."
            ) from None
    if weeks := re.search(r"\b(\d\d?)[ -]weeks?\b", words):
        values["weeks"] = int(weeks[1])
    if hours := _HOURS.search(words):
        values["weekly_hours"] = float(hours[1])
    sore = (part for part in re.split(r"[.;,!?]", text) if cues.mentions_pain(part))
    values["injury"] = next(sore, "").strip()
    try:
        return Wishes.model_validate(values)
    except ValidationError as error:
        unfit = {fault["loc"][0] for fault in error.errors()}
        return Wishes.model_validate({k: v for k, v in values.items() if k not in unfit})
