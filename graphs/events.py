"""What graphs tell a front end: progress on the way, a pause, and one answer.

Checkpoints hold these as plain JSON, so a field may be added with a default but never renamed.
"""

from typing import Any, Literal

from langgraph.config import get_stream_writer
from langgraph.types import interrupt
from pydantic import BaseModel, ConfigDict

from graphs.evidence import Passage


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    def stored(self) -> dict[str, Any]:
        """The form that goes into state and tables; `model_validate` reads it back."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Source(Value):
    title: str
    url: str


class Searching(Value):
    queries: list[str]


class Found(Value):
    """One search has ended."""

    sources: list[Source]


class Reflecting(Value):
    """Sent when reflection starts, and again with the gap if it finds one."""

    gap: str = ""


class Writing(Value):
    pass


class Working(Value):
    """Any other stage, in a word or two: "Checking citations", "Planner"."""

    label: str
    detail: str = ""


class Drafting(Value):
    """A plain answer so far. Each one replaces the last."""

    text: str


Event = Searching | Found | Reflecting | Writing | Working | Drafting


def emit(event: Event) -> None:
    """Report progress from inside a node or tool."""
    get_stream_writer()(event)


Choice = Literal["approve", "edit", "reject", "continue", "finish"]


class Pause(Value):
    """A question to a person.

    `approval` offers Approve, Edit and Reject for `arguments`; an edit must fit `form`.
    `continue` offers Continue and, if `finish` labels it, a way to wrap up now.
    `step` is a breakpoint: Continue, Edit, "Run to end" (`finish`) and Stop.
    """

    kind: Literal["approval", "continue", "step"]
    title: str
    text: str = ""  # Markdown, except in a `step`
    arguments: dict[str, Any] = {}
    form: dict[str, Any] = {}  # JSON Schema of `arguments`
    finish: str = ""
    harmless: bool = False  # where nobody can be asked, it counts as approved


class Decision(Value):
    """An `edit` approves the call with `arguments` in place of the original ones."""

    choice: Choice
    by: str = ""  # a display name
    arguments: dict[str, Any] = {}
    reason: str = ""
    ticket: str = ""  # the run that it was given to; see `Context.ticket`


def ask_person(pause: Pause) -> Decision:
    """Pause the run. The node starts over on resume, so do nothing costly before this."""
    return Decision.model_validate(interrupt(pause.stored()))


class Claim(Value):
    """A checked sentence beside the passages that it rests on."""

    sentence: str
    passages: list[Passage] = []
    problem: str = ""  # what the check did not find; empty if it found nothing wrong


class Attachment(Value):
    name: str
    content: bytes


class Answer(Value):
    """`text` is Markdown in which `[n]` cites `sources[n - 1]`."""

    text: str
    sources: list[Source] = []
    claims: list[Claim] = []
    unsupported: list[str] = []
    calculations: list[str] = []  # "2 × 3 = 6"
    notes: list[str] = []  # plain-text small print: a failed search, "quoting, no model"
    suggestions: list[Source] = []  # search suggestions that a provider's terms ask us to show
    attachments: list[Attachment] = []
    researched: bool = False  # it can be dug into further
    question: str = ""  # what was researched
