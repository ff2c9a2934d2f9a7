"""What a person wants of the coach, as a form. A model fills it in, or `phrases` does."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from graphs.coach.training.activity import Sport

Agent = Literal["data", "planner", "chat"]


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
    count: int = Field(1, ge=1, le=14)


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

    log: list[ToldSession] = Field([], max_length=14)
    delete: Deletion | None = None
    show: list[Figures] = Field([], max_length=4)
    plan: bool = Field(False, description="They want a training plan made or changed.")
    advice: bool = Field(False, description="They want advice, feedback or anything else.")
    pain: bool = Field(False, description="They speak of pain, an injury or feeling unwell.")

    def agents(self, *, retracts: bool = False) -> list[Agent]:
        """Return the agents that it calls for, in order."""
        has_data = bool(self.log or self.delete or self.show)
        wanted: dict[Agent, bool] = {
            "data": has_data or retracts,
            "planner": self.plan,
            "chat": self.advice or self.plan or not has_data,
        }
        return [agent for agent, is_wanted in wanted.items() if is_wanted]
