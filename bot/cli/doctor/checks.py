"""The checks behind `footnote doctor`. Each uses the real client, as the bot would."""

import asyncio
from collections.abc import AsyncIterator
from typing import Literal

import aiohttp

from bot.cli.doctor.help_desk import check_help_channels
from bot.cli.doctor.models import Results, check_mcp, check_model
from bot.cli.doctor.plugins import check_plugins
from bot.cli.doctor.sources import check_sources
from bot.engine import open_engine, open_library
from bot.plugins import PluginFailed
from bot.settings import Settings, near_misses, slack_problems
from bot.slack.api import SlackApi
from bot.slack.identity import check_app_token, identify, slack_client
from bot.slack.manifest import OPTIONAL_FEATURES, essential, required_scopes
from graphs.errors import Failure
from graphs.evidence import EVERYONE, MEMBERS, PUBLIC
from graphs.sources.audiences import ANY, resolved

Finding = tuple[Literal["ok", "note", "FAIL"], str, str]


async def findings(settings: Settings) -> AsyncIterator[Finding]:
    for hint in near_misses():
        yield "note", "Settings", hint
    checks = {
        "Slack": _slack,
        "Socket": _socket,
        "Audiences": _audiences,
        "Model": check_model,
        "Help desk": check_help_channels,
        "Search": _search,
        "Sources": check_sources,
        "Pages": _pages,
        "Plugins": check_plugins,
        "MCP": check_mcp,
        "Database": _database,
    }
    for subject, check in checks.items():
        try:
            async for state, text in check(settings):
                yield state, subject, text
        except Failure as failure:
            if isinstance(failure, PluginFailed) and check is not check_plugins:
                yield "note", subject, "Not checked, because a plugin failed to load."
            else:
                yield "FAIL", subject, str(failure)


async def _slack(settings: Settings) -> Results:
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


async def _audiences(settings: Settings) -> Results:
    """A mistyped channel would hide its sources from everyone, without a word."""
    if not settings.mentions_slack or slack_problems(dict(settings)):
        return
    slack = SlackApi(slack_client(settings))
    for channel in sorted(resolved({ANY}, settings) - {PUBLIC, EVERYONE, MEMBERS}):
        info = (await slack.attempt("conversations.info", channel=channel) or {}).get("channel", {})
        if info.get("is_member") and settings.serves_channel(channel):
            yield "ok", f"The sources for {channel} go to whoever may read #{info['name']}."
        else:
            yield (
                "FAIL",
                f"I cannot read {channel}, so its sources are hidden. Check the ID, add me to that "
                "channel, and list it in ALLOWED_CHANNELS if that is set.",
            )


async def _socket(settings: Settings) -> Results:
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


async def _search(settings: Settings) -> Results:
    async with open_library(settings, watch=False) as library:
        yield "ok", await library.check_web()


async def _pages(settings: Settings) -> Results:
    if settings.chosen_search_provider != "docs" and not settings.fetch_contact:
        yield (
            "note",
            "Set FETCH_CONTACT to your email or web address. Without one in the User-Agent, "
            "Wikipedia and some other sites may refuse to be read.",
        )


async def _database(settings: Settings) -> Results:
    # With no MCP server started, APPROVE_TOOLS could not be told from a mistyped name.
    no_mcp = {"mcp_config": None, "approve_tools": ()} if settings.mcp_config else {}
    async with open_engine(settings.model_copy(update={"llm_provider": "none", **no_mcp})):
        yield (
            "ok",
            "Postgres is ready." if settings.database_url else f"SQLite in {settings.data_dir}.",
        )
