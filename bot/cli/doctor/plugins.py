"""What `footnote doctor` says of plugins."""

from bot.cli.doctor.models import Results
from bot.plugins import load_plugins
from bot.settings import Settings
from bot.slack_parts import Panel, slack_parts
from graphs.plugins.contract import Plugin
from graphs.plugins.registry import LOADED, all_plugins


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
