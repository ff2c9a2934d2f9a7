"""Taking out, or deleting, everything that the coach holds on a person."""

import asyncio
import csv
import io
import json
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime

from graphs.coach.store.records import TrainingRecords, forget_person
from graphs.coach.strava.link import Link
from graphs.coach.training.activity import Activity
from graphs.events import Attachment
from graphs.reading.sheets.cells import escape_formula
from graphs.settings.coach import CoachSettings

# Strava's names, so that the file can be imported again.
_HEADER = (
    "Activity ID",
    "Activity Date",
    "Activity Name",
    "Activity Type",
    "Distance (m)",
    "Moving Time",
    "Average Heart Rate",
    "Source",
)


async def export(reader: TrainingRecords) -> Attachment:
    documents = {
        "profile.json": (await reader.profile()).model_dump(mode="json"),
        "plans.json": [plan.model_dump(mode="json") for plan in await reader.plans()],
    }
    files = {name: json.dumps(doc, indent=2, ensure_ascii=False) for name, doc in documents.items()}
    content = await asyncio.to_thread(_zip, files, await reader.all_activities())
    return Attachment(name="coach-export.zip", content=content)


async def erase(settings: CoachSettings, records: TrainingRecords) -> str:
    """Returns a warning if Strava could not be told."""
    link = Link(settings, records.database, records.person)
    warning = await link.disconnect() if settings.strava_enabled else ""
    await forget_person(records.database, records.person)
    return warning


def _zip(files: dict[str, str], activities: Sequence[Activity]) -> bytes:
    table = io.StringIO()
    csv.writer(table).writerows([_HEADER, *map(_row, activities)])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (files | {"activities.csv": table.getvalue()}).items():
            archive.writestr(name, text)
    return packed.getvalue()


def _row(activity: Activity) -> tuple[object, ...]:
    origin, _, number = activity.key.partition(":")
    return (
        number if origin == "strava" else "",
        datetime.fromtimestamp(activity.started, UTC).isoformat(),
        escape_formula(activity.name),
        activity.sport.title(),
        f"{activity.metres:.1f}",
        f"{activity.seconds:.0f}",
        f"{activity.heart_rate:.1f}" if activity.heart_rate else "",
        activity.source,
    )
