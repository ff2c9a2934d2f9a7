"""What the coach remembers between steps. What it knows of a person is in tables, not here."""

from typing import Any

from typing_extensions import TypedDict


class ParsedRequest(TypedDict):
    """A question as the supervisor read it."""

    question: str
    request: dict[str, Any]  # a `CoachRequest`
    unread: list[str]  # clauses that neither the documented wording nor a model covered
    to_delete: str  # activities' keys, with spaces between
    problem: str  # why the model could not read it


class State(TypedDict):
    question: str
    conversation: str
    question_id: str  # this and the next are missing in a run that 0.1 paused
    is_corrected: bool
    reading: ParsedRequest | None  # missing in a run that 0.1 paused

    agent: str  # the next one; empty to end
    done: list[str]
    sections: list[str]  # Markdown, from each agent in turn
    notes: list[str]
    attachments: list[dict[str, Any]]
    buttons: list[dict[str, Any]]  # missing in a run that an earlier release paused
    has_saved_plan: bool  # missing in a run that 0.1 paused
    answer: dict[str, Any]
