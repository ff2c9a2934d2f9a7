"""The real bot, connected by Socket Mode to the local Slack and its page."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import SecretStr

from bot.app import serve
from bot.sandbox.example_channels import (
    EXAMPLE_SOURCES,
    HELP_DESK,
    HELP_DESK_OWNER,
    add_example_channels,
)
from bot.sandbox.page.routes import SandboxPage
from bot.sandbox.server import LocalSlack
from bot.services import Bot
from bot.settings import Settings
from bot.slack.manifest import required_scopes
from bot.store.backend.disk import sole_use
from graphs.errors import Failure


@asynccontextmanager
async def open_sandbox(
    settings: Settings, port: int | None
) -> AsyncIterator[tuple[LocalSlack, Bot]]:
    """Start the local Slack and a bot in it.

    The bot has the model and search of `settings`, and none of a real installation's data.
    """
    apart = {
        "data_dir": settings.data_dir / "sandbox",
        "database_url": None,
        "host": "127.0.0.1",
        "port": 0,
        "allowed_users": (),
        "allowed_channels": (),
        "help_channels": (f"{HELP_DESK}:{HELP_DESK_OWNER}",),
        "strava_client_id": "",
        "drain_seconds": 1,
        "slack_bot_token": SecretStr(LocalSlack.bot_token),
        "slack_app_token": SecretStr(LocalSlack.app_token),
    }
    examples = {} if settings.has_sources else {"sources": EXAMPLE_SOURCES}
    own = settings.model_copy(update=apart | examples)
    with sole_use(own):  # a second sandbox stops here, before it can overwrite the first's data
        port = _free(settings.port, or_another=True) if port is None else _free(port)
    slack = LocalSlack(
        scopes=required_scopes(), state_file=own.data_dir / "workspace.json", port=port
    )
    page = SandboxPage(slack)
    async with slack:
        add_example_channels(slack.workspace)  # before the first sync lists #help
        api_url = slack.api_url.rstrip("/")
        async with serve(own.model_copy(update={"slack_api_url": api_url})) as bot:
            page.connect(bot)
            yield slack, bot


def _free(port: int, *, or_another: bool = False) -> int:
    """Return `port` if it is free. If not, return 0 for any other port, or raise `Failure`."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        if not or_another:
            raise Failure(
                f"Cannot listen on port {port}: {error.strerror}. Give another --port."
            ) from None
        return 0
    return port
