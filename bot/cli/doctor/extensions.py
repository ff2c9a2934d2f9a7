"""Checks the plugins and the MCP servers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool

from bot.cli.doctor import Results
from bot.engine import join_mcp_servers
from bot.plugins import load_plugins
from bot.settings import Settings
from bot.slack_parts import Panel, slack_parts
from graphs.errors import Failure
from graphs.models import Models
from graphs.plugins.contract import Plugin
from graphs.plugins.registry import LOADED, all_plugins
from graphs.tools.mcp.faults import ServerDown
from graphs.tools.registry import TOOLS

if TYPE_CHECKING:
    from graphs.tools.mcp.toolbox import Toolbox


async def check_plugins(settings: Settings) -> Results:
    load_plugins(settings)
    origins = {plugin.name: f"from {origin}" for origin, plugin in LOADED.items()}
    panels = {plugin.name: list(parts.panels) for plugin, parts in slack_parts()}
    for plugin in all_plugins():
        called = f"{plugin.name} ({origins.get(plugin.name, 'built in')})"
        if not plugin.is_on(settings):
            yield "note", f"{called} is switched off."
            continue
        yield "ok", f"{called}: {_contents(plugin, panels.get(plugin.name, []))}."
        for advice in plugin.advice(settings):
            yield "note", advice


def _contents(plugin: Plugin, panels: list[Panel]) -> str:
    parts = {
        "tools": [tool.name for tool in plugin.tools],
        "graphs": [specialist.name for specialist in plugin.specialists],
        "searches": [source.description for source in plugin.sources],
        "imports": [pattern for importer in plugin.importers for pattern in importer.patterns],
        "panels": [f"/footnote {panel.word}" for panel in panels],
    }
    listed = [f"{kind} {', '.join(names)}" for kind, names in parts.items() if names]
    return "; ".join(listed) or "loaded"


async def check_mcp(settings: Settings) -> Results:
    if not settings.mcp_config:
        return
    tools: list[BaseTool] = list(TOOLS)
    async with join_mcp_servers(settings, settings.mcp_config, tools) as toolbox:
        for server in toolbox.servers:
            try:
                await server.connect()  # Unlike the bot, wait for as long as a first start takes.
            except ServerDown as down:
                yield "FAIL", f"{server.name} is down. {down}"
                continue
            names = [
                tool.name + ("" if (tool.metadata or {})["needs_approval"] else " (safe)")
                for tool in toolbox.tools_of(server)
            ]
            yield "ok", f"{server.name} has {', '.join(names) or 'no tools'}."
        for note in _unclear_entries(toolbox, settings.mcp_safe_tools):
            yield "note", note
        refused = await _refused_tools(settings, tools) if len(tools) > len(TOOLS) else {}
        for name, reason in (toolbox.left_out | refused).items():
            yield "note", f"{name} is left out. {reason}"


def _unclear_entries(toolbox: "Toolbox", safe: tuple[str, ...]) -> Iterator[str]:
    for entry in safe:
        offering = [s for s in toolbox.servers if entry in (t.name for t in s.tools or ())]
        if not (meant := toolbox.names.meant_by(entry)):
            yield (
                f"MCP_SAFE_TOOLS names {entry}, which matches no tool for certain, so it has no "
                "effect for now. Write it as server:tool."
            )
        elif len(offering) > 1:
            yield (
                f"Several servers offer {entry}, and only {meant[0]}'s is safe. "
                f"Write {':'.join(meant)} in MCP_SAFE_TOOLS to say so."
            )


async def _refused_tools(settings: Settings, tools: list[BaseTool]) -> dict[str, str]:
    models = Models(settings, settings.models_dir)
    if models.local:  # It is offered a tool only when a question names it.
        return {}
    async with models:
        with suppress(Failure):  # The model's own check reports that.
            await models.chat([HumanMessage("Say OK.")], tools=tools)
        return models.left_out_tools
