"""Which people, bots and questions are served, and what is said when a listener raises."""

import logging
from collections.abc import Awaitable, Callable

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.error import BoltUnhandledRequestError

from bot.domain.thread import Thread
from bot.listeners.interaction import Interaction, InvalidForm, Json
from bot.services import Bot
from bot.store.backend.faults import is_storage_fault
from bot.views.blocks import note, notice
from graphs.errors import Failure

log = logging.getLogger(__name__)

NOT_SAVED = "I could not save that, because my database is unavailable. Try again in a minute."
OUTSIDER = "I only answer people in the organisation that runs me (ALLOW_EXTERNAL_USERS is off)."
UNSURE = (
    "Slack did not tell me which organisation you are in, and I only answer my own. "
    "Try again in a minute. If it lasts, whoever runs me can run footnote doctor."
)
# Two bots that answer each other would never stop, whether in one thread or in a new one each time.
MOST_IN_A_ROW = 3
MOST_AN_HOUR = 30


def register(app: AsyncApp, bot: Bot) -> None:
    @app.middleware
    async def admit(body: Json, next: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        """Turn away a click or command. Most events are not for the bot, so they are let by."""
        if "event" not in body:
            request = Interaction(bot, body)
            team = body["user"].get("team_id", "") if "user" in body else body.get("team_id", "")
            if reason := await refusal(bot, request.user, team, request.channel):
                return _turn_down(request, reason)
        await next()
        return None

    @app.error
    async def explain(error: Exception, body: Json) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200)
        if isinstance(error, InvalidForm):
            ack = {"response_action": "errors", "errors": error.errors}
            return BoltResponse(status=200, body=ack)
        if not isinstance(error, Failure):
            log.error("a listener failed", exc_info=error)
        if "event" in body:
            return BoltResponse(status=500)  # Slack sends it again
        return _turn_down(Interaction(bot, body), _wording_of(error))


async def refusal(bot: Bot, user: str, team: str, channel: str) -> str:
    """Return why this person is not served in this channel, or "" if they are."""
    settings = bot.settings
    if not settings.admits(user, ""):
        return "I am not enabled for you. Whoever runs me can add you to ALLOWED_USERS."
    if not settings.admits(user, channel):
        return "I am not enabled in this channel. Whoever runs me can add it to ALLOWED_CHANNELS."
    if not needs_lookup(bot, team):
        return "" if settings.allow_external_users or _is_ours(bot, team) else OUTSIDER
    if (account := await bot.people.account(user)) is None:
        return UNSURE
    return "" if _is_ours(bot, account.team) or _is_ours(bot, account.enterprise) else OUTSIDER


def needs_lookup(bot: Bot, team: str) -> bool:
    """Return True if only `users.info` can tell whether someone from this `team` is served.

    A message with files names no team. On Enterprise Grid, another team may still be ours.
    """
    if bot.settings.allow_external_users or _is_ours(bot, team):
        return False
    return not team or bool(bot.me.enterprise)


def too_long(bot: Bot, text: str) -> str:
    """Return why a question is too long to take, or "" if it is not."""
    if len(text) <= (most := bot.settings.max_message_chars):
        return ""
    return f"That is {len(text):,} characters, and I read up to {most:,}. Attach it as a file."


def require_length(bot: Bot, text: str) -> None:
    if problem := too_long(bot, text):
        raise Failure(problem)


def is_allowed_bot(bot: Bot, event: Json) -> bool:
    """Return True if `ALLOWED_BOTS` names the sender of this event, which has a `bot_id`."""
    app = event.get("app_id") or (event.get("bot_profile") or {}).get("app_id")
    return bool({event["bot_id"], app, event.get("user")} & set(bot.settings.allowed_bots))


async def admits_bot(bot: Bot, thread: Thread, event: Json) -> bool:
    """Return True if this mention by a bot is to be answered: it is allowed, and not in a loop."""
    sender, settings = event["bot_id"], bot.settings
    if not is_allowed_bot(bot, event):
        log.info("ignored a mention by the bot %s, which is not in ALLOWED_BOTS", sender)
        return False
    if not settings.serves_channel(thread.channel):
        return False
    at = float(event["ts"])
    if await bot.ledger.asked_by_bots_in_a_row(thread, at, MOST_IN_A_ROW) >= MOST_IN_A_ROW:
        log.warning("ignored the bot %s until a person asks in its thread", sender)
        return False
    if await bot.ledger.asked_between(sender, at - 3600, at) >= MOST_AN_HOUR:
        limit = f"I answer one bot or workflow {MOST_AN_HOUR} times an hour, so I skipped this."
        log.warning("ignored the bot %s, which is over its hourly limit", sender)
        # Once an hour, or the notice would itself keep a loop going.
        key = f"{thread.team}:{sender}/limit/{at // 3600:.0f}"
        bot.background.start(bot.outbox.post(key, thread, note(limit)))
        return False
    return True


def _is_ours(bot: Bot, team: str) -> bool:
    return bool(team) and team in (bot.me.team, bot.me.enterprise)


def _turn_down(request: Interaction, reason: str) -> BoltResponse:
    """Tell the person why, and return the ack."""
    if request.is_form:
        # On top of the form, so that what they typed is still there.
        return BoltResponse(status=200, body={"response_action": "push", "view": notice(reason)})
    request.tell(reason)
    return BoltResponse(status=200)


def _wording_of(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    return NOT_SAVED if is_storage_fault(error) else "Something went wrong on my side."
