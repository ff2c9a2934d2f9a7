"""The unit of evidence. It is a plain dict because checkpoints store it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

SEPARATOR = " › "  # between the headings of a section

Origin = Literal[
    "page",  # read from the page itself
    "snippet",  # the search engine's excerpt
    "summary",  # Gemini's words about the page, not the page's own
    "document",  # a file in DOCS_DIR or the manual
    "query",  # the result of SQL over the thread's tables
    "file",  # attached to the thread
    "message",  # said in one of the team's channels
]


class Passage(TypedDict):
    """A few sentences from one source. Passages with the same `url` share a source."""

    title: str
    url: str
    text: str
    origin: Origin
    section: NotRequired[str]  # the headings above it, outermost first, joined by " › "
    place: NotRequired[str]  # "page 4", "slide 2" or "sheet Costs"
    link: NotRequired[str]  # an address that opens at this place, where there is one
    kind: NotRequired[Literal["table", "code", "navigation"]]  # prose has none
    from_image: NotRequired[bool]  # `text` is what a model read in an image or a scanned page
    edited_by: NotRequired[str]  # set when a person changed `text` in a fork
    original: NotRequired[str]  # the text before any edit, by which copies are recognised
