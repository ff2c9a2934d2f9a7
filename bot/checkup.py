"""The checks behind `footnote doctor`. Each uses the real client, as the bot would."""

import asyncio
from collections.abc import AsyncIterator
from typing import Literal

import aiohttp

from bot.app import slack_client
from bot.engine import open_engine
from bot.manifest import required_scopes
from bot.settings import Settings, near_misses, slack_problems
from bot.slack.identity import check_app_token, identify
from bot.slack.scopes import OPTIONAL_FEATURES, essential
from graphs.coach.settings import STRAVA_POLICY
from graphs.errors import Failure
from graphs.models import Models
from graphs.search import Library
from graphs.tools import mcp
from graphs.tools.arithmetic import multiply

Finding = tuple[Literal["ok", "note", "FAIL"], str, str]


async def findings(settings: Settings) -> AsyncIterator[Finding]:
    for hint in near_misses():
        yield "note", "Settings", hint
    checks = {
        "Slack": _slack,
        "Socket": _socket,
        "Model": _model,
        "Search": _search,
        "MCP": _mcp,
        "Database": _database,
    }
    for subject, check in checks.items():
        try:
            async for state, text in check(settings):
                yield state, subject, text
        except Failure as failure:
            yield "FAIL", subject, str(failure)
    if settings.strava_enabled:
        yield "note", "Strava", STRAVA_POLICY


Results = AsyncIterator[tuple[Literal["ok", "note", "FAIL"], str]]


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


async def _model(settings: Settings) -> Results:
    async with Models(settings, settings.models_dir) as models:
        if not models.available:
            is_broken = settings.llm_api_key or (
                models.local and models.local.status.state == "failed"
            )
            yield "FAIL" if is_broken else "note", models.missing
            return
        reply = await models.chat(
            [("human", "Use the tool to multiply 17 by 23.")], tools=[multiply]
        )
        if not reply.tool_calls:
            raise Failure(
                f"{models.describe()} answered but called no tool. Set LLM_MODEL to one that can."
            )
        yield "ok", f"{models.describe()} called a tool."


async def _search(settings: Settings) -> Results:
    async with Library(settings, settings.data_dir) as library:
        yield "ok", await library.check()


async def _mcp(settings: Settings) -> Results:
    servers = mcp.read_servers(settings.mcp_config) if settings.mcp_config else {}
    for name, connection in servers.items():
        try:
            tools = await mcp.list_tools(connection)
        except Exception:
            yield "FAIL", f"{name} did not answer. Start it, or check its entry in MCP_CONFIG."
        else:
            yield "ok", f"{name} has {', '.join(tool.name for tool in tools) or 'no tools'}."


async def _database(settings: Settings) -> Results:
    async with open_engine(settings.model_copy(update={"llm_provider": "none"})):
        yield (
            "ok",
            "Postgres is ready." if settings.database_url else f"SQLite in {settings.data_dir}.",
        )
