"""The audiences of passages, tools and threads. `Context.visible` says which may be seen.

A thread's record lists each audience that one of its turns was allowed. Its prompts may hold
anything of those, if only a title, so its history opens only to someone who may see them all.
"""

from collections.abc import Iterable, Iterator, Mapping

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool
from sqlalchemy import Column, Table, Text, bindparam, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.context import Context
from graphs.evidence import EVERYONE, FROM_THE_WEB, PUBLIC, Passage, is_passage
from graphs.plugins.registry import plugins_on
from graphs.resources.database import insert_missing, metadata
from graphs.settings import GraphSettings

ANY = "*"
"""In a thread's record, for turns that no rule limited, such as those of an earlier release."""

thread_audiences = Table(
    "thread_audiences",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("audience", Text, primary_key=True),
)
_RECORDED = select(thread_audiences.c.audience).where(
    thread_audiences.c.thread == bindparam("within")
)


def audience_of(passage: Passage, settings: GraphSettings) -> str:
    """Return who may see a passage. One that was stored without an audience goes by its origin."""
    if audience := passage.get("audience"):
        return audience
    if passage["origin"] == "document":
        return settings.docs_audience
    # Files belong to the thread, which closes as a whole if it loses a channel that it has read.
    return PUBLIC if passage["origin"] in FROM_THE_WEB else EVERYONE


def passages_in(value: object) -> Iterator[Passage]:
    """Yield every passage in a state, a message or any part of one."""
    if is_passage(value):
        yield value
    elif isinstance(value, BaseMessage):
        yield from passages_in([value.additional_kwargs, getattr(value, "artifact", None)])
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from passages_in(part)


async def hidden_passages(value: object, context: Context) -> list[Passage]:
    """Return the passages in `value` that this asker may not see in this place."""
    passages = list(passages_in(value))
    visible = await context.visible(audience_of(each, context.settings) for each in passages)
    return [each for each in passages if audience_of(each, context.settings) not in visible]


async def visible_tools(context: Context) -> list[BaseTool]:
    """Return the tools that may be offered. A tool names its audience in its metadata."""
    tools = list(context.tools)  # an MCP server may change the list meanwhile
    visible = await context.visible(map(_audience_of_tool, tools))
    return [tool for tool in tools if _audience_of_tool(tool) in visible]


async def record(database: AsyncEngine, thread: str, audiences: Iterable[str]) -> None:
    """Add to a thread's record, before anything of these audiences reaches the thread."""
    if rows := [{"thread": thread, "audience": audience} for audience in audiences]:
        async with database.begin() as connection:
            await insert_missing(connection, thread_audiences, rows)


async def recorded(database: AsyncEngine, thread: str) -> set[str]:
    """Return the audiences that a thread's turns have been allowed."""
    async with database.connect() as connection:
        return set(await connection.scalars(_RECORDED, {"within": thread}))


async def share(database: AsyncEngine, source: str, target: str) -> None:
    """Note that `target` may hold whatever `source` does, as a fork may."""
    await record(database, target, await recorded(database, source))


def resolved(audiences: set[str], settings: GraphSettings) -> set[str]:
    """Return a thread's record with `ANY` written out.

    It stands for the kinds of source that release 0.1 had: `DOCS_DIR`, MCP servers and plugins.
    """
    if ANY not in audiences:
        return audiences
    sources = (source for plugin in plugins_on(settings) for source in plugin.sources)
    return {
        *(audiences - {ANY}),
        *(source.audience for source in sources if source.is_internal),
        settings.docs_audience if settings.has_sources else PUBLIC,
        settings.mcp_audience if settings.mcp_config else PUBLIC,
    }


def _audience_of_tool(tool: BaseTool) -> str:
    return str((tool.metadata or {}).get("audience", EVERYONE))
