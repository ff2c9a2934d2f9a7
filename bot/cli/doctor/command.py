"""`footnote doctor`."""

from collections.abc import AsyncIterator
from typing import Annotated

import typer


def doctor(
    post: Annotated[
        str | None,
        typer.Option(
            metavar="CHANNEL", help="Also post each kind of message there, and read it back."
        ),
    ] = None,
) -> None:
    """Check the set-up, and say how to fix what fails.

    It covers Slack, the model, search, MCP servers, plugins and the database.
    """
    import asyncio

    from bot import logs
    from bot.cli.doctor.checks import Finding, findings
    from bot.cli.doctor.posts import post_findings
    from bot.settings import load_settings

    settings = load_settings()
    logs.configure(settings, "critical")

    async def report(found: AsyncIterator[Finding]) -> bool:
        is_well = True
        async for state, subject, text in found:
            colour = {"ok": "green", "note": "yellow", "FAIL": "red"}[state]
            lines = settings.without_secrets(text).replace("\n", "\n" + " " * 17)
            typer.echo(f"{typer.style(f'{state:<5}', fg=colour)} {subject:<10} {lines}")
            is_well &= state != "FAIL"
        return is_well

    is_well = asyncio.run(report(findings(settings)))
    if post:
        is_well &= asyncio.run(report(post_findings(settings, post)))
    if not is_well:
        raise typer.Exit(1)
