"""The planner's last steps: it shows the best draft to the person, and saves it."""

from datetime import date

from langgraph.runtime import Runtime

from graphs.coach.asker import records_of
from graphs.coach.export import calendar_file
from graphs.coach.planner.athlete import Athlete
from graphs.coach.planner.checks import cautions, check
from graphs.coach.planner.drafts import BY_RULE, basis
from graphs.coach.planner.notation import EXAMPLE, write_plan
from graphs.coach.planner.state import State, athlete_of, plan_of
from graphs.coach.planner.wishes import with_goal
from graphs.coach.training import descriptions
from graphs.coach.training.plan import TrainingPlan
from graphs.coach.wording.pain import SEE_A_PROFESSIONAL
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Pause, ask_person
from graphs.nesting import Update
from graphs.text.phrases import counted

# The card's title and its topic. A card that 0.1 posted has no topic, and goes by its title.
PLAN_CARD = "Save this plan?"
MOST_WARNINGS = 6
MOST_ECHOED = 10
_WEEKS = {
    "title": "Weeks",
    "description": f"A date may be left out: {EXAMPLE}",
    "type": "array",
    "minItems": 1,
    "items": {"type": "string"},
}
FORM = {"type": "object", "properties": {"weeks": _WEEKS}, "required": ["weeks"]}


async def approve(state: State, runtime: Runtime[Context]) -> Update:
    """Ask to save the best draft, or the plan by rule if that has fewer faults.

    The card is shown again for as long as an edit cannot be read.
    """
    athlete, best, notes = athlete_of(state), state["best"], state["notes"]
    assert best  # a critique comes first
    weeks = best["weeks"]
    if len(check(plan_of(state["outline"], state), athlete)) < len(best["findings"]):
        weeks, notes = state["outline"], [f"No draft passed the safety checks. {BY_RULE}"]
    plan = plan_of(weeks, state)
    notes = [*_changes(plan, state), *notes, *_health(athlete)]
    text = f"{_summary(plan)} {basis(athlete, plan.goal)}\n{_warnings(plan, athlete, notes)}"
    shown = write_plan(plan, athlete.profile.units, dated=True)
    while True:
        decision = ask_person(
            Pause(
                kind="approval",
                title=PLAN_CARD,
                topic=PLAN_CARD,
                text=text,
                arguments={"weeks": shown},
                form=FORM,
            )
        )
        if decision.choice == "reject":
            objection = decision.reason.strip()[:500] if runtime.context.profile.has_model else ""
            return {
                "objection": objection,
                "rounds_left": runtime.context.settings.coach_plan_rounds,
                "best": {**best, "weeks": weeks},
                "outcome": "The plan was not saved.",
            }
        shown = decision.arguments["weeks"] if decision.choice == "edit" else shown
        try:
            chosen = plan_of(shown, state)
        except Failure as failure:
            text = f"I could not read that, so nothing is saved yet. {failure}"
            continue
        edited = {*state.get("edited", []), *map(str, chosen.days_unlike(plan))}
        weeks = write_plan(chosen, athlete.profile.units)
        return {"weeks": weeks, "edited": sorted(edited), "approved": True}


async def save(state: State, runtime: Runtime[Context]) -> Update:
    """Store the plan and what its request said of the person, and make its calendar file."""
    context, athlete = runtime.context, athlete_of(state)
    records, plan = records_of(context), plan_of(state["weeks"], state)
    edited = [date.fromisoformat(day) for day in state.get("edited", [])]
    plan = plan.model_copy(update={"edited": edited})
    await records.save_plan(plan.continuing(await records.plan(), athlete.first_day))
    # Read again: they may have changed the profile while the plan waited.
    profile = with_goal(await records.profile(), plan.goal, context.today)
    told = athlete.profile
    await records.save_profile(profile.with_limits(told.weekly_hours, told.injuries))
    file = calendar_file(plan, profile.units, context.asker.id, context.now)
    warnings = _warnings(plan, athlete, [])
    yours = [session for session in plan.sessions if session.day in edited][:MOST_ECHOED]
    echo = f"\n\nAs you set them:\n{descriptions.planned(yours, profile.units)}" if yours else ""
    outcome = f"Saved. {_summary(plan)} The calendar file has every session.\n{warnings}{echo}"
    return {"outcome": outcome.strip(), "attachments": [file.stored()]}


def _changes(plan: TrainingPlan, state: State) -> list[str]:
    """Say how much an adjustment changes of the plan in force."""
    if not state.get("is_adjustment"):
        return []
    if not (changed := plan.days_unlike(plan_of(state["current"], state))):
        return ["Your plan still fits your recent training, so this is the same plan."]
    return [f"This changes {counted(len(changed), 'day')} of your plan, from {min(changed)} on."]


def _health(athlete: Athlete) -> list[str]:
    if injuries := "; ".join(athlete.profile.injuries):
        return [f"Noted as an injury in your profile: {injuries}. {SEE_A_PROFESSIONAL}"]
    if athlete.is_sore:
        return [f"It starts gently, and I note no injury in your profile. {SEE_A_PROFESSIONAL}"]
    return []


def _summary(plan: TrainingPlan) -> str:
    race = f" on {plan.goal.race_date}" if plan.goal.race_date else ""
    sessions = counted(len(plan.sessions), "session")
    weeks, first = counted(len(plan.weeks()), "week"), plan.sessions[0].day
    return f"A plan for {plan.goal.name}{race}: {sessions} in {weeks}, from {first:%a %Y-%m-%d}."


def _warnings(plan: TrainingPlan, athlete: Athlete, notes: list[str]) -> str:
    lines = [*cautions(plan, athlete), *notes, *check(plan, athlete)[:MOST_WARNINGS]]
    return "".join(f"\n- {line}" for line in lines)
