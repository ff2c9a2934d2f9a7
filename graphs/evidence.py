"""`Passage`, the unit of evidence. It is a plain dict because checkpoints store it."""

from collections.abc import Iterable
from typing import Literal, NotRequired, TypeGuard

from typing_extensions import TypedDict

SEPARATOR = " › "  # between the headings of a section

# An audience says who may see a source. It is one of these, or a channel's id.
PUBLIC = "public"  # anyone, and its words may go to the web: a web page, Footnote's manual
EVERYONE = "everyone"  # anyone whom Footnote serves
MEMBERS = "members"  # full members, where no guest or outsider will see the answer

Origin = Literal[
    "page",  # read from the page itself
    "snippet",  # the search engine's excerpt
    "summary",  # Gemini's words about the page, not the page's own
    "document",  # from one of the team's sources, or the manual
    "query",  # the result of SQL over the thread's tables
    "file",  # attached to the thread
    "message",  # said in one of the team's channels
    "memory",  # someone asked Footnote to remember it
]
FROM_THE_WEB = ("page", "snippet", "summary")


class Passage(TypedDict):
    """A few sentences from one source. Passages with the same `url` share a source."""

    title: str
    url: str
    text: str
    origin: Origin
    audience: NotRequired[str]  # read it with `graphs.sources.audiences.audience_of`
    # An indexed document says what it is.
    source: NotRequired[str]  # its source's name
    path: NotRequired[str]  # within that source
    modified: NotRequired[str]  # an ISO date
    author: NotRequired[str]
    notice: NotRequired[str]  # its front matter and opening words, which bear on all of it
    overrides: NotRequired[list[str]]  # of a team answer: the titles of the pages that disagree
    section: NotRequired[str]  # the headings above it, outermost first, joined by " › "
    place: NotRequired[str]  # "page 4", "slide 2" or "sheet Costs"
    link: NotRequired[str]  # an address that opens at this place, where there is one
    kind: NotRequired[Literal["table", "code", "navigation"]]  # prose has none
    from_image: NotRequired[bool]  # `text` is what a model read in an image or a scanned page
    read_at: NotRequired[str]  # of a web page that an earlier turn read: when, in words
    edited_by: NotRequired[str]  # set when a person changed `text` in a fork
    original: NotRequired[str]  # the text before any edit, by which copies are recognised


def with_audience(passages: Iterable[Passage], audience: str) -> list[Passage]:
    return [{**passage, "audience": audience} for passage in passages]


def is_passage(value: object) -> TypeGuard[Passage]:
    return isinstance(value, dict) and value.keys() >= Passage.__required_keys__
