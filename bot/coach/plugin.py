"""What the coach adds to Slack: its panel, its buttons and Strava's callback."""

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.coach import listeners, views
from bot.services import Bot
from bot.slack_parts import Panel, SlackParts
from bot.views import blocks
from bot.views.blocks import Block
from graphs.coach.state import records
from graphs.coach.strava.link import Link, claim_state
from graphs.context import Context
from graphs.errors import Failure

CONNECTED = "Strava is connected. Go back to Slack and ask how your training is going."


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
    return [web.get("/strava/callback", _strava_callback(bot))] if is_enabled else []


async def _panel(context: Context, consent_url: str) -> list[Block]:
    mine, link = records(context), _strava_link(context)
    profile, plans = await mine.profile(), await mine.plans()
    is_linked = link is not None and await link.exists()
    return views.panel(profile, await mine.count(), len(plans), consent_url, is_linked=is_linked)


def _strava_link(context: Context) -> Link | None:
    settings = context.settings
    return Link(settings, context.database, context.asker.id) if settings.strava_enabled else None


def _strava_callback(bot: Bot) -> Handler:
    """Where Strava sends a person's browser after they consent."""

    async def handle(request: web.Request) -> web.Response:
        query, database = request.query, bot.engine.context.database
        try:
            person = await claim_state(database, query.get("state", ""))
            if "code" not in query or "activity:read" not in query.get("scope", ""):
                raise Failure(
                    "Access to activities was not given. Start again with /footnote coach."
                )
            await Link(bot.settings, database, person).connect(query["code"])
        except Failure as failure:
            return web.Response(text=str(failure), status=400)
        return web.Response(text=CONNECTED)

    return handle


SLACK = SlackParts(
    panels=[Panel(word="coach", title="Your training", show=show_panel, show_on_home=show_on_home)],
    listen=listeners.register,
    routes=routes,
)
