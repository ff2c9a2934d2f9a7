"""What graphs tell a front end: progress on the way, a pause, and one answer.

Checkpoints hold these as plain JSON, so a field may be added with a default but never renamed.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from graphs.evidence import Passage
from graphs.text.phrases import counted


class Value(BaseModel):
    """A frozen value that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    def stored(self) -> dict[str, Any]:
        """Return the form that goes into state and tables. `model_validate` reads it back."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Location(Value):
    """A section or page of a source, with an address that opens there if it has one."""

    name: str
    link: str = ""


class Source(Value):
    title: str
    url: str
    locations: list[Location] = []  # where in it the cited passages are
    # Of an indexed document:
    source: str = ""
    path: str = ""
    modified: str = ""  # an ISO date


class Searching(Value):
    queries: list[str]


class Found(Value):
    """One search has ended."""

    sources: list[Source]

    @staticmethod
    def among(passages: list[Passage]) -> "Found":
        titles = {passage["url"]: passage["title"] for passage in passages}
        return Found(sources=[Source(title=title, url=url) for url, title in titles.items()])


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
    from langgraph.config import get_stream_writer  # here, so that the values load quickly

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
    heading: str = ""  # of a `step`: its title in plain words
    arguments: dict[str, Any] = {}
    form: dict[str, Any] = {}  # JSON Schema of `arguments`
    finish: str = ""
    harmless: bool = False  # where nobody can be asked, it counts as approved
    asker_only: bool = False  # an approver may reject it, but not approve it
    # It closes the same person's older pauses on this topic, in any thread. An older one that has
    # no topic goes by its title.
    topic: str = ""


class Decision(Value):
    """A person's reply to a `Pause`. An `edit` approves the call with new `arguments`."""

    choice: Choice
    by: str = ""  # a display name
    arguments: dict[str, Any] = {}
    reason: str = ""
    ticket: str = ""  # the run that it was given to; see `Context.ticket`


def ask_person(pause: Pause) -> Decision:
    """Pause the run. The node starts over on resume, so do nothing costly before this."""
    from langgraph.types import interrupt

    return Decision.model_validate(interrupt(pause.stored()))


Verdict = Literal["supported", "partly_supported", "contradicted", "not_found", "absent", "general"]
"""`absent` rightly says that the sources lack something. `general` is general knowledge."""


class Quote(Value):
    """The words that a verdict rests on: `claim.passages[passage]["text"][start:end]`."""

    passage: int
    start: int
    end: int


class CellOrigin(Value):
    """Where in a thread's history one cell of a job on rows was answered."""

    checkpoint: str  # the id of the one from which its step started
    words: str  # by which the step's prompts name the cell


class Claim(Value):
    """A checked sentence beside the passages that it rests on."""

    sentence: str
    passages: list[Passage] = []
    problem: str = ""  # what the check did not find; empty if it found nothing wrong
    verdict: Verdict | None = None  # the judge's; None if only code compared it
    quotes: list[Quote] = []
    corrected_from: str = ""  # what the draft said, if the check changed it
    in_image: str = ""  # what the judge saw in an image, and the text that was read from it lacks
    origin: CellOrigin | None = None  # of a job's cell


class Change(Value):
    """What the check did to a statement of the draft. With no `after`, it was removed."""

    before: str
    after: str = ""
    reason: str = ""


class CheckSummary(Value):
    """How many of an answer's statements were checked, and with what result."""

    judged: int = 0  # by a model
    compared: int = 0  # by code alone
    corrected: int = 0
    removed: int = 0
    marked: int = 0

    def __str__(self) -> str:
        counts = {"corrected": self.corrected, "removed": self.removed, "marked": self.marked}
        outcome = ", ".join(f"{n} {word}" for word, n in counts.items() if n or word == "marked")
        total = self.judged + self.compared + self.removed
        line = f"Checked {counted(total, 'statement')} against the sources: {outcome}."
        if not (self.judged or self.removed):
            return f"{line} Only figures and wording were compared."
        if self.compared:
            return f"{line} For {self.compared} of them, only figures and wording were compared."
        return line


class Attachment(Value):
    name: str
    content: bytes


class Button(Value):
    """A button under an answer. The plugin's Slack half listens for `ACTION.NUMBER`."""

    label: str
    action: str
    subject: dict[str, Any] = {}  # what it acts on; this stays with the stored answer


class Answer(Value):
    """How a turn ends. `text` is Markdown in which `[n]` cites `sources[n - 1]`."""

    text: str
    outcome: Literal["answered", "partly", "not_found", "asks_back"] = "answered"
    sources: list[Source] = []
    report: str = ""  # the whole text, if `text` is only its summary
    claims: list[Claim] = []
    unsupported: list[str] = []
    changes: list[Change] = []
    calculations: list[str] = []  # "2 × 3 = 6"
    queries: list[str] = []  # the SQL that it rests on
    notes: list[str] = []  # plain-text small print: a failed search, "quoting, no model"
    details: list[str] = []  # how it was made, where that does not change how it should be read
    suggestions: list[Source] = []  # search suggestions that a provider's terms ask us to show
    attachments: list[Attachment] = []
    buttons: list[Button] = []
    researched: bool = False  # it can be dug into further
    question: str = ""  # what was researched
    check: CheckSummary | None = None
    is_unchanged: bool = False  # a watch found nothing new
    is_partial: bool = False  # one of a watch's searches failed
    retryable: bool = False  # it fell back after a failure, so it is shown with Retry
    settles: list[str] = []  # topics on which it closes the person's pauses; see `Pause.topic`

    @property
    def is_supported(self) -> bool:
        """Whether it states something, and a judge found all of it in the sources."""
        return bool(self.claims) and all(claim.verdict == "supported" for claim in self.claims)

    @property
    def small_print(self) -> list[str]:
        """What the check did, then the notes."""
        return [str(self.check), *self.notes] if self.check else self.notes
