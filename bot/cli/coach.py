"""`footnote coach import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from graphs.errors import Failure

app = typer.Typer(
    help="Import training data for the coach.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="activities.csv, Strava's export zip, GPX, TCX or FIT.")
    ],
    person: Annotated[
        str, typer.Option(help="A Slack user ID; `local` is this terminal.")
    ] = "local",
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="The order of day and month, if the file's dates fit both."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
) -> None:
    """Add a file's activities to a person's training. Importing twice adds nothing."""
    import asyncio
    import json
    from datetime import UTC

    from bot.settings import is_slack_id, load_settings
    from bot.store.backend.database import open_database
    from graphs.coach.importers.receipt import import_file
    from graphs.coach.store.records import TrainingRecords

    settings = load_settings()
    if not settings.footnote_coach:
        raise Failure("The coach is switched off. Unset FOOTNOTE_COACH.")
    if person != "local" and not is_slack_id(person):
        raise typer.BadParameter("--person takes a Slack ID such as U024BE7LH, not a name.")
    try:
        content = file.open("rb")
    except OSError as error:
        raise Failure(f"Cannot read {file}: {error.strerror}.") from None

    async def take() -> str:
        async with open_database(settings) as database:
            records = TrainingRecords(database, person)
            receipt = await import_file(records, content, UTC, dates)
            if as_json:
                return json.dumps(receipt.figures())
            return "\n".join(receipt.lines((await records.profile()).units))

    with content:
        typer.echo(asyncio.run(take()))
