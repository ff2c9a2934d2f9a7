"""Loads the plugins that are installed or named in FOOTNOTE_PLUGINS."""

import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from langchain_core.tools import BaseTool
from sqlalchemy import Table

from graphs.assistant.graph import build
from graphs.assistant.specialists import SPECIALISTS
from graphs.errors import Failure
from graphs.plugins.contract import FileImporter, Plugin, SearchSource
from graphs.plugins.registry import LOADED, all_plugins, tool_names
from graphs.settings import GraphSettings
from graphs.sources.connectors.contract import Connector
from graphs.specialist import Specialist
from graphs.tools.registry import TOOLS

log = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "footnote.plugins"
_TOOL_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)  # what every provider accepts
_PARTS = {
    "tools": BaseTool,
    "specialists": Specialist,
    "sources": SearchSource,
    "importers": FileImporter,
    "tables": Table,
}


class PluginFailed(Failure):
    """A plugin could not be loaded. The message has its name and the cause."""


def load_plugins(settings: GraphSettings) -> bool:
    """Load the plugins that this process does not have yet. Return True if there were any."""
    before = len(LOADED)
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        _load(entry.name, entry.value, entry.load)
    for module in settings.footnote_plugins:
        _load(module, module, partial(_import_named, module))
    return len(LOADED) > before


@contextmanager
def blamed_on(plugin: str) -> Iterator[None]:
    """Turn whatever goes wrong inside into a `PluginFailed`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        log.debug("the plugin %s failed", plugin, exc_info=True)
        cause = _cause(error).rstrip(".")
        raise PluginFailed(f"The plugin {plugin} failed to load: {cause}.") from error


def _load(name: str, origin: str, find: Callable[[], object]) -> None:
    """Add one plugin's tools and graphs to the registries, or else leave those as they were."""
    if origin in LOADED:
        return
    tools, specialists = list(TOOLS), list(SPECIALISTS)
    try:
        with blamed_on(name):
            found = find()
            declared = getattr(found, "PLUGIN", None) if isinstance(found, ModuleType) else found
            if _is_loaded(declared, found):
                return
            # A module may also append to the two lists as it is imported.
            plugin = _with_appended(
                Plugin(name=name) if declared is None else _checked(declared),
                [tool for tool in TOOLS if not _is_among(tool, tools)],
                [each for each in SPECIALISTS if not _is_among(each, specialists)],
            )
            if declared is None and (tools, specialists) == (TOOLS, SPECIALISTS):
                raise Failure("its module has no PLUGIN, and adds nothing to TOOLS or SPECIALISTS")
            _require_free_names(plugin, [*tools, *specialists])
            TOOLS.extend([tool for tool in plugin.tools if not _is_among(tool, TOOLS)])
            SPECIALISTS.extend([s for s in plugin.specialists if not _is_among(s, SPECIALISTS)])
            if plugin.specialists:
                build().compile()  # now, while a fault in its graph can be laid at its door
    except PluginFailed:
        TOOLS[:], SPECIALISTS[:] = tools, specialists
        raise
    LOADED[origin] = plugin


def _import_named(module: str) -> ModuleType:
    """Import a module, which may lie in the current folder, as with `python -m`."""
    if module.endswith(".py") or not all(part.isidentifier() for part in module.split(".")):
        raise Failure("FOOTNOTE_PLUGINS takes module names, such as my_plugin for my_plugin.py")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it hides no installed package
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise Failure(
            "there is no such module. Install it, put it in the current folder, or correct "
            "FOOTNOTE_PLUGINS"
        ) from None


def _is_loaded(declared: object, found: object) -> bool:
    """Return True if the plugin came in already, as when it is both installed and named."""
    if declared is None:
        return isinstance(found, ModuleType) and found.__name__ in LOADED
    return _is_among(declared, all_plugins())


def _checked(plugin: object) -> Plugin:
    """Return the plugin, or raise `Failure` if it or one of its parts has the wrong type."""
    if not isinstance(plugin, Plugin):
        raise Failure(f"PLUGIN is a {type(plugin).__name__}, and must be a Plugin")
    for part, kind in _PARTS.items():
        given = getattr(plugin, part)
        if not isinstance(given, Sequence) or not all(isinstance(each, kind) for each in given):
            hint = ". Put @tool above each function" if kind is BaseTool else ""
            raise Failure(f"its `{part}` must be a list of {kind.__name__}{hint}")
    if not all(
        isinstance(each, type) and issubclass(each, Connector) for each in plugin.connectors
    ):
        raise Failure("its `connectors` must be a list of subclasses of Connector")
    if any(isinstance(importer.patterns, str) for importer in plugin.importers):
        raise Failure('an importer\'s `patterns` must be a list, such as ["*.gpx"]')
    return plugin


def _with_appended(plugin: Plugin, tools: list[BaseTool], graphs: list[Specialist]) -> Plugin:
    """Return the plugin with the tools and graphs that its module appended on import."""
    tools = [tool for tool in tools if not _is_among(tool, plugin.tools)]
    graphs = [each for each in graphs if not _is_among(each, plugin.specialists)]
    if not tools and not graphs:
        return plugin
    return _checked(
        replace(plugin, tools=[*plugin.tools, *tools], specialists=[*plugin.specialists, *graphs])
    )


def _require_free_names(plugin: Plugin, present: list[BaseTool | Specialist]) -> None:
    if any(other.name == plugin.name for other in all_plugins()):
        raise Failure(f"another plugin is already called {plugin.name}")
    taken = {each.name for each in present}
    for name in tool_names(plugin):
        if not _TOOL_NAME.fullmatch(name):
            raise Failure(f"“{name}” cannot name a tool or graph. Use letters, digits and _")
        if name in taken:
            raise Failure(f"there is already a tool or graph called {name}")
        taken.add(name)
    for specialist in plugin.specialists:
        if "question" not in specialist.arguments.model_fields:
            raise Failure(f"the arguments of {specialist.name} need a field called `question`")


def _is_among(thing: object, others: Sequence[object]) -> bool:
    return any(thing is other for other in others)


def _cause(error: BaseException) -> str:
    if isinstance(error, Failure):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    # The line of a module that was running says more than the depths of a library do.
    at = next((frame for frame in reversed(frames) if frame.name == "<module>"), None)
    return f"{type(error).__name__}: {error}" + (
        f" ({at.filename}, line {at.lineno})" if at else ""
    )
