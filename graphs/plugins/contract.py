"""The contract that a plugin fulfils. docs/extending.md is its manual."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import IO

from langchain_core.tools import BaseTool
from sqlalchemy import Table

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import MEMBERS, Passage
from graphs.settings import GraphSettings
from graphs.settings.field_types import read_audience
from graphs.specialist import Specialist

Lookup = Callable[[str, Context], Awaitable[Sequence[Passage]]]


@dataclass(frozen=True, kw_only=True)
class SearchSource:
    """A place that is searched beside the team's documents and the web."""

    description: str  # for the model and for notes: "the team's wiki"
    search: Lookup  # from a query to passages, the best first
    prefix: str = ""  # how the `url` of each of its passages starts
    open: Lookup | None = None  # from such a `url` to all of its passages, in reading order
    # The team runs it, so it is private and gets any query. Any other is treated like the web.
    is_internal: bool = False
    audience: str = MEMBERS  # who may see it, if it is internal

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "audience", read_audience(self.audience))
        except ValueError as error:
            raise Failure(f"The audience of {self.description} {error}") from None


@dataclass(frozen=True, kw_only=True)
class Imported:
    """What came of a file."""

    receipt: Sequence[str] = ()  # plain lines for the person who sent it
    markdown: str = ""  # it becomes a source of the thread, as an attached document does


@dataclass(frozen=True, kw_only=True)
class FileImporter:
    """Reads some of the files that people send, in place of Footnote's own readers."""

    patterns: Sequence[str]  # file names, such as "*.gpx", in any letter case
    read: Callable[[IO[bytes], Context], Awaitable[Imported]]
    recognises: Callable[[bytes], bool] | None = None  # decides by a file's first 16 kB
    max_bytes: int = 20_000_000
    refusal_in_channels: str = ""  # if it is set, files are taken only in a DM

    def matches(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in self.patterns)


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """All that one plugin adds. Its module holds it under the name `PLUGIN`."""

    name: str
    tools: Sequence[BaseTool] = ()
    specialists: Sequence[Specialist] = ()  # each says which of its fields a fork may edit
    sources: Sequence[SearchSource] = ()
    connectors: Sequence[type] = ()  # subclasses of `Connector`, each a `type` for `SOURCES`
    importers: Sequence[FileImporter] = ()
    tables: Sequence[Table] = ()  # created at start if they are missing
    # Deletes what it holds on `context.asker`. It is called even while the plugin is off.
    erase: Callable[[Context], Awaitable[object]] | None = None
    # Undoes what its specialists did for a `question_id` whose correction no longer goes to them.
    # It returns notes for the answer.
    retract: Callable[[str, Context], Awaitable[list[str]]] | None = None
    # The module that holds its `SLACK`, a `bot.slack_parts.SlackParts`. It is given by name, so
    # that graphs and terminal commands never import Slack.
    slack: str = ""
    help: str = ""  # one line of Slack's mrkdwn for the help
    is_on: Callable[[GraphSettings], bool] = lambda settings: True
    switch: str = ""  # the setting that `is_on` reads, for the reply to someone who finds it off
    advice: Callable[[GraphSettings], Sequence[str]] = lambda settings: ()  # for `footnote doctor`
