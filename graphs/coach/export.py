"""The files that a person takes away: all their training, or a plan as a calendar."""

import asyncio
import csv
import io
import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from uuid import NAMESPACE_URL, uuid5

from graphs.coach.store.records import TrainingRecords
from graphs.coach.training.activity import Activity
from graphs.coach.training.plan import TrainingPlan
from graphs.coach.training.units import Units
from graphs.events import Attachment
from graphs.reading.sheets.cells import escape_formula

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


async def export(records: TrainingRecords) -> Attachment:
    """Return a zip of the person's profile, plans and activities."""
    documents = {
        "profile.json": (await records.profile()).model_dump(mode="json"),
        "plans.json": [plan.model_dump(mode="json") for plan in await records.plans()],
    }
    files = {name: json.dumps(doc, indent=2, ensure_ascii=False) for name, doc in documents.items()}
    content = await asyncio.to_thread(_zip, files, await records.all_activities())
    return Attachment(name="coach-export.zip", content=content)


def calendar_file(plan: TrainingPlan, units: Units, person: str, now: datetime) -> Attachment:
    """Return the plan as an iCalendar file of all-day events."""
    from icalendar import Calendar, Event  # slow to load

    calendar = Calendar()
    calendar.add("prodid", "-//Footnote//Coach//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", plan.goal.name)
    on_day: Counter[date] = Counter()
    for session in plan.sessions:
        on_day[session.day] += 1
        event = Event()
        # The same day keeps its id, so importing an adjusted plan updates it.
        event.add("uid", str(uuid5(NAMESPACE_URL, f"{person}/{session.day}/{on_day[session.day]}")))
        event.add("dtstamp", now)
        event.add("dtstart", session.day)
        event.add("dtend", session.day + timedelta(1))
        event.add("summary", f"{session.sport.title()}: {session.kind}, {session.extent(units)}")
        event.add("description", plan.goal.name)
        event.add("transp", "TRANSPARENT")
        calendar.add_component(event)
    return Attachment(name="training-plan.ics", content=calendar.to_ical())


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
