"""`footnote coach import`."""

import json
from datetime import UTC
from pathlib import Path

import typer

from bot.settings import is_slack_id, load_settings
from bot.store.backend.database import open_database
from graphs.coach.importers.cells import DateOrder
from graphs.coach.importers.files import import_file
from graphs.coach.store.records import TrainingRecords
from graphs.errors import Failure


async def import_training(
    file: Path, person: str, dates: DateOrder | None, *, as_json: bool
) -> str:
    """Add the file's activities to the person's training, and return the receipt."""
    settings = load_settings()
    if not settings.footnote_coach:
        raise Failure("The coach is switched off. Unset FOOTNOTE_COACH.")
    if person != "local" and not is_slack_id(person):
        raise typer.BadParameter("--person takes a Slack ID such as U024BE7LH, not a name.")
    try:
        content = file.open("rb")
    except OSError as error:
        raise Failure(f"Cannot read {file}: {error.strerror}.") from None
    with content:
        async with open_database(settings) as database:
            records = TrainingRecords(database, person)
            receipt = await import_file(records, content, UTC, dates)
            units = await records.units()
    return json.dumps(receipt.figures()) if as_json else "\n".join(receipt.lines(units))
