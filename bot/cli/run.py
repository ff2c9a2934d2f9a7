"""`footnote run` and `footnote sandbox`, which serve until they are signalled."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import typer


def run() -> None:
    """Run the bot in your Slack workspace.

    It uses Socket Mode if SLACK_APP_TOKEN is set, and otherwise signed HTTP.
    """
    import logging

    from bot import logs
    from bot.settings import load_settings, near_misses

    settings = load_settings(needs_slack=True)
    logs.configure(settings)
    log = logging.getLogger(__name__)
    for hint in near_misses():
        log.warning(hint)

    async def serving(stopped: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        from bot.app import serve

        async with serve(settings) as bot:
            context = bot.engine.context
            way = "Socket Mode" if settings.slack_app_token else f"{bot.url}/slack/events"
            log.info("serving %s by %s; health at %s/healthz", bot.me.name, way, bot.url)
            log.info("%s; searching %s", context.models.describe(), context.library.describe())
            await stopped()
            log.info("shutting down")

    until_signalled(serving)


def until_signalled(
    serving: Callable[[Callable[[], Coroutine[Any, Any, Any]]], Coroutine[Any, Any, None]],
) -> None:
    """`serving` gets a function that returns at SIGTERM or Ctrl-C. A second one ends at once."""
    import asyncio
    import gc
    import signal

    async def stopped() -> None:
        loop, asked = asyncio.get_running_loop(), asyncio.Event()

        def handle(number: int, frame: object) -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            loop.call_soon_threadsafe(asked.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handle)
        gc.freeze()  # what start-up loaded stays, so collections need not walk it
        gc.set_threshold(20_000, 20, 20)
        await asked.wait()

    asyncio.run(serving(stopped))


def sandbox(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: PORT, or 3000.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Try the bot in a local chat page. It needs no Slack account or key."""
    import threading
    import webbrowser

    from bot import logs
    from bot.settings import load_settings, near_misses

    settings = load_settings()
    logs.configure(settings, "warning")
    for hint in near_misses():
        typer.echo(hint, err=True)

    async def serving(stopped: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        from bot.sandbox.launch import open_sandbox

        async with open_sandbox(settings, port) as (slack, _):
            typer.echo(f"Footnote's sandbox is at {slack.url}. Ctrl-C ends it.")
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[slack.url], daemon=True).start()
            await stopped()

    until_signalled(serving)
