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
GENTLE_DAYS = 14  # at the start of a plan, after pain or for a new runner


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

    def is_in_gentle_start(self, day: date) -> bool:
        """Return True if `day` is among the plan's first `GENTLE_DAYS`."""
        return (day - self.first_day).days < GENTLE_DAYS

    def habit(self, sport: Sport) -> Habit:
        return self.habits.get(sport) or Habit(weekly=0, longest=0, speed=USUAL_SPEED[sport])

    def base(self, sport: Sport) -> Habit:
        """Return the habit that a plan builds on, which is at least a beginner's."""
        habit, least = self.habit(sport), BEGINNER[sport]
        share = _FROM_NOTHING if sport == self.new_to else 1
        floors = {
            "weekly": max(habit.weekly, least.weekly * share),
            "longest": max(habit.longest, least.longest * share),
        }
        return habit.model_copy(update=floors)

    def training_for(self, sport: Sport, weekly_km: float | None) -> "Athlete":
        """Return the athlete as they start a plan. `weekly_km` stands in for missing records."""
        habits, habit, least = dict(self.habits), self.habit(sport), BEGINNER[sport]
        if weekly_km and sport not in habits:
            weekly = weekly_km * 1000
            habit = habits[sport] = Habit(weekly=weekly, longest=weekly * 0.4, speed=habit.speed)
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
    """Find the person's habits in their activities of `RECENT_WEEKS` full weeks and this one."""
    trained_today = any(activity.day(zone) == today for activity in activities)
    first_day = today + timedelta(1) if trained_today else today
    habits = {}
    for sport in SPORTS:
        if done := [activity for activity in activities if activity.sport == sport]:
            habits[sport] = _habit(done, sport, today, first_day, zone)
    return Athlete(first_day=first_day, profile=profile, habits=habits)


def _habit(done: list[Activity], sport: Sport, today: date, first_day: date, zone: tzinfo) -> Habit:
    speed = totals(done).speed or USUAL_SPEED[sport]
    done = [a._replace(metres=a.metres or a.seconds * speed) for a in done]
    # Someone whose records began lately has not been idle in the weeks before.
    weeks = min((monday_of(today) - monday_of(done[0].day(zone))).days // 7, RECENT_WEEKS)
    if weeks:
        averaged = [activity for activity in done if activity.day(zone) < monday_of(today)]
    else:  # this week is all that is known
        averaged, weeks = done, 1
    # Newest first, so that the latest of two equally common weekdays wins, in every process.
    days = sorted({activity.day(zone) for activity in averaged}, reverse=True)
    weekdays = Counter(day.weekday() for day in days)
    usual = weekdays.most_common(round(weekdays.total() / weeks))
    longest = max(done, key=lambda activity: activity.metres)
    return Habit(
        weekly=totals(averaged).metres / weeks,
        longest=longest.metres,
        speed=speed,
        this_week=sum(a.metres for a in done if a.day(zone) >= monday_of(first_day)),
        days=sorted(day for day, _ in usual),
        long_day=longest.day(zone).weekday(),
    )
