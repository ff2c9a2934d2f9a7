"""What the coach adds to Slack: its panel, its buttons and Strava's callback."""

from aiohttp import web

from bot.coach import listeners, strava, views
from bot.services import Bot
from bot.slack_parts import Panel, SlackParts
from bot.views import blocks
from bot.views.blocks import Block
from graphs.coach.state import reader
from graphs.coach.strava.link import Link
from graphs.context import Context


async def show_panel(context: Context) -> list[Block]:
    link = _strava_link(context)
    return await _panel(context, await link.consent_url() if link else "")


async def show_on_home(context: Context) -> list[Block]:
    """With no link to Strava, which would expire while the tab stays open."""
    panel, link = await _panel(context, ""), _strava_link(context)
    if link and not await link.exists():
        panel.append(blocks.context(blocks.plain("To connect Strava, use /footnote coach.")))
    return panel


def routes(bot: Bot) -> list[web.RouteDef]:
    is_enabled = bot.settings.strava_enabled
    return [web.get("/strava/callback", strava.callback(bot))] if is_enabled else []


async def _panel(context: Context, consent_url: str) -> list[Block]:
    mine, link = reader(context), _strava_link(context)
    profile, plans = await mine.profile(), await mine.plans()
    is_linked = link is not None and await link.exists()
    return views.panel(profile, await mine.count(), len(plans), consent_url, is_linked=is_linked)


def _strava_link(context: Context) -> Link | None:
    settings = context.settings
    return Link(settings, context.database, context.asker.id) if settings.strava_enabled else None


SLACK = SlackParts(
    panels=[Panel(word="coach", title="Your training", show=show_panel, show_on_home=show_on_home)],
    listen=listeners.register,
    routes=routes,
)
