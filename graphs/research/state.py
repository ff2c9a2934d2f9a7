"""What the research graph remembers between steps.

A person may edit any past step and run on, so nodes and routers trust nothing but this. A run that
0.1 paused lacks the keys that are `NotRequired`.
"""

from typing import Annotated, Any, NotRequired

from langgraph.channels import UntrackedValue
from typing_extensions import TypedDict

from graphs.evidence import Passage
from graphs.settings.research import Effort
from graphs.sources.finding import Scope
from graphs.sources.summary import Note
from graphs.specialist import Brief

Update = dict[str, Any]

LINKS = "(links in the question)"
"""The key in `found` for the files and links that the person supplied."""


class Request(Brief):
    effort: NotRequired[Effort | None]
    deeper: NotRequired[bool]  # go on from `known`, looking for what it leaves open
    watch: NotRequired[bool]  # report only what is not in `seen`
    fact_check: NotRequired[bool]  # the question is a message whose claims are to be checked


class Opening(TypedDict):
    """A source, or one section of it, that reflection wants to read."""

    address: str
    section: str
    title: str


class ChannelLookup(TypedDict):
    """A span of one of the team's channels to read. Times are seconds since the epoch."""

    name: str
    since: float
    until: float | None
    look_for: str


class Lookup(TypedDict):
    """The input of one parallel search."""

    query: str  # with `links` or `opening`, what to look for if there is too much to read
    links: NotRequired[list[str]]  # read these files and links, and search nothing
    opening: NotRequired[Opening]  # read this, and search nothing
    channel: NotRequired[ChannelLookup]  # likewise
    announce: NotRequired[list[str]]  # the round's queries, which one search reports for all
    scope: NotRequired[Scope]
    supplied: NotRequired[list[str]]  # files and links, of which the long ones are searched too
    depth: NotRequired[Effort]
    permit: NotRequired[dict[str, Any]]
    share: NotRequired[float]  # of the room for evidence


class Result(TypedDict):
    """What one search brought back."""

    passages: list[Passage]
    suggestions: list[dict[str, Any]]
    problems: list[str]
    failed: bool
    fell_back: NotRequired[bool]  # see `Findings`
    opened: NotRequired[bool]  # it answers an `Opening` or a `ChannelLookup`
    account: NotRequired[str]  # of a channel: the span that was read, and what was left out
    read_to: NotRequired[str]  # of a channel: where a watch takes up next time
    whole: NotRequired[list[str]]  # supplied sources that `passages` holds in full, by address
    partial: NotRequired[dict[str, str]]  # the headings of those that are too long, by address


def collect(old: dict[str, Result], new: dict[str, Result] | None) -> dict[str, Result]:
    """Merge by query, so an edited result replaces the original. None clears the round."""
    return {} if new is None else old | new


class State(TypedDict):
    question: str

    # Optional inputs. `prepare` empties them, or the next question would inherit them.
    conversation: str
    known: list[Passage]
    cited: NotRequired[list[Passage]]
    files: NotRequired[list[str]]
    effort: Effort | None
    deeper: bool
    watch: bool
    fact_check: bool
    seen: list[str]

    background: str  # the end of the conversation
    depth: Effort  # the effort in force
    digging: bool  # this run continues an earlier answer
    watching: bool  # this run notes what it sees, and leaves out what is `old`
    checking_message: bool  # this run checks the claims of a message
    old: list[str]
    rounds_left: int
    objection: str  # why a person rejected the last plan

    queries: list[str]  # to search next
    scope: NotRequired[Scope]  # where to search them
    links: list[str]  # the addresses of files and links to read next
    openings: NotRequired[list[Opening]]  # to read next
    channels: NotRequired[list[ChannelLookup]]  # to read next
    permit: NotRequired[dict[str, Any]]  # `Permit.stored()`
    asks_first: NotRequired[bool]  # APPROVE_TOOLS may hold up a round
    searched: list[str]
    opened: NotRequired[list[Opening]]
    found: Annotated[dict[str, Result], collect]  # this round, by query
    # Never checkpointed, so it is missing when a run is resumed.
    just_searched: Annotated[bool, UntrackedValue(bool, guard=False)]
    passages: list[Passage]  # the evidence so far; `[n]` in the draft is `passages[n - 1]`
    kept: NotRequired[list[str]]  # keys of the passages that stay, the most important first
    pinned: list[str]  # the addresses of the files and links that the person supplied
    whole: NotRequired[list[str]]  # those that `passages` holds in full
    partial: NotRequired[dict[str, str]]  # the headings of those that were only searched
    may_summarise: NotRequired[bool]  # nobody has yet decided whether to go through those
    section_notes: NotRequired[list[Note]]  # from going through them
    search_down: bool  # the last round could not reach the search service
    search_failed: NotRequired[bool]  # some search of this run could not
    fell_back: NotRequired[bool]  # the run went on without a step that failed
    gap: str

    # Never checkpointed: a replay or fork writes afresh, from the passages as they then stand.
    early_draft: Annotated[str, UntrackedValue]
    draft: str
    judged: dict[str, bool]  # doubtful sentence -> whether the model found it supported
    verdicts: NotRequired[dict[str, Any]]
    quoting: str  # why there is no writer, if there is none
    hopped: bool  # names in the passages have been followed

    problems: list[str]  # what went wrong in searching and reading
    notes: list[str]
    suggestions: list[dict[str, Any]]
    answer: dict[str, Any]
    evidence: list[Passage]
    newly_seen: list[str]
