"""The contract that a connector fulfils. Syncing, reading, indexing and access are not its job."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from graphs.errors import Failure
from graphs.settings import GraphSettings


class Unavailable(Failure):
    """The source cannot be read just now. Nothing is concluded about its documents."""


class Gone(Failure):
    """The document was deleted or restricted after it was listed."""


@dataclass(frozen=True)
class Entry:
    """A document as its source lists it."""

    id: str  # stays the same when the document moves, if the service has such a thing
    path: str  # folders and name, joined by "/"
    version: str  # the document is fetched again when this changes
    url: str = ""  # where a person opens it
    title: str = ""  # if it is empty, the document's own is used
    author: str = ""
    modified: datetime | None = None
    size: int | None = None  # in bytes, so that a file that is too large is never fetched
    suffix: str = ""  # such as ".md", if the ending of `path` does not tell the format


def path_of(*names: str) -> str:
    """Join the titles of a page and its parents, which may hold slashes of their own."""
    return "/".join(name.replace("/", "∕").strip() or "Untitled" for name in names)


class Options(BaseModel):
    """A source's keys in `SOURCES`, besides `type` and `audience`."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


OptionsT = TypeVar("OptionsT", bound=Options)


class Connector(ABC, Generic[OptionsT]):
    """One source. It is opened with `async with` for each sync, and `fetch` may run in parallel."""

    name: ClassVar[str]  # its `type` in `SOURCES`
    options_type: ClassVar[type[Options]]
    sync_seconds: ClassVar[float] = 900  # between syncs
    # Files on this machine. A few are looked at before each search, the dates that they state count
    # for more than those listed, and an empty listing is taken for a disk that is not mounted.
    is_local: ClassVar[bool] = False

    def __init__(self, options: OptionsT, settings: GraphSettings, cache: Path) -> None:
        """`cache` is a folder of this source's own, which may be emptied between syncs."""
        self.options, self.settings, self.cache = options, settings, cache
        self.resources = AsyncExitStack()
        self.problems: list[str] = []  # what a listing had to leave out, for the source's status

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.resources.aclose()

    @classmethod
    def by_audience(cls, options: OptionsT) -> Mapping[str, OptionsT]:
        """Return the options of each part, if the source has parts with audiences of their own.

        Each is then a source called `name/audience`.
        """
        return {}

    @abstractmethod
    def entries(self) -> AsyncGenerator[Entry, None]:
        """List every document that the source's whole audience may read.

        What is not listed leaves the index, so raise `Unavailable` rather than end early.
        """

    @abstractmethod
    async def fetch(self, entry: Entry) -> bytes:
        """Return a document that this connector has just listed. The listing may still go on.

        Raise `Unavailable` or `Gone`, or any other `Failure` if this version can never be fetched.
        """

    async def check(self) -> str:
        """Prove the credentials for `footnote doctor`, or raise a `Failure` with the fix."""
        async with aclosing(self.entries()) as entries:
            has_documents = await anext(entries, None) is not None
        if self.problems:
            raise Failure(" ".join(self.problems))
        return "It lists documents." if has_documents else "It answers, but lists no documents."

    def link(self, url: str, place: str) -> str:
        """Return an address that opens a document at a place such as "lines 10-42", or ""."""
        return ""
