"""`footnote run` and `footnote sandbox`, which serve until they are signalled."""

import asyncio
import gc
import logging
import signal
import threading
import webbrowser

import typer

from bot.app import serve
from bot.settings import Settings, near_misses

log = logging.getLogger(__name__)


async def serve_slack(settings: Settings) -> None:
    for hint in near_misses():
        log.warning(hint)
    async with serve(settings) as bot:
        context = bot.engine.context
        way = "Socket Mode" if settings.slack_app_token else f"{bot.url}/slack/events"
        log.info("serving %s by %s; health at %s/healthz", bot.me.name, way, bot.url)
        log.info("%s; searching %s", context.models.describe(), context.library.describe())
        await _until_signalled()
        log.info("shutting down")


async def serve_sandbox(settings: Settings, port: int | None, *, opens_browser: bool) -> None:
    from bot.sandbox.launch import open_sandbox  # which a real installation need not load

    for hint in near_misses():
        typer.echo(hint, err=True)
    async with open_sandbox(settings, port) as (slack, _):
        typer.echo(f"Footnote's sandbox is at {slack.url}. Ctrl-C ends it.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[slack.url], daemon=True).start()
        await _until_signalled()


async def _until_signalled() -> None:
    """Wait for SIGTERM or Ctrl-C. A Ctrl-C after that ends the process at once."""
    loop, asked = asyncio.get_running_loop(), asyncio.Event()

    def handle(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        loop.call_soon_threadsafe(asked.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    gc.freeze()  # what start-up loaded stays, so collections need not walk it
    gc.set_threshold(20_000, 20, 20)
    await asked.wait()
