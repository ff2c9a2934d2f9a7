"""A plan is a list of dated sessions that lead to a goal."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Literal

from graphs.coach.activity import Sport, monday_of
from graphs.events import Value

Kind = Literal["easy", "long", "tempo", "intervals", "race"]
HARD: tuple[Kind, ...] = ("tempo", "intervals", "race")
MAX_WEEKS = 24


class Session(Value):
    day: date
    sport: Sport
    kind: Kind
    metres: float


class Goal(Value):
    name: str
    sport: Sport = "run"
    race_date: date | None = None
    race_metres: float | None = None


class Plan(Value):
    goal: Goal
    sessions: list[Session]  # by day; never empty
    edited: Sequence[date] = ()  # days that the person set, which adjusting leaves alone

    def weeks(self) -> dict[date, list[Session]]:
        """Sessions by their Monday, empty weeks included."""
        weeks: dict[date, list[Session]] = {
            monday: [] for monday in mondays(self.sessions[0].day, self.sessions[-1].day)
        }
        for session in self.sessions:
            weeks[monday_of(session.day)].append(session)
        return weeks

    def from_day(self, first: date) -> "Plan | None":
        left = [session for session in self.sessions if session.day >= first]
        return self.model_copy(update={"sessions": left}) if left else None

    def days_unlike(self, other: "Plan") -> set[date]:
        """The days on which two plans differ by more than their notation's rounding."""
        mine, theirs = (
            {(s.day, s.sport, s.kind, round(s.metres, -2)) for s in plan.sessions}
            for plan in (self, other)
        )
        return {day for day, *_ in mine ^ theirs}

    def continuing(self, earlier: "Plan | None", first: date) -> "Plan":
        """An adjusted plan keeps the days before `first`, so that progress carries on."""
        if earlier is None or earlier.goal != self.goal:
            return self
        past = [session for session in earlier.sessions if session.day < first]
        return self.model_copy(update={"sessions": past + self.sessions})


def mondays(first: date, last: date) -> list[date]:
    start = monday_of(first)
    return [start + timedelta(weeks=week) for week in range((last - start).days // 7 + 1)]


def volume(sessions: Iterable[Session], sport: Sport) -> float:
    """Training metres. The race itself is not training."""
    return sum(s.metres for s in sessions if s.sport == sport and s.kind != "race")
