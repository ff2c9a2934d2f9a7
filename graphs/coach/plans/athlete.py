"""What a person really does, which is what a plan is measured against."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo

from graphs.coach.activity import SPORTS, Activity, Sport, monday_of
from graphs.coach.profile import Profile
from graphs.coach.trends import totals
from graphs.events import Value

RECENT_WEEKS = 4


class Habit(Value):
    """One sport over the last four full weeks."""

    weekly: float  # metres
    longest: float
    speed: float  # metres a second
    this_week: float = 0
    days: Sequence[int] = ()  # the usual weekdays, Monday being 0
    long_day: int = 6


# What a beginner can be given, and so the least that a plan is measured against.
BEGINNER: dict[Sport, Habit] = {
    "run": Habit(weekly=9_000, longest=4_000, speed=2.5),
    "ride": Habit(weekly=45_000, longest=20_000, speed=6),
    "swim": Habit(weekly=1_800, longest=800, speed=0.65),
}


class Athlete(Value):
    first_day: date  # the first that can still be planned
    profile: Profile
    habits: dict[Sport, Habit]
    days_off: Sequence[int] = ()  # weekdays on which they never train
    is_sore: bool = False  # for now; unlike an injury, it is not kept in the profile

    @property
    def is_hurt(self) -> bool:
        return self.is_sore or bool(self.profile.injuries)

    def base(self, sport: Sport) -> Habit:
        least = BEGINNER[sport]
        habit = self.habits.get(sport, least)
        floors = {
            "weekly": max(habit.weekly, least.weekly),
            "longest": max(habit.longest, least.longest),
        }
        return habit.model_copy(update=floors)


def study(activities: Sequence[Activity], profile: Profile, today: date, zone: tzinfo) -> Athlete:
    """`activities` run from `RECENT_WEEKS` before this week's Monday until today."""
    trained_today = any(activity.day(zone) == today for activity in activities)
    first_day = today + timedelta(trained_today)
    habits = {}
    for sport in SPORTS:
        if not (mine := [activity for activity in activities if activity.sport == sport]):
            continue
        before = [activity for activity in mine if activity.day(zone) < monday_of(today)]
        # Someone whose records began lately has not been idle in the weeks before.
        weeks = min((monday_of(today) - monday_of(mine[0].day(zone))).days // 7, RECENT_WEEKS)
        before, weeks = (before, weeks) if weeks else (mine, 1)
        weekdays = Counter(day.weekday() for day in {activity.day(zone) for activity in before})
        usual = weekdays.most_common(round(weekdays.total() / weeks))
        longest = max(mine, key=lambda activity: activity.metres)
        habits[sport] = Habit(
            weekly=totals(before).metres / weeks,
            longest=longest.metres,
            speed=totals(mine).speed or BEGINNER[sport].speed,
            this_week=sum(a.metres for a in mine if a.day(zone) >= monday_of(first_day)),
            days=sorted(day for day, _ in usual),
            long_day=longest.day(zone).weekday(),
        )
    return Athlete(first_day=first_day, profile=profile, habits=habits)
