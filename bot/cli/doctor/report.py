"""Runs every check, and prints a line for each result."""

from collections.abc import AsyncIterator, Callable
from functools import partial

import typer

from bot.cli.doctor import Results, Status
from bot.cli.doctor.extensions import check_mcp, check_plugins
from bot.cli.doctor.models import check_model
from bot.cli.doctor.posts import check_posts
from bot.cli.doctor.slack import check_audiences, check_bot_token, check_help_channels, check_socket
from bot.cli.doctor.sources import check_pages, check_search, check_sources
from bot.cli.terminal.output import printable
from bot.engine import open_engine
from bot.plugins import PluginFailed
from bot.settings import Settings, near_misses
from graphs.errors import Failure

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


async def report(settings: Settings, post_in: str | None) -> bool:
    """Print the findings, and return whether none failed."""
    is_well = True
    async for status, subject, text in findings(settings, post_in):
        lines = printable(settings.without_secrets(text)).replace("\n", "\n" + " " * 17)
        typer.echo(f"{typer.style(f'{status:<5}', fg=_COLOURS[status])} {subject:<10} {lines}")
        is_well &= status != "FAIL"
    return is_well


async def findings(
    settings: Settings, post_in: str | None = None
) -> AsyncIterator[tuple[Status, str, str]]:
    """Yield each result with its subject. With a channel in `post_in`, post samples there too."""
    for hint in near_misses():
        yield "note", "Settings", hint
    checks: dict[str, Callable[[Settings], Results]] = {
        "Slack": check_bot_token,
        "Socket": check_socket,
        "Audiences": check_audiences,
        "Model": check_model,
        "Help desk": check_help_channels,
        "Search": check_search,
        "Sources": check_sources,
        "Pages": check_pages,
        "Plugins": check_plugins,
        "MCP": check_mcp,
        "Database": _check_database,
    }
    if post_in:
        checks["Post"] = partial(check_posts, channel=post_in)
    for subject, check in checks.items():
        try:
            async for status, text in check(settings):
                yield status, subject, text
        except Failure as failure:
            if isinstance(failure, PluginFailed) and check is not check_plugins:
                yield "note", subject, "Not checked, because a plugin failed to load."
            else:
                yield "FAIL", subject, str(failure)


async def _check_database(settings: Settings) -> Results:
    # With no MCP server started, APPROVE_TOOLS could not be told from a mistyped name.
    no_mcp = {"mcp_config": None, "approve_tools": ()} if settings.mcp_config else {}
    async with open_engine(settings.model_copy(update={"llm_provider": "none", **no_mcp})):
        sqlite = f"SQLite in {settings.data_dir}."
        yield "ok", "Postgres is ready." if settings.database_url else sqlite
