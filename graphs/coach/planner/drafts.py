"""The planner's first steps: study the person, then draft, critique and revise."""

from contextlib import suppress

from langgraph.runtime import Runtime
from pydantic import BaseModel

from graphs.coach.asker import records_of, remembered, zone_of
from graphs.coach.planner.athlete import RECENT_WEEKS, Athlete, study
from graphs.coach.planner.checks import check
from graphs.coach.planner.limits import adjusted
from graphs.coach.planner.notation import EXAMPLE, write_plan
from graphs.coach.planner.outline import outline
from graphs.coach.planner.state import Candidate, State, athlete_of, plan_of
from graphs.coach.planner.wishes import goal_of, unapplied, wishes_in
from graphs.coach.training.activity import SPORTS
from graphs.coach.training.plan import WEEKDAYS, Goal
from graphs.coach.training.trends import weeks_back
from graphs.coach.training.units import distance
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Working, emit
from graphs.models import ModelError
from graphs.nesting import Update

SYSTEM = (
    f"You are a careful endurance coach. A plan is one line a week: 2027-01-04: {EXAMPLE}\n"
    "A session is a run, run-walk, walk, ride or swim, with one distance or one time in minutes. "
    "Put anything else about it in brackets. A new runner starts with walks and run-walks.\n"
    "Code checks each plan against their recent training. It faults a week, or a longest session, "
    "that is more than about a tenth above the most so far, a week with no rest day, hard days in "
    "a row and a missing taper."
)
DRAFT = "A safe plan by rule:\n{plan}\n\nFit it to the request, changing only what that needs."
ADJUST = (
    "Their plan, cut back where their recent training calls for it:\n{plan}\n\n"
    "Fit it to the request, changing only what that needs."
)
REVISE = "Your plan:\n{plan}\n\nPut these right, and keep the rest:\n{faults}"
CRITIQUE = "The plan:\n{plan}\n\nName up to 3 serious ways in which it fails the request, or none."
BY_RULE = "This plan is made by rule, so it may not follow every wish. Edit changes any session."
NOT_WORKED_IN = "I could not work that in. Edit changes any session."
WISHES_BY_RULE = (
    "The wishes that I can follow by rule are a race, “for 14 March”, “a 12-week plan”, "
    "“4 hours a week” and “never on Tuesdays”."
)


class Draft(BaseModel):
    """The whole plan, one line for each week."""

    weeks: list[str]


class Critique(BaseModel):
    """Serious problems with a training plan."""

    problems: list[str]


async def study_athlete(state: State, runtime: Runtime[Context]) -> Update:
    """Settle the goal, measure recent training, and make the plan by rule to start from."""
    context = runtime.context
    emit(Working(label="Planner"))
    records, today, zone = records_of(context), context.today, zone_of(context)
    profile, current, memories = (
        await records.profile(),
        await records.plan(),
        await remembered(runtime),
    )
    lately = await records.between(weeks_back(today, RECENT_WEEKS), today, zone)
    trained: list[str] = [activity.sport for activity in lately if activity.sport != "walk"]
    usual = max(SPORTS, key=trained.count)
    in_force = current.goal if current and current.from_day(today) else None
    try:
        wishes = await wishes_in(state, profile, in_force, memories, context)
    except Failure as failure:
        return {"outcome": str(failure), "attachments": []}
    goal = goal_of(wishes, profile, in_force, usual, today)
    profile = profile.with_limits(wishes.weekly_hours, [wishes.injury[:200]])
    athlete = study(lately, profile, today, zone).model_copy(
        update={"days_off": wishes.weekdays_off, "is_sore": wishes.sore}
    )
    athlete = athlete.training_for(goal.sport, wishes.weekly_km)
    ahead = current and current.from_day(athlete.first_day)
    wants_another = wishes.afresh or wishes.weeks
    kept = ahead if ahead and ahead.goal == goal and not wants_another else None
    start = adjusted(kept, athlete) if kept else outline(goal, athlete, wishes.weeks)
    return {
        "athlete": athlete.stored(),
        "goal": goal.stored(),
        "outline": write_plan(start, profile.units),
        "current": write_plan(ahead, profile.units) if ahead else [],
        "memories": memories,
        "edited": [str(day) for day in start.edited if day >= athlete.first_day],
        "is_adjustment": bool(kept),
        "weeks": [],
        "best": None,
        "rounds_left": context.settings.coach_plan_rounds,
        "objection": "",
        "notes": [],
        "approved": False,
        "outcome": "",
        "attachments": [],
    }


async def draft(state: State, runtime: Runtime[Context]) -> Update:
    """Have the model fit the plan by rule to the request. Without one, that plan is the draft."""
    emit(Working(label="Planner", detail="drafting"))
    template = ADJUST if state.get("is_adjustment") else DRAFT
    task = template.format(plan="\n".join(state["outline"]))
    if weeks := await _drafted(task, state, runtime.context):
        return {"weeks": weeks}
    left = unapplied(state.get("memories", []), athlete_of(state).days_off)[:3]
    notes = [BY_RULE, WISHES_BY_RULE, *(f"I did not apply this memory: “{fact}”" for fact in left)]
    return {"weeks": state["outline"], "rounds_left": 0, "notes": notes}


async def critique(state: State, runtime: Runtime[Context]) -> Update:
    """Check the draft in code, add a capable model's remarks, and keep the best draft so far."""
    context, weeks = runtime.context, state["weeks"]
    emit(Working(label="Planner", detail="checking the draft"))
    remarks: list[str] = []
    if state["rounds_left"] and context.profile.is_capable:
        with suppress(ModelError):
            asked = _prompt(CRITIQUE.format(plan="\n".join(weeks)), state)
            if view := await context.models.structured(Critique, asked, fast=True):
                remarks = [problem[:300] for problem in view.problems[:3] if problem.strip()]
    latest = Candidate(
        weeks=weeks, findings=check(plan_of(weeks, state), athlete_of(state)), remarks=remarks
    )
    best = min(filter(None, [latest, state["best"]]), key=_faults)
    return {"best": best, "rounds_left": max(state["rounds_left"] - 1, 0)}


async def revise(state: State, runtime: Runtime[Context]) -> Update:
    """Have the model mend the best draft's faults, or work in the person's objection."""
    emit(Working(label="Planner", detail="revising"))
    best, objection = state["best"], state["objection"]
    assert best  # a critique comes first
    if objection:
        faults = [f"The person says: {objection}"]
    else:
        faults = [*best["findings"][:8], *best["remarks"]]
    task = REVISE.format(plan="\n".join(best["weeks"]), faults="\n".join(f"- {f}" for f in faults))
    if not (weeks := await _drafted(task, state, runtime.context)):
        notes = [NOT_WORKED_IN] if objection else state["notes"]
        return {"weeks": best["weeks"], "rounds_left": 0, "objection": "", "notes": notes}
    if objection:  # earlier drafts did not know of it, so they no longer compete
        wish = f"{state['question']} Also: {objection}"
        return {"weeks": weeks, "best": None, "objection": "", "question": wish, "notes": []}
    return {"weeks": weeks}


def basis(athlete: Athlete, goal: Goal) -> str:
    """Say what recent training, and which days off, the plan rests on."""
    names = " or ".join(f"{WEEKDAYS[day].title()}s" for day in athlete.days_off)
    days_off = f" No training on {names}." if names else ""
    if not (habit := athlete.habits.get(goal.sport)):
        return f"No recent training is known.{days_off}"
    weekly, longest = (
        distance(m, goal.sport, athlete.profile.units) for m in (habit.weekly, habit.longest)
    )
    return f"Lately: {weekly} a week, and {longest} at the longest.{days_off}"


def _faults(candidate: Candidate) -> tuple[int, int]:
    return len(candidate["findings"]), len(candidate["remarks"])


def _prompt(task: str, state: State) -> list[tuple[str, str]]:
    athlete, goal = athlete_of(state), Goal.model_validate(state["goal"])
    race = f" on {goal.race_date}" if goal.race_date else ""
    facts = [
        f"Sport: {goal.sport}. Goal: {goal.name}{race}.",
        *athlete.profile.facts(),
        basis(athlete, goal),
        f"The plan starts on {athlete.first_day:%A} {athlete.first_day}.",
        *(f"They asked you to remember: {fact}" for fact in state.get("memories", [])),
    ]
    if edited := state.get("edited"):
        facts.append(f"They set these days themselves; keep them unless asked: {', '.join(edited)}")
    return [
        ("system", SYSTEM),
        ("human", "\n".join([*facts, f"Request: {state['question']}", "", task])),
    ]


async def _drafted(task: str, state: State, context: Context) -> list[str]:
    """Return the model's plan in tidy notation, or [] if there is no model or no readable plan."""
    if context.profile.has_model:
        with suppress(ModelError, Failure):
            if reply := await context.models.structured(Draft, _prompt(task, state)):
                return write_plan(plan_of(reply.weeks, state), athlete_of(state).profile.units)
    return []
