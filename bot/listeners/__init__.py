"""A module for each of Slack's surfaces. A listener stores a turn or shows a view, and no more."""

import logging

from slack_bolt.authorization import AuthorizeResult

from bot.listeners import (
    admission,
    answers,
    commands,
    history,
    home,
    pauses,
    team_answers,
    watches,
)
from bot.listeners.messages import events, indexed_channels
from bot.listeners.transport.acks import FastAckApp
from bot.services import Bot
from bot.slack_parts import add_listeners


def build(bot: Bot) -> FastAckApp:
    """Return the Bolt app, with every listener and those of the plugins."""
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
    admission.register(app, bot)
    for surface in (events, indexed_channels, commands, watches, home):
        surface.register(app, bot)
    for buttons in (answers, pauses, history, team_answers):
        buttons.register(app, bot)
    add_listeners(app, bot)
    return app
