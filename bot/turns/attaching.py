"""A message's files become sources of its thread or, in a DM, training data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import IO, Any
from zoneinfo import ZoneInfo

from bot.services import Bot
from bot.slack.files import download, is_canvas, name_of
from bot.slack.reading import PASTED_TABLE
from graphs.attachments import File, read_file
from graphs.coach.importing.files import TRACK_SUFFIXES
from graphs.coach.importing.receipt import import_file
from graphs.coach.importing.strava_csv import is_export
from graphs.coach.records import Records
from graphs.context import Context
from graphs.errors import Failure
from graphs.files import attach, attached
from graphs.reading.workers import in_worker
from graphs.sources.selection import FILE

MOST_FILES = 10
MOST_BYTES = 20_000_000
MOST_TRAINING_BYTES = 1_000_000_000  # an export's zip holds photos; Slack takes no more either
Json = dict[str, Any]


@dataclass
class ReadAttachments:
    files: list[File] = field(default_factory=list)
    receipts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


async def read_attachments(
    bot: Bot, sent: Sequence[Json], overheard: Sequence[Json], context: Context
) -> ReadAttachments:
    """Overheard pictures are passed over in silence."""
    result = ReadAttachments()
    documents = [file for file in overheard if not str(file.get("mimetype")).startswith("image/")]
    room = max(MOST_FILES - len(sent), 0)
    for file in [*documents[::-1][:room][::-1], *sent[:MOST_FILES]]:
        name = name_of(file)
        try:
            await _read_one(bot, file, context, result, is_sent=file in sent)
        except Failure as failure:
            cause = str(failure)
            result.problems.append(cause if name in cause else f"{name}: {cause}")
    if len(sent) > MOST_FILES:
        result.problems.append(f"I read {MOST_FILES} files of a message. Send the rest in another.")
    return result


async def _read_one(
    bot: Bot, file: Json, context: Context, result: ReadAttachments, *, is_sent: bool
) -> None:
    if "content" in file:
        name = await _name_for_table(file["id"], context)
        await _keep(file, name, file["content"].encode(), context, result)
        return
    if file.get("file_access") == "check_file_info":  # how Slack Connect announces a file
        file = (await bot.slack.attempt("files.info", file=file["id"]) or {}).get("file", file)
    name = name_of(file)
    coached = context.settings.footnote_coach
    is_training = coached and name.lower().endswith((*TRACK_SUFFIXES, ".zip"))
    may_be_export = coached and name.lower() == "activities.csv"
    # Only the message that brings training data imports it: since then it may have been deleted.
    if is_training and not is_sent:
        return
    limit = (
        MOST_TRAINING_BYTES
        if context.place.direct and (is_training or may_be_export)
        else MOST_BYTES
    )
    with await download(bot.slack, file, limit) as content:
        if is_training or (coached and _is_export(name, content)):
            if not is_sent:
                return
            if not context.place.direct:
                raise Failure("I read documents and tables here. Send training files in a DM.")
            records = Records(context.database, context.asker.id)
            receipt = await import_file(records, content, ZoneInfo(context.asker.timezone))
            result.receipts += receipt.lines((await records.profile()).units)
            return
        data = content.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise Failure(f"{name} is over {MOST_BYTES // 10**6} MB, which is the limit.")
    await _keep(file, name, b"<!doctype html>" + data if is_canvas(file) else data, context, result)


async def _keep(
    file: Json, name: str, data: bytes, context: Context, result: ReadAttachments
) -> None:
    url = file.get("permalink") or FILE + name  # a pasted table has no link, yet is its own source
    read = await in_worker(read_file, file["id"], name, url, data, name=name)
    await attach(context.database, context.thread, read)
    result.files.append(read)
    result.problems += filter(None, [read.doubt])


async def _name_for_table(id: str, context: Context) -> str:
    """Each pasted table gets a name of its own, since a file replaces another of the same name."""
    taken = {
        file.name for file in await attached(context.database, context.thread) if file.id != id
    }
    names = chain([PASTED_TABLE], (PASTED_TABLE.replace(".", f"_{n}.") for n in count(2)))
    return next(name for name in names if name not in taken)


def _is_export(name: str, content: IO[bytes]) -> bool:
    opening = content.read(16_384)
    content.seek(0)
    return name.lower().endswith(".csv") and is_export(opening)
