"""`footnote doctor`."""

import typer


def doctor() -> None:
    """Check Slack, the model, search and the database, and say how to fix what fails."""
    import asyncio

    from bot import logs
    from bot.checkup import findings
    from bot.settings import load_settings

    settings = load_settings()
    logs.configure(settings, "critical")

    async def report() -> bool:
        is_well = True
        async for state, subject, text in findings(settings):
            colour = {"ok": "green", "note": "yellow", "FAIL": "red"}[state]
            lines = settings.without_secrets(text).replace("\n", "\n" + " " * 17)
            typer.echo(f"{typer.style(f'{state:<5}', fg=colour)} {subject:<10} {lines}")
            is_well &= state != "FAIL"
        return is_well

    if not asyncio.run(report()):
        raise typer.Exit(1)
