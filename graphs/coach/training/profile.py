"""What a person has told the coach about themselves."""

from datetime import date
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationError, field_validator

from graphs.coach.training.units import Units
from graphs.events import Value

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class AthleteProfile(Value):
    goal: Line = Field("", title="Goal")
    race_date: date | None = Field(None, title="Race date")
    best_times: list[Line] = Field([], title="Best times", max_length=12)
    weekly_hours: float | None = Field(None, title="Hours a week", gt=0, le=60)
    injuries: list[Line] = Field([], title="Injuries", max_length=12)
    preferences: list[Line] = Field([], title="Preferences", max_length=12)
    units: Units = Field("km", title="Units")

    @field_validator("race_date", "weekly_hours", mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        """Take an empty field as not set, and "3,5" as 3.5."""
        if isinstance(value, str):
            value = value.strip().replace(",", ".")
        return value or None

    @field_validator("best_times", "injuries", "preferences")
    @classmethod
    def _without_blanks(cls, lines: list[str]) -> list[str]:
        return [line for line in lines if line.lower().strip(".-") not in ("", "none", "no", "n/a")]

    def facts(self) -> list[str]:
        """Return a line for each field that is set."""
        return [
            f"{_title_of(name)}: {'; '.join(value) if isinstance(value, list) else value}"
            for name, value in self.form_values().items()
            if value
        ]

    def with_limits(self, weekly_hours: float | None, injuries: list[str]) -> "AthleteProfile":
        """Return the profile with these hours, if any, and these injuries besides its own."""
        every = list(dict.fromkeys(filter(None, [*self.injuries, *injuries])))
        hours = weekly_hours or self.weekly_hours
        return self.model_copy(update={"weekly_hours": hours, "injuries": every[-12:]})

    def form_values(self) -> dict[str, Any]:
        hours = f"{self.weekly_hours:g}" if self.weekly_hours else ""
        day = str(self.race_date or "")
        return self.model_dump(mode="json") | {"race_date": day, "weekly_hours": hours}


def _title_of(field: str) -> str:
    return AthleteProfile.model_fields[field].title or field


def mistakes(error: ValidationError) -> dict[str, str]:
    """Return what to tell the person about each field that they filled in wrongly."""
    advice = {
        "race_date": "Write the date as YYYY-MM-DD, or leave it empty.",
        "weekly_hours": "Write a number of hours up to 60, or leave it empty.",
        "goal": "Use at most 200 characters.",
        "units": "Choose km or miles.",
    }
    fields = (str(detail["loc"][0]) for detail in error.errors())
    return {name: advice.get(name, "Use at most 12 lines of 200 characters.") for name in fields}


_TEXT = {"type": "string"}
_LINES = {"type": "array", "items": _TEXT}
_INPUTS: dict[str, dict[str, Any]] = {
    "goal": _TEXT | {"description": "Half marathon under 1:50"},
    "race_date": _TEXT | {"description": "YYYY-MM-DD"},
    "best_times": _LINES | {"description": "One a line: 10 km in 48:30"},
    "weekly_hours": _TEXT | {"description": "The time that you have for training"},
    "injuries": _LINES | {"description": "One a line. Plans start gently while any is listed."},
    "preferences": _LINES | {"description": "One a line: long run on Sunday"},
    "units": _TEXT | {"enum": ["km", "miles"]},
}
PROFILE_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {name: {"title": _title_of(name)} | kind for name, kind in _INPUTS.items()},
}
