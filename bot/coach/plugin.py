"""What the coach adds to Slack: its panel, its buttons and Strava's callback."""

from functools import partial

from aiohttp import web

from bot.coach import listeners, views
from bot.services import Bot
from bot.slack_parts import Panel, SlackParts
from bot.views import blocks
from bot.views.blocks import Block
from graphs.coach.asker import records_of
from graphs.coach.strava.link import StravaLink, claim_state
from graphs.context import Context
from graphs.errors import Failure

CONNECTED = "Strava is connected. Go back to Slack and ask how your training is going."


async def show_panel(context: Context, *, on_home: bool = False) -> list[Block]:
    """Show the asker's data. Home gets no link to Strava, which would expire in an open tab."""
    records = records_of(context)
    link = StravaLink(context.settings, context.database, context.asker.id)
    has_strava = context.settings.strava_enabled
    is_linked = has_strava and await link.exists()
    url = await link.consent_url() if has_strava and not on_home else ""
    profile, plans = await records.profile(), await records.plans()
    panel = views.panel(profile, await records.count(), len(plans), url, is_linked=is_linked)
    if on_home and has_strava and not is_linked:
        panel.append(blocks.context(blocks.plain("To connect Strava, use /footnote coach.")))
    return panel


def routes(bot: Bot) -> list[web.RouteDef]:
    is_enabled = bot.settings.strava_enabled
    return [web.get("/strava/callback", partial(_strava_callback, bot))] if is_enabled else []


async def _strava_callback(bot: Bot, request: web.Request) -> web.Response:
    """Finish a link. Strava sends a person's browser here after they consent."""
    query, database = request.query, bot.engine.context.database
    try:
        person = await claim_state(database, query.get("state", ""))
        if "code" not in query or "activity:read" not in query.get("scope", ""):
            raise Failure("Access to activities was not given. Start again with /footnote coach.")
        await StravaLink(bot.settings, database, person).connect(query["code"])
    except Failure as failure:
        return web.Response(text=str(failure), status=400)
    return web.Response(text=CONNECTED)


PANEL = Panel(
    word="coach",
    title="Your training",
    show=show_panel,
    show_on_home=partial(show_panel, on_home=True),
)
SLACK = SlackParts(panels=[PANEL], listen=listeners.register, routes=routes)
