"""Imports a file, and says what it held."""

import asyncio
from dataclasses import dataclass
from datetime import tzinfo
from typing import IO, Any

from graphs.coach.importers.cells import DateOrder
from graphs.coach.importers.files import read_file
from graphs.coach.store.records import TrainingRecords
from graphs.coach.training.activity import SPORTS, ParsedFile
from graphs.coach.training.units import Units, distance
from graphs.text.phrases import counted

_NAMED = 10


@dataclass(frozen=True)
class ImportReceipt:
    found: ParsedFile
    added: int
    zone: tzinfo

    def figures(self) -> dict[str, Any]:
        """Return the counts for `--json`. They are the file's, so only `added` varies."""
        activities = self.found.activities
        runs = [activity for activity in activities if activity.sport == "run"]
        days = [activity.day(self.zone) for activity in runs or activities]
        return {
            "runs": len(runs),
            "run_km": round(sum(run.metres for run in runs) / 1000, 2),
            "first": min(days).isoformat(),
            "last": max(days).isoformat(),
            "skipped": len(self.found.skipped),
            "activities": len(activities),
            "added": self.added,
            "problems": self.found.skipped,
            "notes": self.found.notes,
        }

    def lines(self, units: Units) -> list[str]:
        """Say in plain text what was read, added and skipped."""
        activities, skipped = self.found.activities, self.found.skipped
        parts = []
        for sport in SPORTS:
            if metres := [activity.metres for activity in activities if activity.sport == sport]:
                total = distance(sum(metres), sport, units)
                parts.append(f"{counted(len(metres), sport)} ({total})")
        if others := sum(activity.sport == "other" for activity in activities):
            parts.append(counted(others, "other session"))
        days = [activity.day(self.zone) for activity in activities]
        when = f"from {min(days)} to {max(days)}" if min(days) < max(days) else f"on {days[0]}"
        known = len(activities) - self.added
        lines = [
            f"Read {', '.join(parts)} {when}.",
            f"Added {self.added:,}" + (f"; {known:,} already there." if known else "."),
            *self.found.notes[:_NAMED],
        ]
        if skipped:
            more = f"; and {len(skipped) - _NAMED:,} more" if len(skipped) > _NAMED else ""
            lines.append(f"Skipped {len(skipped):,}: {'; '.join(skipped[:_NAMED])}{more}.")
        return lines


async def import_file(
    records: TrainingRecords, file: IO[bytes], zone: tzinfo, order: DateOrder | None = None
) -> ImportReceipt:
    found = await asyncio.to_thread(read_file, file, order)
    return ImportReceipt(found, await records.add(found.activities), zone)
