"""Who is served, and what happens when a listener raises."""

import logging
from collections.abc import Awaitable, Callable

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.error import BoltUnhandledRequestError

from bot.listeners.interaction import Interaction, Json
from bot.needs import ForAdmission, ForGate
from bot.slack.identity import Identity
from bot.store.faults import is_storage_fault
from bot.views.blocks import notice
from graphs.errors import Failure

log = logging.getLogger(__name__)

NOT_SAVED = "I could not save that, because my database is unavailable. Try again in a minute."
OUTSIDER = "I only answer people in the organisation that runs me (ALLOW_EXTERNAL_USERS is off)."
UNSURE = (
    "Slack did not tell me which organisation you are in, and I only answer my own. "
    "Try again in a minute. If it lasts, whoever runs me can run footnote doctor."
)
UNKNOWN_SENDER = (
    "This came through an app, and Slack did not tell me whether you are a person or a bot. "
    "Send it again in a minute, or straight from Slack."
)


def register(app: AsyncApp, bot: ForGate) -> None:
    @app.middleware
    async def admit(body: Json, next: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        """Events are admitted by their listeners, since most are not for the bot at all."""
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
        if not isinstance(error, Failure):
            log.error("a listener failed", exc_info=error)
        if "event" in body:
            return BoltResponse(status=500)  # Slack sends it again
        unexpected = NOT_SAVED if is_storage_fault(error) else "Something went wrong on my side."
        return _turn_down(
            Interaction(bot, body), str(error) if isinstance(error, Failure) else unexpected
        )


async def refusal(bot: ForAdmission, user: str, team: str, channel: str) -> str:
    """Why they are not served here, or nothing if they are."""
    settings = bot.settings
    if not settings.admits(user, ""):
        return "I am not enabled for you. Whoever runs me can add you to ALLOWED_USERS."
    if not settings.admits(user, channel):
        return "I am not enabled in this channel. Whoever runs me can add it to ALLOWED_CHANNELS."
    if not needs_lookup(bot, team):
        return "" if settings.allow_external_users or _is_ours(bot.me, team) else OUTSIDER
    if (account := await bot.people.account(user)) is None:
        return UNSURE
    return (
        "" if _is_ours(bot.me, account.team) or _is_ours(bot.me, account.enterprise) else OUTSIDER
    )


def needs_lookup(bot: ForAdmission, team: str) -> bool:
    """Whether only `users.info` can tell if someone from this `team` is served.

    A message with files names no team. On Enterprise Grid, another team may still be ours.
    """
    if bot.settings.allow_external_users or _is_ours(bot.me, team):
        return False
    return not team or bool(bot.me.enterprise)


def _is_ours(me: Identity, team: str) -> bool:
    return bool(team) and team in (me.team, me.enterprise)


def _turn_down(request: Interaction[ForGate], reason: str) -> BoltResponse:
    if request.body.get("type") == "view_submission":
        # On top of the form, so that what they typed is still there.
        return BoltResponse(status=200, body={"response_action": "push", "view": notice(reason)})
    request.tell(reason)
    return BoltResponse(status=200)
