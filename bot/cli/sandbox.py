"""`footnote sandbox`."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import typer

from bot.cli.run import until_signalled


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
