"""Mentions by workflows and other bots, which are served only if `ALLOWED_BOTS` names them."""

import logging

from bot.domain.thread import Thread
from bot.listeners.interaction import Json
from bot.needs import ForIntake, HasSettings
from bot.store.bot_turns import asked_in_a_row, asked_since
from bot.views.blocks import note

log = logging.getLogger(__name__)

# Two bots that answer each other would never stop, whether in one thread or in a new one each time.
MOST_IN_A_ROW = 3
MOST_AN_HOUR = 30


def is_listed(bot: HasSettings, event: Json) -> bool:
    """Whether `ALLOWED_BOTS` names the sender of this event, which has a `bot_id`."""
    app = event.get("app_id") or (event.get("bot_profile") or {}).get("app_id")
    return bool({event["bot_id"], app, event.get("user")} & set(bot.settings.allowed_bots))


async def admits_bot(bot: ForIntake, thread: Thread, event: Json) -> bool:
    """Whether to answer this mention, whose event has a `bot_id`."""
    sender, settings = event["bot_id"], bot.settings
    if not is_listed(bot, event):
        log.info("ignored a mention by the bot %s, which is not in ALLOWED_BOTS", sender)
        return False
    if not settings.serves_channel(thread.channel):
        return False
    database, at = bot.engine.context.database, float(event["ts"])
    if await asked_in_a_row(database, thread, at, MOST_IN_A_ROW) >= MOST_IN_A_ROW:
        log.warning("ignored the bot %s until a person asks in its thread", sender)
        return False
    if await asked_since(database, sender, at - 3600, at) >= MOST_AN_HOUR:
        limit = f"I answer one bot or workflow {MOST_AN_HOUR} times an hour, so I skipped this."
        log.warning("ignored the bot %s, which is over its hourly limit", sender)
        # Once an hour, or the notice would itself keep a loop going.
        key = f"{thread.team}:{sender}/limit/{at // 3600:.0f}"
        bot.background.start(bot.outbox.post(key, thread, note(limit)))
        return False
    return True
