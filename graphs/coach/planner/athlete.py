"""What a person really does, which is what a plan is measured against."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta, tzinfo

from graphs.coach.training.activity import SPORTS, Activity, Sport, monday_of
from graphs.coach.training.plan import USUAL_SPEED, PlannedSession
from graphs.coach.training.profile import AthleteProfile
from graphs.coach.training.trends import totals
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
    "run": Habit(weekly=9_000, longest=4_000, speed=USUAL_SPEED["run"]),
    "ride": Habit(weekly=45_000, longest=20_000, speed=USUAL_SPEED["ride"]),
    "swim": Habit(weekly=1_800, longest=800, speed=USUAL_SPEED["swim"]),
    "walk": Habit(weekly=18_000, longest=7_500, speed=USUAL_SPEED["walk"]),
}
_FROM_NOTHING = 1 / 3  # the share of that for someone who is new to the sport


class Athlete(Value):
    first_day: date  # the first that can still be planned
    profile: AthleteProfile
    habits: dict[Sport, Habit]
    days_off: Sequence[int] = ()  # weekdays on which they never train
    is_sore: bool = False  # for now; unlike an injury, it is not kept in the profile
    new_to: Sport | None = None  # the plan's sport, if they start it from nothing

    @property
    def is_hurt(self) -> bool:
        return self.is_sore or bool(self.profile.injuries)

    def base(self, sport: Sport) -> Habit:
        least = BEGINNER[sport]
        share = _FROM_NOTHING if sport == self.new_to else 1
        habit = self.habits.get(sport) or Habit(weekly=0, longest=0, speed=least.speed)
        floors = {
            "weekly": max(habit.weekly, least.weekly * share),
            "longest": max(habit.longest, least.longest * share),
        }
        return habit.model_copy(update=floors)

    def training_for(self, sport: Sport, weekly_km: float | None) -> "Athlete":
        """Return the athlete as they start a plan. Their own word stands in for missing records."""
        habits, least = dict(self.habits), BEGINNER[sport]
        if weekly_km and sport not in habits:
            weekly = weekly_km * 1000
            habits[sport] = Habit(weekly=weekly, longest=weekly * 0.4, speed=least.speed)
        habit = habits.get(sport) or Habit(weekly=0, longest=0, speed=least.speed)
        has_only_tried = habit.longest < least.longest and habit.weekly < least.weekly / 2
        is_new = has_only_tried or habit.longest < least.longest / 2
        return self.model_copy(update={"habits": habits, "new_to": sport if is_new else None})

    def load(self, session: PlannedSession) -> float:
        """Return the metres that a session counts as. About half of a run-walk is running."""
        metres = session.metres or session.seconds * self.base(session.sport).speed
        return metres / 2 if session.kind == "run-walk" else metres

    def volume(self, sessions: Iterable[PlannedSession], sport: Sport) -> float:
        """Return the load of the training in one sport. The race itself is not training."""
        return sum(self.load(s) for s in sessions if s.sport == sport and s.kind != "race")


def study(
    activities: Sequence[Activity], profile: AthleteProfile, today: date, zone: tzinfo
) -> Athlete:
    """`activities` run from `RECENT_WEEKS` before this week's Monday until today."""
    trained_today = any(activity.day(zone) == today for activity in activities)
    first_day = today + timedelta(trained_today)
    habits = {}
    for sport in SPORTS:
        if not (mine := [activity for activity in activities if activity.sport == sport]):
            continue
        speed = totals(mine).speed or USUAL_SPEED[sport]
        mine = [a._replace(metres=a.metres or a.seconds * speed) for a in mine]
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
            speed=speed,
            this_week=sum(a.metres for a in mine if a.day(zone) >= monday_of(first_day)),
            days=sorted(day for day, _ in usual),
            long_day=longest.day(zone).weekday(),
        )
    return Athlete(first_day=first_day, profile=profile, habits=habits)
