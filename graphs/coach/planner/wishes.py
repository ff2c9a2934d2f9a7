"""Reads what a person wishes of a plan, and settles its goal."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from graphs.coach.planner.state import PlannerInput
from graphs.coach.request import Wishes
from graphs.coach.training import descriptions
from graphs.coach.training.activity import Sport, folded
from graphs.coach.training.plan import WEEKDAYS, Goal
from graphs.coach.training.profile import AthleteProfile
from graphs.coach.wording.plans import MARATHONS, race_in, read_wishes
from graphs.coach.wording.sessions import sport_in
from graphs.context import Context
from graphs.errors import Failure
from graphs.models import ModelError


async def wishes_in(
    request: PlannerInput,
    profile: AthleteProfile,
    in_force: Goal | None,
    memories: Sequence[str],
    context: Context,
) -> Wishes:
    """Return the request's wishes, as a capable model reads them or else by the documented wording.

    Raises `Failure` if no plan could follow them.
    """
    wishes, today = None, context.today
    if context.profile.is_capable:
        with suppress(ModelError):
            asked = [("human", _prompt(request, profile, in_force, memories, today))]
            wishes = await context.models.structured(Wishes, asked, fast=True)
    wishes = wishes or read_wishes(request["question"], profile.preferences, memories, today)
    if wishes.race_date and wishes.race_date < today:
        raise Failure(f"The race date, {wishes.race_date}, is past. Ask again with one to come.")
    if len(wishes.weekdays_off) == len(WEEKDAYS):
        raise Failure("That leaves no day to train on. Ask again, and name a day that is free.")
    return wishes


def unapplied(memories: Sequence[str], days_off: Sequence[int]) -> list[str]:
    """Return the memories that name a weekday on which the plan may still have training."""
    free = [day for number, day in enumerate(WEEKDAYS) if number not in days_off]
    return [fact for fact in memories if any(day in folded(fact) for day in free)]


def with_goal(profile: AthleteProfile, goal: Goal, today: date) -> AthleteProfile:
    """Return the profile with a saved plan's race, unless it has another race to come."""
    if not goal.race_metres and not goal.race_date:
        return profile
    is_over = bool(profile.race_date and profile.race_date < today)
    if is_over or not (profile.goal or profile.race_date):
        return profile.model_copy(update={"goal": goal.name[:200], "race_date": goal.race_date})
    if _is_same_race(_goal_in(profile, goal.sport), goal):
        return profile.model_copy(update={"race_date": goal.race_date or profile.race_date})
    return profile


def goal_of(
    wishes: Wishes, profile: AthleteProfile, in_force: Goal | None, usual: Sport, today: date
) -> Goal:
    """Return the goal that was wished for, filled in from the plan in force and the profile.

    `usual` is the sport that the person does most.
    """
    own = _goal_in(profile, usual)
    candidates = (own, in_force) if wishes.afresh else (in_force, own)
    known = [goal for goal in candidates if goal and wishes.sport in (None, goal.sport)]
    stated = Goal(
        name=wishes.race[:200] or "general fitness",
        sport=wishes.sport or usual,
        race_metres=wishes.race_km and round(wishes.race_km * 1000, 1),
    )
    if wishes.race or wishes.race_km:
        known = [goal for goal in known if _is_same_race(goal, stated)]
    chosen = known[0] if known else stated
    dates = (goal.race_date for goal in known if _is_same_race(goal, chosen))
    day = wishes.race_date or next((day for day in dates if day and day >= today), None)
    return chosen.model_copy(update={"race_date": day})


def _is_same_race(one: Goal | None, other: Goal) -> bool:
    if one and one.race_metres and other.race_metres:
        return abs(one.race_metres - other.race_metres) <= 0.01 * other.race_metres
    return bool(one and folded(one.name) == folded(other.name))


def _goal_in(profile: AthleteProfile, usual: Sport) -> Goal | None:
    """Return the goal that the profile names, if any."""
    if not (profile.goal or profile.race_date):
        return None
    race, km = race_in(profile.goal)
    return Goal(
        name=race or profile.goal or "your race",
        sport=sport_in(profile.goal) or ("run" if race in MARATHONS else usual),
        race_date=profile.race_date,
        race_metres=km and round(km * 1000, 1),
    )


def _prompt(
    request: PlannerInput,
    profile: AthleteProfile,
    in_force: Goal | None,
    memories: Sequence[str],
    today: date,
) -> str:
    conversation = request.get("conversation", "")
    lines = [
        descriptions.calendar_around(today),
        *(f"Profile: {fact}" for fact in profile.facts()),
        f"Plan in force: {in_force.name}, race date {in_force.race_date or 'not set'}"
        if in_force
        else "No plan in force.",
        *(f"Memory: {fact}" for fact in memories),
        conversation and f"Conversation:\n{conversation[-2000:]}",
        f"A request for a training plan: {request['question']}",
    ]
    return "\n".join(filter(None, lines))
