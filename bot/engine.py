"""The graphs with their models, sources and stores. The terminal uses this too, without Slack."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool

from bot.environment import read_environment
from bot.plugins import load_plugins
from bot.settings import Settings
from bot.store.backend.checkpoints import Persistence, open_persistence
from bot.store.backend.database import open_database
from bot.store.backend.disk import make_data_dir
from bot.store.backend.faults import UNFENCED, Fence
from graphs.assistant.conversation import Conversation, Steer
from graphs.assistant.graph import build
from graphs.assistant.specialists import SPECIALISTS
from graphs.context import AccessRule, Channels, Context, Person, Place
from graphs.errors import Failure
from graphs.events import Event
from graphs.models import Models
from graphs.models.usage import Meter
from graphs.nesting import Subgraph
from graphs.plugins.registry import plugin_tables, plugins_on, switched_off
from graphs.sources.channels.archive import Archive
from graphs.sources.library import Library
from graphs.timeline.breakpoints import Breakpoints
from graphs.timeline.passage_saver import PassageSaver
from graphs.tools.mcp import startup as mcp
from graphs.tools.registry import TOOLS

if TYPE_CHECKING:
    from bot.slack.api import SlackApi
    from graphs.tools.mcp.toolbox import Toolbox

log = logging.getLogger(__name__)

NO_BREAKPOINTS = Breakpoints()


@dataclass(frozen=True)
class Engine:
    """The opened models, search and stores, from which a conversation is made."""

    settings: Settings
    context: Context
    persistence: Persistence

    def context_for(self, asker: Person, place: Place | None = None) -> Context:
        """Return the context for work outside a thread, such as a panel."""
        return replace(self.context, asker=asker, place=place or Place(), now=datetime.now(UTC))

    def conversation(
        self,
        thread: str,
        asker: Person,
        place: Place,
        *,
        ticket: str = "",
        breakpoints: Breakpoints = NO_BREAKPOINTS,
        access: AccessRule | None = None,
        is_attended: bool = True,
        channels: Channels | None = None,
        listen: Callable[[Event], None] = lambda event: None,
        meter: Meter | None = None,
        steer: Steer | None = None,
        require_allowance: Callable[[int], Awaitable[None]] | None = None,
    ) -> Conversation:
        """Return a thread's graph, set to run for `asker`.

        A run calls back through these alone: `access` to learn what it may see, `channels` to read
        Slack, `listen` with each progress event, `meter` with each model call, `steer` for
        corrections before it starts, and `require_allowance` before a job of many calls.
        """
        context = replace(
            self.context,
            thread=thread,
            asker=asker,
            place=place,
            ticket=ticket,
            access=access,
            is_attended=is_attended,
            channels=channels,
            require_allowance=require_allowance or self.context.require_allowance,
            now=datetime.now(UTC),
        )
        stores = {"checkpointer": self.persistence.saver(), "store": self.persistence.store}
        graph = assistant(breakpoints).copy(stores)
        return Conversation(graph, context, breakpoints, listen, meter or Meter(), steer)


@lru_cache(maxsize=16)
def assistant(breakpoints: Breakpoints = NO_BREAKPOINTS) -> Subgraph:
    """Return the assistant graph, compiled to stop at these breakpoints."""
    return breakpoints.compile("assistant", build(breakpoints.nest))


@asynccontextmanager
async def open_engine(
    settings: Settings, fence: Fence = UNFENCED, slack: "SlackApi | None" = None
) -> AsyncIterator[Engine]:
    """Open the stores, models, sources and tools.

    A source of the type `slack` shares the rate limits of `slack`, or else makes its own client.
    """
    if load_plugins(settings):
        assistant.cache_clear()
    off = switched_off(settings)
    tools = [tool for tool in TOOLS if tool.name not in off]
    handoffs = [specialist.name for specialist in SPECIALISTS if specialist.name not in off]
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        if settings.mcp_config:
            await enter(join_mcp_servers(settings, settings.mcp_config, tools))
        _check_tool_names(settings, [*(tool.name for tool in tools), *handoffs, *off])
        database = await enter(open_database(settings, fence, plugin_tables()))
        stores = await enter(open_persistence(settings, fence))
        persistence = replace(stores, saver=lambda: PassageSaver(stores.saver(), database))
        models = await enter(Models(settings, settings.models_dir))
        archive = Archive(database) if settings.sources_file else None
        library = await enter(open_library(settings, archive=archive, slack=slack))
        await library.answers.follow(database)
        assistant(NO_BREAKPOINTS)
        yield Engine(settings, Context(settings, models, library, database, tools), persistence)


@asynccontextmanager
async def open_library(
    settings: Settings,
    *,
    watch: bool = True,
    archive: Archive | None = None,
    slack: "SlackApi | None" = None,
) -> AsyncIterator[Library]:
    """Open the library on this installation's database, with Slack as a type of source."""
    load_plugins(settings)
    make_data_dir(settings)
    async with AsyncExitStack() as stack:
        connectors = [each for plugin in plugins_on(settings) for each in plugin.connectors]
        archive = archive or await stack.enter_async_context(open_archive(settings))
        if archive:
            from bot.slack.channels.connector import Connection, SlackChannel

            connectors.append(SlackChannel.using(Connection(settings, archive, slack)))
        url = settings.database_url
        yield await stack.enter_async_context(
            Library(
                settings,
                settings.data_dir,
                watch=watch,
                database_url=url.get_secret_value() if url else None,
                variables=read_environment().values,
                connectors=connectors,
            )
        )


@asynccontextmanager
async def open_archive(settings: Settings) -> AsyncIterator[Archive | None]:
    """Open the indexed channels' messages without an engine, if there is a file to name any."""
    if not settings.sources_file:
        yield None
        return
    make_data_dir(settings)
    async with open_database(settings) as database:
        yield Archive(database)


def join_mcp_servers(
    settings: Settings, config: Path, tools: list[BaseTool]
) -> AbstractAsyncContextManager["Toolbox"]:
    """Keep the tools of the servers in `config` in the list `tools`, while the context is open."""
    return mcp.joined(
        config,
        tools,
        safe=settings.mcp_safe_tools,
        audience=settings.mcp_audience,
        reserved=[specialist.name for specialist in SPECIALISTS],
        variables=read_environment().values,
        names_file=settings.data_dir / "mcp-tools.json",
    )


def _check_tool_names(settings: Settings, known: list[str]) -> None:
    """Refuse a mistyped name in APPROVE_TOOLS, which would let the real tool run unasked."""
    for name in [name for name in settings.approve_tools if name not in known]:
        close = get_close_matches(name.lower(), known, 1, 0.75)
        fix = f"Did you mean {close[0]}?" if close else f"The tools are {', '.join(known)}."
        problem = f"APPROVE_TOOLS names {name}, which is not a tool. {fix}"
        if not settings.mcp_config:
            raise Failure(problem)
        log.warning("%s It may belong to an MCP server that is down.", problem)
