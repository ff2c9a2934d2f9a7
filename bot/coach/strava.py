"""Where Strava sends a person's browser after they consent."""

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.services import Bot
from graphs.coach.strava.link import Link, claim_state
from graphs.errors import Failure

CONNECTED = "Strava is connected. Go back to Slack and ask how your training is going."


def callback(bot: Bot) -> Handler:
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
