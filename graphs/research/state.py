"""What the research graph remembers between steps.

A person may edit any past step and run on, so nodes and routers trust nothing but this.
"""

from typing import Annotated, Any, NotRequired

from langgraph.channels import UntrackedValue
from typing_extensions import TypedDict

from graphs.evidence import Passage
from graphs.research.settings import Effort
from graphs.specialist import Brief

Update = dict[str, Any]

LINKS = "(links in the question)"
"""The key in `found` for the pages that the question links to."""


class Request(Brief):
    effort: NotRequired[Effort | None]
    deeper: NotRequired[bool]  # go on from `known`, looking for what it leaves open
    watch: NotRequired[bool]  # report only what is not in `seen`


class Lookup(TypedDict):
    """The input of one parallel search."""

    query: str  # with `links`, what to look for in them
    links: NotRequired[list[str]]  # read these and search nothing
    announce: NotRequired[list[str]]  # the round's queries, which one search reports for all


class Result(TypedDict):
    """What one search brought back."""

    passages: list[Passage]
    suggestions: list[dict[str, Any]]
    problems: list[str]
    failed: bool


def collect(old: dict[str, Result], new: dict[str, Result] | None) -> dict[str, Result]:
    """Merge by query, so an edited result replaces the original. None clears the round."""
    return {} if new is None else old | new


class State(TypedDict):
    question: str

    # Optional inputs. `prepare` empties them, or the next question would inherit them.
    conversation: str
    known: list[Passage]
    effort: Effort | None
    deeper: bool
    watch: bool
    seen: list[str]

    background: str  # the end of the conversation
    depth: Effort  # the effort in force
    digging: bool  # this run continues an earlier answer
    watching: bool  # this run notes what it sees, and leaves out what is `old`
    old: list[str]
    rounds_left: int
    objection: str  # why a person rejected the last plan

    queries: list[str]  # to search next
    links: list[str]  # to read next
    searched: list[str]
    found: Annotated[dict[str, Result], collect]  # this round, by query
    # Never checkpointed, so it is missing when a run is resumed.
    just_searched: Annotated[bool, UntrackedValue(bool, guard=False)]
    passages: list[Passage]  # the evidence so far; `[n]` in the draft is `passages[n - 1]`
    pinned: list[str]  # addresses of pages that the question links to
    search_down: bool  # the last round could not reach the search service
    gap: str

    # Never checkpointed: a replay or fork writes afresh, from the passages as they then stand.
    early_draft: Annotated[str, UntrackedValue]
    draft: str
    judged: dict[str, bool]  # doubtful sentence -> whether the model found it supported
    quoting: str  # why there is no writer, if there is none
    hopped: bool  # names in the passages have been followed

    problems: list[str]  # what went wrong in searching and reading
    notes: list[str]
    suggestions: list[dict[str, Any]]
    answer: dict[str, Any]
    evidence: list[Passage]
    newly_seen: list[str]
