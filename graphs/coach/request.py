"""What a person wants of the coach, as forms. A model fills them in, or `wording` does."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from graphs.coach.training.activity import Sport
from graphs.coach.training.plan import WEEKDAYS

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MOST_LOGGED = 14
MOST_SHOWN = 4


class ToldSession(BaseModel):
    """A session that the person says they have finished."""

    sport: Sport
    day: date | None = Field(description="Today if no day is named; null if it is only vague.")
    distance: str = Field(
        "", description="As stated, with units: '8 km', '5m', '2 km + 5 x 1 km'. Or empty."
    )
    time: str = Field("", description="How long it took, as h:mm:ss.")
    pace: str = Field("", description="Such as '5:30 /km', '8:10 /mi' or '2:05 /100 m'.")
    heart_rate: int | None = None
    is_extra: bool = Field(False, description="They say it is not the like one already recorded.")


class Deletion(BaseModel):
    """The sessions to delete: the last `count` that were logged and fit the other fields."""

    sport: Sport | None = None
    day: date | None = None
    km: float | None = Field(None, description="Its distance, if the day has several.")
    count: int = Field(1, ge=1, le=MOST_LOGGED)


class Figures(BaseModel):
    """Something that the person wants to see."""

    view: Literal["trends", "recent", "total", "plan"] = Field(
        "trends",
        description="trends: how training is going. recent: a list of sessions done. "
        "total: distance, time, pace and longest over a period. plan: what is planned.",
    )
    sport: Sport | None = None
    weeks: int = Field(8, description="How far back trends go.")
    first: date | None = Field(None, description="The first day of the period that was named.")
    last: date | None = Field(None, description="Its last day.")


class CoachRequest(BaseModel):
    """What the message asks for. Leave out whatever it does not."""

    log: list[ToldSession] = Field([], max_length=MOST_LOGGED)
    delete: Deletion | None = None
    show: list[Figures] = Field([], max_length=MOST_SHOWN)
    plan: bool = Field(False, description="They want a training plan made or changed.")
    advice: bool = Field(False, description="They want advice, feedback or anything else.")
    pain: bool = Field(False, description="They speak of pain, an injury or feeling unwell.")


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
