"""The help desk's report, as `/footnote report` and Home show it, and its button."""

import re
from datetime import date

from slack_bolt.async_app import AsyncApp

from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.turns.helpdesk.reports import report_for
from bot.views.blocks import Block, Message, View, paragraphs
from bot.views.helpdesk import report as views
from graphs.errors import Failure

TITLE = "Help desk report"


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(re.compile(r"^report\.all"))
    async def on_see_all(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        click.show(_full(click))
        await ack()


async def tell_report(request: Interaction) -> None:
    """Reply after the ack, since Slack must first be asked who may read each channel."""
    request.tell(Message(TITLE, await _blocks(request.bot, request.user)))


async def report_panel(bot: Bot, user: str) -> dict[str, list[Block]]:
    return {TITLE: await _blocks(bot, user)} if bot.settings.channels_of(user) else {}


async def _blocks(bot: Bot, user: str) -> list[Block]:
    try:
        return views.blocks(await report_for(bot, user), bot.me.link)
    except Failure as failure:
        return paragraphs(str(failure))


async def _full(click: Interaction) -> View:
    report = await report_for(click.bot, click.user, date.fromisoformat(click.about))
    return views.full(report, click.bot.me.link, click.page)
