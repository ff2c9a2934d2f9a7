"""A plan is a list of dated sessions that lead to a goal."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from graphs.coach.training.activity import Sport, monday_of
from graphs.coach.training.units import Units, extent
from graphs.events import Value

Kind = Literal["easy", "long", "tempo", "intervals", "race", "run-walk"]
HARD: tuple[Kind, ...] = ("tempo", "intervals", "race")
MAX_WEEKS = 24
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
USUAL_SPEED: dict[Sport, float] = {"run": 2.5, "ride": 6, "swim": 0.65, "walk": 1.35}  # m/s


class PlannedSession(Value):
    day: date
    sport: Sport
    kind: Kind
    metres: float = 0  # a session has a distance or a time, never both
    seconds: float = 0
    note: str = ""  # how to do it

    @property
    def name(self) -> str:
        return self.kind if self.kind == "run-walk" else f"{self.kind} {self.sport}"

    def extent(self, units: Units) -> str:
        """Write its distance or time, and its note."""
        amount = extent(self.metres, self.seconds, self.sport, units)
        return f"{amount} ({self.note})" if self.note else amount

    def as_written(self) -> tuple[object, ...]:
        """Return what the session holds, as exactly as a written plan keeps it."""
        return self.sport, self.kind, round(self.metres, -2), self.seconds, self.note

    def scaled(self, factor: float) -> "PlannedSession":
        amounts = {"metres": self.metres * factor, "seconds": self.seconds * factor}
        return self.model_copy(update=amounts)


class Goal(Value):
    name: str
    sport: Sport = "run"
    race_date: date | None = None
    race_metres: float | None = None


class TrainingPlan(Value):
    goal: Goal
    sessions: list[PlannedSession]  # by day; never empty
    edited: Sequence[date] = ()  # days that the person set, which adjusting leaves alone

    def weeks(self) -> dict[date, list[PlannedSession]]:
        """Return the sessions by their week's Monday, empty weeks included."""
        weeks: dict[date, list[PlannedSession]] = {
            monday: [] for monday in mondays(self.sessions[0].day, self.sessions[-1].day)
        }
        for session in self.sessions:
            weeks[monday_of(session.day)].append(session)
        return weeks

    def from_day(self, first: date) -> "TrainingPlan | None":
        """Return the plan from `first` on, or None if nothing is left by then."""
        left = [session for session in self.sessions if session.day >= first]
        return self.model_copy(update={"sessions": left}) if left else None

    def days_unlike(self, other: "TrainingPlan") -> set[date]:
        """Return the days on which the plans differ by more than their notation's rounding."""
        mine = {(session.day, session.as_written()) for session in self.sessions}
        theirs = {(session.day, session.as_written()) for session in other.sessions}
        return {day for day, _ in mine ^ theirs}

    def continuing(self, earlier: "TrainingPlan | None", first: date) -> "TrainingPlan":
        """Add the days before `first` of an earlier plan for this goal, to keep its progress."""
        if earlier is None or earlier.goal != self.goal:
            return self
        past = [session for session in earlier.sessions if session.day < first]
        return self.model_copy(update={"sessions": past + self.sessions})


def mondays(first: date, last: date) -> list[date]:
    """Return the Monday of each week from `first`'s to `last`'s."""
    start = monday_of(first)
    return [start + timedelta(weeks=week) for week in range((last - start).days // 7 + 1)]
