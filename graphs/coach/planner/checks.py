"""A plan's safety rules. Each check yields sentences that a reviser can act on."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise

from graphs.coach.planner.athlete import GENTLE_DAYS, Athlete
from graphs.coach.training.activity import SPORTS, Sport, monday_of
from graphs.coach.training.plan import HARD, MAX_WEEKS, Goal, PlannedSession, TrainingPlan
from graphs.coach.training.units import distance

RAMP = 1.1
# The metres by which a week or a session may always grow, however small it was.
STEP: dict[Sport, float] = {"run": 2_000, "ride": 10_000, "swim": 300, "walk": 3_000}
TAPER = (0.6, 0.85)  # shares of the peak week, for the last seven days and the seven before
_LONG_RACE_SECONDS = 90 * 60
# The longest session that prepares for a race: this share of it, but no more than this.
_PREPARED_SHARE = 0.75
_PREPARED_METRES = {"run": 28_000, "ride": 130_000, "swim": 4_000, "walk": 30_000}
_NEARER_GOALS = {"half marathon": 21_097.5, "10k": 10_000, "5k": 5_000}
_ROUNDING = 1.02  # distances are written in round numbers


def check(plan: TrainingPlan, athlete: Athlete) -> list[str]:
    """Return every way in which the plan breaks a safety rule."""
    checks = (
        _race_date,
        _days_off,
        _injuries,
        _first_runs,
        _ramp,
        _long_sessions,
        _rest,
        _time,
        _taper,
        _gaps,
    )
    return [finding for each in checks for finding in each(plan, athlete)]


def cautions(plan: TrainingPlan, athlete: Athlete) -> list[str]:
    """Return what the person should know, though no revision could safely mend it."""
    goal, found = plan.goal, []
    if athlete.new_to:
        found.append(
            f"It starts from nothing. If you already {goal.sport}, log or import your last few "
            "weeks and ask again."
        )
    if goal.race_date and not race_in_reach(goal, athlete):
        found.append(
            f"The race is over {MAX_WEEKS} weeks away, so this only builds a base. Ask again later."
        )
    if goal.race_metres and not goal.race_date:
        found.append("I know of no race date ahead, so this only builds a base. Name the date.")
    if race_in_reach(goal, athlete) and not prepares(plan, athlete):
        found.insert(0, _unprepared(plan, athlete))
    return found


def long_session_for(race_metres: float, sport: Sport) -> float:
    """Return the metres that the longest session should reach before such a race."""
    return min(_PREPARED_SHARE * race_metres, _PREPARED_METRES[sport])


def prepares(plan: TrainingPlan, athlete: Athlete) -> bool:
    """Return True if the plan's longest session is long enough for its race."""
    needed = long_session_for(plan.goal.race_metres or 0, plan.goal.sport)
    return _longest(plan, athlete) * _ROUNDING >= needed


def is_too_soon_to_run(session: PlannedSession, athlete: Athlete) -> bool:
    """Return True if this is an unbroken run in a new runner's first two weeks."""
    is_unbroken = session.sport == "run" and session.kind not in ("run-walk", "race")
    return athlete.new_to == "run" and is_unbroken and athlete.is_in_gentle_start(session.day)


def weekly_limit(peak: float, sport: Sport) -> float:
    """Return the most metres that a week may have, when the biggest so far had `peak`."""
    return max(peak * RAMP, peak + STEP[sport])


def session_limit(longest: float, sport: Sport) -> float:
    """Return the most metres that a session may have, given the longest so far."""
    return max(longest * 1.15, longest + STEP[sport])


def _longest(plan: TrainingPlan, athlete: Athlete) -> float:
    sport = plan.goal.sport
    training = (athlete.load(s) for s in plan.sessions if s.sport == sport and s.kind != "race")
    return max([athlete.base(sport).longest, *training])


def _unprepared(plan: TrainingPlan, athlete: Athlete) -> str:
    """Warn that the plan falls short of its race, and name a goal that is within reach."""
    goal, longest = plan.goal, _longest(plan, athlete)
    reached, needed = (
        distance(metres, goal.sport, athlete.profile.units)
        for metres in (longest, long_session_for(goal.race_metres or 0, goal.sport))
    )
    within = (n for n, m in _NEARER_GOALS.items() if long_session_for(m, "run") <= longest)
    if goal.sport == "run" and (nearer := next(within, None)):
        offer = f"A {nearer} is within reach: say “make a {nearer} plan for {goal.race_date}”."
    else:
        fair = distance(longest / _PREPARED_SHARE, goal.sport, athlete.profile.units)
        offer = f"A race of up to {fair} is within reach."
    return (
        f"**This race cannot be done safely on this plan.** Its longest {goal.sport} is {reached}, "
        f"and the race calls for about {needed}. {offer} Or choose a later race."
    )


def race_in_reach(goal: Goal, athlete: Athlete) -> date | None:
    """Return the race date if it falls within the weeks that one plan can cover."""
    end = monday_of(athlete.first_day) + timedelta(weeks=MAX_WEEKS)
    return goal.race_date if goal.race_date and athlete.first_day <= goal.race_date < end else None


def taper_shares(goal: Goal, athlete: Athlete) -> tuple[float, ...]:
    """Return the share of the peak week for each week of the taper, counted back from the race."""
    seconds = (goal.race_metres or 0) / athlete.base(goal.sport).speed
    return TAPER if seconds >= _LONG_RACE_SECONDS else TAPER[:1]


def _ramp(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    units = athlete.profile.units
    for sport in SPORTS:
        base = athlete.base(sport)
        peak = base.weekly
        for monday, sessions in plan.weeks().items():
            limit = weekly_limit(peak, sport)
            done = base.this_week if monday == monday_of(athlete.first_day) else 0
            planned = athlete.volume(sessions, sport)
            if planned and planned + done > limit * _ROUNDING:
                yield (
                    f"Week of {monday}: {distance(planned + done, sport, units)} of {sport}s is "
                    f"too big a step up. Keep it to {distance(limit, sport, units)}."
                )
            # A week that is too big does not earn the next one its size.
            peak = max(peak, min(planned + done, limit * _ROUNDING))


def _long_sessions(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    units = athlete.profile.units
    longest = {sport: athlete.base(sport).longest for sport in SPORTS}
    for session in (s for s in plan.sessions if s.kind != "race"):
        sport, load = session.sport, athlete.load(session)
        limit = session_limit(longest[sport], sport)
        if load > limit * _ROUNDING:
            yield (
                f"{session.day}: {session.extent(units)} is too far beyond the "
                f"longest {sport} so far. Keep it to {distance(limit, sport, units)}."
            )
        longest[sport] = max(longest[sport], min(load, limit * _ROUNDING))


def _rest(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    for monday, sessions in plan.weeks().items():
        if len({session.day for session in sessions}) == 7:
            yield f"Week of {monday} has no rest day."
    for one, following in pairwise(s.day for s in plan.sessions if s.kind in HARD):
        if (following - one).days == 1:
            yield f"{one} and {following} are both hard. Put an easy or rest day between them."


def _time(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    if not (available := athlete.profile.weekly_hours):
        return
    for monday, sessions in plan.weeks().items():
        training = (s for s in sessions if s.kind != "race")
        hours = sum(s.seconds or s.metres / athlete.base(s.sport).speed for s in training) / 3600
        if hours > available * _ROUNDING:
            yield f"Week of {monday} takes about {hours:.1f} hours, and there are {available:g}."


def _taper(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    if not (race := race_in_reach(plan.goal, athlete)):
        return
    sport = plan.goal.sport
    peak = max(
        athlete.base(sport).weekly, *(athlete.volume(w, sport) for w in plan.weeks().values())
    )
    for week, share in enumerate(taper_shares(plan.goal, athlete)):
        days = [s for s in plan.sessions if ((race - s.day).days - 1) // 7 == week]
        if athlete.volume(days, sport) > peak * share * _ROUNDING:
            limit = distance(peak * share, sport, athlete.profile.units)
            start = race - timedelta(weeks=week + 1)
            yield f"Taper: keep the seven days from {start} to {limit}."


def _race_date(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    if not (race := race_in_reach(plan.goal, athlete)):
        return
    if plan.goal.race_metres and not any(s.day == race and s.kind == "race" for s in plan.sessions):
        yield f"The race is missing from {race:%A} {race}."
    elif plan.sessions[-1].day < race - timedelta(7):
        yield f"The plan ends on {plan.sessions[-1].day}, long before the race on {race}."
    if plan.sessions[-1].day > race:
        yield f"The plan goes on after the race. End it on {race}."


def _days_off(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    for session in plan.sessions:
        if session.day.weekday() in athlete.days_off and session.kind != "race":
            yield f"{session.day} is a {session.day:%A}, which is a day off."


def _injuries(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    if not athlete.is_hurt:
        return
    until = athlete.first_day + timedelta(GENTLE_DAYS)
    early = [s for s in plan.sessions if s.day < until]
    if hard := [str(s.day) for s in early if s.kind in HARD]:
        yield f"Pain or an injury is noted, so nothing hard before {until}: see {', '.join(hard)}."
    for sport in SPORTS:
        usual = athlete.base(sport).weekly
        if athlete.volume(early, sport) > usual * GENTLE_DAYS / 7 * _ROUNDING:
            limit = distance(usual, sport, athlete.profile.units)
            yield f"With pain or an injury, keep {sport}s to {limit} a week until {until}."


def _first_runs(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    if days := [str(s.day) for s in plan.sessions if is_too_soon_to_run(s, athlete)]:
        yield f"A new runner starts with two weeks of walks and run-walks: see {', '.join(days)}."


def _gaps(plan: TrainingPlan, athlete: Athlete) -> Iterator[str]:
    """Find three empty weeks, since a plan with nothing in it would pass every other check."""
    days = [athlete.first_day, *(session.day for session in plan.sessions)]
    for one, following in pairwise(days):
        if (following - one).days > 21:
            yield f"Nothing is planned between {one} and {following}."
