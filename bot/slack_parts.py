"""The Slack half of a plugin: its panels, listeners and web routes."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from aiohttp import web
from slack_bolt.async_app import AsyncApp

from bot.plugins import blamed_on
from bot.services import Bot
from bot.views.blocks import Block, paragraphs
from graphs.context import Context
from graphs.errors import Failure
from graphs.plugins.contract import Plugin
from graphs.plugins.registry import all_plugins

log = logging.getLogger(__name__)

OWN_WORDS = ("help", "memory", "report", "sources", "unwatch", "usage", "watch", "watches")
"""The words that Footnote itself answers after `/footnote`. Any other goes to the plugins."""

Show = Callable[[Context], Awaitable[str | list[Block]]]
"""What `context.asker`, and nobody else, is shown: plain text or Block Kit."""


@dataclass(frozen=True, kw_only=True)
class Panel:
    """What `/footnote WORD` shows, which is also a section of the Home tab."""

    word: str
    title: str
    show: Show
    show_on_home: Show | None = None  # if Home needs something else


@dataclass(frozen=True, kw_only=True)
class SlackParts:
    """A plugin's Slack module holds this under the name `SLACK`."""

    panels: Sequence[Panel] = ()
    # Adds Bolt listeners. It is called even while the plugin is off, as its buttons stay posted.
    listen: Callable[[AsyncApp, Bot], None] = lambda app, bot: None
    routes: Callable[[Bot], Sequence[web.RouteDef]] = lambda bot: ()


def slack_parts() -> list[tuple[Plugin, SlackParts]]:
    """Return each plugin that has Slack parts, with those parts. Raises `PluginFailed`."""
    found, words = [], set(OWN_WORDS)
    for plugin in filter(lambda plugin: plugin.slack, all_plugins()):
        with blamed_on(plugin.name):
            parts = getattr(import_module(plugin.slack), "SLACK", None)
            if not isinstance(parts, SlackParts):
                raise Failure(f"{plugin.slack} must hold a SlackParts called SLACK")
            for word in (panel.word for panel in parts.panels):
                if word.lower().split() != [word]:
                    raise Failure(f"a panel's word must be one word in lower case, not “{word}”")
                if word in words:
                    raise Failure(f"/footnote {word} is already taken")
                words.add(word)
        found.append((plugin, parts))
    return found


def add_listeners(app: AsyncApp, bot: Bot) -> None:
    for plugin, parts in slack_parts():
        with blamed_on(plugin.name):
            parts.listen(app, bot)


def add_routes(app: web.Application, bot: Bot) -> None:
    for plugin, parts in slack_parts():
        if plugin.is_on(bot.settings):
            with blamed_on(plugin.name):
                app.add_routes(parts.routes(bot))


async def panel_for(word: str, context: Context) -> list[Block] | None:
    """Return what `/footnote WORD` shows, or None if no plugin has that word."""
    for plugin, parts in slack_parts():
        for panel in parts.panels:
            if panel.word == word and not plugin.is_on(context.settings):
                how = f" Whoever runs Footnote can change {plugin.switch}." if plugin.switch else ""
                raise Failure(f"The {plugin.name} plugin is switched off here.{how}")
            if panel.word == word:
                return await _blocks(panel.title, panel.show, context)
    return None


async def home_panels(context: Context) -> dict[str, list[Block]]:
    """Return the plugins' sections of the Home tab, by title."""
    return {
        panel.title: await _blocks(panel.title, panel.show_on_home or panel.show, context)
        for plugin, parts in slack_parts()
        if plugin.is_on(context.settings)
        for panel in parts.panels
    }


async def _blocks(title: str, show: Show, context: Context) -> list[Block]:
    """Show one panel. If it fails it says so in its place, so the rest of Home is still shown."""
    try:
        shown = await show(context)
    except Failure as failure:
        shown = str(failure)
    except Exception:
        log.exception("the panel %r failed", title)
        shown = "This could not be shown. The log has the details."
    shown = shown or "Nothing yet."
    return paragraphs(shown) if isinstance(shown, str) else shown
