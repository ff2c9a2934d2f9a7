"""Imports a training file by its content and within stated limits, and says what it held."""

import asyncio
import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import PurePosixPath
from typing import IO, Any

from graphs.coach.importers.cells import DateOrder
from graphs.coach.importers.strava_csv import read_export
from graphs.coach.importers.tracks import is_track, read_track
from graphs.coach.store.records import TrainingRecords
from graphs.coach.training.activity import SPORTS, ParsedFile
from graphs.coach.training.units import Units, distance
from graphs.errors import Failure
from graphs.text.phrases import counted

_NAMED = 10
MB = 1_000_000
MAX_CSV = 50 * MB
MAX_TRACK = 25 * MB
MAX_TRACKS = 200  # in a zip that has no activities.csv
MAX_UNPACKED = 100 * MB
TRACK_SUFFIXES = (".gpx", ".tcx", ".fit", ".gpx.gz", ".tcx.gz", ".fit.gz")
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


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


def read_file(file: IO[bytes], order: DateOrder | None = None) -> ParsedFile:
    """Read an export, a recording or a zip, or raise `Failure` if it holds no activity.

    It blocks, so call it in a thread.
    """
    zipped = file.read(2) == b"PK"
    file.seek(0)
    try:
        found = _read_zip(file, order) if zipped else _read_one(_unpacked(file, MAX_CSV), order)
    except _DAMAGED:
        raise Failure("The archive is damaged or cut short. Download it again.") from None
    if not found.activities:
        why = f" {len(found.skipped)} skipped, such as {found.skipped[0]}." if found.skipped else ""
        raise Failure(f"The file has no activity that I can read.{why}")
    found.activities = list({activity.key: activity for activity in found.activities}.values())
    if unmeasured := sum(not a.metres and a.sport != "other" for a in found.activities):
        count = counted(unmeasured, "session")
        found.notes.insert(0, f"The file gives no distance for {count}, which I count as 0 km.")
    return found


def _read_one(data: bytes, order: DateOrder | None) -> ParsedFile:
    if not is_track(data):
        return read_export(data, order)
    if len(data) > MAX_TRACK:
        raise Failure(f"The recording is over {MAX_TRACK // MB} MB, which is the limit.")
    return read_track(data)


def _unpacked(file: IO[bytes], limit: int) -> bytes:
    """Read a file, gzipped or not, no further than `limit`, whatever size an archive claims."""
    data = file.read(limit + 1)
    if data[:2] == b"\x1f\x8b" and len(data) <= limit:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    if len(data) > limit:
        raise Failure(f"The file is over {limit // MB} MB unpacked, which is the limit. Split it.")
    return data


def _read_zip(file: IO[bytes], order: DateOrder | None) -> ParsedFile:
    with zipfile.ZipFile(file) as archive:
        members = [m for m in archive.infolist() if not _base_name(m).startswith("._")]
        if any(member.flag_bits & 1 for member in members):
            raise Failure("The zip has a password. Unpack it and send activities.csv.")
        if any(member.filename == "[Content_Types].xml" for member in members):
            raise Failure("This is an Office file. Save the sheet as CSV and send that.")
        exports = [member for member in members if _base_name(member) == "activities.csv"]
        if len(exports) > 1:
            raise Failure("The zip holds more than one activities.csv. Send the one that you want.")
        if exports:
            # It lists every activity, so the recordings and photos beside it stay packed.
            with archive.open(exports[0]) as export:
                return read_export(_unpacked(export, MAX_CSV), order)
        return _read_tracks(archive, [m for m in members if _base_name(m).endswith(TRACK_SUFFIXES)])


def _read_tracks(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo]) -> ParsedFile:
    if not members:
        raise Failure("The zip holds no activities.csv and no GPX, TCX or FIT file.")
    too_much = Failure(
        f"A zip may hold {MAX_TRACKS} recordings and {MAX_UNPACKED // MB} MB unpacked. Split it."
    )
    if len(members) > MAX_TRACKS or sum(member.file_size for member in members) > MAX_UNPACKED:
        raise too_much
    found, unpacked = ParsedFile(), 0
    for member in members:
        data = None
        try:
            with archive.open(member) as file:
                data = _unpacked(file, MAX_TRACK)
            one = read_track(data)
            found.activities += one.activities
            found.skipped += [f"{_base_name(member)}: {why}" for why in one.skipped]
            found.notes += [f"{_base_name(member)}: {note}" for note in one.notes]
        except (Failure, *_DAMAGED) as error:
            found.skipped.append(f"{_base_name(member)}: {str(error).rstrip('.')}")
        unpacked += MAX_TRACK if data is None else len(data)
        if unpacked > MAX_UNPACKED:
            raise too_much
    return found


def _base_name(member: zipfile.ZipInfo) -> str:
    return PurePosixPath(member.filename.replace("\\", "/")).name.lower()
