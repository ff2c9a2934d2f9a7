"""What the planner remembers between steps."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from graphs.coach.planner.athlete import Athlete
from graphs.coach.planner.notation import read_plan
from graphs.coach.training.plan import Goal, TrainingPlan


class PlannerInput(TypedDict):
    question: str
    conversation: NotRequired[str]


class PlannerOutput(TypedDict):
    outcome: str  # Markdown
    attachments: list[dict[str, Any]]


class Candidate(TypedDict):
    weeks: list[str]  # in the notation of `notation.py`
    findings: list[str]  # from the checks in code
    remarks: list[str]  # from the model


class State(PlannerInput, PlannerOutput):
    athlete: dict[str, Any]
    goal: dict[str, Any]
    outline: list[str]  # the plan that rules give
    current: list[str]  # what is left of the plan in force
    weeks: list[str]  # the latest draft
    best: Candidate | None
    rounds_left: int
    objection: str  # why the person rejected the last one
    notes: list[str]
    approved: bool
    # A run that 0.1 paused has none of these.
    memories: NotRequired[list[str]]
    edited: NotRequired[list[str]]  # the days that the person set themselves, as ISO dates
    is_adjustment: NotRequired[bool]  # `outline` is the plan in force, brought within limits


def athlete_of(state: State) -> Athlete:
    return Athlete.model_validate(state["athlete"])


def plan_of(weeks: list[str], state: State) -> TrainingPlan:
    """Read a written plan for this goal and person. A `Failure` names the unreadable week."""
    athlete = athlete_of(state)
    return read_plan(
        weeks, Goal.model_validate(state["goal"]), athlete.profile.units, athlete.first_day
    )
