"""Checks Slack's tokens, and the channels that the settings name."""

import asyncio

import aiohttp

from bot.cli.doctor import Results
from bot.engine import open_library
from bot.settings import Settings, slack_problems
from bot.slack.api import SlackApi
from bot.slack.identity import check_app_token, identify, slack_client
from bot.slack.manifest import OPTIONAL_FEATURES, essential, required_scopes
from graphs.errors import Failure
from graphs.evidence import EVERYONE, MEMBERS, PUBLIC
from graphs.models import Models
from graphs.models.profile import profile_of
from graphs.sources.audiences import ANY, resolved


async def check_bot_token(settings: Settings) -> Results:
    if not settings.mentions_slack:
        yield (
            "note",
            "Not set up, so `footnote` opens the sandbox. `footnote manifest` starts you off.",
        )
        return
    problems = slack_problems(dict(settings))
    for problem in problems:
        yield "FAIL", problem
    if any("SLACK_BOT_TOKEN" in problem for problem in problems):
        return
    me = await identify(slack_client(settings))
    yield "ok", f"The bot token belongs to {me.name}."
    if not me.scopes:
        yield "note", "Slack did not list the token's scopes."
        return
    for feature in OPTIONAL_FEATURES:
        if feature.is_open(me.scopes):
            yield "ok", f"It has the scopes for {feature.name}."
        else:
            yield "note", feature.how_to_open(me.scopes)
    if missing := [scope for scope in essential(required_scopes()) if scope not in me.scopes]:
        raise Failure(
            f"Missing scopes: {', '.join(missing)}. Add them under OAuth & Permissions, and "
            "reinstall the app."
        )


async def check_audiences(settings: Settings) -> Results:
    """Check each channel that is an audience, since a mistyped one hides its sources from all."""
    if not (slack := _slack_if_set_up(settings)):
        return
    async with open_library(settings, watch=False) as library:
        audiences = resolved({ANY, *library.audiences}, settings)
    for channel in sorted(audiences - {PUBLIC, EVERYONE, MEMBERS}):
        if name := await _served_name(slack, channel, settings):
            yield "ok", f"The sources for {channel} go to whoever may read #{name}."
        else:
            yield (
                "FAIL",
                f"I cannot read {channel}, so its sources are hidden. Check the ID, add me to that "
                "channel, and list it in ALLOWED_CHANNELS if that is set.",
            )


async def check_socket(settings: Settings) -> Results:
    token = settings.slack_app_token.get_secret_value() if settings.slack_app_token else ""
    if not token and settings.slack_signing_secret:
        yield (
            "note",
            "None: Slack must reach /slack/events. Only Slack can test the signing secret.",
        )
    if not token.startswith("xapp-"):
        return
    url = await check_app_token(slack_client(settings), token)
    try:
        async with (
            asyncio.timeout(10),
            aiohttp.ClientSession(trust_env=True) as session,
            session.ws_connect(url) as socket,
        ):
            await socket.receive_json()
    except (aiohttp.ClientError, OSError, TypeError, ValueError):
        raise Failure("The app token is good, but no socket opened. Let WebSockets out.") from None
    yield "ok", "Socket Mode connects."


async def check_help_channels(settings: Settings) -> Results:
    if not settings.help_channels:
        return
    async with Models(settings, settings.models_dir) as models:
        is_capable = profile_of(models).is_capable
    if is_capable:
        yield "ok", "The model is a capable one, which help channels need."
    else:
        yield "FAIL", "HELP_CHANNELS needs a capable model. Until one is set, I stay silent there."
    if not settings.has_sources:
        yield "note", "With no SOURCES or DOCS_DIR, I can answer only from team answers."
    if not (slack := _slack_if_set_up(settings)):
        return
    for channel, owner in (pair.split(":") for pair in settings.help_channels):
        name = await _served_name(slack, channel, settings)
        user = (await slack.attempt("users.info", user=owner) or {}).get("user", {})
        if not name:
            fix = "Check the ID, invite me, and list it in ALLOWED_CHANNELS if that is set."
            yield "FAIL", f"I cannot hear {channel}. {fix}"
        elif not user or user.get("deleted") or not settings.admits(owner, channel):
            fix = "Check the ID, and list them in ALLOWED_USERS if that is set."
            yield "FAIL", f"{owner} cannot own #{name}. {fix}"
        else:
            yield "ok", f"I hear #{name}, and call {user.get('real_name') or owner}."


def _slack_if_set_up(settings: Settings) -> SlackApi | None:
    """Return a client, unless the tokens are missing or wrong, which `check_bot_token` reports."""
    return None if slack_problems(dict(settings)) else SlackApi(slack_client(settings))


async def _served_name(slack: SlackApi, channel: str, settings: Settings) -> str:
    """Return the name of a channel that the bot is in and may serve, or else ""."""
    info = (await slack.attempt("conversations.info", channel=channel) or {}).get("channel", {})
    return str(info["name"]) if info.get("is_member") and settings.serves_channel(channel) else ""
