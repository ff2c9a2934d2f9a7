"""What the research graph remembers between steps.

A person may edit any past step and run on, so nodes and routers trust nothing but this.
"""

from typing import Annotated, Any, NotRequired, cast

from langgraph.channels import UntrackedValue
from typing_extensions import TypedDict

from graphs.check.graph import CheckState
from graphs.context import Context
from graphs.evidence import Passage
from graphs.nesting import Update
from graphs.settings.research import Effort, Limits
from graphs.sources.search import Scope
from graphs.sources.store import SectionNote, ToolResult
from graphs.specialist import Brief

LINKS = "(links in the question)"
"""The key in `found` for the files and links that the person supplied."""


class ResearchBrief(Brief):
    effort: NotRequired[Effort | None]
    deeper: NotRequired[bool]  # go on from `known`, looking for what it leaves open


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
    within: NotRequired[str]
    supplied: NotRequired[list[str]]  # files and links, of which the long ones are searched too
    effort: NotRequired[Effort]
    permit: NotRequired[dict[str, Any]]
    reads_through: NotRequired[bool]  # a long one of `links` may be gone through for notes
    share: NotRequired[float]  # of the room for evidence


class LookupResult(TypedDict):
    """What one search brought back."""

    passages: list[Passage]
    suggestions: list[dict[str, Any]]
    problems: list[str]
    failed: bool
    fell_back: NotRequired[bool]  # see `Findings`
    is_weak: NotRequired[bool]  # likewise
    down: NotRequired[bool]  # documents stood in for a web that could not be reached
    noted: NotRequired[list[str]]  # long supplied sources that were gone through for these
    section_notes: NotRequired[list[SectionNote]]
    opened: NotRequired[bool]  # it answers an `Opening` or a `ChannelLookup`
    account: NotRequired[str]  # for the reader: how it was read, and what was left out
    details: NotRequired[list[str]]  # see `Answer.details`
    read_to: NotRequired[str]  # of a channel: where a watch takes up next time
    whole: NotRequired[list[str]]  # supplied sources that `passages` holds in full, by address
    partial: NotRequired[dict[str, str]]  # the headings of those that are too long, by address


def collect(
    old: dict[str, LookupResult], new: dict[str, LookupResult] | None
) -> dict[str, LookupResult]:
    """Merge by query, so an edited result replaces the original. None clears the round."""
    return {} if new is None else old | new


class State(ResearchBrief, CheckState):
    """`plan` sets every key, since state outlives a question."""

    # The next round.
    queries: list[str]
    scope: Scope
    within: NotRequired[str]  # one of the team's sources, folders or documents, for every round
    links: list[str]  # the addresses of files and links
    openings: list[Opening]
    channels: list[ChannelLookup]
    gap: str  # what it is for
    permit: NotRequired[dict[str, Any]]  # `Permit.stored()`
    asks_first: NotRequired[bool]  # APPROVE_TOOLS names a tool whose work a round does
    is_replanned: NotRequired[bool]  # a person objected to the plan, and has yet to see this one
    found: Annotated[dict[str, LookupResult], collect]  # by query

    # The rounds so far.
    searched: list[str]
    unmatched: NotRequired[list[str]]  # those of them that nothing matched well
    rounds_left: int
    supplied: list[str]  # the addresses of the files and links that came with the question
    passages: list[Passage]  # `[n]` in the draft is `passages[n - 1]`
    kept: list[str]  # the keys of those that must stay, the most important first
    results: dict[str, Any]  # `ToolResult.stored()`: all else that was gathered
    quoting: str  # why there is no writer, if there is none

    # Never checkpointed, so a retry searches again and a fork writes afresh.
    just_searched: Annotated[bool, UntrackedValue(bool, guard=False)]
    early_draft: Annotated[str, UntrackedValue]

    # The report.
    answer: dict[str, Any]
    evidence: list[Passage]
    newly_seen: list[str]


def updated(state: State, update: Update) -> State:
    return cast(State, {**state, **update})


def no_round() -> Update:
    """Return the update that leaves nothing to search or read next."""
    return {"queries": [], "links": [], "openings": [], "channels": []}


def effort_of(state: State) -> Effort:
    return state.get("effort") or "standard"


def results_of(state: State) -> ToolResult:
    return ToolResult.read(state["results"])


def adding(state: State, results: ToolResult) -> Update:
    """Return the update that adds to the run's results."""
    return {"results": ToolResult.read(state["results"], results.stored()).stored()}


def limits(depth: Effort, context: Context) -> Limits:
    """Return the configured limits, which a small model gets in full only in deep research."""
    allowed = context.settings.research_limits(depth)
    if (most := context.profile.most_searches) and depth != "deep":
        return Limits(min(allowed.queries, most), min(allowed.rounds, most))
    return allowed
