"""One file for each Slack surface. A listener stores a turn or shows a view, and no more."""

import logging

from slack_bolt.authorization import AuthorizeResult

from bot.listeners import (
    admission,
    answers,
    commands,
    history,
    home,
    pauses,
    report,
    team_answers,
    watches,
)
from bot.listeners.messages import events, help_channels, indexed_channels
from bot.listeners.transport.acks import FastAckApp
from bot.services import Bot
from bot.slack_parts import add_listeners


def build(bot: Bot) -> FastAckApp:
    me = bot.me

    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=me.enterprise or None,
            team_id=me.team,
            bot_id=me.bot_id,
            bot_user_id=me.user,
            bot_token=bot.slack.client.token,
        )

    quiet = logging.getLogger("slack_bolt")  # its warnings are advice on options that we chose
    quiet.setLevel(logging.ERROR)
    app = FastAckApp(
        bot,
        name="footnote",
        logger=quiet,
        client=bot.slack.client,
        authorize=authorize,
        process_before_response=True,  # so that a turn is stored before it is acked
        request_verification_enabled=False,  # `transport.connection` checks signatures
        raise_error_for_unhandled_request=True,
    )
    for surface in (admission, events, commands, watches, pauses, answers, history, home):
        surface.register(app, bot)
    for feature in (indexed_channels, help_channels, team_answers, report):
        feature.register(app, bot)
    add_listeners(app, bot)
    return app
