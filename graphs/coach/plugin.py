"""The coach as a built-in plugin. Its Slack parts are in `bot/coach`."""

from functools import partial
from typing import IO

from graphs.coach.agents.logbook import retract
from graphs.coach.asker import records_of, zone_of
from graphs.coach.graph import COACH
from graphs.coach.importers.files import TRACK_SUFFIXES, import_file
from graphs.coach.importers.strava_csv import is_export
from graphs.coach.store import tables
from graphs.coach.store.records import TrainingRecords
from graphs.coach.strava.link import StravaLink
from graphs.context import Context
from graphs.plugins.contract import FileImporter, Imported, Plugin
from graphs.settings.coach import STRAVA_POLICY, CoachSettings

MOST_TRAINING_BYTES = 1_000_000_000  # an export's zip holds photos; Slack takes no more either
ONLY_IN_A_DM = "I read documents and tables here. Send training files in a DM."


async def import_training(file: IO[bytes], context: Context) -> Imported:
    records = records_of(context)
    receipt = await import_file(records, file, zone_of(context))
    return Imported(receipt=receipt.lines(await records.units()))


async def erase(settings: CoachSettings, records: TrainingRecords) -> str:
    """Delete all that the coach holds on a person. Return a warning if Strava could not be told."""
    link = StravaLink(settings, records.database, records.person)
    warning = await link.disconnect() if settings.strava_enabled else ""
    await records.delete_all()
    return warning


async def erase_training(context: Context) -> None:
    await erase(context.settings, records_of(context))


_importer = partial(FileImporter, read=import_training, refusal_in_channels=ONLY_IN_A_DM)
_ARCHIVES_AND_TRACKS = [f"*{suffix}" for suffix in (*TRACK_SUFFIXES, ".zip")]

PLUGIN = Plugin(
    name="coach",
    specialists=[COACH],
    importers=[
        _importer(patterns=_ARCHIVES_AND_TRACKS, max_bytes=MOST_TRAINING_BYTES),
        _importer(patterns=["activities.csv"], recognises=is_export, max_bytes=MOST_TRAINING_BYTES),
        # A renamed export. Any other CSV is a table, and not worth a larger download.
        _importer(patterns=["*.csv"], recognises=is_export),
    ],
    tables=tables.ALL,
    erase=erase_training,
    retract=retract,
    slack="bot.coach.plugin",
    help="In a DM I am also a training coach: send a Strava export, or see `/footnote coach`.",
    is_on=lambda settings: settings.footnote_coach,
    switch="FOOTNOTE_COACH",
    advice=lambda settings: [STRAVA_POLICY] if settings.strava_enabled else [],
)
