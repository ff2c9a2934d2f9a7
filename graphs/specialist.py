"""The contract for a graph that the assistant can hand a question to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict

from graphs.evidence import Passage
from graphs.narration import Narration
from graphs.nesting import Builder, Nest


class Brief(TypedDict):
    """A specialist's input. Its tool's other arguments arrive as further keys."""

    question: str
    asked: NotRequired[str]  # the person's own message, which a model made `question` from
    conversation: NotRequired[str]  # what was said before, as plain text
    known: NotRequired[list[Passage]]  # evidence that the thread already has
    cited: NotRequired[list[Passage]]  # what its latest answers rest on, the newest first
    files: NotRequired[list[str]]  # the names of its files, the newest first
    has_new_files: NotRequired[bool]  # one of those came with this question
    question_id: NotRequired[str]  # it stays the same when the question is corrected
    is_corrected: NotRequired[bool]  # so an earlier wording may already have been acted on
    seen: NotRequired[list[str]]  # every `newly_seen` that the thread has been given


class Report(TypedDict):
    """A specialist's output. The answer reaches the reader as it is."""

    answer: dict[str, Any]  # Answer.stored()
    evidence: NotRequired[list[Passage]]  # what follow-up questions may cite
    newly_seen: NotRequired[list[str]]  # fingerprints by which a later run can tell what is new
    made_files: NotRequired[list[dict[str, Any]]]  # tables that it attached to the thread


@dataclass(frozen=True)
class Specialist:
    """A graph that the assistant can hand a question to.

    `name` is its tool and its node, so it is stored with every thread that used it.
    """

    name: str
    description: str  # tells the model when to hand over
    arguments: type[BaseModel]  # has `question`
    build: Callable[[Nest], Builder]
    recognises: Callable[[str], bool] | None = None  # picks its questions with no capable model
    narration: Narration = field(default_factory=Narration)  # for History and step mode
    is_default: bool = False  # it takes questions of fact, `/research` and watches
    # The passages in an unfinished run's state, which a corrected question may still cite.
    evidence_so_far: Callable[[Mapping[str, Any]], list[Passage]] | None = None
    # Input for what a question leaves out, which it would otherwise inherit from the one before.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # No model is offered a variant. It takes this specialist's questions if their brief names it.
    variant_of: str = ""
