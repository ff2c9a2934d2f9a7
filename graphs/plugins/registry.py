"""The plugins of this process: those that ship with Footnote, then those loaded at start."""

from functools import cache
from importlib import import_module

from sqlalchemy import Table
from sqlalchemy.schema import sort_tables

from graphs.plugins.contract import Plugin
from graphs.resources.database import metadata
from graphs.settings import GraphSettings

# By name, like any other plugin, so that what they build on does not import them.
BUILT_IN = (
    "graphs.research.plugin",
    "graphs.watches.graph",
    "graphs.coach.plugin",
    "graphs.rows.graph",
    "graphs.rows.changes.graph",
)

LOADED: dict[str, Plugin] = {}
"""By the module or entry point that each came from. `bot.plugins` fills it."""


@cache
def built_in() -> tuple[Plugin, ...]:
    return tuple(import_module(name).PLUGIN for name in BUILT_IN)


def all_plugins() -> list[Plugin]:
    return [*built_in(), *LOADED.values()]


def plugins_on(settings: GraphSettings) -> list[Plugin]:
    return [plugin for plugin in all_plugins() if plugin.is_on(settings)]


def switched_off(settings: GraphSettings) -> set[str]:
    """Return the names of the tools and specialists whose plugins are off."""
    off = [plugin for plugin in all_plugins() if not plugin.is_on(settings)]
    return {name for plugin in off for name in tool_names(plugin)}


def tool_names(plugin: Plugin) -> list[str]:
    """Return the names that the model can call. A specialist is a tool to it."""
    offered = (each for each in plugin.specialists if not each.variant_of)
    return [*(tool.name for tool in plugin.tools), *(each.name for each in offered)]


def plugin_tables() -> list[Table]:
    return [table for plugin in all_plugins() for table in plugin.tables]


def all_tables() -> list[Table]:
    """Return Footnote's tables and the plugins', each after those that it refers to."""
    return sort_tables(dict.fromkeys([*plugin_tables(), *metadata.tables.values()]))
